"""Fits how sure a read's scores should be: by its length, and by its share of unmatched words."""

from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.statistics.calibration import PRIOR, Calibration, View
from fastnb.engine.weights.matches import Matches
from fastnb.sequences.likelihood import ALPHA, LENGTHS, MISSES, PER_READ, curve, words_of
from fastnb.text.corpus import Corpus, whole

MOST_READS = 6000
RIVALS = 48  # the classes that a read is judged among; the others have next to no probability
PRIOR_VIEW = View(0.6, precision=4.0)  # a reference has many sequences of what is much studied
KNOT_VIEW = View(1.0, precision=4.0, least=0.05)
LEAST_SUPPORT = 10  # reads near a knot
UNGAPPED = str.maketrans("", "", "-.~ \t\r\n")


def windows_of(sequences: Any, n_each: int) -> Corpus:
    """So many stretches of each sequence, of the knots' lengths in turn, from seeded places."""
    random, lengths, windows = np.random.default_rng(0), list(LENGTHS.values()), list[str]()
    for sequence in sequences:
        bases = sequence.translate(UNGAPPED)
        for _ in range(n_each):
            length = lengths[len(windows) % len(lengths)]
            start = random.integers(max(0, len(bases) - length) + 1)
            windows.append(bases[start : start + length])
    return whole(windows)


def calibration_of(
    term: Matches, reads: Corpus, labels: Labels, taken: Floats, class_weights: Floats
) -> Calibration:
    """`taken` is the weight with which each read's sequence was learnt, and is to be left out."""
    kernel, table = term.kernel(), term.table
    rows, n_rivals = words_of(reads, term.encoder.k), min(RIVALS, len(class_weights))
    found, kept = [], []
    for row, (own, weight) in enumerate(zip(labels.codes, taken, strict=True)):
        words, raw, factor = kernel.matched(rows.indices[rows.indptr[row] : rows.indptr[row + 1]])
        if not factor:
            continue
        left, sizes = max(0, class_weights[own] - weight), class_weights.copy()
        counts = ALPHA * np.expm1(table.step * kernel.gains(words, np.array([own], np.intp))[:, 0])
        counts = np.where(counts - weight > table.step * counts, counts - weight, 0)
        spread = ALPHA * term.n_columns
        total = (np.exp(min(700, -table.slope[own])) - spread) * left / (sizes[own] or 1) + spread
        is_new, sizes[own] = left <= 1e-9 * weight, left
        raw[own] = -np.inf if is_new else np.log1p(counts / ALPHA).sum() - len(words) * np.log(total)
        rivals = np.argpartition(-raw, n_rivals - 1)[:n_rivals]
        best, second = rivals[np.argsort(-raw[rivals])[:2]]
        # Of a class that the model would lack, all that is known is that the best one is wrong.
        truth = second if is_new else own
        rivals = np.append(truth, rivals[rivals != truth][: n_rivals - 1])
        misses = np.mean((counts if best == own else kernel.gains(words, np.array([best]))) == 0)
        found.append((PER_READ / len(words) * raw[rivals], log(sizes[rivals]), len(words), misses))
        kept.append(row)
    if not found:
        return Calibration({}, {})

    raw, sizes, lengths, misses = map(np.array, zip(*found, strict=True))
    firsts = Labels(
        np.arange(n_rivals),
        np.zeros(len(kept), np.int32),
        labels.row_weights()[kept],
        np.zeros(n_rivals),
    )
    factors: dict[str, float] = {}
    for knots, points, others, at in [
        (LENGTHS, lengths, MISSES, misses),
        (MISSES, misses, LENGTHS, lengths),
    ] * 2:
        scores, fitting = (
            raw.T * curve(others, factors, at),
            Fitting(firsts, np.zeros(n_rivals), False),
        )
        near = {name: curve(knots, {k: k == name for k in knots}, points) for name in knots}
        knots = {name: knots[name] for name in knots if near[name].sum() >= LEAST_SUPPORT}
        views = {
            name: scores * curve(knots, {k: k == name for k in knots}, points) for name in knots
        }
        fitting.add(views | {PRIOR: sizes.T}, dict.fromkeys(views, KNOT_VIEW) | {PRIOR: PRIOR_VIEW})
        factors |= fitting.solve().factors if views else {}
    return Calibration(factors, {})
