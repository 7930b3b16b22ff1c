"""Why one row got its label, and how that is shown."""

import html
from dataclasses import dataclass, field
from typing import Any

from fastnb.display import Grid, aligned, as_html, figure, paragraph, shown
from fastnb.models.migrations import restore_fields

FOR, AGAINST = "31,119,180", "255,127,14"  # as in the plots, and told apart by the colour-blind


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a row got `label` rather than `rival`: prior + contributions + rest = log_odds.

    Attributes
    ----------
    label, rival : the answer and the runner-up, which is None in a model of one class
    log_odds : float
    prior : float
        The part of the priors and of a calibration's offsets. `ComplementNB` adds no prior.
    contributions : list of (feature, value)
        Largest size first. A positive value speaks for `label`.
    rest : float
        All that isn't listed, which in Bernoulli text includes the absent words.
    cells : {column: the row's value, or None for a gap}
    log_cost_ratio : float
        What the model's costs add to the log odds.
    declined : if `label` is the fallback, the class that the terms speak of; else None
    """

    label: Any
    rival: Any
    log_odds: float
    prior: float
    contributions: list[tuple[Any, float]]
    rest: float
    cells: dict[Any, Any] = field(default_factory=dict, compare=False)
    log_cost_ratio: float = 0.0
    declined: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """`explain` adds `_passages`, each a `Passage` and its evidence. They are left behind."""
        return {name: value for name, value in vars(self).items() if name != "_passages"}

    __setstate__ = restore_fields

    def __repr__(self) -> str:
        return f"{_heading(self)}\n{aligned(_rows(self))}"

    def _repr_html_(self) -> str:
        passages = [_shaded(*passage) for passage in vars(self).get("_passages", ())]
        if passages and self.rival is not None:
            key = _mark(f"for {shown(favoured(self))}", 1), _mark(f"for {shown(self.rival)}", -1)
            passages.append(paragraph(" ".join(key)))
        return as_html([_heading(self), Grid(_rows(self), False)], "".join(passages))


def favoured(explanation: Explanation) -> Any:
    """The class that a positive term speaks for."""
    declined = getattr(explanation, "declined", None)  # a plot takes any object like it
    return explanation.label if declined is None else declined


def named_terms(explanation: Explanation) -> list[tuple[str, float]]:
    """The prior, the contributions and the rest, a column's with its value."""
    terms, cells = [("(prior)", explanation.prior)], getattr(explanation, "cells", {})
    for feature, value in explanation.contributions:
        name = with_value(feature, cells[feature]) if feature in cells else str(feature)
        terms.append((name, value))
    return [*terms, ("(the rest)", explanation.rest)]


def with_value(column: Any, cell: Any) -> str:
    if isinstance(column, tuple):
        return " & ".join(map(with_value, column, cell))
    name = shown(column) if isinstance(column, str) else f"column {column}"
    if cell is None or cell != cell:
        return f"{name} is missing"
    return f"{name} = {shown(figure(cell) if isinstance(cell, float) else cell)}"


def _heading(why: Explanation) -> str:
    against = "" if why.rival is None else f" rather than {shown(why.rival)}"
    text = f"{shown(favoured(why))}{against}: log odds {why.log_odds:.3f}"
    text += f", and {why.log_cost_ratio:+.3f} for the costs" * bool(why.log_cost_ratio)
    return text if why.declined is None else f"{shown(why.label)}, too unsure of {text}"


def _rows(why: Explanation) -> list[list[str]]:
    most = 170 if why.cells else 40
    return [[f"  {shown(name, most)}", f"{value:+z.3f}"] for name, value in named_terms(why)]


def _shaded(passage: Any, evidence: Any) -> str:
    pieces = passage.shaded(evidence)
    strongest = max((abs(value) for _, value in pieces), default=0) or 1
    title = "".join(f"<b>{html.escape(shown(name))}:</b> " for name in passage.column)
    words = (
        text
        if text.isspace() and not text.strip(" \n\t")
        else _mark(text, value / strongest, value)
        for text, value in pieces
    )
    return paragraph(title + "".join(words))


def _mark(text: str, strength: float, value: float | None = None) -> str:
    colour = f"rgba({FOR if strength > 0 else AGAINST},{0.6 * abs(strength):.2f})"
    title = "" if value is None else f' title="{value:+z.3f}"'
    style = f"background:{colour};border-radius:0.2em"
    return f'<span style="{style}"{title}>{html.escape(shown(text, 10_000))}</span>'
