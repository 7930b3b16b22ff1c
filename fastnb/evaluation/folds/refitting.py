"""The long way to score held-out folds, by time or for a subclass that has its own ways."""

from collections.abc import Iterator, Mapping, Sized
from contextlib import suppress
from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import as_array
from fastnb.engine.inputs.labels import as_label_array, locate
from fastnb.engine.inputs.matrices import is_sparse
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices, log
from fastnb.evaluation.folds.held_out import Answers, Folds, widened
from fastnb.evaluation.report import underflows
from fastnb.mixed.frames.column import CellError
from fastnb.models.answering import positions
from fastnb.models.copies import copies_for
from fastnb.models.protocol import Model
from fastnb.models.settings import Prior

OVERRIDABLE = ("fit", "partial_fit", "predict", "predict_proba", "predict_log_proba")

Asked = tuple[Floats, Floats | None, Array | None]


class RefittedFolds(Folds):
    """It calls the model's public methods alone, on rows in the caller's own container."""

    def __init__(self, model: Any, X: Any, *others: Any, time: Any = None) -> None:
        self.X = X if isinstance(X, Sized) or hasattr(X, "shape") else list(X)
        first = next(iter(self.X.values()), ()) if isinstance(self.X, Mapping) else self.X
        n_rows = first.shape[0] if hasattr(first, "shape") else len(first)
        super().__init__(model, n_rows, *others, time=time)

    def _copies(self, model: Any) -> Codes | None:
        with suppress(ValueError, TypeError):  # only the subclass may know how to read X
            return copies_for(model, model._read(self.X))
        return None

    def answers(self, models: list[Any]) -> Iterator[tuple[int, Answers]]:
        classes, codes, _, _ = self.labels
        for number in range(self.is_timed, self.n_folds):
            rows, others = self.rows((number,)), self.training_rows((number,))
            weighted = self.for_fit(others)
            for i, model in enumerate(models):
                changes = self.spelling | among(model, classes, np.unique(codes[others]))
                model = model._clone(**changes)
                model = self.fitted(model, take(self.X, others), classes[codes[others]], **weighted)
                yield i, self._answers_of(model, rows)

    def for_fit(self, rows: Indices) -> dict[str, Any]:
        return self.weighted(rows)

    def fitted(self, model: Any, X: Any, y: Array, **weighted: Any) -> Any:
        model.fit(X, y, **weighted)
        return model

    def _answers_of(self, model: Any, rows: Indices) -> Answers:
        known, n = locate(self.labels.classes, model.classes_), self.n_classes
        try:
            probabilities, logs, predicted = ask(model, take(self.X, rows))
        except CellError as error:
            raise error.at(int(rows[error.row])) from None
        logs = widened(log(probabilities) if logs is None else logs, known, n, -np.inf)
        decided = placed(predicted, self.labels.classes, known)
        return Answers(rows, logs, widened(model.class_count_, known, n), *decided)


def lineage_of(model: Any, classes: Array) -> str | None:
    """What parts the ranks of its labels, if they are paths."""
    last = last_step(model)
    return last._inner.lineage if isinstance(last, Model) and classes.dtype.kind in "UO" else None


def placed(asked: Array | None, classes: Array, known: Array) -> tuple[Array | None, Array | None]:
    """`ask`'s labels as positions in `classes`, of which the model's are `known`, and as paths."""
    if asked is None or not asked.dtype.hasobject:
        return None if asked is None else np.append(known, -1)[asked], None
    places = {label: at for at, label in enumerate(classes.tolist())}
    return np.array([places.get(label, -1) for label in asked], np.intp), asked


def ask(model: Any, X: Any) -> Asked:
    """A fitted model's probabilities, their logarithms where those say more, and its labels.

    The labels are positions among its classes, -1 for the fallback, or None if all are likeliest.
    With a lineage they may be ancestors, so they are left as objects, with None for the fallback.
    """
    overridden, decides = ["predict_proba"], hasattr(model, "predict")
    if isinstance(model, Model):
        overridden = model._overridden(*OVERRIDABLE)
        inner = model._inner
        decides = "predict" in overridden or bool(
            inner.costs or inner.min_probability or inner.lineage
        )
    # A subclass's `fit` and `predict_proba` may change X in a way that no other method knows of.
    has_logs = "predict_log_proba" in overridden or overridden in ([], ["fit"], ["predict"])
    X = list(X) if isinstance(X, Iterator) else X
    probabilities, logs = np.asarray(model.predict_proba(X)), None
    if underflows(probabilities):
        logs = model.predict_log_proba(X) if has_logs else log(probabilities)
    if not decides:
        return probabilities, logs, None
    answers = as_array(model.predict(X))
    if lineage_of(last := last_step(model), as_label_array(model.classes_)):
        return probabilities, logs, np.where(answers == last.fallback, None, answers)  # type: ignore[call-overload]
    if isinstance(last, Model) and last._inner.min_probability:
        return probabilities, logs, positions(last, last.classes_, answers)
    order = np.argsort(classes := as_label_array(model.classes_))
    predicted = locate(classes[order], answers)
    if predicted.min(initial=0) < 0:
        raise ValueError(f"{type(model).__name__}.predict gave a label that is not in classes_.")
    return probabilities, logs, order[predicted]


def last_step(model: Any) -> Any:
    """A pipeline's classifier, or the model itself."""
    return model.steps[-1][1] if hasattr(model, "steps") else model


def among(model: Any, classes: Array, known: Array) -> dict[str, Any]:
    """The prior and the costs, for a fold's model that lacks some classes."""
    changes: dict[str, Any] = {}
    name = "priors" if hasattr(model, "priors") else "class_prior"
    absent = np.delete(classes, known)
    if len(absent) and getattr(model, name) is not None:
        prior = Prior.of(model, name, sums_to_1=False).for_classes(classes)
        if prior.given is not None:
            changes[name] = prior.among(known, len(classes)).given
    if len(absent) and isinstance(model.costs, Mapping):
        changes["costs"] = {k: v for k, v in model.costs.items() if k not in absent.tolist()}
    return changes


def take(X: Any, rows: Indices) -> Any:
    if isinstance(X, Mapping):
        return {name: take(column, rows) for name, column in X.items()}
    if is_sparse(X):
        return X.tocsr()[rows]
    if hasattr(X, "take") and not isinstance(X, np.ndarray):  # pandas and Arrow
        return X.take(rows)
    if hasattr(X, "shape"):
        return X[rows]
    items = X if hasattr(X, "__getitem__") else list(X)  # such as a dict's values
    return [items[row] for row in rows.tolist()]
