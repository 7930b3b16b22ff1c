"""Plain-text tables, in which users' text stays text."""

import unicodedata
from collections.abc import Sequence
from typing import Any


def shown(value: Any, most: int = 40) -> str:
    """A label, name or word on one line, with control characters spelt out."""
    text = "".join(
        character if character.isprintable() else repr(character)[1:-1]
        for character in str(value)[: most + 1]
    )
    return text if len(text) <= most else text[: most - 3] + "..."


def width(text: str) -> int:
    """The terminal cells that the text takes."""
    return sum(
        0 if unicodedata.category(character) in ("Mn", "Me")
        else 2 if unicodedata.east_asian_width(character) in "WF"
        else 1
        for character in text
    )  # fmt: skip


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of equal length in columns: the first to the left, the others to the right."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (most - width(cell)) for cell, most in zip(row, widths, strict=True)]
        cells = [row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)
