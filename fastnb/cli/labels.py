"""A file's label column as classes: integers where they are written so, else as written."""

import difflib
from collections.abc import Collection
from typing import Any

import numpy as np

from fastnb.cli import messages
from fastnb.display import shown
from fastnb.engine.inputs.labels import respelt
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few
from fastnb.io.reader import INTEGER
from fastnb.mixed.frames.values import EMPTY, key_of, sort_of
from fastnb.mixed.reading import numerals
from fastnb.mixed.reading.form import MISSING

MOST_FRACTIONAL_CLASSES = 10
LABEL_SEPARATOR = ";"  # for a model of several labels a row, unless a flag gives another
TRUTHS = {"true": True, "false": False}
MOST_NAMED = 100  # each is compared with every known class
LIKENESS = 0.8  # one slip in a word of five letters
IF_NEW = " or, if they are new, pass --new-classes"

Labels = Collection[Any]


class LabelType:
    """Settled by a model's classes, or else by the first labels."""

    def __init__(self, classes: Array | None, is_categorical: bool) -> None:
        self.kind = "O" if is_categorical else None if classes is None else classes.dtype.kind
        known = classes.tolist() if classes is not None and classes.dtype.kind in "OU" else []
        self._known, self._spelt = set(known), {key_of(label): label for label in known}

    def missing_among(self, texts: list[Any]) -> set[str]:
        """The usual words. NA is a class like any other, but not among numbers or truths."""
        others = set(texts) - {None, *MISSING}
        are_words = any(not numerals.is_numeric(t) and t.lower() not in TRUTHS for t in others)
        is_class = self.kind not in ("i", "b") and (are_words or not others or "NA" in self._known)
        return set(MISSING) - {"NA"} if is_class else set(MISSING)

    def labels(self, name: str, values: list[Any]) -> Array:
        """Of a column's distinct values."""
        texts = [_written(value) for value in values]
        if self.kind is None:
            _refuse_continuous(name, texts)
            are_integers = all(_is_integer(text) for text in texts)
            self.kind = "b" if isinstance(values[0], bool) else "i" if are_integers else "O"
        if self.kind in "OU":
            return np.array(list(map(self._as_first_spelt, texts)), object)
        read = TRUTHS.get if self.kind == "b" else _whole_number
        labels = [read(text.lower()) for text in texts]
        if None in labels:
            raise ValueError(
                f"the classes are {'booleans' if self.kind == 'b' else 'integers'}, and column "
                f"'{shown(name)}' has '{shown(texts[labels.index(None)])}'. Write them alike, or "
                "train afresh with --categorical for their column, which keeps labels as written."
            )
        return np.array(labels)

    def _as_first_spelt(self, text: str) -> str:
        """TRUE and true are one class, and so are 1 and 1.0."""
        return text if text in self._known else self._spelt.setdefault(key_of(text), text)


def _written(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_integer(text: str) -> bool:
    return len(text) < 19 and bool(INTEGER.fullmatch(text)) and str(int(text)) == text


def _whole_number(text: str) -> int | None:
    whole, _, fraction = text.partition(".")
    return int(whole) if _is_integer(whole) and not fraction.strip("0") else None


def _refuse_continuous(name: str, texts: list[str]) -> None:
    for point in ".,":
        numbers = [numerals.number(text, point) for text in texts]
        fractions = [t for t, n in zip(texts, numbers, strict=True) if n and not n.is_integer()]
        if None not in numbers and fractions and len(texts) > MOST_FRACTIONAL_CLASSES:
            raise ValueError(
                f"the label column '{shown(name)}' looks continuous, with values such as "
                f"{fractions[0]}, and Naive Bayes predicts classes. Name another with --label, or "
                "name this one with --categorical."
            )


def label_lists(cells: list[Any], separator: str, label_type: LabelType, name: str) -> Array:
    """A list of labels for each cell. An empty cell has none."""
    texts = ["" if sort_of(cell) == EMPTY else _written(cell) for cell in cells]
    lists = np.empty(len(cells), object)
    for at, text in enumerate(texts):
        parts = list(filter(None, map(str.strip, text.split(separator))))
        lists[at] = label_type.labels(name, parts).tolist() if parts else []
    return lists


def require_a_tested_class(file: str, labels: Array, classes: Array) -> None:
    """A test label may differ from its class in case or by a last full stop."""
    require_a_known_class(file, respelt(labels, classes).tolist(), classes.tolist())


def require_a_known_class(file: str, labels: Labels, known: Labels, advice: str = "") -> None:
    """Catch labels that were recoded since the model was trained."""
    if labels and known and set(labels).isdisjoint(known):
        raise ValueError(
            f"{file}: none of its labels, {a_few(sorted(labels))}, is among the model's classes, "
            f"{a_few(sorted(known))}. Write them alike{advice}."
        )


def name_new_classes(classes: list[Any], known: Labels) -> None:
    folded = {str(label).casefold(): label for label in known}
    new = sorted(set(classes).difference(known))
    for label in new[:MOST_NAMED]:
        is_text = isinstance(label, str)
        if is_text and (near := difflib.get_close_matches(label.casefold(), folded, 1, LIKENESS)):
            messages.note(f"Warning: the new class {label!r} is nearly {folded[near[0]]!r}.")
        else:
            messages.note(f"New class: {label!r}.")
    if len(new) > MOST_NAMED:
        messages.note(f"And {len(new) - MOST_NAMED:,} more new classes.")
