"""Plain-text tables, in which users' text stays text."""

import sys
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


def abridged(name: Any, most: int = 40) -> str:
    """A long name loses its middle, since those of one family tend to differ at the end."""
    text = shown(name, sys.maxsize)
    end = (most - 3) // 2
    return text if len(text) <= most else f"{text[: most - 3 - end]}...{text[-end:]}"


def amount(weight: float) -> str:
    """A number of rows, or their weight."""
    return f"{weight:.0f}" if 1000 <= weight < 1e15 else f"{weight:.4g}"
