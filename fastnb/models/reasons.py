"""Each row's strongest evidence for or against a class, in words and in bulk."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.scoring.evidence import SILENT, leading_evidence_of
from fastnb.engine.scoring.scorer import Scorer
from fastnb.kernels.score import Output
from fastnb.mixed.columns.encoders import ColumnEncoder
from fastnb.models.explanation import with_value

Strongest = tuple[Floats, Callable[[int, int], str]]  # rows by features, and the name of such a one


def reasons(model: Any, X: Any, top: int, label: Any = None) -> list[list[str | None]]:
    """`top` columns of a text for each row, strongest first.

    A positive number is log odds for `label` against the row's best other class. Without a `label`,
    it is for the row's own best class.
    """
    scorer = model._scorer()
    weights, rows = scorer.weights, model._read(X, scorer)
    scores = model.predict_log_proba(X) + weights.decision.leanings(len(weights.classes), 1.0)
    scores = np.nan_to_num(scores)
    if label is not None:
        scores[:, weights.classes.tolist().index(label)] = np.inf
    pairs = np.empty((len(scores), 2), np.intp)
    for place in pairs.T:
        place[:] = scores.argmax(axis=1)
        scores[np.arange(len(scores)), place] = -np.inf
    with np.errstate(invalid="ignore"):
        terms = model._each_term(rows, scorer, partial(_strongest, scorer, pairs, top))
    names = [partial(name, at) for values, name in terms for at in range(values.shape[1])]
    values = np.hstack([values for values, _ in terms]) / weights.temperature
    columns: list[list[str | None]] = [[None] * len(values) for _ in range(top)]
    for column, places in zip(columns, np.argsort(-abs(values), 1, "stable").T, strict=False):
        sizes = values[np.arange(len(values)), places]
        for row in np.flatnonzero(abs(sizes) > SILENT).tolist():
            column[row] = f"{names[places[row]](row)} ({sizes[row]:+.2f})"
    return columns


def _strongest(
    scorer: Scorer, pairs: Indices, top: int, term: Any, source: Any, names: Any
) -> Strongest:
    if isinstance(encoder := term.encoder, ColumnEncoder):  # one feature, which the kernels score
        start = np.zeros(len(scorer.weights.classes))
        alone = Scorer(scorer.weights._replace(terms=[term], start=start, blank=None), "", 1)
        scores = np.take_along_axis(
            alone.score([encoder.encode(source)], Output.JOINT)[0], pairs, 1
        )
        return -np.diff(scores), lambda _, row: with_value(names[0], encoder.cell(source, row))
    of_row = leading_evidence_of(scorer, top, term, source, names)
    values, words = np.zeros((len(pairs), top)), []
    for row, pair in enumerate(pairs):
        scores, name, cell, _ = of_row(row, pair)
        gaps = scores[:, 0] - scores[:, 1]
        best = np.argsort(-abs(gaps), kind="stable")[:top].tolist()
        values[row, : len(best)] = gaps[best]
        words.append([with_value(name(i), cell(i)) if cell else name(i) for i in best])
    return values, lambda at, row: words[row][at]
