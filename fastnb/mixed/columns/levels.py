"""The default for numbers: bins of equal weight at several levels, each a view of its own."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.statistics.calibration import Factors, View
from fastnb.engine.statistics.likelihood import Change, Judged
from fastnb.engine.statistics.record import Record
from fastnb.engine.weights.terms import Term
from fastnb.mixed.axis import FINEST_CELLS, CellCounts
from fastnb.mixed.columns.base import ColumnSettings, exact_values_of, ranges_of
from fastnb.mixed.columns.categories import ValuesLikelihood
from fastnb.mixed.columns.encoders import Numbers
from fastnb.mixed.columns.lifts import (
    COLUMN_VIEW,
    log_lifts,
    lookup_with_gaps,
    values_of,
    with_gaps,
)
from fastnb.mixed.frames.column import Column

LEVELS = {f"{n_bins} bins": n_bins for n_bins in (3, 9, 27, 81, 243)}
VALUES, NORMAL = "values", "normal"
# Until calibration says otherwise, fine levels are little trusted, and the normal shares the rest.
TRUST = dict(zip([*LEVELS, VALUES, NORMAL], (0.7, 0.7, 0.5, 0.25, 0.1, 0.1, 0.5), strict=True))
VIEWS = {name: COLUMN_VIEW._replace(fixed=share) for name, share in TRUST.items()}
SHOWN_BINS = 9
ROWS_A_VALUE = 4  # where whole numbers repeat so often they may be codes, and each is a bin too
LEAST_LOG_DENSITY = -8  # below the likeliest class's: tails are seldom as thin as a normal's


def _cut_after(weights: Floats, n_bins: int) -> Array:
    """Whether a bin ends with each cell but the last. A cell as heavy as a bin is one."""
    shares = weights / (weights.sum() or 1)
    is_common = shares * n_bins + 1e-9 >= 1
    bins = np.floor(n_bins * (shares.cumsum() - shares / 2) + 1e-9)  # rounding must not choose
    return (np.diff(bins) > 0) | is_common[1:] | is_common[:-1]


def _sums(counts: Floats, groups: Indices) -> Floats:
    """Of the columns in each group. The groups rise from 0."""
    return np.add.reduceat(counts, np.flatnonzero(np.diff(groups, prepend=-1)), axis=1)


class Bins:
    """`counts[class, bin]` of the finest level, in which bin 0 has the gaps.

    `levels[name][bin]` is the bin of that level that holds it.
    """

    def __init__(self, cells: CellCounts, class_weights: Floats, n_labels: int) -> None:
        (axis,), weights, self.n_labels = cells.axes, cells.totals(1) / n_labels, n_labels
        ends: dict[str, Array] = {}
        is_cut = np.zeros(max(0, len(weights) - 1), bool)
        cuts = {name: _cut_after(weights, n_bins) for name, n_bins in LEVELS.items()}
        if (
            not axis.bits
            and weights.sum() >= ROWS_A_VALUE * len(weights)
            and not (axis.cells % 1).any()
        ):
            cuts[VALUES] = ~is_cut
        for name, more in cuts.items():
            if not ends or (more & ~is_cut).any():
                ends[name] = is_cut = is_cut | more
        bins = np.append(0, is_cut.cumsum())
        self.cuts, self.class_weights = axis.cuts()[is_cut], class_weights
        self.levels = {name: np.r_[0, 1, 1 + cut[is_cut].cumsum()] for name, cut in ends.items()}
        shape = cells.n_classes, len(self.cuts) + 2
        places = cells.indices[0] * shape[1] + 1 + bins[cells.indices[1]]
        counts = np.bincount(places, cells.amounts, shape[0] * shape[1]).astype(np.float64)
        self.counts = with_gaps(counts.reshape(shape), class_weights)

    def scores(self, bins: Indices, own: Any, settings: ColumnSettings) -> Scores:
        """Of these bins, with `own[class, i]` taken out of the one at i."""
        levels = {
            name: (_sums(self.counts, groups).take(groups[bins], axis=1) - own).clip(0)
            for name, groups in self.levels.items()
        }
        scores = log_lifts(levels, self.class_weights, settings)
        return scores | ({NORMAL: self._normal(bins, own)} if len(self.cuts) > 1 else {})

    def _normal(self, bins: Indices, own: Any) -> Floats:
        """The log density of a normal in each class, of the ranks. With few rows it beats bins."""
        shares = self.counts[:, 1:].sum(axis=0) / self.counts[:, 1:].sum()
        ranks = (shares.cumsum() - shares / 2).clip(0, 1)
        z = ranks**0.14 - (1 - ranks) ** 0.14  # Tukey's approximation of the normal's quantiles
        z -= shares @ z
        z /= np.sqrt(shares @ z**2) or 1
        powers = np.pad(z ** np.arange(3)[:, None], ((0, 0), (1, 0)))
        sums = (powers @ self.counts.T)[:, :, None] - own * powers[:, None, bins]
        sizes = sums[0].clip(0) + 1  # with a made-up row from all the classes
        means = sums[1] / sizes
        variances = ((sums[2] + 1) / sizes - means**2).clip(1e-6)
        logs = -(np.log(variances) + (powers[1, bins] - means) ** 2 / variances) / 2
        rivals = logs.reshape(-1, self.n_labels, len(bins))
        rivals -= rivals.max(axis=0)
        return rivals.reshape(logs.shape).clip(LEAST_LOG_DENSITY) * (bins > 0)


@dataclass(eq=False)
class LevelsLikelihood(ValuesLikelihood):
    cells: CellCounts

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        return cls(CellCounts.count([batch.rows], [False], batch.labels, FINEST_CELLS))

    def add(self, other: Self, change: Change) -> None:
        cells = self.cells.added(other.cells, change)
        change.journal.set(self, cells=cells.within(FINEST_CELLS))

    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        return type(self)(self.cells.arranged(sources, factor))

    def n_exact_values(self) -> int:
        (axis,) = self.cells.axes
        return 0 if axis.bits else len(axis.cells)

    def exact_values(self) -> tuple[list[str], Array, Floats]:
        return exact_values_of(self.cells)

    def views(self, settings: ColumnSettings) -> dict[str, View]:
        return VIEWS

    def _encoder(self, bins: Bins) -> Numbers:
        values, weights = self.cells.axes[0].cells.clip(-1e140, 1e140), self.cells.totals(1)
        shares = weights / (weights.sum() or 1)
        mean = np.array([shares @ values])
        return Numbers((mean, np.sqrt([shares @ (values - mean) ** 2])), bins.cuts)

    def view_scores(self, settings: ColumnSettings, judged: Judged) -> Scores:
        bins = Bins(self.cells, judged.class_weights, settings.n_labels)
        codes = self._encoder(bins).encode(judged.batch.rows).source
        return judged.by_value(
            values_of(codes, len(bins.cuts) + 1), partial(bins.scores, settings=settings)
        )

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        return self.weighted_terms(settings, class_weights, dict.fromkeys(VIEWS, 1.0))

    def weighted_terms(
        self, settings: ColumnSettings, class_weights: Floats, factors: Factors
    ) -> list[Term]:
        bins = Bins(self.cells, class_weights, settings.n_labels)
        views = bins.scores(np.arange(len(bins.cuts) + 2), 0.0, settings)
        scores: Any = sum(factors[name] * view for name, view in views.items())
        return [lookup_with_gaps(scores, 0)._replace(encoder=self._encoder(bins))]

    def scores_gaps(self, settings: ColumnSettings) -> bool:
        return True

    def shown_weight(self, settings: Any, class_weights: Floats, factors: Factors) -> float:
        """The slope of its scores on those of the bins that are shown, over the training rows."""
        bins = Bins(self.cells, class_weights, settings.n_labels)
        views = bins.scores(np.arange(len(bins.cuts) + 2), 0.0, settings)
        scores = sum(factors[name] * view for name, view in views.items())
        shown: Any = sum(views[name] for name in views if LEVELS.get(name, np.inf) <= SHOWN_BINS)
        weighed = (shown - shown.mean(axis=0)) * bins.counts.sum(axis=0)
        spread = (weighed * shown).sum()
        return float((weighed * scores).sum() / spread) if spread > 1e-12 else 0.0

    def by_value(self) -> tuple[list[str], Floats, None]:
        is_cut, counts = _cut_after(self.cells.totals(1), SHOWN_BINS), self.cells.dense()
        bins = (
            _sums(counts, np.append(0, is_cut.cumsum()))
            if counts.size
            else np.zeros((len(counts), 1))
        )
        return ranges_of(self.cells.axes[0].cuts()[is_cut]), bins, None

    def write(self, record: Record) -> None:
        self.cells.write(record)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        cells = CellCounts.read(record, n_classes, 1)
        fits = cells.axes[0].bits is not None and len(cells.axes[0].cells) <= FINEST_CELLS
        record.require(fits, "0/cells", "are not a grid")
        return cls(cells)
