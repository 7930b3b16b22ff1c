"""A row's scores, taken apart by feature."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.weights.encoder import Names, among, cell_of, stored_cells
from fastnb.engine.weights.terms import Linear, Lookup, Term

SHORTLIST = 512  # columns; absences are ranked at least this far
MOST_RANKINGS = 1024
SILENT = 1e-12  # evidence no larger than this is rounding

# For each pair of classes, kept as long as the weights are.
_rankings: WeakKeyDictionary[Scorer, dict[frozenset[int], Indices]] = WeakKeyDictionary()


class Evidence(NamedTuple):
    scores: Floats  # (n_features, n_classes)
    name: Callable[[int], Any]  # of a row of `scores`
    cell: Callable[[int], Any] | None
    passage: Any = None


def evidence_of(term: Term, source: Any, names: Names) -> Callable[[int, Indices], Evidence]:
    """Given a row of `source` and some classes: what each feature adds to those classes' scores."""
    with_zeros = not isinstance(term, Linear) or term.reads == "presence"
    features = term.encoder.features(source, names, with_zeros)

    def of_row(row: int, classes: Indices) -> Evidence:
        columns, values, name, cell, are_one, passage = features(row)
        if are_one and not len(columns) and isinstance(term, Lookup):  # a gap has the code -1
            columns, values, cell = np.array([0]), np.array([-1]), lambda _: None
        scores = term.cell_scores(columns, values, classes)
        scores = scores.sum(axis=0, keepdims=True) if are_one else scores
        return Evidence(term.factor * scores if term.factor else scores[:0], name, cell, passage)

    return of_row


def leading_evidence_of(
    scorer: Scorer, top: int, term: Term, source: Any, names: Names
) -> Callable[[int, Indices], Evidence]:
    """As `evidence_of`, for two classes. It may leave out all but the `top` most telling.

    What an absent column adds to a score doesn't depend on the row. So the columns are ranked once
    for a pair of classes, and a row looks only at the first ones and at its stored cells.
    """
    if not (
        isinstance(term, Linear)
        and term.reads == "presence"
        and term.n_columns > SHORTLIST
        and not term.veto  # any one absence may rule out both classes
        and len(scorer.weights.terms) == 1
    ):
        return evidence_of(term, source, names)
    rankings, matrix = _rankings.setdefault(scorer, {}), term.encoder.encode(source)

    def most_telling(pair: Indices, n: int) -> Indices:
        key = frozenset(pair.tolist())
        if (ranking := rankings.get(key)) is None or len(ranking) < min(n, term.n_columns):
            if len(rankings) >= MOST_RANKINGS:
                rankings.clear()
            columns = np.arange(term.n_columns)
            scores = term.factor * term.cell_scores(columns, np.zeros(len(columns)), pair)
            # Rounded as an explanation's values are, so that ties fall the same way.
            sizes = abs((scores[:, 0] - scores[:, 1]) / scorer.weights.temperature)
            ranking = rankings[key] = _largest(sizes, 2 * max(n, SHORTLIST))
        return ranking[:n]

    def of_row(row: int, pair: Indices) -> Evidence:
        stored, values = stored_cells(matrix, row)
        wanted = np.union1d(stored, most_telling(pair, top + len(stored)))
        columns, values = among(wanted, stored, values, matrix)
        scores = term.factor * term.cell_scores(columns, values, pair)
        return Evidence(scores, lambda i: names[columns[i]], partial(cell_of, values))

    return of_row


def _largest(values: Floats, n: int) -> Indices:
    """The positions of the `n` largest, in order; of equal ones, the first."""
    n = min(n, len(values))
    # Each of n groups has a value this large. np.partition is very slow where most values tie.
    cut = values[: len(values) // n * n].reshape(-1, n).max(axis=0).min()
    above = np.flatnonzero(values > cut)
    above = above[np.argsort(-values[above], kind="stable")[:n]]
    return np.append(above, np.flatnonzero(values == cut)[: n - len(above)])
