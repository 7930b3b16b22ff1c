"""Chooses parameters on held-out folds."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.costs import fit_costs
from fastnb.evaluation.cross_validation import held_out_report, split
from fastnb.evaluation.report import log_probabilities
from fastnb.evaluation.temperature import fit_temperature, sampled
from fastnb.evaluation.trials import SCORINGS, WITH_COSTS, measure, rank
from fastnb.kernels.read.matrix import Matrix
from fastnb.models import internals
from fastnb.models.answering import RULED_OUT
from fastnb.models.base import NaiveBayes

Model = TypeVar("Model", bound=NaiveBayes)
Parameters = dict[str, Any]

PLAIN = {"temperature": 1.0, "costs": None, "min_probability": 0.0}  # as candidates are measured
ALPHAS = [1.0, 0.3, 0.1, 0.03, 0.01]
COUNT_GRID = {"alpha": [*ALPHAS, 0.001, 3.0, 10.0]}
WORD_GRID = {"alpha": ALPHAS, "unseen": ["smooth", "ignore"]}
GRIDS: dict[str, Any] = {
    "GaussianNB": {"var_smoothing": [1e-9, 1e-12, 1e-6, 1e-4, 1e-3, 1e-2, 0.1]},
    "MixedNB": {"numeric": ["gaussian", "kernel", "bins"], "alpha": [*ALPHAS, 3.0]},
    "TextNB": [
        {"weighting": ["count", "binary", "log-l2"], "kind": ["multinomial", "complement"]}
        | WORD_GRID,
        {"kind": ["bernoulli"]} | WORD_GRID,
    ],
}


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
    """A new model, fitted on all the rows, with the grid's best parameters and its temperature.

    `grid` maps parameters to lists of values, or is a list of such maps; the default suits the
    model. The best held-out `scoring` wins, then the least log-loss: "accuracy", "log_loss",
    "balanced_accuracy" or "macro_f1". The last two also fit `costs`. The result's `tuning_` lists
    what was tried, best first. `folds` and `seed` are as in `cross_validate`.
    """
    if not isinstance(scoring, str) or scoring not in SCORINGS:
        raise ValueError(
            f"scoring must be one of {', '.join(map(repr, SCORINGS))}, not {scoring!r}."
        )
    with warning_once(UNFAMILIAR):
        held_out = split(model, X, y, folds, seed, sample_weight)
        classes, codes, weights, _ = held_out.labels
        tried = _combinations(_default_grid(model) if grid is None else grid)
        plain = {name: PLAIN[name] for name in PLAIN.keys() & model.get_params()}
        candidates = [internals.blank(model, **plain | changes) for changes in tried]
        with warning_once(RULED_OUT):  # a candidate's fault, which its measures show
            measures = measure(candidates, held_out, scoring)
        ranking = rank(measures, scoring)

        tuned = internals.blank(model, **tried[ranking[0]])
        if plain:
            report = held_out_report(candidates[ranking[0]], held_out, lambda _: True)
            logs, truth, own = sampled(log_probabilities(report), codes, weights)
            if "temperature" in plain:
                tuned.temperature = fit_temperature(logs, truth, own)
            if scoring in WITH_COSTS:
                costs = fit_costs(logs / tuned.temperature, truth, own, WITH_COSTS[scoring])
                pairs = zip(classes.tolist(), costs.tolist(), strict=True)
                tuned.costs = {label: float(f"{c:.4g}") for label, c in pairs if c != 1} or None
        weighted = {} if weights is None else {"sample_weight": weights}
        tuned.fit(X if isinstance(held_out.X, Matrix) else held_out.X, classes[codes], **weighted)
    vars(tuned)["tuning_"] = [{"parameters": tried[i], **measures[i]} for i in ranking]
    return tuned


def _default_grid(model: Any) -> Any:
    grid = GRIDS.get(internals.kind_of(model), COUNT_GRID)
    if internals.kind_of(model) == "TextNB" and model.class_prior is not None:
        return [grid[0] | {"kind": ["multinomial"]}, grid[1]]  # complement would drop the prior
    return grid


def _combinations(grid: Any) -> list[Parameters]:
    combinations = []
    for part in grid if isinstance(grid, list | tuple) else [grid]:
        if not isinstance(part, Mapping) or not all(isinstance(name, str) for name in part):
            raise ValueError(f"grid must map parameters to lists of values, and has {part!r}.")
        for name, values in part.items():
            if name == "temperature":
                raise ValueError("tune fits the temperature, so the grid can't have it.")
            if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
                raise ValueError(f"grid must give a list of values for {name!r}, not {values!r}.")
        combinations += [
            dict(zip(part, values, strict=True)) for values in itertools.product(*part.values())
        ]
    if not combinations:
        raise ValueError("grid has nothing to try: one of its lists is empty.")
    return combinations
