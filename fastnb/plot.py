"""Pictures of reports, explanations and models. Each takes an optional `Axes`, and returns it."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from fastnb import parameters
from fastnb.display import abridged, amount, joined
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.scoring.scorer import Scorer
from fastnb.evaluation import measures
from fastnb.evaluation.report import Report, class_curves
from fastnb.evaluation.roc import precisions, rates
from fastnb.extras import require
from fastnb.kernels.score import Output
from fastnb.mixed.frames.column import Column
from fastnb.models.explanation import favoured, named_terms
from fastnb.models.tables import value_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = [
    "confusion_matrix",
    "distributions",
    "explanation",
    "precision_recall",
    "reliability",
    "roc",
]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for users' text
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_DIAGONAL: dict[str, Any] = {"color": "0.7", "linewidth": 0.8, "zorder": 0}
_BESIDE: Any = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
_UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
_CHARACTER = 0.08  # inches
_FAINT = 1e-3  # of a curve's peak
_MOST_NAMES = 40  # along an axis or in a legend
_MOST_VALUES = 20  # of a categorical or text column


def confusion_matrix(report: Report, ax: "Axes | None" = None) -> "Axes":
    """The rows by true and predicted class, each cell shaded by its share of the true class.

    Parameters
    ----------
    report : Report
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> model = fastnb.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> ax = confusion_matrix(fastnb.evaluate(model, [[1, 0], [0, 1]], ["a", "b"]))
    """
    k = len(report.classes)
    named = range(0, k, math.ceil(k / _MOST_NAMES))
    names = [abridged(label) for label in report.classes[named].tolist()]
    longest = max(map(len, names))
    side, text = max(3, 0.4 * len(names)), _CHARACTER * longest
    is_slanted = text > side / len(names)
    ax = _axes(ax, 0.7 + side + text, 1 + side + 0.7 * text * is_slanted)
    shares = measures.ratio(report.confusion, report.confusion.sum(axis=1).repeat(k).reshape(k, k))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    style: Any = {"ha": "center", "va": "center", "size": "medium" if k <= 5 else "x-small"}
    for (row, column), weight in np.ndenumerate(report.confusion) if k <= _MOST_NAMES else ():
        if weight or k <= 10:
            color = "white" if shares[row, column] > 0.6 else "black"
            ax.text(column, row, amount(weight), color=color, **style)
    ax.set_xticks(named, names, **_LITERAL, **(_SLANTED if is_slanted else {}))
    ax.set_yticks(named, names, **_LITERAL)
    ax.set(xlabel="Predicted class", ylabel="True class", title=f"Accuracy {report.accuracy:.2%}")
    return ax


def roc(report: Report, ax: "Axes | None" = None) -> "Axes":
    """Each class's ROC curve against the rest, for the classes that have one.

    Parameters
    ----------
    report : Report
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = _by_class(ax, report, rates, report.roc_auc, "area")
    ax.plot([0, 1], [0, 1], **_DIAGONAL)
    ax.set(xlabel="False positive rate", ylabel="True positive rate", title="ROC")
    return ax


def precision_recall(report: Report, ax: "Axes | None" = None) -> "Axes":
    """Each class's precision against its recall, with a dot where the model's answers put it.

    Parameters
    ----------
    report : Report
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    areas = report.average_precision
    ax = _by_class(ax, report, precisions, areas, "average precision", drawstyle="steps-pre")
    for code in np.flatnonzero(~np.isnan(areas) & report.confusion.any(axis=0)).tolist():
        ax.scatter(report.recall[code], report.precision[code], color=_style(code)["color"])
    ax.set(xlabel="Recall", ylabel="Precision", title="Precision and recall")
    return ax


def _by_class(ax: Any, report: Report, curve: Any, areas: Floats, name: str, **style: Any) -> Any:
    """Draws the curve of each class that has an area under it."""
    ax = _axes(ax, 6 + _legend_width(report.classes), 5)
    lines, names, labels = [], [], report.classes.tolist()
    for code, points in enumerate(class_curves(report, curve)):
        if not np.isnan(areas[code]):
            lines += ax.plot(*points, **style, **_style(code))
            names.append(f"{abridged(labels[code])} ({areas[code]:.3f})")
    ax.set(**_UNIT_SQUARE)
    _legend(ax, lines, names, f"Class ({name})")
    return ax


def reliability(report: Report, ax: "Axes | None" = None) -> "Axes":
    """How often the answers are right against how sure they are, in ten bins of probability.

    Points below the diagonal are too sure. A point's area grows with its share of the rows.

    Parameters
    ----------
    report : Report
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = _axes(ax, 5, 5)
    answers = np.where(report.predicted < 0, report.probabilities.argmax(axis=1), report.predicted)
    sure = report.probabilities[np.arange(report.n), answers]
    said, right, shares = measures.reliability(sure, answers == report.truth, report.weights)
    ax.plot(said, right, color="C0")
    ax.plot([0, 1], [0, 1], **_DIAGONAL)
    ax.scatter(said, right, s=10 + 300 * shares, color="C0", clip_on=False, zorder=3)
    ax.set(xlabel="Probability of the predicted class", ylabel="Share that is right")
    ax.set(title=f"Reliability (mean gap {shares @ np.abs(said - right):.3f})", **_UNIT_SQUARE)
    return ax


