"""Chooses parameters on held-out folds."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.cross_validation import held_out_report, split
from fastnb.evaluation.held_out import Folds
from fastnb.evaluation.report import Report, log_probabilities
from fastnb.evaluation.temperature import fit_temperature
from fastnb.kernels.read.matrix import Matrix
from fastnb.models import internals
from fastnb.models.answering import RULED_OUT
from fastnb.models.base import NaiveBayes

Model = TypeVar("Model", bound=NaiveBayes)
Parameters = dict[str, Any]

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
) -> Model:
    """A new model, fitted on all the rows, with the grid's best parameters and its temperature.

    `grid` maps parameters to lists of values, or is a list of such maps; the default suits the
    model. The highest held-out accuracy wins, then the least log-loss. The result's `tuning_` lists
    what was tried, best first. `folds` and `seed` are as in `cross_validate`.
    """
    with warning_once(UNFAMILIAR):
        held_out = split(model, X, y, folds, seed, sample_weight)
        tried = _combinations(
            GRIDS.get(internals.kind_of(model), COUNT_GRID) if grid is None else grid
        )
        plain = {"temperature": 1.0} if "temperature" in model.get_params() else {}
        candidates = [internals.blank(model, **changes | plain) for changes in tried]
        with warning_once(RULED_OUT):  # a candidate's fault, which its measures show
            measures = _measure(candidates, held_out)
        ranking = np.lexsort((measures[:, 1].round(9), -measures[:, 0].round(12)))

        classes, codes, weights, _ = held_out.labels
        tuned = internals.blank(model, **tried[ranking[0]])
        if plain:
            report = held_out_report(candidates[ranking[0]], held_out, lambda _: True)
            tuned.temperature = fit_temperature(log_probabilities(report), codes, weights)
        weighted = {} if weights is None else {"sample_weight": weights}
        tuned.fit(X if isinstance(held_out.X, Matrix) else held_out.X, classes[codes], **weighted)
    vars(tuned)["tuning_"] = [
        {"parameters": tried[i], "accuracy": accuracy, "log_loss": log_loss}
        for i, (accuracy, log_loss) in zip(ranking, measures[ranking].tolist(), strict=True)
    ]
    return tuned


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


def _measure(models: list[Model], folds: Folds) -> Any:
    """Each model's held-out accuracy and log-loss."""
    classes, codes, weights, class_weights = folds.labels
    measures = np.zeros((len(models), 2))
    for i, answers in folds.answers(models, lambda _: False):
        rows, _, counts, probabilities, _, predicted = answers.widened(len(classes))
        own = None if weights is None else weights[rows]
        if share := (len(rows) if own is None else own.sum()) / class_weights.sum():
            report = Report(
                classes,
                codes[rows],
                probabilities,
                predicted=predicted,
                weights=own,
                class_counts=np.atleast_2d(counts),
            )
            measures[i] += share * np.array([report.accuracy, report.log_loss])
    return measures
