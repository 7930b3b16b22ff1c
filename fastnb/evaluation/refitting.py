"""The long way to score held-out folds, for a subclass that learns or answers in its own way."""

from collections.abc import Iterator, Mapping, Sized
from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.inputs.frames import as_array
from fastnb.engine.inputs.labels import locate
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array, Floats, Indices, log
from fastnb.evaluation.held_out import Answers, Folds, LogsIf
from fastnb.models import internals
from fastnb.models.base import NaiveBayes
from fastnb.models.settings import Prior

OVERRIDABLE = ("fit", "partial_fit", "predict", "predict_proba", "predict_log_proba")


class RefittedFolds(Folds):
    """It calls the model's public methods alone, on rows in the caller's own container."""

    def __init__(self, model: Any, X: Any, *others: Any) -> None:
        self.X = X if isinstance(X, Sized) or hasattr(X, "shape") else list(X)
        first = next(iter(self.X.values()), ()) if isinstance(self.X, Mapping) else self.X
        super().__init__(model, first.shape[0] if hasattr(first, "shape") else len(first), *others)

    def answers(self, models: list[Any], logs_if: LogsIf) -> Iterator[tuple[int, Answers]]:
        classes, codes, weights, _ = self.labels
        for number in range(self.n_folds):
            rows, others = (
                self.rows(range(number, number + 1)),
                np.flatnonzero(self.numbers != number),
            )
            weighted = {} if weights is None else {"sample_weight": weights[others]}
            for i, model in enumerate(models):
                own = internals.blank(
                    model, **_prior_of(model, np.unique(codes[others]), len(classes))
                )
                own.fit(_take(self.X, others), classes[codes[others]], **weighted)
                yield i, self._answers_of(own, rows, logs_if)

    def _answers_of(self, model: Any, rows: Indices, logs_if: LogsIf) -> Answers:
        X, known = _take(self.X, rows), locate(self.labels.classes, model.classes_)
        probabilities, logs, predicted = ask(model, X, logs_if)
        return Answers(rows, known, model.class_count_, probabilities, logs, predicted)


def ask(model: Any, X: Any, logs_if: LogsIf) -> tuple[Floats, Floats | None, Array | None]:
    """A fitted model's probabilities, their logarithms where those say more, and its own labels.

    The labels are positions among its classes, or None if they are just the likeliest.
    """
    own = (
        internals.overridden(model, *OVERRIDABLE)
        if isinstance(model, NaiveBayes)
        else ["predict_proba"]
    )
    # A subclass's `fit` and `predict_proba` may change X in a way that no other method knows of.
    has_logs = "predict_log_proba" in own or not own or own in (["fit"], ["predict"])
    if isinstance(X, Iterator):
        if not own:  # it can be read only once
            logs = model.predict_log_proba(X)
            return np.exp(logs), logs, None
        X = list(X)
    probabilities, logs = np.asarray(model.predict_proba(X)), None
    if logs_if(probabilities):
        logs = model.predict_log_proba(X) if has_logs else log(probabilities)
    if "predict" not in own:
        return probabilities, logs, None
    predicted = locate(model.classes_, as_array(model.predict(X)))
    if predicted.min(initial=0) < 0:
        raise ValueError(f"{type(model).__name__}.predict gave a label that is not in classes_.")
    return probabilities, logs, predicted


def _prior_of(model: Any, known: Array, n_classes: int) -> dict[str, Any]:
    """A given prior, for a fold's model that lacks some classes."""
    name = "priors" if hasattr(model, "priors") else "class_prior"
    if getattr(model, name, None) is None or len(known) == n_classes:
        return {}
    return {name: Prior(parameters.prior(model, name)).among(known, n_classes).given}


def _take(X: Any, rows: Indices) -> Any:
    if isinstance(X, Mapping):
        return {name: _take(column, rows) for name, column in X.items()}
    if is_sparse(X):
        return X.tocsr()[rows]
    if hasattr(X, "take") and not isinstance(X, np.ndarray):  # pandas and Arrow
        return X.take(rows)
    return X[rows] if hasattr(X, "shape") else [X[row] for row in rows.tolist()]