def explanation(explanation: Any, ax: "Axes | None" = None) -> "Axes":
    """The terms of one row's log odds as bars. An infinite term's bar is hatched.

    Parameters
    ----------
    explanation : Explanation
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    terms = named_terms(explanation)
    if abs(explanation.rest) <= 1e-9:  # it is only rounding
        terms.pop()
    names = [abridged(feature) for feature, _ in terms]
    values = np.array([value for _, value in terms], np.float64)
    ax = _axes(ax, 6 + _CHARACTER * max(map(len, names)), 1.8 + 0.28 * len(terms))
    reach = 1.25 * np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    colors = ["C0" if value >= 0 else "C1" for value in values]
    hatches = ["//" if math.isinf(value) else "" for value in values]
    bars = ax.barh(range(len(terms)), values.clip(-reach, reach), color=colors, hatch=hatches)
    ax.bar_label(bars, [f"{value:+z.2f}" for value in values], padding=3, size="small")
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set_yticks(range(len(terms)), names, **_LITERAL)
    ax.set(xlim=(-1.25 * reach, 1.25 * reach), ylim=(len(terms) - 0.4, -0.6))
    ax.set_xlabel(f"Log odds (total {explanation.log_odds:+z.2f})")
    title = f"For {abridged(favoured(explanation))} (right)"
    if explanation.rival is not None:
        title += f"\nagainst {abridged(explanation.rival)} (left)"
    ax.set_title(title, **_LITERAL)
    return ax


def distributions(model: Any, column: Any, ax: "Axes | None" = None) -> "Axes":
    """What a GaussianNB, CategoricalNB or MixedNB has learnt of a column, class by class.

    `column` is a name, a position or a pair. Of many categories or words, 20 are drawn.

    Parameters
    ----------
    model : a fitted model
    column : str, int or a pair of them
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    if getattr(model, "_kind", None) != "GaussianNB" and not hasattr(model, "tables"):
        given = type(model).__name__
        raise TypeError(f"distributions needs a GaussianNB, CategoricalNB or MixedNB, not {given}.")
    ax = _axes(ax, 7 + _legend_width(model.classes_), 5)
    handles = (_pair if isinstance(column, tuple) else _column)(ax, model, column)
    _legend(ax, handles, [abridged(label) for label in model.classes_.tolist()], "Class")
    return ax


def _column(ax: "Axes", model: Any, column: Any) -> list[Any]:
    position, column = _find_column(model, column)
    ax.set_xlabel(abridged(column) if isinstance(column, str) else f"Column {column}", **_LITERAL)
    if model._kind == "GaussianNB":
        mean, std = model.theta_[:, position], np.sqrt(model.var_[:, position])
        spread = np.where(std > 0, std, np.nan)
        return _curves(ax, mean, std, lambda x: scipy.stats.norm.pdf(x[:, None], mean, spread))
    likelihood, labels = model.tables().likelihood, model.classes_.tolist()
    if column not in likelihood:
        raise ValueError(f"The model ignores column {column!r}.")
    rows = {name: [row[c] for c in labels] for name, row in likelihood[column].items()}
    kind = model.columns_[column] if hasattr(model, "columns_") else "categorical"
    if kind in ("gaussian", "kernel", "poisson"):
        mean, std = (np.array(rows.get(name, []), np.float64) for name in ("mean", "std"))
        return _curves(ax, mean, std, partial(_likelihoods, model, column), kind == "poisson")
    is_ordered = kind in ("levels", "bins", "date")
    bars = _bars(ax, rows, len(labels), len(rows) if is_ordered else _MOST_VALUES)
    if kind == "text":
        ax.set_title("The commonest words")
    return bars


def _likelihoods(model: Any, column: Any, values: Floats) -> Floats:
    """(n_values, n_classes): of a table's column, as the model scores it at a weight of 1."""
    weights = model._scorer().weights
    term = weights.terms[weights.layout.used().index(column)]._replace(factor=1.0)
    alone = weights._replace(terms=[term], start=np.zeros(len(weights.classes)), blank=None)
    matrix = term.encoder.encode(Column(values))
    return np.exp(Scorer(alone, model._kind, 1).score([matrix], Output.JOINT)[0])


