"""From a model and labelled rows to the best model that held-out folds can find."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, TypeVar

from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.costs import fit_costs
from fastnb.evaluation.cross_validation import held_out_report, split
from fastnb.evaluation.folds.held_out import CountedFolds
from fastnb.evaluation.report import log_probabilities
from fastnb.evaluation.tuning import tables
from fastnb.evaluation.tuning.grids import try_defaults
from fastnb.evaluation.tuning.multi_label import LabelSearch
from fastnb.evaluation.tuning.search import Parameters, Search, combinations, show_progress
from fastnb.evaluation.tuning.temperature import fit_temperature, sampled
from fastnb.evaluation.tuning.trials import SCORINGS, WITH_COSTS

Model = TypeVar("Model")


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
    return tune_but((), model, X, y, grid, folds, seed, sample_weight, scoring)


def tune_but(
    fixed: Collection[str],
    model: Any,
    X: Any,
    y: Any,
    grid: Any = None,
    folds: Any = 5,
    seed: int | None = 0,
    sample_weight: Any = None,
    scoring: str = "accuracy",
) -> Any:
    """As `tune`, leaving these parameters alone, in text columns too."""
    if not isinstance(scoring, str) or scoring not in SCORINGS:
        raise ValueError(
            f"scoring must be one of {', '.join(map(repr, SCORINGS))}, not {scoring!r}."
        )
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    with warning_once(UNFAMILIAR), ExitStack() as ending:
        ending.callback(show_progress)
        held_out = split(model, X, y, folds, seed, sample_weight)
        X = X if model._reads == "matrix" else held_out.X  # a read matrix has no column names
        search = (LabelSearch if model._is_multi_label else Search)(model, held_out, scoring, fixed)
        if grid is None:
            try_defaults(search)
        else:
            search.add("the grid", combinations(grid))
        best = search.fitted_best(X)
        if isinstance(search, LabelSearch):
            calibration = search.calibration()
        else:
            calibration = _calibration(search, best, may_weigh=grid is None)
        tuned = search.fitted(X, search.best() | calibration)
    vars(tuned)["tuning_"] = search.record
    return tuned


def _calibration(search: Search, best: Any, may_weigh: bool) -> Parameters:
    """The temperature and any costs, for the best trial or a weighted one that takes its place."""
    if "temperature" not in best.get_params():
        return {}
    classes, codes, weights, _ = search.folds.labels
    logs = log_probabilities(held_out_report(search.candidate(search.best()), search.folds))
    may_weigh &= search.may_choose("column_weights") and isinstance(search.folds, CountedFolds)
    layout = best._fitted_state().statistics.likelihood.layout if may_weigh else None
    if layout and (weighted := tables.try_weights(search, layout, logs)):
        temperature, logs, rows = weighted
        truth, weights = codes[rows], None if weights is None else weights[rows]
    else:
        logs, truth, weights = sampled(logs, codes, weights)
        temperature = fit_temperature(logs, truth, weights)
        logs = logs / temperature
    if search.scoring not in WITH_COSTS:
        return {"temperature": temperature}
    costs = fit_costs(logs, truth, weights, WITH_COSTS[search.scoring])
    by_label = {
        c: float(f"{v:.4g}") for c, v in zip(classes.tolist(), costs, strict=True) if v != 1
    }
    return {"temperature": temperature, "costs": by_label or None}
