"""What a task does on either engine. Nothing here changes its inputs, so a task may run twice."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

FAN_IN = 8  # models that one task merges


@contextmanager
def in_partition(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In partition {number}: {error}") from None


def learnt(blank: Any, batches: Iterable[tuple[Any, Any, Any]], n_cores: int) -> Any:
    """The model of one partition's (X, y, weights), which is unfitted if there are no rows."""
    model = blank._blank(n_jobs=n_cores)
    for X, y, weights in batches:
        if len(y) or X.shape[0]:
            model.partial_fit(X, y, sample_weight=weights)
    return model


def merged(blank: Any, models: Iterable[Any]) -> Any:
    total = blank._blank()
    for model in models:
        total.merge(model)
    return total


def finished(blank: Any, total: Any) -> Any:
    """The model for the caller, checked as `fit` checks all the rows."""
    model = merged(blank, [total])
    if model._state is None:
        raise ValueError("The data has no rows.")
    model._check_whole(model._state.statistics, model._settings(model._state))
    return model
