"""A report as text."""

import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from fastnb.display import aligned, shown, width

if TYPE_CHECKING:
    from fastnb.evaluation.report import Report

LINE_WIDTH = 100
MOST_MATRIX_CLASSES = 50


def summary(report: "Report") -> str:
    names = [abridged(label) for label in report.classes.tolist()]
    return "\n\n".join([_overall(report), _by_class(report, names), _matrix(report, names)])


def abridged(name: Any, most: int = 40) -> str:
    """A long name loses its middle, since those of one family tend to differ at the end."""
    text = shown(name, sys.maxsize)
    end = (most - 3) // 2
    return text if len(text) <= most else f"{text[: most - 3 - end]}...{text[-end:]}"


def amount(weight: float) -> str:
    """A number of rows, or their weight."""
    return f"{weight:.0f}" if 1000 <= weight < 1e15 else f"{weight:.4g}"


def _overall(report: "Report") -> str:
    right = report.confusion.trace()
    wrong = report.confusion[~np.eye(len(report.classes), dtype=bool)].sum()
    rows = [
        ["Correctly classified", amount(right), f"{report.accuracy:.4%}"],
        ["Incorrectly classified", amount(wrong), f"{1 - report.accuracy:.4%}"],
        ["Kappa statistic", f"{report.kappa:z.4f}", ""],
        ["Mean absolute error", f"{report.mae:.4f}", ""],
        ["Root mean squared error", f"{report.rmse:.4f}", ""],
        ["Relative absolute error", f"{report.rae:.4%}", ""],
        ["Root relative squared error", f"{report.rrse:.4%}", ""],
        ["Log loss", f"{report.log_loss:.4f}", ""],
        ["Rows", str(report.n), ""],
    ]
    if report.weights is not None:
        rows.append(["Total weight", amount(right + wrong), ""])
    return aligned(rows)


def _by_class(report: "Report", names: list[str]) -> str:
    size = "Rows" if report.weights is None else "Weight"
    rows = [["Class", "Precision", "Recall", "F1", "ROC AUC", size]]
    measures = np.column_stack([report.precision, report.recall, report.f1, report.roc_auc])
    for name, values, total in zip(names, measures, report.confusion.sum(axis=1), strict=True):
        cells = ["-" if math.isnan(value) else f"{value:.3f}" for value in values]
        rows.append([name, *cells, amount(total)])
    return aligned(rows)


def _matrix(report: "Report", names: list[str]) -> str:
    """Columns are headed by the classes' names where those fit a line, and otherwise numbered."""
    if len(names) > MOST_MATRIX_CLASSES:
        return f"The confusion matrix of {len(names)} classes is too wide to print: see .confusion"
    cells = [[amount(weight) for weight in row] for row in report.confusion.tolist()]

    def table(down: list[str], across: list[str]) -> str:
        return aligned([["", *across], *([n, *row] for n, row in zip(down, cells, strict=True))])

    text = table(names, names)
    if width(text.partition("\n")[0]) > LINE_WIDTH or len(set(names)) < len(names):
        numbers = [f"#{number}" for number in range(1, len(names) + 1)]
        text = table([f"{n:<3} {name}" for n, name in zip(numbers, names, strict=True)], numbers)
    return f"Confusion matrix (true class down, predicted class across)\n{text}"
