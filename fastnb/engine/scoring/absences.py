"""The absent columns that most set two classes apart, found without a pass over all for each row.

What an absent column adds to a score doesn't depend on the row. So the columns are ranked once for
a pair of classes, as far as is needed, and a row takes the first ones that it lacks.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.weights.tables import DenseWeights
from fastnb.engine.weights.terms import Linear

SHORTLIST, LONGLIST = 512, 4096  # columns for each class
MOST_KEPT = 1024  # pairs, and classes


class Absences:
    """Of a term that reads presence, has no vetoes and is wider than a shortlist."""

    def __init__(self, term: Linear, temperature: float) -> None:
        self._term, self._temperature = term, temperature
        self._commonest: dict[int, Indices] = {}
        self._rankings: dict[tuple[int, ...], Indices] = {}

    def beside(self, columns: Array, pair: Indices, n: int) -> Indices:
        """These sorted columns, with the `n` most telling of the others among them."""
        key, most = tuple(sorted(pair.tolist())), n + len(columns)
        for ranking in self._longer_rankings(key, pair, most):
            others = ranking[:most]
            others = others[columns.searchsorted(others) == columns.searchsorted(others, "right")]
            if len(others) >= min(n, self._term.n_columns - len(columns)):
                break
        _keep(self._rankings, key, ranking)
        return np.sort(np.concatenate([columns, others[:n]]))

    def _longer_rankings(self, key: tuple[int, ...], pair: Indices, most: int) -> Iterator[Indices]:
        """Each is the start of the whole ranking, and the last has `most` columns, or all."""
        if (known := self._rankings.get(key)) is not None:
            yield known
        for length in (SHORTLIST, LONGLIST):
            yield self._rank_commonest(pair, length)
        yield self._rank_all(pair, 2 * max(most, SHORTLIST))

    def _rank_commonest(self, pair: Indices, length: int) -> Indices:
        """Two negative logs differ by less than the larger size, which bounds the other columns."""
        listed = [self._commonest_of(code)[:length] for code in pair.tolist()]
        last = self._scores(np.array([commonest[-1] for commonest in listed]), pair).diagonal()
        columns = np.sort(np.concatenate(listed))
        columns = columns[np.diff(columns, prepend=-1) > 0]
        sizes = self._sizes(columns, pair)
        is_sure = sizes > -last.min() / self._temperature * (1 + 1e-9)
        return columns[is_sure][np.argsort(-sizes[is_sure], kind="stable")]

    def _rank_all(self, pair: Indices, n: int) -> Indices:
        return _largest(self._sizes(np.arange(self._term.n_columns), pair), n)

    def _commonest_of(self, code: int) -> Indices:
        """The columns whose absence costs a class most, in that order."""
        if (columns := self._commonest.get(code)) is None:
            table = self._term.table
            if isinstance(table, DenseWeights):  # several times as quick as `at`
                odds = table.table[:, code].copy()
            else:
                odds = table.at(np.arange(table.n_columns), np.array([code]))[:, 0]
            _keep(self._commonest, code, columns := _largest(odds, LONGLIST))
        return columns

    def _scores(self, columns: Indices, pair: Indices) -> Floats:
        return self._term.factor * self._term.cell_scores(columns, np.zeros(len(columns)), pair)

    def _sizes(self, columns: Indices, pair: Indices) -> Floats:
        """Rounded as an explanation's values are, so that ties fall the same way."""
        scores = self._scores(columns, pair)
        return abs((scores[:, 0] - scores[:, 1]) / self._temperature)


def _largest(values: Floats, n: int) -> Indices:
    """The positions of the `n` largest, in order; of equal ones, the first."""
    n = min(n, len(values))
    # Each of n groups has a value this large. np.partition is very slow where most values tie.
    cut = values[: len(values) // n * n].reshape(-1, n).max(axis=0).min()
    above = np.flatnonzero(values > cut)
    above = above[np.argsort(-values[above], kind="stable")[:n]]
    return np.append(above, np.flatnonzero(values == cut)[: n - len(above)])


def _keep(cache: dict[Any, Indices], key: Any, columns: Indices) -> None:
    if key not in cache and len(cache) >= MOST_KEPT:
        cache.clear()
    cache[key] = columns
