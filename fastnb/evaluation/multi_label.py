"""Tests a model that gives any number of labels a row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from fastnb.display import Grid, Section, as_html, as_text
from fastnb.engine.inputs.labels import listed, locate, union
from fastnb.engine.inputs.matrices import as_weights
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.runtime.warn import warn
from fastnb.evaluation import measures
from fastnb.evaluation.folds.held_out import Answers, Folds, counting_alike, widened
from fastnb.evaluation.report import EPSILON
from fastnb.evaluation.summary import by_class
from fastnb.kernels.score import Output
from fastnb.models import checks
from fastnb.models.multi_label.targets import Targets
from fastnb.models.settings import Rule

OVERALL = {
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "accuracy": "Rows with every label right",
    "hamming_loss": "Hamming loss",
    "log_loss": "Log loss",
}


class MultiLabelReport:
    """What `evaluate` and `cross_validate` return for a `MultiLabel`. Rows count by their weights.

    Attributes
    ----------
    n, classes, weights : the number of rows, the labels, and the rows' weights or None
    truth, predicted, probabilities : arrays of shape (n, n_labels)
    precision, recall, f1 : arrays of shape (n_labels,)
    macro_f1, micro_f1 : the mean of `f1`, and the F1 of all the cells together
    accuracy : the share of rows whose labels are all right
    hamming_loss, log_loss : the share of wrong cells, and their mean log-loss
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
        weights = np.ones(self.n) if weights is None else weights
        if not weights.any():
            raise ValueError("There is no row with a weight above zero to evaluate.")
        right, true, given = (weights @ cells for cells in (truth & predicted, truth, predicted))
        self.precision, self.recall = measures.ratio(right, given), measures.ratio(right, true)
        self.f1, self._sizes = measures.ratio(2 * right, true + given), true
        self.macro_f1 = float(self.f1.mean())
        self.micro_f1 = float(measures.ratio(2 * right.sum(), (true + given).sum()))
        self.accuracy = float(np.average((truth == predicted).all(axis=1), weights=weights))
        self.hamming_loss = float((true + given - 2 * right).mean() / weights.sum())
        of_truth = np.where(truth, probabilities, 1 - probabilities).clip(EPSILON)
        self.log_loss = float(np.average(-np.log(of_truth).mean(axis=1), weights=weights))

    def to_dict(self, *, probabilities: bool = True) -> dict[str, Any]:
        """The measures in JSON's types.

        Parameters
        ----------
        probabilities : bool, default True

        Returns
        -------
        dict
        """
        arrays = ["classes", "precision", "recall", "f1", *["probabilities"] * probabilities]
        overall = {name: getattr(self, name) for name in ("n", *OVERALL)}
        return overall | {name: getattr(self, name).tolist() for name in arrays}

    def _sections(self) -> list[Section]:
        overall = [[title, f"{getattr(self, name):.4f}"] for name, title in OVERALL.items()]
        table = by_class(self, "Label", self._sizes, {})
        return [Grid([*overall, ["Rows", str(self.n)]], False), table]

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        return as_html(self._sections())


def evaluate_labels(model: Any, X: Any, y: Any, sample_weight: Any) -> MultiLabelReport:
    scorer = model._scorer()
    odds, targets = scorer.of(X), Targets.of(y, scorer.form).spelt_as(scorer.classes)
    checks.same_length(len(odds), targets.n_rows)
    unknown = targets.classes[locate(scorer.classes, targets.classes) < 0]
    if len(unknown):
        warn(f"The model never saw the labels {listed(unknown)}, so it misses them in every row.")
    classes = union(scorer.classes, unknown) if len(unknown) else scorer.classes
    known, weights = locate(classes, scorer.classes), as_weights(sample_weight, len(odds))
    odds = widened(odds, known, len(classes), -np.inf)
    bars = widened(scorer.bars, known, len(classes))
    return report_of_odds(classes, targets.among(classes), odds, bars, weights)


def report_of_odds(
    classes: Array, truth: Array, odds: Floats, bars: Any, weights: Floats | None
) -> MultiLabelReport:
    return MultiLabelReport(classes, truth, odds > bars, scipy.special.expit(odds), weights)


class LabelFolds(Folds):
    """They are dealt as if the rows were of one class, and each fold's model is refitted."""

    def __init__(self, model: Any, X: Any, y: Any, *others: Any, time: Any) -> None:
        self.X, targets = model._read(X), Targets.of(y)
        super().__init__(model, self.X.n_rows, np.zeros(targets.n_rows), *others, time=time)
        self.y, self.n_classes = targets, len(targets.classes)
        self.truth = targets.among(targets.classes)

    def answers(self, models: list[Any]) -> Iterator[tuple[int, Answers]]:
        models = [m if self.is_timed else m._settled(self.X) for m in models]
        models = [model._clone(costs=None, **self.spelling) for model in models]
        groups, classes = counting_alike(models), self.y.classes
        for number in range(self.is_timed, self.n_folds):
            rows, others = self.rows((number,)), self.training_rows((number,))
            test, training = self.X.take(rows), (self.X.take(others), self.y.take(others))
            weighted = self.weighted(others)
            for group in groups:
                fitted = models[group[0]]._begin_fit().partial_fit(*training, **weighted)
                known, sample = locate(classes, fitted.classes_), fitted._sample
                for i in group:
                    fitted.set_params(model=models[i]._inner)
                    if sample and len(known):  # the counts are shared, but not the calibration
                        fitted._sample = sample
                        fitted._end_fit()
                    odds = fitted._answer(test, Output.JOINT)
                    odds = widened(odds, known, len(classes), -np.inf)
                    yield i, Answers(rows, odds, fitted.class_count_)

    def report(self, model: Any) -> MultiLabelReport:
        odds = np.empty(self.truth.shape)
        for _, answers in self.answers([model]):
            odds[answers.rows] = answers.logs
        costs = Rule.of(model._inner).for_classes(self.y.classes).costs
        bars = 0 if costs is None else -log(costs)
        rows, weights = self.scored, self.weighted(self.scored).get("sample_weight")
        return report_of_odds(self.y.classes, self.truth[rows], odds[rows], bars, weights)
