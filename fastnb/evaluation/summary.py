"""A report as text. It reads only a report's public members."""

import math
from typing import Any

import numpy as np

from fastnb.display import abridged, aligned, amount, width

LINE_WIDTH = 100
MOST_MATRIX_CLASSES = 50


def summary(report: Any) -> str:
    names = [abridged(label) for label in report.classes.tolist()]
    return "\n\n".join([_overall(report), _by_class(report, names), _matrix(report, names)])


def _overall(report: Any) -> str:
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


def _by_class(report: Any, names: list[str]) -> str:
    size = "Rows" if report.weights is None else "Weight"
    rows = [["Class", "Precision", "Recall", "F1", "ROC AUC", size]]
    measures = np.column_stack([report.precision, report.recall, report.f1, report.roc_auc])
    for name, values, total in zip(names, measures, report.confusion.sum(axis=1), strict=True):
        cells = ["-" if math.isnan(value) else f"{value:.3f}" for value in values]
        rows.append([name, *cells, amount(total)])
    return aligned(rows)


def _matrix(report: Any, names: list[str]) -> str:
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
