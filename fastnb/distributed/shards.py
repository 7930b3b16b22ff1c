"""What a task does on either engine. Nothing here changes its inputs, so a task may run twice."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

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


def begun(blank: Any, number: int, n_jobs: int) -> Any:
    """A partition's model. Its rows are numbered apart from the others', for a fair sample."""
    return on_cores(blank._begin_fit(number << 40), n_jobs)


def merged(blank: Any, models: Iterable[Any]) -> Any:
    total = blank._begin_fit()
    for model in models:
        with _failing_in("merging partitions"):
            total.merge(model)
    return total


def on_cores(model: Any, n_jobs: int) -> Any:
    if model._inner.n_jobs != n_jobs:  # setting it drops the weights
        model._inner.n_jobs = n_jobs
    return model


def possible_answers(model: Any) -> Any:
    """The classes, then any fallback, in the type of `predict`'s array."""
    return model._scorer().weights.decision.labels(model.classes_)
