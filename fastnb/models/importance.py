"""The log-loss that a model loses without each of its columns.

What is left of the scores gets a temperature and class offsets of its own, and so do the whole
scores. So a column gets no credit for shifting the prior, and no blame for the model's confidence.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.inputs.labels import Labels, locate
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.calibration import WHOLE, Calibration, View
from fastnb.engine.weights.terms import Linear
from fastnb.kernels.score import Output
from fastnb.models import checks

MOST_SCORES, LEAST_ROWS = 1 << 24, 1000  # rows by cells by classes; past that, a sample is judged
RARE = 0.05  # a feature in a smaller share of the rows can hardly shift the prior
VETO = 1e9  # as a finite score, which can be taken back
WIDEST_GAP = 36.0  # between two classes, as a report caps a row's loss

# A column's name, the rows in which it speaks, and what it adds to their scores.
Part = tuple[Any, Any, Floats]


def importance(model: Any, X: Any, y: Any, sample_weight: Any) -> dict[Any, float]:
    scorer = model._scorer()
    rows, classes = model._read(X, scorer), scorer.weights.classes
    model._answer(rows, Output.LABELS, scorer=scorer)  # refuses a bad cell, by its own row
    labels = checks.labels_of(scorer.owner, y, sample_weight, rows.n_rows).spelt_as(classes)
    truth, weights = locate(classes, labels.classes)[labels.codes], labels.row_weights()
    kept = np.flatnonzero((truth >= 0) & (weights > 0))
    if not len(kept):
        raise ValueError("No row has one of the model's classes, and a weight above zero.")
    n_cells = len(scorer.weights.terms) + getattr(rows, "n_stored", 0) // rows.n_rows
    if len(kept) > (most := max(LEAST_ROWS, MOST_SCORES // (n_cells * len(classes)))):
        kept = np.sort(np.random.default_rng(0).choice(kept, most, replace=False))
    labels = Labels(classes, truth[kept].astype(np.int32), weights[kept], np.zeros(len(classes)))
    whole, parts = (_features if model._reads == "matrix" else _columns)(model, scorer, rows, kept)
    whole += _finite(scorer.weights.start)
    calibration, losses = _recalibrated(whole, labels, None)
    shares, lost = weights[kept] / weights[kept].sum(), {}
    for name, at, part in parts:
        if not part.any():
            lost[name] = 0.0
        elif len(part) < len(kept):
            without = _losses(whole[at] - part, labels.codes[at], calibration, classes)
            lost[name] = float(shares[at] @ (without - losses[at]))
        else:
            part -= part.mean(axis=1, keepdims=True)
            part -= np.clip(0, part.min(axis=0), part.max(axis=0))  # what every row gets is prior
            without = _recalibrated(whole - part, labels, calibration)[1]
            lost[name] = float(shares @ (without - losses))
    return dict(sorted(lost.items(), key=lambda item: -item[1]))


def _finite(scores: Floats) -> Floats:
    return scores.clip(-VETO, VETO)


def _gaps(scores: Floats) -> Floats:
    return (scores - scores.max(axis=1, keepdims=True)).clip(-WIDEST_GAP)


def _losses(scores: Floats, truth: Array, calibration: Calibration, classes: Array) -> Floats:
    scores = calibration.factors[WHOLE] * _gaps(scores) + calibration.offsets_of(classes)
    return np.logaddexp.reduce(scores, axis=1) - scores[np.arange(len(truth)), truth]


def _recalibrated(
    scores: Floats, labels: Labels, guess: Calibration | None
) -> tuple[Calibration, Floats]:
    fitting = Fitting(labels, np.zeros(len(labels.classes)))
    fitting.weights *= 100  # so that the priors only keep the answer finite
    fitting.add({WHOLE: _gaps(scores).T}, {WHOLE: View()})
    found = fitting.solve(guess)
    return found, _losses(scores, labels.codes, found, labels.classes)


def _columns(model: Any, scorer: Scorer, rows: Any, kept: Array) -> tuple[Floats, Iterator[Part]]:
    """Of a table or of documents: the sum of the terms, and each column's with its pairs'."""
    weights, matrices = scorer.weights, model._encode(rows.take(kept), scorer)
    keys = weights.layout.terms() if weights.layout else ["text"]
    bare, scores = weights._replace(start=np.zeros(len(weights.classes)), blank=None), {}
    for key, term, matrix in zip(keys, weights.terms, matrices, strict=True):
        alone = Scorer(bare._replace(terms=[term]), scorer.owner, scorer.n_jobs)
        scores[key] = _finite(alone.score([matrix], Output.JOINT)[0])
    pairs = [key for key in keys if isinstance(key, tuple)]
    parts = (
        (key, np.s_[:], scores[key] + sum(scores[pair] for pair in pairs if key in pair))
        for key in keys[: len(keys) - len(pairs)]
    )
    return sum(scores.values(), np.zeros(1)), parts


def _features(model: Any, scorer: Scorer, rows: Any, kept: Array) -> tuple[Floats, Iterator[Part]]:
    """As `_columns`, of a matrix. Each feature's scores are worked out twice, and never kept."""
    term, names = scorer.weights.terms[0], model._names(scorer.weights.header, scorer.n_columns)
    classes, cells = np.arange(len(scorer.weights.classes)), rows.source[kept]
    X = scipy.sparse.csc_array(cells, dtype=np.result_type(cells.dtype, np.float32))
    X.sum_duplicates()
    nothing = np.zeros(len(classes))
    zero_is_silent = isinstance(term, Linear) and term.reads == "counts"

    def scores(column: int, x: Array) -> Floats:
        found = term.cell_scores(np.full(len(x), column), np.nan_to_num(x), classes)
        return np.where(np.isnan(x)[:, None], 0, _finite(term.factor * found))

    def part(column: int) -> tuple[Any, Floats, Floats]:
        """Some rows, what it adds to those, and what it adds to all besides."""
        entries = slice(*X.indptr[column : column + 2])
        at, x = X.indices[entries], X.data[entries]
        if len(at) >= RARE * len(kept):
            return np.s_[:], scores(column, X[:, [column]].toarray()[:, 0]), nothing
        of_zero = nothing if zero_is_silent else scores(column, np.zeros(1))[0]
        return at, scores(column, x) - of_zero if len(at) else np.zeros((0, 1)), of_zero

    whole, of_all = np.zeros((len(kept), len(classes))), nothing
    for at, of_some, of_zero in map(part, range(len(names))):
        whole[at] += of_some
        of_all = of_all + of_zero
    return whole + of_all, ((name, *part(j)[:2]) for j, name in enumerate(names))
