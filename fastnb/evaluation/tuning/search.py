"""The candidates that tuning has tried, and the best of them."""

import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from fastnb.engine.runtime.warn import warning_once
from fastnb.estimator import defaults_of
from fastnb.evaluation.report import losses
from fastnb.evaluation.tuning.samples import WITH_COSTS, Measures, Sample
from fastnb.models.answering import RULED_OUT

Parameters = dict[str, Any]

PLAIN = {"temperature": 1.0, "costs": None, "min_probability": 0.0}  # as candidates are measured
REFUSALS = ValueError, MemoryError  # of parameters that don't suit the rows, or of a limit
MOST_KEPT = 1 << 25  # scores of all the candidates together; past that, of a sample of the rows
ENOUGH_ROWS = 2000  # held out, to tell candidates apart to about half a point


def show_progress(text: str = "") -> None:
    """On one line of a terminal, which the next call replaces."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r\x1b[K{text and f'Tuning: {text}'}", end="", file=sys.stderr, flush=True)


def set_by_user(model: Any) -> set[str]:
    defaults = defaults_of(type(model)).items()
    return {name for name, default in defaults if repr(getattr(model, name)) != repr(default)}


class Search:
    """`fixed` are parameters that no default grid may change, besides those that the user set."""

    def __init__(self, model: Any, folds: Any, scoring: str, fixed: Collection[str] = ()) -> None:
        self.model, self.folds, self.scoring = model, folds, scoring
        self.fixed = (set_by_user(model._inner) | set(fixed)) - {
            "columns"
        }  # they hold text options
        self.record: list[dict[str, Any]] = []  # each trial's parameters and measures, best first

    def may_choose(self, *names: str) -> bool:
        """Whether the model takes these parameters, and its user has left them alone."""
        return defaults_of(type(self.model._inner)).keys() - self.fixed >= set(names)

    def candidate(self, changes: Parameters) -> Any:
        plain = {name: PLAIN[name] for name in PLAIN.keys() & self.model._inner.get_params()}
        return self.model._clone(**plain | changes)

    def attempt(self, what: str, grid: Any) -> None:
        """Try a default grid's new combinations, but for what is `fixed` and those refused."""
        new: list[Parameters] = []
        for changes in combinations(grid):
            changes = {name: value for name, value in changes.items() if name not in self.fixed}
            if changes not in self.tried() + new:
                new.append(changes)
        try:
            self.add(what, new)
        except REFUSALS:  # they share a pass over the folds, so one refusal stops them all
            for changes in new:
                with suppress(*REFUSALS):
                    self.add(what, [changes])
            if not self.record:
                raise

    def judge_few_folds(self) -> None:
        """Where each costs a calibration. A measure of rare classes needs all the rows."""
        if self.model._counting().calibrates and self.scoring not in WITH_COSTS:
            self.folds.judge_only(ENOUGH_ROWS)

    def add(self, what: str, new: list[Parameters]) -> None:
        show_progress(f"{what} ({len(self.record)} tried, and {len(new)} more)")
        with warning_once(RULED_OUT, "pruned"):  # a candidate's faults, which its measures show
            found = self.measure(list(map(self.candidate, new))) if new else []
        for changes, measures in zip(new, found, strict=True):
            self.record.append({"parameters": changes, **measures})
        self.record.sort(key=self._badness)

    def measure(self, models: list[Any]) -> list[Measures]:
        """Accuracy needs no scores kept. Under another scoring, each model is taken at its best."""
        folds = self.folds
        if self.scoring != "accuracy":
            sample = Sample.of(folds, MOST_KEPT // (len(models) * folds.n_classes))
            each = zip(models, sample.scores(folds, models), strict=True)
            best = (logs if m._counting().calibrates else sample.tempered(logs) for m, logs in each)
            return [sample.measures(logs, self.scoring) for logs in best]
        sums, shares = np.zeros((len(models), 2)), folds.judged / folds.judged.sum()
        for i, (rows, logs, _, predicted, _) in folds.answers(models):
            truth = folds.truth[rows]
            is_right = (logs.argmax(axis=1) if predicted is None else predicted) == truth
            sums[i] += [(shares[rows] * each).sum() for each in (is_right, losses(logs, truth))]
        return [{"accuracy": accuracy, "log_loss": loss} for accuracy, loss in sums.tolist()]

    def _badness(self, trial: dict[str, Any]) -> tuple[float, float]:
        gain = 0.0 if self.scoring == "log_loss" else round(trial[self.scoring], 12)
        return -gain, round(trial["log_loss"], 9)

    def tried(self) -> list[Parameters]:
        return [trial["parameters"] for trial in self.record]

    def best(self) -> Parameters:
        return self.tried()[0]

    def fitted(self, X: Any, changes: Parameters) -> Any:
        """On all the rows."""
        model = self.model._clone(**changes)
        model.fit(X, self.folds.y, **self.folds.weighted())
        return model

    def fitted_best(self, X: Any) -> Any:
        """All the rows may be refused where no fold's are, and then that trial is struck out."""
        while len(self.record) > 1:
            with suppress(*REFUSALS):
                return self.fitted(X, self.best())
            del self.record[0]
        return self.fitted(X, self.best())


def as_grid(parameters: Parameters) -> dict[str, list[Any]]:
    return {name: [value] for name, value in parameters.items()}


def combinations(grid: Any) -> list[Parameters]:
    found = []
    for part in grid if isinstance(grid, list | tuple) else [grid]:
        if not isinstance(part, Mapping) or not all(isinstance(name, str) for name in part):
            raise ValueError(f"grid must map parameters to lists of values, and has {part!r}.")
        for name, values in part.items():
            if name == "temperature":
                raise ValueError("tune fits the temperature, so the grid can't have it.")
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise ValueError(f"grid must give a list of values for {name!r}, not {values!r}.")
        found += [dict(zip(part, each, strict=True)) for each in product(*part.values())]
    if not found:
        raise ValueError("grid has nothing to try: one of its lists is empty.")
    return found
