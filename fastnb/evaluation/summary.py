"""A report's tables. It reads only a report's public members."""

import math
import textwrap
from typing import Any

import numpy as np

from fastnb.display import Grid, Section, abridged, aligned, amount, width

LINE_WIDTH = 100
MOST_MATRIX_CLASSES = 50
BETTER_THAN_CHANCE = 0.05  # of balanced accuracy


def summary(report: Any) -> list[Section]:
    names = [abridged(label) for label in report.classes.tolist()]
    sizes, areas = report.confusion.sum(axis=1), {"ROC AUC": report.roc_auc}
    details = _overall(report), by_class(report, "Class", sizes, areas), _matrix(report, names)
    return [_lead(report), *_advice(report), *details]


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


def _advice(report: Any) -> list[str]:
    if not report.coverage:
        return ["Every row got the fallback. Lower min_probability (--min-probability)."]
    n_classes = np.count_nonzero(report.confusion.sum(axis=1))
    if report.accuracy > report.baseline or n_classes < 2:
        return []
    cure = (
        "It does tell the classes apart: for accuracy, try tune (--tune); if the rarer classes "
        "matter more, judge it by balanced accuracy, and set costs (--cost)."
        if report.balanced_accuracy > 1 / n_classes + BETTER_THAN_CHANCE
        else "Try columns that say more about the label, or tune (--tune): if a class is rare, "
        "with scoring (--scoring) set to balanced_accuracy."
    )
    verdict = "The model does not beat the baseline of always giving the commonest class."
    return [f"{verdict}\n{textwrap.fill(cure, LINE_WIDTH, break_on_hyphens=False)}"]


def _overall(report: Any) -> Grid:
    right = report.confusion.trace()
    wrong = report.confusion[~np.eye(len(report.classes), dtype=bool)].sum()
    rows = [
        ["Correctly classified", amount(right), f"{report.accuracy:.4%}"],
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
