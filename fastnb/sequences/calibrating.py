"""Fits how sure a read's scores should be: by its length, and by its share of unmatched words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.calibration.fitting import Fitting
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.statistics.calibration import PRIOR, Calibration, Factors, View
from fastnb.engine.weights.matches import Matches
from fastnb.sequences.likelihood import ALPHA, LENGTHS, MISSES, PER_READ, curve, words_of
from fastnb.text.corpus import Corpus, whole

MOST_READS = 6000
RIVALS = 48  # the classes that a read is judged among; the others have next to no probability
PRIOR_VIEW = View(0.6, precision=4.0)  # a reference has many sequences of what is much studied
KNOT_VIEW = View(1.0, precision=4.0, least=0.05)
LEAST_SUPPORT = 10  # reads near a knot
UNGAPPED = str.maketrans("", "", "-.~ \t\r\n\xa0")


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


def _without(
    term: Matches, gains: Array, own: int, taken: float, size: float
) -> tuple[Array, float]:
    """A class's counts of a read's words, and its raw score, with that read's sequence left out."""
    counts = ALPHA * np.expm1(term.table.step * gains)
    counts = np.where(counts - taken > term.table.step * counts, counts - taken, 0)  # or rounding
    if size - taken <= 1e-9 * taken:
        return counts, -np.inf
    smoothing = ALPHA * term.n_columns
    total = (np.exp(min(700, -term.table.slope[own])) - smoothing) * (1 - taken / size) + smoothing
    return counts, np.log1p(counts / ALPHA).sum() - len(counts) * np.log(total)


def _judged(
    term: Matches, reads: Corpus, labels: Labels, taken: Floats, sizes: Floats
) -> Iterator[Read]:
    """Those that would be scored."""
    kernel, rows, weights = term.kernel(), words_of(reads, term.encoder.k), labels.row_weights()
    n_rivals = min(RIVALS, len(sizes))
    # In a reference that was thinned to a sequence a class, every left-out read is new. That says
    # little of real reads, so there each also counts as an exact read of its class.
    thinned = np.mean(taken >= sizes[labels.codes]) ** 2

    def among_rivals(raw: Floats, truth: int, own_size: float) -> tuple[Floats, Floats]:
        rivals = np.argpartition(-raw, n_rivals - 1)[:n_rivals]
        rivals = np.append(truth, rivals[rivals != truth][: n_rivals - 1])
        log_sizes = log(np.where(rivals == own, own_size, sizes[rivals]))
        return PER_READ / len(words) * raw[rivals], log_sizes

    for row, own in enumerate(labels.codes):
        words, raw, factor = kernel.matched(rows.indices[rows.indptr[row] : rows.indptr[row + 1]])
        if not factor:
            continue
        whole_score, gains = raw[own], kernel.gains(words, np.array([own], np.intp))[:, 0]
        counts, raw[own] = _without(term, gains, own, taken[row], sizes[own])
        is_new, (best, second) = raw[own] == -np.inf, np.argpartition(-raw, 1)[:2]
        matched = counts if best == own else kernel.gains(words, np.array([best]))
        truth = second if is_new else own  # of a new class, we know only that `best` is wrong
        scores = among_rivals(raw, truth, max(0.0, sizes[own] - taken[row]))
        yield Read(*scores, len(words), np.mean(matched == 0), is_new, weights[row])
        if is_new and thinned:
            raw[own] = whole_score
            yield Read(
                *among_rivals(raw, own, sizes[own]), len(words), 0, True, thinned * weights[row]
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

    def fitted(knots: dict[str, Any], points: Floats, scales: Floats, counts: Any) -> Factors:
        """One curve's and the prior's, by the reads that count. `scales` are the other curve's."""
        fitting = Fitting(firsts, np.zeros(len(places)), has_offsets=False)
        fitting.weights *= counts
        finite, is_out = np.nan_to_num(scores.T * scales, neginf=0), np.isinf(scores.T)
        shares = _shares(knots, points).items()
        views = {name: np.where(is_out, -np.inf, finite * share) for name, share in shares}
        fitting.add(views, dict.fromkeys(views, KNOT_VIEW))
        fitting.add({PRIOR: log_sizes.T}, {PRIOR: PRIOR_VIEW})
        return fitting.solve().factors

    # A length that no read is near follows its neighbours.
    support = {name: share[~is_new].sum() for name, share in _shares(LENGTHS, n_words).items()}
    lengths = {name: n for name, n in LENGTHS.items() if support[name] >= LEAST_SUPPORT}
    factors: dict[str, float] = {}
    for _ in range(2):
        if lengths:
            factors |= fitted(lengths, n_words, curve(MISSES, factors, unmatched), ~is_new)
        factors |= fitted(MISSES, unmatched, curve(LENGTHS, factors, n_words), True)
    return Calibration(factors, {})


def _shares(knots: dict[str, Any], points: Floats) -> dict[str, Floats]:
    """How much of each point's factor is each knot's."""
    return {name: curve(knots, {k: k == name for k in knots}, points) for name in knots}
