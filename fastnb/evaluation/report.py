"""The measures of a model's answers on labelled rows."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastnb import parameters
from fastnb.display import as_html, as_text
from fastnb.engine.inputs.labels import listed
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation import measures, roc
from fastnb.evaluation.measures import ratio
from fastnb.evaluation.summary import summary
from fastnb.files import replacing
from fastnb.models import checks

EPSILON = float(np.finfo(np.float64).eps)
OUTCOMES = "right", "wrong", "unnamed"
TINY = 1e-300  # a smaller probability has lost digits, or all of them


class Doubt(NamedTuple):
    row: int  # its position in X
    label: Any
    likelier: Any
    probability: float  # of the likelier label


class Origin(NamedTuple):
    """What a report was made from, held by reference for its page."""

    model: Any
    X: Any
    labels: tuple[Array, Array, Floats | None]  # the classes, and each row's code and weight
    folds: Array | None = None  # each row's, if the model is to be fitted
    groups: Any = None


class Report:
    """What `evaluate` and `cross_validate` return. Each measure is computed when first read.

    Every measure follows the rows' weights. Per-class measures are in the order of `classes`.
    Measures of labels leave out the rows that got the fallback, and those of probabilities don't.

    Attributes
    ----------
    n : int
        The number of rows.
    rows : array of shape (n,)
        Their positions in X. Validation by time judges only the later ones.
    classes : array of shape (n_classes,)
        The labels, sorted.
    truth, predicted : arrays of shape (n,)
        Each row's true and predicted class, as positions in `classes`; -1 for the fallback.
    probabilities : array of shape (n, n_classes)
        The model's probabilities for each row.
    weights : array of shape (n,), or None
        The rows' weights.
    depths : array of shape (n_depths, 3), or None
        With a `lineage`: the shares of rows named rightly, named wrongly and not named, at each
        depth from the root. Elsewhere an ancestor that is no class counts as the fallback.
    """

    depths: Floats | None = None

    # Some rows and their log probabilities, which tell apart those that round to 0 or 1.
    _exact_logs: Sequence[tuple[Any, Floats]] = ()
    _origin: Origin | None = None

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
        depths: Floats | None = None,
    ) -> None:
        """Row r was scored by a model whose classes had the weights `class_counts[folds[r]]`."""
        self.classes, self.truth = np.asarray(classes), np.asarray(truth)
        self.probabilities = np.asarray(probabilities, np.float64)
        self.weights = None if weights is None else np.array(weights, np.float64)
        if self.weights is not None and not self.weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        self.n, self.depths = len(self.truth), depths
        self._predicted, self._class_counts, self._folds = predicted, class_counts, folds

    @cached_property
    def rows(self) -> Array:
        """Each row's position in X."""
        return np.arange(self.n)

    @cached_property
    def predicted(self) -> Array:
        """Each row's predicted class, as a position in `classes`, or -1 for the fallback."""
        given = self._predicted
        return self.probabilities.argmax(axis=1) if given is None else np.asarray(given)

    @cached_property
    def confusion(self) -> Array:
        """The rows, or their weight, by true class (down) and predicted class (across)."""
        k = len(self.classes)
        cells = np.where(self.predicted < 0, k * k, self.truth.astype(np.intp) * k + self.predicted)
        return np.bincount(cells, self.weights, k * k + 1)[:-1].reshape(k, k)

    @cached_property
    def accuracy(self) -> float:
        """The share of the answered rows that are right."""
        return self._share_right(self.predicted)

    @cached_property
    def baseline(self) -> float:
        """The accuracy of always giving the commonest training class."""
        commonest = np.asarray(self._class_counts).argmax(axis=1)
        return self._share_right(commonest[0 if self._folds is None else self._folds])

    @cached_property
    def coverage(self) -> float:
        """The share of rows that got a class, and not the fallback."""
        return self._mean(self.predicted >= 0)

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return measures.balanced_accuracy(self._margins)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the classes that have rows or were predicted."""
        return measures.macro_f1(self._margins)

    @cached_property
    def kappa(self) -> float:
        """Cohen's kappa: 0 for chance agreement, 1 when every row is right."""
        _, true, given = self._margins / (self._margins[1].sum() or 1)
        # The products of unlike classes, with no subtraction to lose a rare one's digits.
        wrong_by_chance = true[1:] @ given.cumsum()[:-1] + given[1:] @ true.cumsum()[:-1]
        is_wrong = (self.predicted != self.truth) & (self.predicted >= 0)
        return float(true.any() - ratio(self._mean(is_wrong), wrong_by_chance * self.coverage))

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
        return ratio(self._margins[0], self._margins[2])

    @cached_property
    def recall(self) -> Floats:
        """The share of each class's rows that were found; 0 for a class with no rows."""
        return ratio(self._margins[0], self._margins[1])

    @cached_property
    def f1(self) -> Floats:
        """The harmonic mean of precision and recall."""
        return ratio(2 * self.precision * self.recall, self.precision + self.recall)

    @cached_property
    def roc_auc(self) -> Floats:
        """Each class's area under the ROC curve; NaN if no row, or every row, is of that class."""
        curves = class_curves(self, roc.rates)
        areas = [(np.diff(false) * (true[1:] + true[:-1])).sum() / 2 for false, true in curves]
        return np.array(areas[1:] * 2 if len(areas) == 2 else areas)

    @cached_property
    def average_precision(self) -> Floats:
        """Each class's area under the precision-recall curve; NaN if no row is of that class."""
        curves = class_curves(self, roc.precisions)
        return np.array([np.diff(recall) @ precision[1:] for recall, precision in curves])

    def costs_for(
        self,
        label: Any,
        *,
        precision: float | None = None,
        recall: float | None = None,
        false_positive_rate: float | None = None,
    ) -> dict[Any, float]:
        """The `costs` that meet one demand for `label` on these rows, and give up least.

        A precision or a false-positive rate gets the most recall, and a recall the most precision.
        They replace the model's own costs, and hold for its temperature.

        Parameters
        ----------
        label : one of `classes`
        precision, recall, false_positive_rate : float, optional
            Give exactly one.

        Returns
        -------
        {label: cost}

        Examples
        --------
        >>> X, y = [[1], [2], [8], [9]], ["a", "a", "b", "b"]
        >>> report = fastnb.evaluate(fastnb.GaussianNB().fit(X, y), X, y)
        >>> model = fastnb.GaussianNB(costs=report.costs_for("b", recall=0.9))
        """
        labels, label = self.classes.tolist(), parameters.plain(label)
        if label not in labels:
            raise ValueError(f"{label!r} is not among the classes {listed(self.classes)}.")
        code = labels.index(label)
        demands = {"precision": precision, "recall": recall}
        demands["false_positive_rate"] = false_positive_rate
        cost = roc.cost_for(log_probabilities(self), code, self.truth, self.weights, demands)
        return {labels[code]: cost}

    def min_probability_for(self, coverage: float) -> float:
        """The highest `min_probability` that answers at least this share of these rows.

        The report must be of a model that answered them all.

        Parameters
        ----------
        coverage : float

        Returns
        -------
        float
        """
        if not 0 < coverage <= 1:
            raise ValueError(f"coverage must be above 0 and at most 1, not {coverage!r}.")
        if (self.predicted < 0).any():
            raise ValueError("Some rows got the fallback. Evaluate with min_probability=0.")
        chosen = self.probabilities[np.arange(self.n), self.predicted]
        order = np.argsort(-chosen)
        kept = np.cumsum(np.ones(self.n) if self.weights is None else self.weights[order])
        last = np.searchsorted(kept, coverage * kept[-1] * (1 - 1e-12))
        return 0.0 if coverage == 1 else float(chosen[order[last]])

    def doubtful(self, top: int = 20) -> list[Doubt]:
        """The `top` rows whose label has the longest odds against it, worst first.

        Parameters
        ----------
        top : int, default 20

        Returns
        -------
        list of named tuples
            `row` in X, its `label`, the `likelier` one, and that one's `probability`.

        Examples
        --------
        >>> model = fastnb.GaussianNB().fit([[1], [2], [8], [9]], ["a", "a", "b", "b"])
        >>> fastnb.evaluate(model, [[1], [9]], ["a", "a"]).doubtful()
        [Doubt(row=1, label='a', likelier='b', probability=1.0)]
        """
        checks.count("top", top)
        logs, labels = log_probabilities(self), self.classes.tolist()
        best, odds = logs.argmax(axis=1), logs[np.arange(self.n), self.truth] - logs.max(axis=1)
        order = np.lexsort((-logs.max(axis=1), odds))
        is_doubted = (odds < 0) & (self.weights is None or self.weights > 0)
        return [
            Doubt(int(self.rows[r]), labels[self.truth[r]], labels[best[r]], math.exp(max(logs[r])))
            for r in order[is_doubted[order]][:top]
        ]

    def to_dict(self, *, probabilities: bool = True) -> dict[str, Any]:
        """The measures in JSON's types, with None for an undefined area.

        Parameters
        ----------
        probabilities : bool, default True
            Whether to give each row's too.

        Returns
        -------
        dict
        """
        overall = ["accuracy", "baseline", "balanced_accuracy", "macro_f1", "coverage", "kappa"]
        overall += ["log_loss", "mae", "rmse", "rae", "rrse"]
        areas = ["roc_auc", "average_precision"]
        names = ["n", "classes", *overall, "confusion", "precision", "recall", "f1", *areas]
        found = {name: np.asarray(getattr(self, name)).tolist() for name in names}
        for name in areas:
            found[name] = [None if math.isnan(area) else area for area in found[name]]
        for at, label in enumerate(found["classes"]):
            if isinstance(label, bytes):
                found["classes"][at] = label.decode(errors="backslashreplace")
        if self.depths is not None:
            found["depths"] = [dict(zip(OUTCOMES, d, strict=True)) for d in self.depths.tolist()]
        return found | ({"probabilities": self.probabilities.tolist()} if probabilities else {})

    def to_html(
        self, path: str | os.PathLike[str], *, title: str = "Model report", row_names: Any = None
    ) -> None:
        """Write one page to hand on, which needs no network. It quotes a few rows of the data.

        Parameters
        ----------
        path : str or path
            The file, which is replaced whole or not at all.
        title : str
            The page's heading.
        row_names : sequence of shape (n_rows,), optional
            What to call each row of X, such as its id. By default, its position from 0.

        Examples
        --------
        >>> import pathlib, tempfile, fastnb
        >>> X, y = [[1.0], [2.0], [8.0], [9.0]], ["low", "low", "high", "high"]
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "report.html")
        ...     fastnb.evaluate(fastnb.GaussianNB().fit(X, y), X, y).to_html(path)
        ...     "100.0%" in path.read_text("utf-8")
        True
        """
        from fastnb.evaluation.page.sections import Page

        with warning_once(UNFAMILIAR):
            page = Page(self, self._origin, row_names).html(title)
        with replacing(path) as stream:
            stream.write(page.encode())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_origin"}

    def __repr__(self) -> str:
        return as_text(summary(self, self._margins))

    def _repr_html_(self) -> str:
        return as_html(summary(self, self._margins))

    @cached_property
    def _margins(self) -> Floats:
        return measures.margins_of(self.truth, self.predicted, self.weights, len(self.classes))

    def _share_right(self, answers: Array) -> float:
        is_right = (answers == self.truth) & (self.predicted >= 0)
        return self._mean(is_right) / (self.coverage or 1)

    def _mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    def _mean_errors(self, answers: Floats) -> tuple[float, float]:
        """The MAE and RMSE of each row's distribution, which is overwritten."""
        answers[np.arange(self.n), self.truth] -= 1
        absolute = np.einsum("rc->r", np.abs(answers, out=answers)) / len(self.classes)
        squared = np.einsum("rc,rc->r", answers, answers) / len(self.classes)
        return self._mean(absolute), math.sqrt(self._mean(squared))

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


def losses(logs: Floats, truth: Array) -> Floats:
    """Each row's part of the log-loss, from its log probabilities."""
    return -logs[np.arange(len(truth)), truth].clip(np.log(EPSILON))


def class_curves(report: Report, curve: Callable[..., roc.Curve]) -> Iterator[roc.Curve]:
    for code, odds in enumerate(roc.log_odds(log_probabilities(report))):
        _, false, true = roc.passing(odds, report.truth == code, report.weights)
        yield curve(false, true)


def underflows(probabilities: Floats) -> bool:
    """Whether a report needs their logarithms too."""
    return bool(probabilities.min(initial=1) < TINY)


def with_logs(report: Report, logs: Sequence[tuple[Any, Floats]]) -> Report:
    report._exact_logs = logs
    return report


def with_origin(report: Report, origin: Origin) -> Report:
    report._origin = origin
    return report


def log_probabilities(report: Report) -> Floats:
    logs = log(report.probabilities)
    for rows, exact in report._exact_logs:
        logs[rows] = exact
    return logs
