"""Catches recoded and mistyped labels, as a trained model gets more rows."""

import difflib
from collections.abc import Collection
from typing import Any

from fastnb.cli import messages
from fastnb.engine.runtime.warn import a_few

MOST_NAMED = 100  # each is compared with every known class
LIKENESS = 0.8  # one slip in a word of five letters


def require_a_known_class(file: str, labels: Collection[Any], known: Collection[Any]) -> None:
    if labels and known and set(labels).isdisjoint(known):
        raise ValueError(
            f"{file}: none of its labels, {a_few(sorted(labels))}, is among the model's classes, "
            f"{a_few(sorted(known))}. Write them alike or, if they are new, pass --new-classes."
        )


def name_new_classes(classes: list[Any], known: Collection[Any]) -> None:
    folded = {str(label).casefold(): label for label in known}
    new = sorted(set(classes).difference(known))
    for label in new[:MOST_NAMED]:
        near = difflib.get_close_matches(str(label).casefold(), folded, 1, LIKENESS)
        if near and isinstance(label, str):
            messages.note(f"Warning: the new class {label!r} is nearly {folded[near[0]]!r}.")
        else:
            messages.note(f"New class: {label!r}.")
    if len(new) > MOST_NAMED:
        messages.note(f"And {len(new) - MOST_NAMED:,} more new classes.")
