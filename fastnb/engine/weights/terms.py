"""A model's weights: a prior and a sum of terms, each in one of five forms.

A term is plain arrays, and knows nothing of the distribution that it came from. Its `encoder` turns
the caller's rows into the numbers x that it reads, and its `factor` multiplies its scores. A term
never changes, so scoring needs no lock.

With `alpha=0` some weights are infinite. A table then holds only finite numbers, and has a second
lane for each class that counts the infinite ones. Where that count is above 0, the class's score
is the term's `veto`, which is 0 in a term without such lanes.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from fastnb.engine.inputs.frames import Header
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.runtime.machine import require_dense
from fastnb.engine.weights.codes import CodeLayout
from fastnb.engine.weights.decision import LIKELIEST, Decision
from fastnb.engine.weights.encoder import AS_GIVEN, Encoder
from fastnb.engine.weights.matches import Matches
from fastnb.engine.weights.tables import DenseWeights, WeightTable


class Linear(NamedTuple):
    """Σ x[j] · table[j] + (Σ x[j]) · slope + intercept.

    What x is depends on `reads`:

    - "counts": the cells, which are not negative.
    - "presence": 1 above `threshold`, else 0, or the cell itself if that is None. The table holds
      log odds, and the intercept each column's log P(absent), which a missing cell takes back.
    - "words": counts of 1. As "presence", but column 0 stands for every unseen word.
    """

    table: WeightTable
    intercept: Floats  # (n_lanes,)
    slope: Floats | None = None  # (n_classes,)
    veto: float = 0.0
    reads: Literal["counts", "presence", "words"] = "counts"
    threshold: float | None = None
    encoder: Encoder = AS_GIVEN
    factor: float = 1.0

    @classmethod
    def of(cls, weights: Floats) -> "Linear":
        """From `weights[class, column]`, which may be -inf."""
        table = DenseWeights.of(weights)
        lanes = len(weights) * (1 + table.has_vetoes)
        return cls(table, np.zeros(lanes), None, -np.inf if table.has_vetoes else 0.0)

    @property
    def n_columns(self) -> int:
        return self.table.n_columns

    def at(self, columns: Array, classes: Indices) -> Floats:
        """(columns, classes): what one count adds, or log P(present)."""
        weights = self.table.at(columns, classes)
        if self.reads == "counts":
            slope = 0.0 if self.slope is None else self.slope[classes]
            return np.where(np.isinf(weights), self.veto, weights + slope)
        is_unseen = (columns == 0)[:, None] & (self.reads == "words")
        return np.where(is_unseen, weights, -np.logaddexp(0, -weights))

    def by_class(self) -> Floats:
        """(n_classes, n_columns) of `at`, with no other array as large."""
        classes, n_columns = np.arange(self.table.n_classes), self.n_columns
        require_dense(len(classes), n_columns)
        result, step = np.empty((n_columns, len(classes))), 1 + (1 << 17) // len(classes)
        for start in range(0, n_columns, step):
            columns = np.arange(start, min(start + step, n_columns))
            result[start : start + step] = self.at(columns, classes)
        return result.T

    def cell_scores(self, columns: Array, x: Array, classes: Indices) -> Floats:
        if self.reads != "presence":
            return self.at(columns, classes) * x[:, None]
        odds = self.table.at(columns, classes)
        x = (x if self.threshold is None else x > self.threshold).astype(np.float64)[:, None]
        present = np.logaddexp(0, -odds, out=np.zeros(odds.shape), where=x > 0)
        absent = np.logaddexp(0, odds, out=np.zeros(odds.shape), where=x < 1)
        return -(x * present + (1 - x) * absent)


class Quadratic(NamedTuple):
    """Σ (heights[j] - curvatures[j] · (x[j] - centres[j])²) + intercept, without the missing cells.

    It is b - Σ (x · a + c)² with a² = curvature and c = -a · centre, in the form that keeps the
    digits of a column far from zero.
    """

    centres: Floats  # these three are (n_classes, n_columns)
    curvatures: Floats
    heights: Floats
    intercept: Floats  # (n_classes,): 0, or -inf for a class that is never the answer
    encoder: Encoder = AS_GIVEN
    factor: float = 1.0

    @property
    def n_columns(self) -> int:
        return self.centres.shape[1]

    @np.errstate(all="ignore")
    def cell_scores(self, columns: Array, x: Array, classes: Indices) -> Floats:
        cells = np.ix_(classes, columns)
        gaps = x - self.centres[cells]
        return (self.heights[cells] - gaps * self.curvatures[cells] * gaps).clip(-1e290).T


class Lookup(NamedTuple):
    """Σ table[the row of column j's code] + intercept.

    `layout` gives each column a row for each code, one for missing and one for any larger code.
    Only a term of one column has an intercept, so that a batch changes few of its rows.
    """

    table: Floats  # (layout.size, at least n_lanes)
    layout: CodeLayout
    intercept: Floats  # (n_lanes,)
    veto: float = 0.0
    refuses_unseen: bool = False
    encoder: Encoder = AS_GIVEN
    factor: float = 1.0

    @property
    def n_columns(self) -> int:
        return len(self.layout.widths)

    def at(self, rows: Any, classes: Indices) -> Floats:
        """(rows, classes), with the intercept."""
        lanes = self.table[rows, : len(self.intercept)] + self.intercept
        if not self.veto:
            return lanes[:, classes]
        is_vetoed = lanes[:, len(self.intercept) // 2 + classes] > 0
        return np.where(is_vetoed, self.veto, lanes[:, classes])

    def cell_scores(self, columns: Array, x: Array, classes: Indices) -> Floats:
        codes = np.minimum(x, self.layout.widths[columns]).astype(np.intp)
        return self.at(self.layout.zeros[columns] + codes, classes)


class Piecewise(NamedTuple):
    """Of one column: `table`, interpolated between `knots` and level past them; 0 if missing."""

    knots: Floats  # two or more, rising
    table: Floats  # (n_knots, n_classes), finite
    encoder: Encoder = AS_GIVEN
    factor: float = 1.0

    @property
    def n_columns(self) -> int:
        return 1

    def cell_scores(self, columns: Array, x: Array, classes: Indices) -> Floats:
        return np.array([np.interp(x, self.knots, self.table[:, c]) for c in classes]).T


# Each has `cell_scores(columns, x, classes)`: what these cells add to those classes' scores.
Term = Linear | Quadratic | Lookup | Piecewise | Matches


class Weights(NamedTuple):
    """A row's score for a class is `start`, plus each term's score times its factor."""

    classes: Array
    terms: list[Term]
    start: Floats  # the log prior, unless the model adds none
    log_prior: Floats  # it decides between classes whose scores are equally infinite
    temperature: float
    header: Header  # what the training table called its columns
    layout: Any = None  # of a mixed table: each column's kind
    decision: Decision = LIKELIEST
    blank: Floats | None = None  # the scores of a row that no term has anything to say of
