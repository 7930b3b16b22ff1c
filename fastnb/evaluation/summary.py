"""A report's tables. It reads only a report's public members."""

import math
import textwrap
from typing import Any

import numpy as np

from fastnb.display import Grid, Section, abridged, aligned, amount, width

LINE_WIDTH = 100
MOST_MATRIX_CLASSES, MOST_LISTED_CLASSES = 50, 200
BETTER_THAN_CHANCE = 0.05  # of balanced accuracy


def summary(report: Any, margins: Any) -> list[Section]:
    right, sizes, _ = margins
    sections: list[Section] = [_lead(report), *_depths(report), *_advice(report, sizes)]
    sections.append(_overall(report, right))
    if len(sizes) > MOST_LISTED_CLASSES:
        return [*sections, f"Each of the {len(sizes):,} classes is in to_dict() (--json)."]
    names, areas = list(map(abridged, report.classes.tolist())), {"ROC AUC": report.roc_auc}
    return [*sections, by_class(report, "Class", sizes, areas), _matrix(report, names)]


def _depths(report: Any) -> list[Grid]:
    if report.depths is None:
        return []
    rows = [[str(n), *map("{:.2%}".format, shares)] for n, shares in enumerate(report.depths, 1)]
    return [Grid([["Depth", "Right", "Wrong", "Not named"], *rows])]


def _lead(report: Any) -> Grid:
    rows = [
        ["Accuracy", f"{report.accuracy:.2%}"],
        ["Baseline (always the commonest class)", f"{report.baseline:.2%}"],
        ["Balanced accuracy", f"{report.balanced_accuracy:.2%}"],
        ["Macro F1", f"{report.macro_f1:.3f}"],
    ]
    if report.coverage < 1:
        rows.append(["Coverage (the above are of these rows)", f"{report.coverage:.2%}"])
    return Grid(rows, False)


def _advice(report: Any, sizes: Any) -> list[str]:
    if not report.coverage:
        got = "the fallback" if report.depths is None else "an ancestor or the fallback"
        return [f"Every row got {got}. Lower min_probability (--min-probability)."]
    n_classes = np.count_nonzero(sizes)
    if report.accuracy > report.baseline or n_classes < 2:
        return []
    cure = (
        "It does tell the classes apart: for accuracy, try tune (--tune); if the rarer classes "
        "matter more, judge it by balanced accuracy, and set costs (--cost)."
        if report.balanced_accuracy > 1 / n_classes + BETTER_THAN_CHANCE
        else "Try columns that say more about the label, or tune (--tune): if a class is rare, "
        "with scoring (--scoring) set to balanced_accuracy."
    )
    if ((report.predicted >= 0) & (report.predicted != report.probabilities.argmax(axis=1))).any():
        cure = "Its costs give up accuracy to find more of some classes: judge it by their recall."
    verdict = "The model does not beat the baseline of always giving the commonest class."
    return [f"{verdict}\n{textwrap.fill(cure, LINE_WIDTH, break_on_hyphens=False)}"]


def _overall(report: Any, right: Any) -> Grid:
    is_wrong = (report.predicted != report.truth) & (report.predicted >= 0)
    wrong = is_wrong.sum() if report.weights is None else report.weights[is_wrong].sum()
    rows = [
        ["Correctly classified", amount(right.sum()), f"{report.accuracy:.4%}"],
        ["Incorrectly classified", amount(wrong), f"{bool(report.coverage) - report.accuracy:.4%}"],
        ["Kappa statistic", f"{report.kappa:z.4f}", ""],
        ["Mean absolute error", f"{report.mae:.4f}", ""],
        ["Root mean squared error", f"{report.rmse:.4f}", ""],
        ["Relative absolute error", f"{report.rae:.4%}", ""],
        ["Root relative squared error", f"{report.rrse:.4%}", ""],
        ["Log loss", f"{report.log_loss:.4f}", ""],
        ["Rows", str(report.n), ""],
    ]
    total = report.n if report.weights is None else report.weights.sum()
    if report.coverage < 1:
        rows.insert(2, ["Unclassified", amount(total * (1 - report.coverage)), ""])
    if report.weights is not None:
        rows.append(["Total weight", amount(total), ""])
    return Grid(rows, False)


def by_class(report: Any, heading: str, sizes: Any, more: dict[str, Any]) -> Grid:
    measures = {"Precision": report.precision, "Recall": report.recall, "F1": report.f1} | more
    rows = [[heading, *measures, "Rows" if report.weights is None else "Weight"]]
    for name, size, *values in zip(report.classes.tolist(), sizes, *measures.values(), strict=True):
        cells = ["-" if math.isnan(value) else f"{value:.3f}" for value in values]
        rows.append([abridged(name), *cells, amount(size)])
    return Grid(rows)


def _matrix(report: Any, names: list[str]) -> Section:
    """Columns are headed by the classes' names where those fit a line, and otherwise numbered."""
    if len(names) > MOST_MATRIX_CLASSES:
        return (
            f"The confusion matrix of {len(names)} classes is too wide to print. "
            "Get it from to_dict() (--json)."
        )
    cells = [[amount(weight) for weight in row] for row in report.confusion.tolist()]

    def table(down: list[str], across: list[str]) -> Grid:
        rows = [["", *across], *([n, *row] for n, row in zip(down, cells, strict=True))]
        return Grid(rows, caption="Confusion matrix (true class down, predicted class across)")

    grid = table(names, names)
    if width(aligned(grid.rows).partition("\n")[0]) <= LINE_WIDTH and len(set(names)) == len(names):
        return grid
    numbers = [f"#{number}" for number in range(1, len(names) + 1)]
    return table([f"{n:<3} {name}" for n, name in zip(numbers, names, strict=True)], numbers)
