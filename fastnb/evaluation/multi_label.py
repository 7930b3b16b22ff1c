"""Tests a model that gives any number of labels a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from fastnb.display import Grid, Section, abridged, amount, as_html, as_text
from fastnb.engine.inputs.labels import Labels, listed, locate, union
from fastnb.engine.inputs.matrices import as_weights
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import warn
from fastnb.evaluation import measures
from fastnb.evaluation.folds.dealing import numbers_of
from fastnb.evaluation.report import EPSILON
from fastnb.models import checks, internals
from fastnb.models.multi_label.model import MultiLabel
from fastnb.models.multi_label.targets import Targets

OVERALL = {
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "accuracy": "Rows with every label right",
    "hamming_loss": "Hamming loss",
    "log_loss": "Log loss",
}


class MultiLabelReport:
    """What `evaluate` and `cross_validate` return for a `MultiLabel`. Rows count by their weights.

    `truth`, `predicted` and `probabilities` are rows by `classes`. `precision`, `recall` and `f1`
    are by label, and `macro_f1` is the mean of all the last. `micro_f1` pools every row and label.
    `accuracy` is the share of rows whose labels are all right. `hamming_loss` is the share of wrong
    cells, and `log_loss` the mean over the cells.
    """

    def __init__(
        self,
        classes: Array,
        truth: Array,
        predicted: Array,
        probabilities: Floats,
        weights: Floats | None = None,
    ) -> None:
        self.classes, self.truth, self.predicted = classes, truth, predicted
        self.probabilities, self.weights, self.n = probabilities, weights, len(truth)
        own = np.ones(self.n) if weights is None else weights
        if not own.any():
            raise ValueError("There is no row with a weight above zero to evaluate.")
        right, true, given = (own @ cells for cells in (truth & predicted, truth, predicted))
        self.precision, self.recall = measures.ratio(right, given), measures.ratio(right, true)
        self.f1, self._sizes = measures.ratio(2 * right, true + given), true
        self.macro_f1 = float(self.f1.mean())
        self.micro_f1 = float(measures.ratio(2 * right.sum(), (true + given).sum()))
        self.accuracy = float(np.average((truth == predicted).all(axis=1), weights=own))
        self.hamming_loss = float((true + given - 2 * right).mean() / own.sum())
        of_truth = np.where(truth, probabilities, 1 - probabilities).clip(EPSILON)
        self.log_loss = float(np.average(-np.log(of_truth).mean(axis=1), weights=own))

    def to_dict(self, *, probabilities: bool = True) -> dict[str, Any]:
        """The measures in JSON's types."""
        arrays = ["classes", "precision", "recall", "f1", *["probabilities"] * probabilities]
        overall = {name: getattr(self, name) for name in ("n", *OVERALL)}
        return overall | {name: getattr(self, name).tolist() for name in arrays}

    def _sections(self) -> list[Section]:
        overall = [[title, f"{getattr(self, name):.4f}"] for name, title in OVERALL.items()]
        each = zip(
            self.classes.tolist(), self._sizes, self.precision, self.recall, self.f1, strict=True
        )
        rows = [[abridged(c), *(f"{v:.3f}" for v in own), amount(size)] for c, size, *own in each]
        heading = [
            "Label",
            "Precision",
            "Recall",
            "F1",
            "Rows" if self.weights is None else "Weight",
        ]
        return [Grid([*overall, ["Rows", str(self.n)]], False), Grid([heading, *rows])]

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())


def evaluate_labels(model: MultiLabel, X: Any, y: Any, sample_weight: Any) -> MultiLabelReport:
    odds = internals.label_odds(model)
    own, targets = odds.of(X), Targets.of(y, odds.form)
    checks.label_vector("evaluate", np.zeros(targets.n_rows), len(own))
    unknown = targets.classes[locate(odds.classes, targets.classes) < 0]
    if len(unknown):
        warn(f"The model never saw the labels {listed(unknown)}, so it misses them in every row.")
    classes = union(odds.classes, unknown) if len(unknown) else odds.classes
    found, bars = np.full((len(own), len(classes)), -np.inf), np.zeros(len(classes))
    known = locate(classes, odds.classes)
    found[:, known], bars[known] = own, odds.bars
    weights = as_weights(sample_weight, len(own))
    return report_of_odds(classes, targets.among(classes), found, bars, weights)


def report_of_odds(
    classes: Array, truth: Array, odds: Floats, bars: Any, weights: Floats | None
) -> MultiLabelReport:
    return MultiLabelReport(classes, truth, odds > bars, scipy.special.expit(odds), weights)


class LabelFolds:
    """Rows in folds that are dealt without regard to their labels."""

    def __init__(
        self, model: MultiLabel, X: Any, y: Any, folds: Any, seed: int | None, sample_weight: Any
    ) -> None:
        self.X, self.targets = internals.rows_of(internals.reader_of(model), X), Targets.of(y)
        n_rows = len(
            checks.label_vector("MultiLabel", np.zeros(self.targets.n_rows), self.X.n_rows)
        )
        self.weights, self.truth = (
            as_weights(sample_weight, n_rows),
            self.targets.among(self.targets.classes),
        )
        one_class = Labels(np.zeros(1), np.zeros(n_rows, np.int32), None, np.ones(1))
        self.numbers = numbers_of(one_class, folds, seed)

    def log_odds(self, models: list[Any]) -> Iterator[tuple[int, Array, Floats]]:
        """For each fold and each inner model: its position, the fold's rows and their odds."""
        settled = [internals.blank(internals.settled(own, self.X), costs=None) for own in models]
        ways = list(map(internals.way_of_counting, settled))
        for number in range(self.numbers.max() + 1):
            rows, others = (
                np.flatnonzero((self.numbers == number) == own) for own in (True, False)
            )
            test, training = self.X.take(rows), self.X.take(others)
            weights = None if self.weights is None else self.weights[others]
            for first in sorted(set(map(ways.index, ways))):
                fitted = MultiLabel(settled[first])
                fitted.partial_fit(training, self.targets.take(others), sample_weight=weights)
                known = locate(self.targets.classes, fitted.classes_)
                for i in (i for i, way in enumerate(ways) if way == ways[first]):
                    odds = np.full((len(rows), self.truth.shape[1]), -np.inf)
                    odds[:, known] = internals.label_odds(fitted.set_params(model=settled[i])).of(
                        test
                    )
                    yield i, rows, odds

    def report(self, model: Any) -> MultiLabelReport:
        classes, odds = self.targets.classes, np.empty(self.truth.shape)
        for _, rows, own in self.log_odds([model]):
            odds[rows] = own
        costs = internals.decision_of(model, classes).costs
        return report_of_odds(
            classes, self.truth, odds, 0 if costs is None else -log(costs), self.weights
        )
