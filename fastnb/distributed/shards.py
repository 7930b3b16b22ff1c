"""What a task does on either engine. Nothing here changes its inputs, so a task may run twice."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from fastnb.models import internals
from fastnb.models.multi_label.model import MultiLabel

FAN_IN = 8  # models that one task merges


@contextmanager
def _failing_in(place: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In {place}: {error}") from None


def in_partition(number: int, first_row: int = 0) -> AbstractContextManager[None]:
    """A model's errors count rows from the start of the batch, so say where that is."""
    start = f", counting from its row {first_row}" if first_row else ""
    return _failing_in(f"partition {number}{start}")


def merged(blank: Any, models: Iterable[Any]) -> Any:
    total = internals.blank(blank)
    for model in models:
        with _failing_in("merging partitions"):
            total.merge(model)
    return total


def finished(blank: Any, total: Any) -> Any:
    """The model for the caller, checked as `fit` checks all the rows."""
    model = internals.blank(blank).merge(total)
    if (statistics := internals.statistics_of(reader := internals.reader_of(model))) is None:
        raise ValueError("The data has no rows.")
    internals.settings_of(reader, statistics.likelihood.n_columns).check_whole(statistics)
    return model


def on_cores(model: Any, n_jobs: int) -> Any:
    inner = model.model if isinstance(model, MultiLabel) else model
    if inner.n_jobs != n_jobs:  # setting it drops the weights
        inner.n_jobs = n_jobs
    return model
