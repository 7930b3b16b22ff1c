"""Tunes a MultiLabel: one set of parameters, one temperature and one threshold for all labels."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation import roc
from fastnb.evaluation.measures import ratio
from fastnb.evaluation.multi_label import report_of_odds
from fastnb.evaluation.tuning.samples import Measures, Sample, sample_of
from fastnb.evaluation.tuning.search import Parameters, Search

MOST_CELLS = 1 << 19  # rows by labels, of one candidate


class LabelSearch(Search):
    """Each trial has the temperature and the cost that suit it."""

    def __init__(self, model: Any, folds: Any, scoring: str) -> None:
        if scoring == "balanced_accuracy":
            raise ValueError(
                "With several labels a row, scoring (--scoring) is macro_f1 or log_loss. "
                "Leave it out to tune for micro F1."
            )
        super().__init__(model, folds, "micro_f1" if scoring == "accuracy" else scoring)

    def add(self, what: str, new: list[Parameters]) -> None:
        """A grid may name the inner model's parameters as `get_params` does."""
        super().add(what, [{k.removeprefix("model__"): v for k, v in one.items()} for one in new])

    def calibration(self) -> Parameters:
        best = self.record[0]
        costs = {"costs": dict.fromkeys(self.folds.y.classes.tolist(), best["cost"])}
        return {"temperature": best["temperature"]} | ({} if self.scoring == "log_loss" else costs)

    def measure(self, models: list[Any]) -> list[Measures]:
        sample = Sample.of(self.folds, MOST_CELLS // self.folds.n_classes)
        each = zip(sample.scores(self.folds, models), models, strict=True)
        return [self._at_its_best(sample, odds, model) for odds, model in each]

    def _at_its_best(self, sample: Sample, odds: Floats, model: Any) -> Measures:
        _, truth, weights = sample
        cells = sample_of(odds.size, None, 1 << 16)  # each is a row of two classes
        logs = np.column_stack([np.zeros(len(cells)), odds.take(cells).clip(-1e300, 1e300)])
        pooled = Sample(cells, truth.take(cells) * 1, weights[cells // odds.shape[1]])
        temperature = 1.0 if model._counting().calibrates else pooled.temperature(logs)
        odds = (odds / temperature).clip(-roc.REACH, roc.REACH)
        bar = 0.0 if self.scoring == "log_loss" else _best_bar(odds, truth, weights, self.scoring)
        report = report_of_odds(self.folds.y.classes, truth, odds, bar, weights)
        found = {name: getattr(report, name) for name in ("micro_f1", "macro_f1", "log_loss")}
        return found | {"temperature": temperature, "cost": float(f"{np.exp(-bar):.6g}")}


def _best_bar(odds: Floats, truth: Array, weights: Floats, scoring: str) -> float:
    found = roc.passing(odds.ravel().round(8), truth.ravel(), weights.repeat(odds.shape[1]))
    bars, false, true = (each[1:] for each in found)  # the first gives no label at all
    best = int(np.argmax(2 * true / (true + false + true[-1])))
    if scoring == "micro_f1":
        return float(bars[best])

    def macro_f1(bar: float) -> float:
        given = odds > bar
        return ratio(2 * (weights @ (given & truth)), weights @ given + weights @ truth).mean()

    near = (best * np.geomspace(0.25, 8, 21)).astype(int).clip(max=len(bars) - 1)
    return float(max(bars[near], key=macro_f1))
