"""The term of a sequence: how well each class's words match a read's, in whole steps.

A class's raw score is Σ (gain[word] · step + slope) over the read's distinct words. The gains are
bytes by definition, so nothing is rounded in scoring. Raw scores are multiplied by a factor that
depends on the read's length, and on the share of its words that the best class lacks: a read that
is far from every class tells less among them.
"""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.kernels.read import Coding, Meaning
from fastnb.kernels.score import MatchesKernel

FORWARD, REVERSE = 1, 2  # bits of `strands`
MOST_CLASSES = 1 << 24


class MatchTable(NamedTuple):
    rows: Codes  # for each word: its row of `dense`, or -1
    dense: Array  # (n_rows, n_classes) of uint8
    starts: Array  # where each other word's entries start in `listed`, and the last ones end
    listed: Array  # class * 256 + gain, as uint32, by class
    commonness: Floats  # the log of each word's count, which tells the strands apart
    slope: Floats  # (n_classes,)
    chance: Floats  # (n_classes,): the share of all words that it has
    step: float

    def write(self, record: Any) -> None:
        record.put(**self._asdict())

    @classmethod
    def read(cls, record: Any, n_words: int, n_classes: int) -> "MatchTable":
        """In place, with all that the kernel takes as an index checked."""
        rows, dense = (
            record.view("rows", np.int32, n_words),
            record.view("dense", np.uint8, None, n_classes),
        )
        starts, listed = (
            record.view("starts", np.int64, n_words + 1),
            record.view("listed", np.uint32, None),
        )
        record.require(rows.max() < len(dense), "rows", "are out of range")
        are_rising = starts[0] == 0 and (np.diff(starts) >= 0).all() and starts[-1] == len(listed)
        record.require(
            are_rising and listed.max(initial=0) >> 8 < n_classes, "listed", "is out of range"
        )
        sizes = {"commonness": n_words, "slope": n_classes, "chance": n_classes}
        floats = (record.floats(name, size, signed=True) for name, size in sizes.items())
        record.require(0 < (step := record.value("step", float)) < 1e3, "step", "is out of range")
        return cls(rows, dense, starts, listed, *floats, step)  # type: ignore[call-arg]


class Matches(NamedTuple):
    table: MatchTable
    by_length: Floats  # for each number of words, up to the last: that number times its factor
    by_misses: Floats  # for evenly spaced shares from 0 to 1
    strands: int
    encoder: Any
    # Beyond chance, the best class must have so many of a read's words, and this share more.
    least_words: int = 20
    least_match: float = 0.12
    factor: float = 1.0

    @property
    def n_columns(self) -> int:
        return len(self.table.rows)

    def kernel(self) -> MatchesKernel:
        return MatchesKernel(Coding(Meaning.COUNTS), self)

    def cell_scores(self, columns: Array, x: Array, classes: Indices) -> Floats:
        """`x` is the read's factor."""
        gains = self.kernel().gains(columns, np.ascontiguousarray(classes))
        return x[:, None] * (gains * self.table.step + self.table.slope[classes])
