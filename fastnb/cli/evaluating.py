"""The evaluate command."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import fastnb
from fastnb.cli import messages, model_files
from fastnb.cli.app import Evaluate
from fastnb.cli.examples import LabelledFiles, joined, joined_weights
from fastnb.cli.labels import require_a_tested_class
from fastnb.cli.outputs import require_writable
from fastnb.cli.recipe import Recipe
from fastnb.cli.training import Trainer, trained
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.arrays import log
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.cross_validation import held_out_report
from fastnb.evaluation.evaluate import report_of
from fastnb.evaluation.folds.refitting import RefittedFolds, ask, take
from fastnb.evaluation.report import Report
from fastnb.extras import require
from fastnb.files import replacing
from fastnb.io.source import name_of

NO_MATRIX = "With several labels a row, there is no confusion matrix to plot."


class NestedFolds(RefittedFolds):
    """Each fold's model is tuned on that fold's training rows alone."""

    trainer: Trainer

    def fitted(self, model: Any, X: Any, y: Any, **weighted: Any) -> Any:
        return self.trainer.fitted(model, X, y, **weighted)


def evaluate(flags: Evaluate) -> None:
    trainer, plot = Trainer(flags.goals, recipe := Recipe(flags)), flags.plot
    if trainer.flag and flags.model:
        raise ValueError(f"{trainer.flag} trains a model, so --model can't go with it.")
    if trainer.flag and flags.folds == "loo":
        raise ValueError(f"{trainer.flag} would run again for every row. Give --folds a number.")
    if sum(map(bool, (flags.model, flags.test, flags.folds or flags.fold))) > 1:
        raise ValueError("Pass only one of --model, --test and --folds.")
    if plot is not None:
        require_writable(plot, [*recipe.inputs, flags.model], [*flags.data, *(flags.test or ())])
        if flags.reading.label_sep:
            raise ValueError(NO_MATRIX)
        figure = require("matplotlib.figure", "plot", "--plot").Figure(layout="constrained")
        form = Path(plot).suffix.lower().removeprefix(".") or "png"
        if form not in figure.canvas.get_supported_filetypes():
            raise ValueError(f"--plot can't draw a .{form} file. Name it .png, .svg or .pdf.")
    if flags.model is not None:
        model = recipe.deciding.apply_to(recipe.apply_to(model_files.load(flags.model, True)))
        report = _tested(model, LabelledFiles(recipe, model), flags.data)
    elif flags.test:
        files = LabelledFiles(recipe)
        files.follow(model := trained(files, flags.data, trainer))
        report = _tested(model, files, flags.test)
    else:
        report = _cross_validated(LabelledFiles(recipe), flags, trainer)
    if plot is not None:
        if not isinstance(report, Report):
            raise ValueError(NO_MATRIX)
        side = min(14, max(5, 3 + 0.45 * len(report.classes)))
        figure.set_size_inches(side, side)
        fastnb.plot.confusion_matrix(report, figure.add_subplot())
        with replacing(plot) as file:
            figure.savefig(file, format=form, dpi=120)
    print(json.dumps(report.to_dict(probabilities=False)) if flags.json else report)


def _tested(model: Any, files: LabelledFiles, paths: list[str]) -> Report:
    if files.separator:
        X, y, weights, file, rows = files.whole(paths, learns=False)
        require_a_tested_class(file, files.classes_in(y), model.classes_)
        with files.about(file, rows):
            return fastnb.evaluate(model, X, y, weights)
    parts = []
    for X, y, weights, file, rows in files.examples(paths, learns=False):
        with files.about(file, rows):
            probabilities, logs, predicted = ask(model, X)
        logs = log(probabilities) if logs is None else logs
        parts.append((probabilities, logs, predicted, y, weights))
    *answers, labels, given = zip(*parts, strict=True)
    probabilities, logs, predicted = map(joined, answers)
    y, weights = joined(labels), joined_weights(given, labels)
    require_a_tested_class(", ".join(map(name_of, paths)), files.classes_in(y), model.classes_)
    with messages.about(file):
        return report_of(model, (probabilities, logs, predicted), y, weights)


def _cross_validated(files: LabelledFiles, flags: Evaluate, trainer: Trainer) -> Report:
    folds: Any = flags.folds or "10"
    fold, seed = flags.fold, flags.seed if flags.shuffle else None
    if folds.isdecimal():
        folds = int(folds)
    elif folds != "loo" or fold:
        raise ValueError(f"--folds takes a number, or loo without --fold, not '{folds}'.")
    if fold and fold > folds:
        raise ValueError(f"There is no fold {fold} among {folds}.")
    start, (X, y, weights, file, numbers) = trainer.read(files, flags.data)
    if files.separator and (fold or trainer.flag):
        raise ValueError("With several labels a row, --fold and goals need --test instead.")
    with files.about(file, numbers):
        files.describe(model := files.recipe.settled(start, X)._settled(X))
        if fold is None and trainer.flag:
            with warning_once(UNFAMILIAR):
                nested = NestedFolds(start, X, y, folds, seed, weights)
                nested.trainer = trainer
                return held_out_report(start, nested)
        if fold is None:
            return fastnb.cross_validate(model, X, y, folds, seed, weights)
        is_test = fastnb.stratified_folds(y, folds, seed) == fold - 1
        training, test = (
            [None if part is None else take(part, rows) for part in (X, y, weights)]
            for rows in map(np.flatnonzero, (~is_test, is_test))
        )
        model = trainer.fitted(start, *training) if trainer.flag else model.fit(*training)
        return fastnb.evaluate(model, *test)
