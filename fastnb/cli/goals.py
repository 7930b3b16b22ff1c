"""Training that needs held-out folds: tuning, and costs that meet a demand."""

from typing import Any

import numpy as np

import fastnb
from fastnb.cli.deciding import label_of, pair_of
from fastnb.cli.examples import LabelledFiles
from fastnb.cli.flags import Goals, given
from fastnb.cli.recipe import Recipe
from fastnb.display import shown
from fastnb.evaluation.tuning.trials import SCORINGS, WITH_COSTS
from fastnb.evaluation.tuning.tune import tune_but

DEMANDS = ("precision", "recall", "false_positive_rate")
FOLDS = 10


class Trainer:
    """`notes` say what the last training chose and reached."""

    def __init__(self, goals: Goals, recipe: Recipe) -> None:
        self.recipe, self.scoring = recipe, goals.scoring or "accuracy"
        self.tunes = goals.tune or goals.scoring is not None
        self.notes: list[str] = []
        if self.scoring not in SCORINGS:
            raise ValueError(f"--scoring is one of {', '.join(SCORINGS)}, not '{self.scoring}'.")
        if self.tunes and "temperature" in recipe.parameters:
            raise ValueError("--tune fits the temperature, so --temperature can't go with it.")
        flags = {name.replace("_", "-"): text for name, text in given(goals).items()}
        self.demands = [
            (flag, *pair_of(flag, text))
            for flag, text in flags.items()
            if flag.replace("-", "_") in DEMANDS
        ]
        setters = [flag for flag, *_ in self.demands] + ["scoring"] * (self.scoring in WITH_COSTS)
        if len(setters := setters + ["cost"] * ("cost" in recipe.deciding.pairs)) > 1:
            raise ValueError(f"--{setters[0]} and --{setters[1]} both set the costs. Pass one.")
        self.flag = "--tune" if self.tunes else f"--{setters[0]}" if self.demands else None
        if self.demands and recipe.deciding.flags.min_probability:
            raise ValueError(
                f"--min-probability would hold back rows that --{setters[0]} counts on."
            )
        self._unlabelled_path, self._unlabelled = goals.unlabelled, None
        if goals.unlabelled is not None:
            if self.demands or self.scoring in WITH_COSTS:
                raise ValueError(f"--unlabelled changes the odds that --{setters[0]} is set by.")
            self.flag = self.flag or "--unlabelled"

    def read_unlabelled(self, files: LabelledFiles) -> None:
        """Once the labelled rows have settled how."""
        if files.separator and (self.demands or self._unlabelled_path):
            raise ValueError("With several labels a row, the only goals are --tune and --scoring.")
        if self._unlabelled_path is not None:
            self._unlabelled = files.unlabelled(self._unlabelled_path)

    def fitted(self, model: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
        """`model` is unfitted, and has the flags' prior and rule."""
        self.notes, settled = [], self.recipe.settled(model, X)
        if self.tunes:
            fixed = {*self.recipe.parameters, *self.recipe.text}
            model = tune_but(
                fixed, settled, X, y, sample_weight=sample_weight, scoring=self.scoring
            )
            tried = model.tuning_
            name = self.scoring if self.scoring in tried[0] else "micro_f1"
            best = f"{tried[0][name]:{'.4f' if self.scoring == 'log_loss' else '.2%'}}"
            self.notes += [f"Chose {model!r}"]
            self.notes += [
                f"Its held-out {name.replace('_', ' ')}, {best}, was the best of {len(tried)}."
            ]
        else:
            model = settled.fit(X, y, sample_weight)
        if self._unlabelled is not None:
            if sample_weight is not None:
                raise ValueError(
                    "--unlabelled weighs the rows itself, so they can have no weights."
                )
            model = fastnb.self_train(model, X, y, self._unlabelled)
        for flag, text, wanted in self.demands:
            self._meet(
                model, flag, label_of(flag, text, model.classes_), wanted, X, y, sample_weight
            )
        return model

    def _meet(
        self, model: Any, flag: str, label: Any, wanted: float, X: Any, y: Any, weights: Any
    ) -> None:
        n_folds = min(FOLDS, len(y))
        report = fastnb.cross_validate(model, X, y, n_folds, sample_weight=weights)
        model.costs = report.costs_for(label, **{flag.replace("-", "_"): wanted})
        report = fastnb.cross_validate(model, X, y, n_folds, sample_weight=weights)
        code, confusion = report.classes.tolist().index(label), report.confusion
        others = np.delete(confusion, code, axis=0)
        self.notes.append(
            f"Set --cost {shown(label)}={model.costs[label]:.4g}. On the held-out folds that chose "
            f"it: precision {report.precision[code]:.2%}, recall {report.recall[code]:.2%}, "
            f"false-positive rate {others[:, code].sum() / (others.sum() or 1):.2%}."
        )
