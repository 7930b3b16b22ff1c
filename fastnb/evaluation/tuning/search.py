"""The candidates that tuning has tried, and the best of them."""

import itertools
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.runtime.warn import warning_once
from fastnb.estimator import defaults_of
from fastnb.evaluation.cross_validation import held_out_report
from fastnb.evaluation.report import log_probabilities
from fastnb.evaluation.tuning import trials
from fastnb.models import internals
from fastnb.models.answering import RULED_OUT

Parameters = dict[str, Any]

PLAIN = {"temperature": 1.0, "costs": None, "min_probability": 0.0}  # as candidates are measured
REFUSALS = ValueError, MemoryError  # of parameters that don't suit the rows, or of a limit


def show_progress(text: str = "") -> None:
    """On one line of a terminal, which the next call replaces."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r\x1b[K{text and f'Tuning: {text}'}", end="", file=sys.stderr, flush=True)


def is_default(model: Any, name: str) -> bool:
    defaults = defaults_of(type(model))
    return name in defaults and repr(getattr(model, name)) == repr(defaults[name])


class Search:
    """`fixed` are parameters that no default grid may change."""

    def __init__(self, model: Any, folds: Any, scoring: str, fixed: Collection[str] = ()) -> None:
        self.model, self.folds, self.scoring, self.fixed = model, folds, scoring, fixed
        self.tried: list[Parameters] = []
        self.measures: list[trials.Measures] = []
        self._unfittable: set[int] = set()

    def may_choose(self, name: str) -> bool:
        """Whether the model takes this parameter, and its user has left it alone."""
        return is_default(self.model, name) and name not in self.fixed

    def candidate(self, changes: Parameters) -> Any:
        plain = {name: PLAIN[name] for name in PLAIN.keys() & self.model.get_params()}
        return internals.blank(self.model, **plain | changes)

    def try_given(self, grid: Any) -> None:
        """Measure the user's own grid, in which a refusal is an error."""
        self._add("the grid", combinations(grid))

    def attempt(self, what: str, grid: Any) -> None:
        """Measure the combinations that are new, but for what is `fixed` and those refused."""
        new: list[Parameters] = []
        for changes in combinations(grid):
            changes = {name: value for name, value in changes.items() if name not in self.fixed}
            if changes not in self.tried + new:
                new.append(changes)
        try:
            self._add(what, new)
        except REFUSALS:  # they share a pass over the folds, so one refusal stops them all
            for changes in new:
                with suppress(*REFUSALS):
                    self._add(what, [changes])
            if not self.tried:
                raise

    def _add(self, what: str, new: list[Parameters]) -> None:
        if new:
            show_progress(f"{what} ({len(self.tried)} tried, and {len(new)} more)")
            with warning_once(RULED_OUT, "pruned"):  # a candidate's faults, which its measures show
                self.measures += self.measure(list(map(self.candidate, new)))
            self.tried += new

    def measure(self, models: list[Any]) -> list[trials.Measures]:
        return trials.measure(models, self.folds, self.scoring)

    def ranking(self) -> list[int]:
        return [i for i in trials.rank(self.measures, self.scoring) if i not in self._unfittable]

    def best(self, **among: Any) -> Parameters:
        """Of those that have these values where they set them or, if there is none, of all."""
        ranked = [self.tried[i] for i in self.ranking()]
        return max(ranked, key=lambda tried: all(tried.get(k, v) == v for k, v in among.items()))

    def drop_unfittable(self, fit: Callable[[Parameters], object]) -> None:
        """Until the best one fits all the rows, which may pass a limit that no fold's do."""
        for i in self.ranking()[:-1]:
            with suppress(*REFUSALS):
                fit(self.tried[i])
                return
            self._unfittable.add(i)

    def held_out_logs(self, changes: Parameters) -> Floats:
        return log_probabilities(held_out_report(self.candidate(changes), self.folds))

    def record(self) -> list[dict[str, Any]]:
        return [{"parameters": self.tried[i], **self.measures[i]} for i in self.ranking()]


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
        found += [
            dict(zip(part, values, strict=True)) for values in itertools.product(*part.values())
        ]
    if not found:
        raise ValueError("grid has nothing to try: one of its lists is empty.")
    return found
