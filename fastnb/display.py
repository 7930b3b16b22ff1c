"""Tables as plain text or HTML, in which users' text stays text."""

import html
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

TABLE = "border-collapse:collapse;margin:0.6em 0"
CELL = "padding:0.15em 0.7em;font-variant-numeric:tabular-nums;white-space:pre-wrap;text-align:"


def shown(value: Any, most: int = 40) -> str:
    """A label, name or word on one line, with control characters spelt out."""
    characters = str(value)[: most + 1]
    text = "".join(each if each.isprintable() else repr(each)[1:-1] for each in characters)
    return text if len(text) <= most else text[: most - 3] + "..."


def joined(name: Any) -> str:
    """As `shown`, of a column or a value, or of a pair of them."""
    return " & ".join(map(shown, name)) if isinstance(name, tuple) else shown(name)


def width(text: str) -> int:
    """The terminal cells that the text takes."""
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)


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


def figure(number: float) -> str:
    """To seven digits, but a large one keeps its units and cents."""
    return f"{round(number, 2):.15g}" if abs(number) >= 1e5 else f"{number:.7g}"


class Grid(NamedTuple):
    """One table of a display. The cells have been through `shown`."""

    rows: list[list[str]]
    has_heading: bool = True
    caption: str = ""

    def text(self) -> str:
        return f"{self.caption}\n" * bool(self.caption) + aligned(self.rows)


Section = Grid | str  # a table or a paragraph


def as_text(sections: Sequence[Section]) -> str:
    return "\n\n".join(part if isinstance(part, str) else part.text() for part in sections)


def as_html(sections: Sequence[Section], markup: str = "") -> str:
    """`markup` follows as it is. The classes keep a notebook from reading $...$ as a formula."""
    parts = [paragraph(html.escape(p)) if isinstance(p, str) else _table(p) for p in sections]
    return f'<div class="fastnb tex2jax_ignore mathjax_ignore">{"".join(parts)}{markup}</div>'


def paragraph(markup: str) -> str:
    return f'<p style="max-width:48em;white-space:pre-wrap;overflow-wrap:anywhere">{markup}</p>'


def _table(grid: Grid) -> str:
    lines = []
    for number, row in enumerate(grid.rows):
        tag = "th" if grid.has_heading and not number else "td"
        cells = (
            f'<{tag} style="{CELL}{"right" if at else "left"}">{html.escape(cell.strip())}</{tag}>'
            for at, cell in enumerate(row)
        )
        lines.append(f"<tr>{''.join(cells)}</tr>")
    caption = paragraph(html.escape(grid.caption)) if grid.caption else ""
    return f'{caption}<table style="{TABLE}">{"".join(lines)}</table>'
