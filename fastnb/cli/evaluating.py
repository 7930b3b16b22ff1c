"""The evaluate command."""

import json
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import fastnb
from fastnb.cli import messages, model_files
from fastnb.cli.examples import LabelledFiles
from fastnb.cli.flags import Goals, Reading
from fastnb.cli.goals import Trainer
from fastnb.cli.outputs import require_writable
from fastnb.cli.recipe import Recipe
from fastnb.cli.training import describe, refuse_one_class, refuse_unique_labels, trained
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.arrays import log
from fastnb.engine.runtime.warn import warn, warning_once
from fastnb.evaluation.cross_validation import held_out_report
from fastnb.evaluation.evaluate import report_of
from fastnb.evaluation.folds.refitting import RefittedFolds, ask
from fastnb.evaluation.report import Report
from fastnb.extras import require
from fastnb.files import replacing

NO_MATRIX = "With several labels a row, there is no confusion matrix to plot."


class Method(NamedTuple):
    """Where the test rows come from."""

    model: str | None
    test: list[str] | None
    folds: str | None
    fold: int | None
    seed: int | None


class NestedFolds(RefittedFolds):
    """Each fold's model is tuned on that fold's training rows alone."""

    trainer: Trainer

    def fitted(self, model: Any, X: Any, y: Any, **weighted: Any) -> Any:
        return self.trainer.fitted(model, X, y, **weighted)


def evaluate(
    paths: list[str],
    reading: Reading,
    recipe: Recipe,
    goals: Goals,
    method: Method,
    as_json: bool,
    plot: str | None,
) -> None:
    trainer = Trainer(goals, recipe)
    if trainer.flag and method.model is not None:
        raise ValueError(f"{trainer.flag} trains a model, so --model can't go with it.")
    if trainer.flag and method.folds == "loo":
        raise ValueError(f"{trainer.flag} would run again for every row. Give --folds a number.")
    if sum(way is not None for way in (method.model, method.test, method.folds or method.fold)) > 1:
        raise ValueError("Pass only one of --model, --test and --folds.")
    if plot is not None:
        others = [method.model, *(method.test or ()), goals.unlabelled, recipe.file]
        require_writable(plot, [*paths, *others])
        if reading.label_sep:
            raise ValueError(NO_MATRIX)
        figure = require("matplotlib.figure", "plot", "--plot").Figure(layout="constrained")
        form = Path(plot).suffix.lower().removeprefix(".") or "png"
        if form not in figure.canvas.get_supported_filetypes():
            warn(f"{plot} is written as PNG, since .{form} is no format that can be drawn.")
            form = "png"
    if method.model is not None:
        model = recipe.apply_to(model_files.load(method.model))
        recipe.deciding.apply_to(model, model.classes_)
        report = _tested(model, LabelledFiles(reading, recipe, model), paths)
    elif method.test is not None:
        files = LabelledFiles(reading, recipe)
        report = _tested(trained(files, paths, trainer), files, method.test)
    else:
        report = _cross_validated(LabelledFiles(reading, recipe), paths, method, trainer)
    if plot is not None:
        if not isinstance(report, Report):
            raise ValueError(NO_MATRIX)
        side = min(14, max(5, 3 + 0.45 * len(report.classes)))
        figure.set_size_inches(side, side)
        fastnb.plot.confusion_matrix(report, figure.add_subplot())
        with replacing(plot) as file:
            figure.savefig(file, format=form, dpi=120)
    print(json.dumps(report.to_dict(probabilities=False)) if as_json else report)


def _tested(model: Any, files: LabelledFiles, paths: list[str]) -> Report:
    if files.separator:
        X, y, given, file, rows = files.whole(paths, learns=False)
        with messages.about(file, rows):
            return fastnb.evaluate(model, X, y, given)
    answers, labels, weights, decided, is_weighted = [], [], [], [], False
    for X, y, given, file, rows in chain(*(files.examples(path, learns=False) for path in paths)):
        with messages.about(file, rows):
            probabilities, logs, predicted = ask(model, X)
        answers.append((probabilities, log(probabilities) if logs is None else logs))
        labels.append(y)
        decided += [] if predicted is None else [predicted]
        weights.append(np.ones(len(y)) if given is None else given)
        is_weighted |= given is not None
    with messages.about(file):
        return report_of(
            model,
            np.concatenate([probabilities for probabilities, _ in answers]),
            np.concatenate([logs for _, logs in answers]),
            np.concatenate(decided) if decided else None,
            np.concatenate(labels),
            np.concatenate(weights) if is_weighted else None,
        )


def _cross_validated(
    files: LabelledFiles, paths: list[str], method: Method, trainer: Trainer
) -> Report:
    folds: Any = method.folds or "10"
    if folds.isdecimal():
        folds = int(folds)
    elif folds != "loo" or method.fold:
        raise ValueError(f"--folds takes a number, or loo without --fold, not '{folds}'.")
    if method.fold and method.fold > folds:
        raise ValueError(f"There is no fold {method.fold} among {folds}.")
    X, y, weights, file, numbers = files.whole(paths)
    trainer.read_unlabelled(files)
    if files.separator and (method.fold or trainer.flag):
        raise ValueError("With several labels a row, --fold and goals need --test instead.")
    with messages.about(file, numbers):
        refuse_unique_labels(files, y)
        refuse_one_class(files, classes := files.classes_in(y))
        start = files.recipe.deciding.apply_to(files.model, classes)
        model = files.recipe.settled(start, X)._settled(X)
        describe(files, model)
        if method.fold is None and trainer.flag:
            with warning_once(UNFAMILIAR):
                nested = NestedFolds(start, X, y, folds, method.seed, weights)
                nested.trainer = trainer
                return held_out_report(start, nested)
        if method.fold is None:
            return fastnb.cross_validate(model, X, y, folds, method.seed, weights)
        is_test = fastnb.stratified_folds(y, folds, method.seed) == method.fold - 1
        training, test = (
            (
                X.filter(rows) if hasattr(X, "filter") else X[rows],
                y[rows],
                None if weights is None else weights[rows],
            )
            for rows in (~is_test, is_test)
        )
        model = trainer.fitted(start, *training) if trainer.flag else model.fit(*training)
        return fastnb.evaluate(model, *test)
