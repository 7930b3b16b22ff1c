"""Finds labels or categories that look like one value spelt twice."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few

MOST_LETTER_TWINS = 3  # with more, the values are an alphabet in both cases
NUMBER = re.compile(r"\+?0*(\d+?)(\.0*)?")


def _folded(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").split())
    number = NUMBER.fullmatch(text)
    return number[1] if number else text.strip("'\"").removesuffix(".") or text


def twins(values: Iterable[str]) -> list[str]:
    """The first values that differ only in case, spaces, quotes, a last stop or padding zeros."""
    by_fold: dict[str, list[str]] = {}
    for value in values:
        by_fold.setdefault(_folded(value), []).append(value)
    groups = [group for group in by_fold.values() if len(group) > 1]
    are_letters = [all(len(value) == 1 for value in group) for group in groups]
    if sum(are_letters) > MOST_LETTER_TWINS:
        groups = [group for group, skip in zip(groups, are_letters, strict=True) if not skip]
    return groups[0] if groups else []


def doubts_of_labels(classes: Array) -> dict[Any, str]:
    if classes.dtype.kind not in "OU" or not (found := twins(classes.tolist())):
        return {}
    return {
        ("labels", found[0]): f"The labels {a_few(found)} look like one class spelt differently, "
        "and are learnt as different classes. If they are one, spell them alike."
    }
