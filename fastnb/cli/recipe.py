"""From flags to a model's columns, parameters and rule."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from fastnb import core
from fastnb.cli import messages
from fastnb.cli.app import Learning
from fastnb.cli.data import named
from fastnb.cli.flags import Decisions, flag_of, for_text, given
from fastnb.cli.model_files import refuse_changes, with_parameters
from fastnb.core import MixedNB, TextNB
from fastnb.display import shown
from fastnb.engine.inputs.labels import listed
from fastnb.engine.runtime.arrays import Array
from fastnb.io.reader import Reader
from fastnb.mixed.frames.values import key_of
from fastnb.models.mapping import set_rule
from fastnb.models.sequence import SequenceNB

WRITTEN = ("decimal", "date_format", "missing")  # flags that are parameters too


class Recipe:
    def __init__(self, flags: Learning) -> None:
        self.reading, self.deciding = flags.reading, Deciding(flags.decisions)
        self.kinds, self.parameters = given(flags.kinds), given(flags.parameters)
        self.text, self.sequences = given(flags.text_options), given(flags.sequences)
        self.inputs = [flags.goals.unlabelled, flags.reading.taxonomy]
        if self.text.get("min_df", 0.5).is_integer():
            self.text["min_df"] = int(self.text["min_df"])
        if (path := self.text.get("stop_words", "english")) != "english":
            self.inputs.append(path)
            with messages.about(path):
                self.text["stop_words"] = Path(path).read_text("utf-8-sig").split()
        # A wrong value is refused before any file is read.
        MixedNB(**self.parameters)._settings()
        self._text_model()._settings()
        SequenceNB(**self.sequences)._settings()

    def named_kinds(self, reader: Reader) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for kind, flags in self.kinds.items():
            for name in (named(reader, flag) for flag in flags):
                if kinds.setdefault(name, kind) != kind:
                    both = f"both --{kinds[name]} and --{kind}"
                    raise ValueError(f"Column '{shown(name)}' is {both}.")
        return kinds

    def model(self, kinds: dict[str, str]) -> MixedNB:
        if self.sequences:
            raise ValueError(f"{flag_of(min(self.sequences))} is only for FASTA and FASTQ.")
        written: Any = {name: getattr(self.reading, name) or None for name in WRITTEN}
        return MixedNB(kinds or None, **self.parameters, **written)

    def sparse_model(self, kinds: dict[str, str]) -> Any:
        """--kind or --numeric gaussian chooses among the models of a matrix."""
        parameters, text = dict(self.parameters), dict(self.text)
        parameters.pop("textbook", None)  # they all are
        is_gaussian = parameters.get("numeric") == "gaussian" and parameters.pop("numeric")
        kind = "gaussian" if is_gaussian else text.pop("kind", "multinomial")
        model = getattr(core, f"{kind.title()}NB")()
        return _given(model, parameters | self.sequences, [*kinds.values(), *text], "a LIBSVM file")

    def sequence_model(self) -> Any:
        others = [*self.kinds, *self.text]
        return _given(SequenceNB(), self.parameters | self.sequences, others, "sequences")

    def settled(self, model: Any, X: Any) -> Any:
        """The model with the text options on each column that X shows to be text."""
        if not self.text or model._reads != "table" or hasattr(model, "classes_"):
            return model
        texts = [key for key, kind in model._settled(X)._named_kinds().items() if kind == "text"]
        if not texts:
            flag = flag_of(next(iter(self.text)))
            raise ValueError(f"no column is text, so {flag} does nothing. See --text.")
        return model._clone(columns=model._named_kinds() | dict.fromkeys(texts, self._text_model()))

    def _text_model(self) -> TextNB:
        return TextNB(**for_text(self.parameters), **self.text)

    def apply_to(self, model: Any) -> Any:
        """A saved model takes new parameters, but keeps its columns as they were counted."""
        refuse_changes(self.kinds | self.text)
        return with_parameters(model, **self.parameters, **self.sequences)


def _given(model: Any, parameters: dict[str, Any], others: list[str], data: str) -> Any:
    if others := others + [name for name in parameters if not hasattr(model, name)]:
        raise ValueError(f"{flag_of(others[0])} doesn't apply to {data}.")
    return model.set_params(**parameters)


class Deciding:
    """The flags' form is checked at once, and their labels when the classes are known."""

    def __init__(self, flags: Decisions) -> None:
        self.flags, self.is_uniform = flags, flags.prior == ["uniform"]
        self.pairs = {
            flag: [pair_of(flag, text) for text in texts]
            for flag, texts in given(flags).items()
            if flag == "cost" or (flag == "prior" and not self.is_uniform)
        }
        if not 0 <= (flags.min_probability or 0) <= 1:
            raise ValueError(f"--min-probability is from 0 to 1, not {flags.min_probability:g}.")

    def apply_to(self, model: Any, classes: Any = None) -> Any:
        """An unfitted model needs the classes that it will have."""
        classes = model.classes_ if classes is None else classes
        flags, prior = self.flags, prior_name(model)
        changes: dict[str, Any] = {prior: "uniform"} if self.is_uniform else {}
        for flag, pairs in self.pairs.items():
            by_label = {label_of(flag, text, classes): value for text, value in pairs}
            if len(by_label) < len(pairs):
                raise ValueError(f"--{flag} names a class twice.")
            changes["costs" if flag == "cost" else prior] = by_label
        if flags.min_probability is not None:
            changes["min_probability"] = flags.min_probability
        if flags.lineage is not None:
            changes["lineage"] = flags.lineage
        if flags.fallback is not None:
            if not changes.get("min_probability", model._inner.min_probability):
                raise ValueError("--fallback does nothing without --min-probability.")
            if flags.fallback in map(str, classes.tolist()):
                raise ValueError(f"--fallback '{shown(flags.fallback)}' is also a class.")
            is_whole = classes.dtype.kind == "i" and flags.fallback.removeprefix("-").isdecimal()
            changes["fallback"] = int(flags.fallback) if is_whole else flags.fallback
        set_rule(model._inner, changes)
        return model


def pair_of(flag: str, text: str) -> tuple[str, float]:
    """LABEL=N, where the label may have an = of its own and N may be a percentage."""
    label, is_pair, number = text.rpartition("=")
    with suppress(ValueError):
        if is_pair:
            return label, float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    raise ValueError(f"{flag_of(flag)} takes a label, = and a number, not '{shown(text)}'.")


def label_of(flag: str, text: str, classes: Array) -> Any:
    """The class that is written so, or in another spelling of that number or truth value."""
    labels = classes.tolist()
    for spelling in (str, lambda label: key_of(str(label))):
        for label in labels:
            if spelling(label) == spelling(text):
                return label
    raise ValueError(
        f"{flag_of(flag)} names '{shown(text)}', which is not among {listed(classes)}."
    )


def prior_name(model: Any) -> str:
    return "priors" if hasattr(model._inner, "priors") else "class_prior"
