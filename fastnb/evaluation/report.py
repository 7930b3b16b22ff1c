"""The measures of a model's answers on labelled rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.locks import cached_property
from fastnb.evaluation import roc
from fastnb.evaluation.summary import summary

EPSILON = float(np.finfo(np.float64).eps)


class Report:
    """What `evaluate` and `cross_validate` return. Each measure is computed when first read.

    Every measure follows the rows' weights. Per-class measures are in the order of `classes`.

    Attributes
    ----------
    n : int
        The number of rows.
    classes : array of shape (n_classes,)
        The labels, sorted.
    truth, predicted : arrays of shape (n,)
        Each row's true and predicted class, as positions in `classes`.
    probabilities : array of shape (n, n_classes)
        The model's probabilities for each row.
    weights : array of shape (n,), or None
        The rows' weights.
    """

    # Some rows and their log probabilities, which tell apart those that round to 0 or 1.
    _exact_logs: Sequence[tuple[Any, Floats]] = ()

    def __init__(
        self,
        classes: Array,
        truth: Array,
        probabilities: Floats,
        *,
        predicted: Array | None = None,
        weights: Floats | None = None,
        class_counts: Floats,
        folds: Array | None = None,
    ) -> None:
        """Row r was scored by a model whose classes had the weights `class_counts[folds[r]]`."""
        self.classes, self.truth = np.asarray(classes), np.asarray(truth)
        self.probabilities = np.asarray(probabilities, np.float64)
        self.weights = None if weights is None else np.array(weights, np.float64)
        if self.weights is not None and not self.weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        self.n = len(self.truth)
        self._predicted, self._class_counts, self._folds = predicted, class_counts, folds

    @cached_property
    def predicted(self) -> Array:
        """Each row's predicted class, as a position in `classes`."""
        if self._predicted is None:
            return self.probabilities.argmax(axis=1)
        return np.asarray(self._predicted)

    @cached_property
    def confusion(self) -> Array:
        """The rows, or their weight, by true class (down) and predicted class (across)."""
        k = len(self.classes)
        cells = self.truth.astype(np.intp) * k + self.predicted
        return np.bincount(cells, self.weights, k * k).reshape(k, k)

    @cached_property
    def accuracy(self) -> float:
        """The share of rows that are right."""
        return self._mean(self.predicted == self.truth)

    @cached_property
    def kappa(self) -> float:
        """Cohen's kappa: 0 for chance agreement, 1 when every row is right."""
        shares = self.confusion / self.confusion.sum()
        by_chance = np.outer(shares.sum(axis=1), shares.sum(axis=0))
        wrong = ~np.eye(len(shares), dtype=bool)
        return float(1 - _ratio(shares[wrong].sum(), by_chance[wrong].sum()))

    @cached_property
    def log_loss(self) -> float:
        """The mean of -ln P(true class). One row adds 36.04 at most, as in scikit-learn."""
        of_truth = self.probabilities[np.arange(self.n), self.truth]
        return self._mean(-np.log(of_truth.clip(EPSILON, 1 - EPSILON)))

    @property
    def mae(self) -> float:
        """The mean absolute error of the probabilities, over rows and classes."""
        return self._errors[0]

    @property
    def rmse(self) -> float:
        """The root mean squared error of the probabilities, over rows and classes."""
        return self._errors[1]

    @property
    def rae(self) -> float:
        """`mae` over that of always answering with the training rows' class shares."""
        return self.mae / max(self._baseline_errors[0], EPSILON)

    @property
    def rrse(self) -> float:
        """`rmse` over that of always answering with the training rows' class shares."""
        return self.rmse / max(self._baseline_errors[1], EPSILON)

    @cached_property
    def precision(self) -> Floats:
        """The right share of the rows given each class; 0 for a class never predicted."""
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @cached_property
    def recall(self) -> Floats:
        """The share of each class's rows that were found; 0 for a class with no rows."""
        return _ratio(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @cached_property
    def f1(self) -> Floats:
        """The harmonic mean of precision and recall."""
        return _ratio(2 * self.precision * self.recall, self.precision + self.recall)

    @cached_property
    def roc_auc(self) -> Floats:
        """Each class's area under the ROC curve; NaN if no row, or every row, is of that class."""
        scores = roc.log_odds(log_probabilities(self))
        areas = [roc.area(own, self.truth == code, self.weights) for code, own in enumerate(scores)]
        return np.array(areas[1:] * 2 if len(areas) == 2 else areas)

    def to_dict(self, *, probabilities: bool = True) -> dict[str, Any]:
        """The measures in JSON's types, with None for an undefined area."""
        overall = ("accuracy", "kappa", "log_loss", "mae", "rmse", "rae", "rrse")
        arrays = ("confusion", "precision", "recall", "f1")
        return {
            "n": self.n,
            "classes": [
                label.decode(errors="backslashreplace") if isinstance(label, bytes) else label
                for label in self.classes.tolist()
            ],
            **{name: getattr(self, name) for name in overall},
            **{name: getattr(self, name).tolist() for name in arrays},
            "roc_auc": [None if math.isnan(area) else area for area in self.roc_auc.tolist()],
            **({"probabilities": self.probabilities.tolist()} if probabilities else {}),
        }

    def __repr__(self) -> str:
        return summary(self)

    def _mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def _mean_errors(self, answers: Floats) -> tuple[float, float]:
        """The MAE and RMSE of each row's distribution, which is overwritten."""
        answers[np.arange(self.n), self.truth] -= 1
        absolute = np.einsum("rc->r", np.abs(answers, out=answers))
        squared = np.einsum("rc,rc->r", answers, answers)
        k = len(self.classes)
        return self._mean(absolute) / k, math.sqrt(self._mean(squared) / k)

    @cached_property
    def _errors(self) -> tuple[float, float]:
        return self._mean_errors(self.probabilities.copy())

    @cached_property
    def _baseline_errors(self) -> tuple[float, float]:
        """Weka's baseline: q = (class count + 1) / (training rows + classes), fold by fold."""
        counts = np.asarray(self._class_counts, np.float64) + 1
        shares = counts / counts.sum(axis=1, keepdims=True)
        folds = np.zeros(self.n, np.intp) if self._folds is None else self._folds
        return self._mean_errors(shares.take(folds, axis=0))


def with_logs(report: Report, logs: Sequence[tuple[Any, Floats]]) -> Report:
    report._exact_logs = logs
    return report


def log_probabilities(report: Report) -> Floats:
    logs = log(report.probabilities)
    for rows, exact in report._exact_logs:
        logs[rows] = exact
    return logs


def _ratio(part: Array, whole: Array) -> Floats:
    """With 0 / 0 = 0."""
    return np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)
