"""The train and forget commands, and training for a goal."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import fastnb
from fastnb.cli import messages, model_files
from fastnb.cli.app import Forget, Train
from fastnb.cli.data import progress_bar
from fastnb.cli.deciding import label_of, number_of, pair_of, prior_name
from fastnb.cli.examples import Examples, LabelledFiles, joined
from fastnb.cli.flags import Goals, flag_of, given
from fastnb.cli.labels import IF_NEW, name_new_classes, require_a_known_class
from fastnb.cli.outputs import model_output
from fastnb.cli.recipe import Recipe
from fastnb.display import shown
from fastnb.engine.runtime.arrays import log
from fastnb.evaluation.evaluate import report_of
from fastnb.evaluation.folds.dealing import numbered_groups
from fastnb.evaluation.folds.refitting import RefittedFolds, ask, take
from fastnb.evaluation.tuning.samples import WITH_COSTS
from fastnb.evaluation.tuning.tune import SCORINGS, DefaultsBut, tune
from fastnb.io.source import name_of

DEMANDS = ("precision", "recall", "false_positive_rate")
FOLDS = 10


class Trainer:
    """Training for goals, on held-out folds. `notes` say what the last one chose and reached."""

    def __init__(self, goals: Goals, recipe: Recipe) -> None:
        self.recipe, self.scoring = recipe, goals.scoring or "accuracy"
        self.tunes = goals.tune or goals.scoring is not None
        self.notes: list[str] = []
        if self.scoring not in SCORINGS:
            raise ValueError(f"--scoring is one of {', '.join(SCORINGS)}, not '{self.scoring}'.")
        if self.tunes and "temperature" in recipe.parameters:
            raise ValueError("--tune fits the temperature, so --temperature can't go with it.")
        self.demands = {
            name: pair_of(name, text) for name, text in given(goals).items() if name in DEMANDS
        }
        setters = [*map(flag_of, self.demands), *["--scoring"] * (self.scoring in WITH_COSTS)]
        self._unlabelled_path, self._unlabelled = goals.unlabelled, None
        if setters and goals.unlabelled is not None:
            raise ValueError(f"--unlabelled changes the odds that {setters[0]} is set by.")
        if len(setters := setters + ["--cost"] * ("cost" in recipe.deciding.pairs)) > 1:
            raise ValueError(f"{setters[0]} and {setters[1]} both set the costs. Pass one.")
        if self.demands and recipe.deciding.flags.min_probability:
            raise ValueError(f"--min-probability would hold back rows that {setters[0]} counts on.")
        self.coverage = None if goals.coverage is None else _share(goals.coverage)
        if self.coverage and (self.demands or recipe.deciding.flags.min_probability is not None):
            other = setters[0] if self.demands else "--min-probability"
            raise ValueError(f"--coverage sets the cutoff, so {other} can't go with it.")
        if self.coverage and goals.unlabelled is not None:
            raise ValueError("--unlabelled changes the odds that --coverage is set by.")
        self.afresh = "--tune" if self.tunes else goals.unlabelled and "--unlabelled"
        self.flag = self.afresh or (setters[0] if self.demands else goals.coverage and "--coverage")

    def whole(self, files: LabelledFiles, paths: list[str], learns: bool = True) -> Examples:
        examples = files.whole(paths, learns)
        if files.separator and (self.demands or self._unlabelled_path or self.coverage):
            raise ValueError("With several labels a row, the only goals are --tune and --scoring.")
        return examples

    def read(self, files: LabelledFiles, paths: list[str]) -> tuple[Any, Examples]:
        """An unfitted model with the flags' prior and rule, and all the rows."""
        examples = self.whole(files, paths)
        if self._unlabelled_path is not None:
            if examples.weights is not None:
                problem = "--unlabelled weighs the rows itself, so they can have no weights."
                raise ValueError(f"{examples.file}: {problem}")
            self._unlabelled = files.unlabelled(self._unlabelled_path, examples.X)
        files.refuse_one_class(classes := files.classes_in(examples.y), examples.file)
        return self.recipe.deciding.apply_to(files.model, classes), examples

    def fitted(self, model: Any, X: Any, y: Any, sample_weight: Any = None, **folding: Any) -> Any:
        """`model` is the one that `read` gave."""
        self.notes, settled = [], self.recipe.settled(model, X)
        folding["sample_weight"] = sample_weight
        if self.tunes:
            grid = DefaultsBut({*self.recipe.parameters, *self.recipe.text})
            model = tune(settled, X, y, grid, scoring=self.scoring, **folding)
            tried = model.tuning_
            name = self.scoring if self.scoring in tried[0] else "micro_f1"
            best = f"{tried[0][name]:{'.4f' if self.scoring == 'log_loss' else '.2%'}}"
            score = f"Its held-out {name.replace('_', ' ')}, {best}, was the best of {len(tried)}."
            self.notes += [f"Chose {model!r}", score]
        else:
            model = settled.fit(X, y, sample_weight)
        if self._unlabelled is not None:
            model = fastnb.self_train(model, X, y, self._unlabelled)
        n_folds = n_folds_for(y, folding)
        self.set_rule(model, partial(fastnb.cross_validate, model, X, y, n_folds, **folding))
        return model

    def set_rule(self, model: Any, held_out: Callable[[], Any], of: str = "held-out folds") -> None:
        """`held_out` reports on the model as it is then."""
        for name, (text, wanted) in self.demands.items():
            if model.min_probability:
                problem = f"the model's cutoff would hold back rows that {flag_of(name)} counts on."
                raise ValueError(f"{problem} Pass --min-probability 0.")
            label = label_of(name, text, model.classes_)
            model.costs = held_out().costs_for(label, **{name: wanted})
            self._note_cost(label, model.costs[label], held_out(), of)
        if self.coverage:
            model.min_probability = 0.0
            self._set_cutoff(model, held_out(), self.coverage)

    def tell(self) -> None:
        for note in self.notes:
            messages.note(note)

    def _set_cutoff(self, model: Any, report: Any, coverage: float) -> None:
        model.min_probability = report.min_probability_for(coverage)
        self.notes.append(
            f"Set --min-probability {model.min_probability:.4g}, which answers "
            f"{coverage:.2%} of the held-out rows that chose it."
        )

    def _note_cost(self, label: Any, cost: float, report: Any, of: str) -> None:
        code, confusion = report.classes.tolist().index(label), report.confusion
        others = np.delete(confusion, code, axis=0)
        self.notes.append(
            f"Set --cost {shown(label)}={cost:.4g}. On the {of} that chose "
            f"it: precision {report.precision[code]:.2%}, recall {report.recall[code]:.2%}, "
            f"false-positive rate {others[:, code].sum() / (others.sum() or 1):.2%}."
        )


