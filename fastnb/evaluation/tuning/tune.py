"""From a model and labelled rows to the best model that held-out folds can find."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, TypeVar

from fastnb.engine.inputs.streams import labelled_in_memory
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.costs import fit_costs
from fastnb.evaluation.cross_validation import split
from fastnb.evaluation.folds.held_out import CountedFolds
from fastnb.evaluation.multi_label import LabelFolds
from fastnb.evaluation.tuning import tables
from fastnb.evaluation.tuning.grids import try_defaults
from fastnb.evaluation.tuning.multi_label import tuned_labels
from fastnb.evaluation.tuning.search import Search, show_progress
from fastnb.evaluation.tuning.temperature import fit_temperature, sampled
from fastnb.evaluation.tuning.trials import SCORINGS, WITH_COSTS
from fastnb.kernels.read import Matrix
from fastnb.models import internals
from fastnb.models.multi_label.model import MultiLabel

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
        held_out: Any

        def fit(chosen: Any) -> Any:
            weighted = {} if weights is None else {"sample_weight": weights}
            return chosen.fit(X if isinstance(held_out.X, Matrix) else held_out.X, y, **weighted)

        if isinstance(model, MultiLabel):
            held_out = LabelFolds(model, X, y, folds, seed, sample_weight)
            y, weights = held_out.targets, held_out.weights
            tuned, record = tuned_labels(model, held_out, grid, scoring, fixed, fit)
        else:
            held_out = split(model, X, y, folds, seed, sample_weight)
            y, weights = held_out.labels.classes[held_out.labels.codes], held_out.labels.weights
            tuned, record = _chosen(Search(model, held_out, scoring, fixed), grid, fit)
        fit(tuned)
    vars(tuned)["tuning_"] = record
    return tuned


def _chosen(search: Search, grid: Any, fit: Any) -> tuple[Any, list[dict[str, Any]]]:
    is_weighed = search.may_choose("column_weights") and isinstance(search.folds, CountedFolds)
    if grid is None:
        try_defaults(search)
    else:
        search.try_given(grid)
    search.drop_unfittable(lambda changes: fit(internals.blank(search.model, **changes)))
    classes, codes, weights, _ = search.folds.labels
    tuned, record = internals.blank(search.model, **search.best()), search.record()
    if "temperature" not in tuned.get_params():
        return tuned, record
    logs, better = search.held_out_logs(search.best()), None
    if grid is None and is_weighed:
        better = tables.weighted(search, logs)
    if better:
        tuned = internals.blank(search.model, **better.parameters, temperature=better.temperature)
        record.insert(0, {"parameters": better.parameters, **better.measures})
        logs, truth = better.logs, codes[better.rows]
        weights = None if weights is None else weights[better.rows]
    else:
        logs, truth, weights = sampled(logs, codes, weights)
        tuned.temperature = fit_temperature(logs, truth, weights)
        logs = logs / tuned.temperature
    if search.scoring in WITH_COSTS:
        costs = fit_costs(logs, truth, weights, WITH_COSTS[search.scoring])
        pairs = zip(classes.tolist(), costs.tolist(), strict=True)
        tuned.costs = {label: float(f"{cost:.4g}") for label, cost in pairs if cost != 1} or None
    return tuned, record