def _pair(ax: "Axes", model: Any, pair: Any) -> list[Any]:
    keys = [_find_column(model, column)[1] for column in pair]
    tables = model.tables() if hasattr(model, "tables") else None
    found = [key for key in (tuple(keys), tuple(keys[::-1])) if tables and key in tables.likelihood]
    if not (tables and found):
        raise ValueError(f"{pair!r} is not among the model's pairs.")
    counts, lifts = tables.frequency[found[0]], tables.likelihood[found[0]]
    cells = sorted(counts, key=lambda cell: -sum(counts[cell].values()))[:_MOST_VALUES]
    rows = {joined(cell): list(lifts[cell].values()) for cell in cells}
    bars = _bars(ax, rows, len(model.classes_), _MOST_VALUES)
    ax.axhline(1, color="black", linewidth=0.8)
    ax.set_ylabel("P(a, b) / (P(a) P(b)), in the commonest cells")
    ax.set_xlabel(joined(found[0]), **_LITERAL)
    return bars


def _find_column(model: Any, column: str | int) -> tuple[int, str | int]:
    """The column's position, and what the model calls it."""
    names = list(getattr(model, "feature_names_in_", range(model.n_features_in_)))
    if isinstance(column, str) and column in names:
        return names.index(column), column
    if parameters.is_integer(column) and 0 <= int(column) < len(names):
        return int(column), names[int(column)]
    raise ValueError(
        f"The model has no column {column!r}. Its {len(names)} columns start with {names[:10]}."
    )


def _curves(ax: "Axes", mean: Floats, std: Floats, density: Any, whole: bool = False) -> list[Any]:
    """`density` gives some values' heights, by class."""
    # Points around every class's own mean, so that a narrow peak is not stepped over.
    values = np.unique(mean + std * np.linspace(-8, 8, 401)[:, np.newaxis])
    values = values[np.isfinite(values)]
    if whole:
        values = np.unique(values.clip(0).round())
    curves = density(values)
    # The axis spans what can be seen: for a kernel density that may be far more on one side.
    seen = np.flatnonzero((curves > _FAINT * curves.max(axis=0, initial=0)).any(axis=1))
    span = slice(max(0, seen[0] - 1), seen[-1] + 2) if len(seen) else slice(None)
    values, lines = values[span], []
    for code, heights in enumerate(curves[span].T):
        if np.isnan(heights).all() and std[code] == 0:
            lines.append(ax.axvline(mean[code], **_style(code)))
        else:
            lines += ax.plot(values, heights, marker="." if whole else "", **_style(code))
    ax.set_ylim(bottom=0)
    ax.set_ylabel("P(value | class)" if whole else "Density")
    return lines


def _bars(ax: "Axes", rows: dict[Any, list[float]], n_classes: int, most: int) -> list[Any]:
    names = list(rows)
    if len(names) > most:
        names = sorted(names, key=lambda name: -sum(rows[name]))[:most]
        ax.set_title(f"The {most} likeliest of {len(rows):,} values")
    places, width, bars = np.arange(len(names)), 0.8 / n_classes, []
    for code in range(n_classes):
        style: Any = {"color": _style(code)["color"], "alpha": 0.5 if code // 10 % 2 else 1}
        heights = [rows[name][code] for name in names]
        bars.append(ax.bar(places - 0.4 + (code + 0.5) * width, heights, width, **style))
    names = [abridged(value_name(name), 30) for name in names]
    ax.set_xticks(places, names, **_LITERAL, **(_SLANTED if sum(map(len, names)) > 40 else {}))
    ax.set_ylabel("P(value | class)")
    return bars if names else []


def _axes(ax: "Axes | None", width: float, height: float) -> "Axes":
    if ax is not None:
        return ax
    pyplot = require("matplotlib.pyplot", "plot", "fastnb.plot")
    return pyplot.subplots(figsize=(width, height), layout="compressed")[1]


def _style(code: int) -> dict[str, Any]:
    """Matplotlib has ten colours, so later classes differ by their dashes."""
    return {"color": f"C{code % 10}", "linestyle": ("-", "--", ":", "-.")[code // 10 % 4]}


def _legend_width(classes: Array) -> float:
    """In inches."""
    lengths = [len(abridged(label)) for label in classes[:_MOST_NAMES].tolist()]
    return math.ceil(len(lengths) / 20) * (0.8 + _CHARACTER * max(lengths))


def _legend(ax: "Axes", handles: Sequence[Any], names: Sequence[str], title: str) -> None:
    if not handles:
        return
    if len(handles) > _MOST_NAMES:
        title += f": the first {_MOST_NAMES} of {len(handles):,}"
        handles = handles[:_MOST_NAMES]
    # The names go in afterwards: some versions of Matplotlib drop those that start with "_".
    style = _BESIDE | {"ncols": math.ceil(len(handles) / 20), "fontsize": "small"}
    legend = ax.legend(handles, ["class"] * len(handles), title=title, **style)
    for text, name in zip(legend.get_texts(), names, strict=False):
        text.set(text=name, **_LITERAL)