def n_folds_for(y: Any, folding: dict[str, Any]) -> int:
    n_groups = len(y)
    if "groups" in folding:
        n_groups = int(numbered_groups(folding["groups"], len(y)).max()) + 1
    return max(2, min(FOLDS, n_groups))


def _share(text: str) -> float:
    with suppress(ValueError):
        if 0 < (share := number_of(text)) <= 1:
            return share
    raise ValueError(f"--coverage takes a share, such as 90% or 0.9, not '{shown(text)}'.")


def train(flags: Train) -> None:
    trainer = Trainer(flags.goals, recipe := Recipe(flags))
    if flags.resume is not None and trainer.afresh:
        raise ValueError(f"{trainer.afresh} starts afresh, so --resume can't go with it.")
    if flags.folding.time is not None and not trainer.flag:
        raise ValueError("--time does nothing here without a goal, such as --recall or --tune.")
    if flags.resume is None and (flags.decay is not None or flags.new_classes):
        flag = "--new-classes" if flags.decay is None else "--decay"
        raise ValueError(f"{flag} is about a model's earlier rows, so it needs --resume.")
    with model_output(flags.output, recipe.inputs, [flags.resume], flags.data) as save:
        if flags.resume is None:
            model = trained(files := LabelledFiles(recipe), flags.data, trainer)
        else:
            files = LabelledFiles(recipe, recipe.apply_to(model_files.load(flags.resume)))
            model = _resumed(files, flags, trainer)
        model._reading = files.saved()
        save(model, flags.mmap)


