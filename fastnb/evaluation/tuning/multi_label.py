"""Tunes a MultiLabel: one set of parameters, one temperature and one threshold for all labels."""

from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.evaluation import roc
from fastnb.evaluation.costs import REACH
from fastnb.evaluation.measures import ratio
from fastnb.evaluation.multi_label import LabelFolds, report_of_odds
from fastnb.evaluation.tuning import trials
from fastnb.evaluation.tuning.grids import SELECTED, try_defaults
from fastnb.evaluation.tuning.search import Search, as_grid
from fastnb.evaluation.tuning.temperature import fit_temperature
from fastnb.models import internals

MOST_CELLS = 1 << 19  # rows by labels, of one candidate


class LabelSearch(Search):
    """Its model is the inner one."""

    folds: LabelFolds

    def measure(self, models: list[Any]) -> list[trials.Measures]:
        folds, truth = self.folds, self.folds.truth
        sample = trials.Sample(
            (len(models), *truth.shape), folds.weights, MOST_CELLS // len(truth.T)
        )
        for i, rows, odds in folds.log_odds(models):
            sample.put(i, rows, odds)
        return [
            self._at_its_best(odds, truth[sample.rows], sample.weights) for odds in sample.scores
        ]

    def _at_its_best(self, odds: Floats, truth: Array, weights: Floats) -> trials.Measures:
        cells = np.random.default_rng(0).permutation(odds.size)[: 1 << 16]
        logs = np.column_stack([np.zeros(len(cells)), odds.take(cells).clip(-1e300, 1e300)])
        temperature = fit_temperature(logs, truth.take(cells) * 1, weights[cells // odds.shape[1]])
        odds = (odds / temperature).clip(-REACH, REACH)
        bar = 0.0 if self.scoring == "log_loss" else _best_bar(odds, truth, weights, self.scoring)
        report = report_of_odds(self.folds.targets.classes, truth, odds, bar, weights)
        found = {name: getattr(report, name) for name in ("micro_f1", "macro_f1", "log_loss")}
        return found | {"temperature": temperature, "cost": float(f"{np.exp(-bar):.6g}")}


def _best_bar(odds: Floats, truth: Array, weights: Floats, scoring: str) -> float:
    levels, false, true = roc.passing(
        odds.ravel().round(8), truth.ravel(), weights.repeat(odds.shape[1])
    )
    bars = (levels + np.append(levels[1:], levels[-1] - 1)) / 2
    best = int(np.argmax(2 * true / (true + false + true[-1])))
    if scoring == "micro_f1":
        return float(bars[best])

    def macro_f1(bar: float) -> float:
        given = odds > bar
        return ratio(2 * (weights @ (given & truth)), weights @ given + weights @ truth).mean()

    near = (best * np.geomspace(0.25, 8, 21)).astype(int).clip(max=len(bars) - 1)
    return float(max(bars[near], key=macro_f1))


def tuned_labels(
    model: Any, folds: LabelFolds, grid: Any, scoring: str, fixed: Any, fit: Any
) -> tuple[Any, Any]:
    """The unfitted winner, and what was tried."""
    if scoring == "balanced_accuracy":
        raise ValueError(
            "With several labels a row, scoring (--scoring) is macro_f1 or log_loss. "
            "Leave it out to tune for micro F1."
        )
    search = LabelSearch(
        model.model, folds, "micro_f1" if scoring == "accuracy" else scoring, fixed
    )
    if grid is not None:
        grids = grid if isinstance(grid, list | tuple) else [grid]
        search.try_given(list(map(_unprefixed, grids)))
    elif internals.kind_of(model.model) == "TextNB":  # each candidate costs a model for each label
        words = {"alpha": [1.0, 0.1], "unseen": ["ignore"]}
        grids = [words | {"kind": ["multinomial"], "weighting": ["binary", "log-l2"]}]
        selected = {"select": [None, *SELECTED[:-2]]} if search.may_choose("select") else {}
        grids.append(words | {"kind": ["bernoulli"], "alpha": [1.0]} | selected)
        search.attempt("words", grids)
        search.attempt("smoothing", as_grid(search.best()) | {"alpha": [3.0, 0.3, 0.1, 0.03]})
    else:
        try_defaults(search)
    search.drop_unfittable(lambda changes: fit(internals.blank(model, **changes)))
    record = search.record()
    chosen = {"temperature": record[0]["temperature"]}
    if scoring != "log_loss":
        chosen["costs"] = dict.fromkeys(folds.targets.classes.tolist(), record[0]["cost"])
    return internals.blank(model, **search.best(), **chosen), record


def _unprefixed(grid: Any) -> Any:
    if not isinstance(grid, dict):
        return grid
    return {str(name).removeprefix("model__"): values for name, values in grid.items()}
