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
    groups: Any = None,
    time: Any = None,
) -> Model:
    """A new model, fitted on all the rows, with the best parameters and honest probabilities.

    `grid` maps parameters to lists of values, or is a list of such maps. Without one, the search
    suits the model, takes in smoothing, selected terms and character n-grams, and leaves what the
    user set. The best held-out `scoring` wins, then the least log-loss: "accuracy", "log_loss",
    "balanced_accuracy" or "macro_f1". The last two also fit `costs`. A model whose `fit` doesn't
    calibrate gets a `temperature`. The result's `tuning_` lists what was tried, best first.
    `folds`, `seed`, `groups` and `time` are as in `cross_validate`.

    A candidate that the rows refuse is passed over, unless it is of `grid`. `tuning_` is measured
    without the model's rule, on about 2,000 rows if the model calibrates, and is not saved.

    Parameters
    ----------
    model : a fastnb model
    X : array, sparse matrix or table of shape (n_rows, n_features), or n_rows strings
    y : array of shape (n_rows,)
    grid : dict or list of dicts, optional
    folds : int, "loo" or array of shape (n_rows,), default 5
    seed : int or None, default 0
    sample_weight, groups, time : arrays of shape (n_rows,), optional
    scoring : str, default "accuracy"

    Returns
    -------
    a fitted model of the same class

    Examples
    --------
    >>> X, y = [[3, 0], [2, 1], [0, 3], [1, 2]] * 3, ["a", "a", "b", "b"] * 3
    >>> tune(fastnb.MultinomialNB(), X, y, {"alpha": [0.1, 1]}, folds=2).score(X, y)
    1.0
    """
    if not isinstance(scoring, str) or scoring not in SCORINGS:
        choices = ", ".join(map(repr, SCORINGS))
        raise ValueError(f"scoring must be one of {choices}, not {scoring!r}.")
    X, y, sample_weight = labelled_in_memory(X, y, sample_weight)
    with warning_once(UNFAMILIAR), ExitStack() as ending:
        ending.callback(show_progress)
        held_out = split(model, X, y, folds, seed, sample_weight, groups, time=time)
        return _tuned(model, X, DefaultsBut() if grid is None else grid, held_out, scoring)


def _tuned(model: Any, X: Any, grid: Any, folds: Folds, scoring: str) -> Any:
    X = X if model._reads == "matrix" else folds.X  # a read matrix has no column names
    search = (LabelSearch if model._is_multi_label else Search)(model, folds, scoring)
    if isinstance(grid, DefaultsBut):
        search.fixed |= grid - {"columns"}
        try_defaults(search)
    else:
        search.add("the grid", combinations(grid))
    tuned = search.fitted_best(X)
    if changes := search.calibration() if isinstance(search, LabelSearch) else _rule(search, tuned):
        tuned = search.fitted(X, search.best() | changes)
    vars(tuned)["tuning_"] = search.record
    return tuned


def _rule(search: Search, best: Any) -> Parameters:
    """The temperature and the costs of the best trial, where it needs them."""
    needs_temperature = search.may_choose("temperature") and not best._counting().calibrates
    needs_costs = search.scoring in WITH_COSTS and "costs" in best.get_params()
    if not (needs_temperature or needs_costs):
        return {}
    folds, changes = search.folds, dict[str, Any]()
    sample = Sample.of(folds, MOST_SCORES // folds.n_classes)
    (logs,) = sample.scores(folds, [search.candidate(search.best())])
    if needs_temperature:
        changes["temperature"] = sample.temperature(logs)
    if needs_costs:
        found = sample.costs(logs / changes.get("temperature", best.temperature), search.scoring)
        costs = zip(folds.labels.classes.tolist(), found, strict=True)
        changes["costs"] = {label: float(f"{c:.4g}") for label, c in costs if c != 1} or None
    return changes
