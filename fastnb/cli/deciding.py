"""From flags to a model's prior, costs and cutoff."""

from contextlib import suppress
from typing import Any

from fastnb.cli.flags import Decisions, flag_of, given
from fastnb.display import shown
from fastnb.engine.inputs.labels import listed
from fastnb.engine.runtime.arrays import Array
from fastnb.mixed.frames.values import key_of
from fastnb.models.mapping import set_rule


class Deciding:
    """The flags' form is checked at once, and their labels when the classes are known."""

    def __init__(self, flags: Decisions, seeks_cutoff: bool = False) -> None:
        self.seeks_cutoff = seeks_cutoff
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
            cutoff = changes.get("min_probability", model._inner.min_probability)
            if not (cutoff or self.seeks_cutoff):
                raise ValueError("--fallback does nothing without --min-probability.")
            if flags.fallback in map(str, classes.tolist()):
                raise ValueError(f"--fallback '{shown(flags.fallback)}' is also a class.")
            is_whole = classes.dtype.kind == "i" and flags.fallback.removeprefix("-").isdecimal()
            changes["fallback"] = int(flags.fallback) if is_whole else flags.fallback
        set_rule(model._inner, changes)
        return model


def number_of(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def pair_of(flag: str, text: str) -> tuple[str, float]:
    """LABEL=N, where the label may have an = of its own and N may be a percentage."""
    label, is_pair, number = text.rpartition("=")
    with suppress(ValueError):
        if is_pair:
            return label, number_of(number)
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
