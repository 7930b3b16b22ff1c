"""Fits how sure a read's scores should be: by its length, and by its share of unmatched words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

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


class Read(NamedTuple):
    """Among its rivals, of which the first is to be the likeliest."""

    scores: Floats  # at the usual factor
    log_sizes: Floats
    n_words: int
    unmatched: float
    is_new: bool  # the model would lack its class
    weight: float


def _judged(
    term: Matches, reads: Corpus, labels: Labels, taken: Floats, sizes: Floats
) -> Iterator[Read]:
    """Those that would be scored."""
    kernel, table, rows = term.kernel(), term.table, words_of(reads, term.encoder.k)
    n_rivals, spread = min(RIVALS, len(sizes)), ALPHA * term.n_columns
    each = zip(
        np.split(rows.indices, rows.indptr[1:-1]),
        labels.codes,
        taken,
        labels.row_weights(),
        strict=True,
    )
    for words, own, learnt, weight in each:
        words, raw, factor = kernel.matched(words)
        if not factor:
            continue
        left = max(0.0, sizes[own] - learnt)
        counts = ALPHA * np.expm1(table.step * kernel.gains(words, np.array([own], np.intp))[:, 0])
        counts = np.where(counts - learnt > table.step * counts, counts - learnt, 0)  # or rounding
        raw[own] = -np.inf
        if not (is_new := left <= 1e-9 * learnt):
            total = (np.exp(min(700, -table.slope[own])) - spread) * left / sizes[own] + spread
            raw[own] = np.log1p(counts / ALPHA).sum() - len(words) * np.log(total)
        rivals = np.argpartition(-raw, n_rivals - 1)[:n_rivals]
        best, second = rivals[np.argsort(-raw[rivals])[:2]]
        truth = (
            second if is_new else own
        )  # of a new class, all that is known is that `best` is wrong
        rivals = np.append(truth, rivals[rivals != truth][: n_rivals - 1])
        unmatched = np.mean((counts if best == own else kernel.gains(words, np.array([best]))) == 0)
        log_sizes = log(np.where(rivals == own, left, sizes[rivals]))
        yield Read(
            PER_READ / len(words) * raw[rivals], log_sizes, len(words), unmatched, is_new, weight
        )


def calibration_of(
    term: Matches, reads: Corpus, labels: Labels, taken: Floats, class_weights: Floats
) -> Calibration:
    """`taken` is the weight with which each read's sequence was learnt, and is to be left out.

    The two curves are fitted in turn. A new class shows only in the second, as unmatched words.
    """
    if not (found := list(_judged(term, reads, labels, taken, class_weights))):
        return Calibration({}, {})
    scores, log_sizes, n_words, unmatched, is_new, weights = map(np.array, zip(*found, strict=True))
    places = np.arange(scores.shape[1])
    firsts = Labels(places, np.zeros(len(found), np.int32), weights, np.zeros(len(places)))
    factors = dict.fromkeys(MISSES, 1.0)
    of_lengths, of_misses = (LENGTHS, n_words, ~is_new), (MISSES, unmatched, True)
    for (knots, points, counts), (others, at, _) in [
        (of_lengths, of_misses),
        (of_misses, of_lengths),
    ] * 2:
        fitting = Fitting(firsts, np.zeros(len(places)), has_offsets=False)
        fitting.weights *= counts
        if knots is LENGTHS:  # one that no read is near follows its neighbours
            near = _shares(knots, points).items()
            knots = {
                name: knots[name] for name, share in near if (share * counts).sum() >= LEAST_SUPPORT
            }
        scaled = scores.T * curve(others, factors, at)
        views = {
            name: np.where(np.isinf(scaled), scaled, np.nan_to_num(scaled, neginf=0) * share)
            for name, share in _shares(knots, points).items()
        }
        fitting.add(
            views | {PRIOR: log_sizes.T}, dict.fromkeys(views, KNOT_VIEW) | {PRIOR: PRIOR_VIEW}
        )
        factors |= fitting.solve().factors if views else {}
    return Calibration(factors, {})


def _shares(knots: dict[str, Any], points: Floats) -> dict[str, Floats]:
    """How much of each point's factor is each knot's."""
    return {name: curve(knots, {k: k == name for k in knots}, points) for name in knots}