def _resumed(files: LabelledFiles, flags: Train, trainer: Trainer) -> Any:
    model, known = files.model, files.model.classes_.tolist()
    if flags.decay is not None:
        model.decay(flags.decay)
    if flags.decisions.prior:
        model._inner.set_params(**{prior_name(model): None})  # the old one might refuse a new class
    whole = trainer.whole(files, flags.data) if trainer.flag else None
    before = deepcopy(model) if whole else None
    for lessons in [[whole]] if whole else (files.lessons([path]) for path in flags.data):
        labels = set()
        for X, y, weights, file, rows in lessons:
            with files.about(file, rows):
                model.partial_fit(X, y, sample_weight=weights)
            labels.update(files.classes_in(y).tolist())
        if not flags.new_classes:
            require_a_known_class(file, labels, known, IF_NEW)
    name_new_classes(model.classes_.tolist(), known)
    files.recipe.deciding.apply_to(model)
    if whole:
        with files.about(whole.file, whole.rows):
            trainer.set_rule(
                model, partial(_held_out_update, before, model, whole, files.folding())
            )
        trainer.tell()
    return model


def _held_out_update(before: Any, model: Any, new: Examples, folding: dict[str, Any]) -> Any:
    """Each fold of the new rows is judged by the old model, once that has learnt the others."""
    X, y, weights, groups = new.X, new.y, new.weights, folding.get("groups")
    n_folds, parts = n_folds_for(y, folding), []
    folds = RefittedFolds(model, X, y, n_folds, 0, weights, groups, time=folding.get("time"))
    for number in range(folds.n_folds):
        fold, rows, others = deepcopy(before), folds.rows((number,)), folds.training_rows((number,))
        fold.partial_fit(take(X, others), y[others], model.classes_, **folds.weighted(others))
        fold.set_params(**model.get_params(deep=False))
        parts.append((rows, *asked(fold, take(X, rows))))
    rows, *answers = map(joined, zip(*parts, strict=True))
    return report_of(model, tuple(answers), y[rows], folds.weighted(rows).get("sample_weight"))


def asked(model: Any, X: Any) -> tuple[Any, Any, Any]:
    """As `ask`, always with logarithms, so that batches can be joined."""
    probabilities, logs, predicted = ask(model, X)
    return probabilities, log(probabilities) if logs is None else logs, predicted


def forget(flags: Forget) -> None:
    with model_output(flags.output, [flags.reading.taxonomy], [flags.model], flags.data) as save:
        files = LabelledFiles(flags, model := model_files.load(flags.model))
        for X, y, weights, file, rows in files.lessons(flags.data):
            with files.about(file, rows):
                model.forget(X, y, weights)
        if not hasattr(model, "classes_"):
            raise ValueError("Forgetting these rows would leave the model with none.")
        save(model, flags.mmap)


def trained(files: LabelledFiles, paths: list[str], trainer: Trainer) -> Any:
    if not trainer.flag:
        return _streamed(files, paths)
    start, (X, y, weights, file, rows) = trainer.read(files, paths)
    with files.about(file, rows):
        files.describe(model := trainer.fitted(start, X, y, weights, **files.folding()))
    trainer.tell()
    return model


def _streamed(files: LabelledFiles, paths: list[str]) -> Any:
    def learnt(model: Any = None) -> Any:
        for X, y, weights, file, rows in files.lessons(paths, Path(copies)):
            with files.about(file, rows):
                if model is None:
                    model = files.recipe.settled(files.model, X)._begin_fit()
                model.partial_fit(X, y, sample_weight=weights)
        files.refuse_one_class(model.classes_, file)
        return model

    with TemporaryDirectory(prefix="fastnb-", ignore_cleanup_errors=True) as copies:
        files.describe(model := learnt())
        name, n_rows = name_of(paths[0]) if len(paths) == 1 else "the data", model.class_count_
        is_slow = model._kind == "SequenceNB"  # the others show a bar as they read again
        with messages.about(name), progress_bar("Calibrating", None, int(n_rows.sum()), is_slow):
            model._end_fit(learnt)
    return files.recipe.deciding.apply_to(model)
