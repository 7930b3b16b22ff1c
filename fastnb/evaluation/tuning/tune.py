"""From a model and labelled rows to the best model that held-out folds can find."""

from contextlib import ExitStack
from typing import Any, TypeVar

from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.cross_validation import split
from fastnb.evaluation.folds.held_out import Folds
from fastnb.evaluation.tuning.grids import try_defaults
from fastnb.evaluation.tuning.multi_label import LabelSearch
from fastnb.evaluation.tuning.samples import MOST_SCORES, WITH_COSTS, Sample
from fastnb.evaluation.tuning.search import Parameters, Search, combinations, show_progress

Model = TypeVar("Model")

SCORINGS = ("accuracy", "log_loss", *WITH_COSTS)


class DefaultsBut(frozenset[str]):
    """As a grid: the default search, leaving these parameters alone, in text columns too."""


def tune(
    model: Model,
    X: Any,
    y: Any,
    grid: Any = None,
    folds: Any = 5,
    seed: int | None = 0,
    sample_weight: Any = None,
    scoring: str = "accuracy",
) -> Model:
    """A new model, fitted on all the rows, with the best parameters and its temperature.

    `grid` maps parameters to lists of values, or is a list of such maps. Without one, the search
    suits the model, and takes in column weights, pairs, selected terms and bigrams. The best
    held-out `scoring` wins, then the least log-loss: "accuracy", "log_loss", "balanced_accuracy" or
    "macro_f1". The last two also fit `costs`. The result's `tuning_` lists what was tried, best
    first. `folds` and `seed` are as in `cross_validate`.
    """
    if not isinstance(scoring, str) or scoring not in SCORINGS:
        choices = ", ".join(map(repr, SCORINGS))
        raise ValueError(f"scoring must be one of {choices}, not {scoring!r}.")
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    with warning_once(UNFAMILIAR), ExitStack() as ending:
        ending.callback(show_progress)
        held_out = split(model, X, y, folds, seed, sample_weight)
        return _tuned(model, X, DefaultsBut() if grid is None else grid, held_out, scoring)


def _tuned(model: Any, X: Any, grid: Any, folds: Folds, scoring: str) -> Any:
    X = X if model._reads == "matrix" else folds.X  # a read matrix has no column names
    search = (LabelSearch if model._is_multi_label else Search)(model, folds, scoring)
    if isinstance(grid, DefaultsBut):
        search.fixed = grid
        try_defaults(search)
    else:
        search.add("the grid", combinations(grid))
    best = search.fitted_best(X)
    if isinstance(search, LabelSearch):
        calibration = search.calibration()
    else:
        calibration = _calibration(search, best)
    tuned = search.fitted(X, search.best() | calibration)
    vars(tuned)["tuning_"] = search.record
    return tuned


def _calibration(search: Search, best: Any) -> Parameters:
    """The temperature and any costs, for the best trial or a weighted one that takes its place."""
    if "temperature" not in best.get_params():
        return {}
    folds = search.folds
    sample = Sample.of(folds, MOST_SCORES // folds.n_classes)
    (logs,) = sample.scores(folds, [search.candidate(search.best())])
    temperature = sample.temperature(logs)
    logs = logs / temperature
    if search.scoring not in WITH_COSTS:
        return {"temperature": temperature}
    costs = zip(folds.labels.classes.tolist(), sample.costs(logs, search.scoring), strict=True)
    by_label = {label: float(f"{cost:.4g}") for label, cost in costs if cost != 1}
    return {"temperature": temperature, "costs": by_label or None}
