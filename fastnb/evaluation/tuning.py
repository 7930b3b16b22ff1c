"""Chooses parameters on held-out folds."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from fastnb.evaluation.cross_validation import held_out_answers
from fastnb.evaluation.held_out import Split
from fastnb.evaluation.report import Report
from fastnb.evaluation.temperature import fit_temperature
from fastnb.kernels.answer import Output
from fastnb.kernels.matrix import Matrix
from fastnb.models.base import NaiveBayes
from fastnb.models.state import Settings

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
    split = Split(model, X, y, folds, seed, sample_weight)
    tried = _combinations(GRIDS.get(model._kind, COUNT_GRID) if grid is None else grid)
    candidates = [model._blank(**changes | {"temperature": 1.0}) for changes in tried]
    candidates = [candidate._settled(split.X) for candidate in candidates]
    measures = np.zeros((len(tried), 2))
    for group in _by_way_of_counting(candidates):
        measures[group] = _measure([candidates[i] for i in group], split)
    ranking = np.lexsort((measures[:, 1].round(9), -measures[:, 0].round(12)))

    classes, codes, weights, _ = split.labels
    logs, _ = held_out_answers(candidates[ranking[0]], split, Output.LOG_PROBABILITIES)
    best = tried[ranking[0]] | {"temperature": fit_temperature(logs, codes, weights)}
    tuned = model._blank(**best)
    tuned.fit(X if isinstance(split.X, Matrix) else split.X, classes[codes], weights)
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


def _by_way_of_counting(candidates: list[Model]) -> list[list[int]]:
    ways = [candidate._way_of_counting() for candidate in candidates]
    groups: dict[int, list[int]] = {}
    for i, way in enumerate(ways):
        groups.setdefault(ways.index(way), []).append(i)
    return list(groups.values())


def _measure(models: list[Model], split: Split) -> Any:
    """Each model's held-out accuracy and log-loss. They all count alike."""
    classes, codes, weights, class_weights = split.labels
    measures = np.zeros((len(models), 2))
    settings: list[Settings] = []
    for fold in split.folds(models[0]):
        n_columns = fold.training.block.n_columns
        settings = settings or [model._check_settings(n_columns) for model in models]
        own = None if weights is None else weights[fold.rows]
        counts = fold.widened(fold.training.class_weights, len(classes))[np.newaxis]
        share = (len(fold.rows) if own is None else own.sum()) / class_weights.sum()
        for i, model in enumerate(models if share else ()):
            answers = fold.answer(model, settings[i], Output.PROBABILITIES)
            answers = fold.widened(answers, len(classes))
            report = Report(classes, codes[fold.rows], answers, weights=own, class_counts=counts)
            measures[i] += share * np.array([report.accuracy, report.log_loss])
    return measures
