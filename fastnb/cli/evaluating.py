"""The evaluate and doubtful commands."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fastnb
from fastnb.cli import messages, model_files
from fastnb.cli.app import Doubtful, Evaluate
from fastnb.cli.examples import Examples, LabelledFiles, joined, joined_weights
from fastnb.cli.labels import require_a_tested_class
from fastnb.cli.outputs import require_writable
from fastnb.cli.recipe import Recipe
from fastnb.cli.training import Trainer, asked, n_folds_for, trained
from fastnb.cli.writing import CsvWriter
from fastnb.display import shown
from fastnb.engine.inputs.unfamiliar import UNFAMILIAR
from fastnb.engine.runtime.warn import warning_once
from fastnb.evaluation.cross_validation import held_out_report
from fastnb.evaluation.evaluate import report_of
from fastnb.evaluation.folds.refitting import RefittedFolds, take
from fastnb.evaluation.notices import notices_of
from fastnb.evaluation.report import Doubt, Origin, Report, with_origin
from fastnb.extras import require
from fastnb.files import replacing
from fastnb.io.source import name_of

ONE_LABEL = "With several labels a row, there is no confusion matrix to plot, and no page."


class NestedFolds(RefittedFolds):
    """Each fold's model is tuned on that fold's training rows alone."""

    def __init__(self, trainer: Trainer, *arguments: Any, **folding: Any) -> None:
        super().__init__(*arguments, folding.get("groups"), time=folding.get("time"))
        self.trainer, self.folding = trainer, folding

    def fitted(self, model: Any, X: Any, y: Any, **weighted: Any) -> Any:
        return self.trainer.fitted(model, X, y, **weighted)

    def for_fit(self, rows: Any) -> dict[str, Any]:
        return self.weighted(rows) | {name: take(c, rows) for name, c in self.folding.items()}


def evaluate(flags: Evaluate) -> None:
    trainer, plot = Trainer(flags.goals, recipe := Recipe(flags)), flags.plot
    if trainer.afresh and flags.model:
        raise ValueError(f"{trainer.afresh} trains a model, so --model can't go with it.")
    if (flags.model and flags.folding.group) or (
        flags.folding.time and (flags.model or (flags.test and not trainer.flag))
    ):
        raise ValueError("--group and --time deal the folds, and here there are none.")
    if flags.ids and flags.html is None:
        raise ValueError("--id names the rows of the page, so it needs --html.")
    if trainer.flag and flags.folds == "loo":
        raise ValueError(f"{trainer.flag} would run again for every row. Give --folds a number.")
    if sum(map(bool, (flags.model, flags.test, flags.folds or flags.fold))) > 1:
        raise ValueError("Pass only one of --model, --test and --folds.")
    for path in (path for path in (plot, flags.html) if path is not None):
        require_writable(path, [*recipe.inputs, flags.model], [*flags.data, *(flags.test or ())])
        if flags.reading.label_sep:
            raise ValueError(ONE_LABEL)
    if plot is not None:
        figure = require("matplotlib.figure", "plot", "--plot").Figure(layout="constrained")
        form = Path(plot).suffix.lower().removeprefix(".") or "png"
        if form not in figure.canvas.get_supported_filetypes():
            raise ValueError(f"--plot can't draw a .{form} file. Name it .png, .svg or .pdf.")
    model: Any = None
    if flags.model is not None:
        model = recipe.deciding.apply_to(recipe.apply_to(model_files.load(flags.model, True)))
    files = LabelledFiles(recipe, model)
    if flags.test:
        files.follow(model := trained(files, flags.data, trainer))
        recipe.folding.group = recipe.folding.time = None  # the test files need neither
    files.ids = flags.ids or ()
    if model is None:
        report, examples = _cross_validated(files, flags, trainer)
    elif flags.html or files.separator or (flags.model and trainer.flag):
        report, examples = _tested(model, files, flags, trainer)
    else:
        report = _tested_in_batches(model, files, flags.test or flags.data)
    if (plot or flags.html) and not isinstance(report, Report):
        raise ValueError(ONE_LABEL)
    if flags.html is not None:
        names: Any = np.add(examples.rows, 1)
        if ids := [column.fill_null("").to_pylist() for column in files.aside("id").values()]:
            names = [f"{row} ({', '.join(cells)})" for row, *cells in zip(names, *ids, strict=True)]
        title = f"{shown(files.label)} in {Path(examples.file).name}"
        with files.about(examples.file, examples.rows):
            report.to_html(flags.html, title=title, row_names=names)
    if plot is not None:
        side = min(14, max(5, 3 + 0.45 * len(report.classes)))
        figure.set_size_inches(side, side)
        fastnb.plot.confusion_matrix(report, figure.add_subplot())
        with replacing(plot) as file:
            figure.savefig(file, format=form, dpi=120)
    print(json.dumps(report.to_dict(probabilities=False)) if flags.json else report)


def doubtful(flags: Doubtful) -> None:
    trainer, files = Trainer(flags.goals, recipe := Recipe(flags)), LabelledFiles(recipe)
    if trainer.flag:
        raise ValueError(f"doubtful has no goal, so {trainer.flag} can't go with it.")
    files.ids = flags.ids or ()
    start, (X, y, weights, file, rows) = trainer.read(files, flags.data)
    if files.separator:
        raise ValueError("doubtful needs one label a row.")
    with files.about(file, rows):
        files.describe(model := recipe.settled(start, X)._settled(X))
        _notice(model, X, y, ())
        if (folding := files.folding()) or weights is not None:
            given = n_folds_for(y, folding), 0, weights
            doubts = fastnb.cross_validate(model, X, y, *given, **folding).doubtful(flags.top)
        else:
            doubts = fastnb.doubtful(model, X, y, flags.top)
    ids = files.aside("id")
    lines = [
        (rows[row] + 1, *(column[row].as_py() for column in ids.values()), *others)
        for row, *others in doubts
    ]
    names, writer = ["row", *ids, *Doubt._fields[1:]], CsvWriter(sys.stdout.buffer, flags.raw)
    writer.write_rows(names, lines)
    if not lines:
        messages.note("No row's label is in doubt.")


def _notice(model: Any, X: Any, y: Any, groups: Any) -> None:
    """Any `groups` but None says that the folds need no advice."""
    for notice in notices_of(model, X, y, groups):
        messages.note(f"Warning: {messages.with_flags(notice)}")


def _tested(
    model: Any, files: LabelledFiles, flags: Evaluate, trainer: Trainer
) -> tuple[Any, Examples]:
    X, y, weights, file, rows = examples = trainer.whole(files, flags.test or flags.data, False)
    require_a_tested_class(file, files.classes_in(y), model.classes_)
    with files.about(file, rows):
        _notice(model, X, y, ())
        tested = partial(fastnb.evaluate, model, X, y, weights)
        if flags.model:
            trainer.set_rule(model, tested, "rows")
            trainer.tell()
        return tested(), examples


def _tested_in_batches(model: Any, files: LabelledFiles, paths: list[str]) -> Report:
    parts: list[Any] = []
    for X, y, weights, file, rows in files.examples(paths, learns=False):
        with files.about(file, rows):
            parts.append((*asked(model, X), y, weights))
            if len(parts) == 1:
                _notice(model, X, y, ())
    *answers, labels, given = zip(*parts, strict=True)
    probabilities, logs, predicted = map(joined, answers)
    y, weights = joined(labels), joined_weights(given, labels)
    require_a_tested_class(", ".join(map(name_of, paths)), files.classes_in(y), model.classes_)
    with messages.about(file):
        return report_of(model, (probabilities, logs, predicted), y, weights)


def _cross_validated(
    files: LabelledFiles, flags: Evaluate, trainer: Trainer
) -> tuple[Any, Examples]:
    folds: Any = flags.folds or "10"
    fold, seed = flags.fold, flags.seed if flags.shuffle else None
    if folds.isdecimal():
        folds = int(folds)
    elif folds != "loo" or fold:
        raise ValueError(f"--folds takes a number, or loo without --fold, not '{folds}'.")
    if fold and fold > folds:
        raise ValueError(f"There is no fold {fold} among {folds}.")
    start, examples = trainer.read(files, flags.data)
    (X, y, weights, file, numbers), folding = examples, files.folding()
    if files.separator and (fold or trainer.flag):
        raise ValueError("With several labels a row, --fold and goals need --test instead.")
    with files.about(file, numbers), warning_once(UNFAMILIAR):
        files.describe(model := files.recipe.settled(start, X)._settled(X))
        _notice(model, X, y, folding or None)
        if "time" in folding:  # even the columns' kinds must come from the earlier rows
            model = files.recipe.settled(start, X)
        if not (fold or trainer.flag):
            return fastnb.cross_validate(model, X, y, folds, seed, weights, **folding), examples
        nested = NestedFolds(trainer, start, X, y, folds, seed, weights, **folding)
        if not fold:
            origin = Origin(model, X, nested.labels[:3], nested.numbers, folding.get("groups"))
            return with_origin(held_out_report(start, nested), origin), examples
        if (number := fold - 1 + nested.is_timed) >= nested.n_folds:
            raise ValueError(f"there is no fold {fold} among {nested.n_folds - nested.is_timed}.")
        rows, others = nested.rows((number,)), nested.training_rows((number,))
        model = start if trainer.flag else model
        model = trainer.fitted(model, take(X, others), y[others], **nested.for_fit(others))
        report = fastnb.evaluate(model, take(X, rows), y[rows], **nested.weighted(rows))
        files.keep(rows)
        return report, examples._replace(rows=np.take(numbers, rows))
