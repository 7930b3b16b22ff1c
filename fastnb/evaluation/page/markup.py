"""Pieces of HTML and SVG. Users' text enters a page only through `text`."""

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fastnb.display import abridged
from fastnb.engine.runtime.arrays import Floats

SIDE = 200  # of a chart's square


def text(value: Any, most: int = 60) -> str:
    """Isolated, so that right-to-left words don't move the figures beside them."""
    return f"<bdi>{html.escape(abridged(value, most)).replace('_', '_<wbr>')}</bdi>"


def count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 10 else f"{weight:.3g}"


def percent(share: float) -> str:
    is_extreme = 1e-12 < min(share, 1 - share) < 0.01
    return f"{min(share, 0.9999):.2%}" if is_extreme else f"{share:.1%}"


def bar(share: float, mark: float | None = None) -> str:
    tick = "" if mark is None else f'<b style="left:{mark:.1%}"></b>'
    return f'<span class="bar"><i style="width:{max(share, 0):.1%}"></i>{tick}</span>'


def table(style: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{cell}</th>" for cell in heading)
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    return f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def gallery(figures: list[str]) -> str:
    return f"<div class='pictures'>{''.join(figures)}</div>"


def folded(draw: Callable[[list[Any]], str], items: list[Any], n_open: int, name: str) -> str:
    """The first items, and the others behind a click."""
    if not (rest := items[n_open:]):
        return draw(items)
    more = f"<summary>More {name} ({len(rest)})</summary>{draw(rest)}"
    return f"{draw(items[:n_open])}<details>{more}</details>"


def chart(across: Floats, up: Floats, titles: tuple[str, str], sizes: Floats | None = None) -> str:
    """A line on the unit square, beside its diagonal. `sizes` are its dots' shares of the rows."""
    places = (SIDE * np.column_stack([across, 1 - up])).round(1).tolist()
    points = " ".join(f"{x:g},{y:g}" for x, y in places)
    dots = "".join(
        f'<circle cx="{x}" cy="{y}" r="{1.5 + 7 * size**0.5:.1f}"/>'
        for (x, y), size in zip(places, () if sizes is None else sizes, strict=False)
    )
    return (
        f'<svg viewBox="-44 -12 262 250" role="img" aria-label="{titles[1]} by {titles[0]}">'
        f'<use href="#axes"/><polyline points="{points}"/>{dots}'
        f'<text x="100" y="231">{titles[0]}</text>'
        f'<text transform="rotate(-90)" x="-100" y="-34">{titles[1]}</text></svg>'
    )
