"""A column of dates, as three independent categories: the month, the weekday and the hour."""

import datetime
from typing import Any

import numpy as np

from fastnb.display import shown
from fastnb.engine.runtime.arrays import Array, Floats, log
from fastnb.engine.statistics.contrast import Contrast, Contrasts, log_ratio
from fastnb.engine.weights.encoder import Names
from fastnb.kernels.read import Matrix
from fastnb.mixed.columns.base import ColumnSettings, Lines
from fastnb.mixed.columns.encoders import ColumnEncoder
from fastnb.mixed.columns.sums import SumsLikelihood
from fastnb.mixed.frames.column import ArrowColumn, Column
from fastnb.mixed.frames.values import EMPTY, STRINGS, TIMES, key_of, sort_of

MONTHS = "January February March April May June July August September October November December"
DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
VALUES = [*MONTHS.split(), *DAYS.split(), *(f"{hour:02}:00" for hour in range(24))]
STARTS, SIZES = np.array([0, 12, 19]), np.array([12, 7, 24])


class Dates(ColumnEncoder):
    def encode(self, source: Column) -> Matrix:
        times = _times(source)
        rows = np.flatnonzero(~np.isnat(times))
        hours = times[rows].astype("M8[h]").view(np.int64)
        parts = times[rows].astype("M8[M]").view(np.int64), hours // 24 + 3, hours
        marks = np.zeros((source.size, len(VALUES)), np.uint8)
        for part, start, size in zip(parts, STARTS, SIZES, strict=True):
            marks[rows, start + part % size] = 1
        return Matrix(marks)

    def cell(self, source: Column, row: int) -> Any:
        return key_of(_times(source.take(np.array([row])))[0])[1:]


def _times(column: Column) -> Array:
    """In UTC, where they have a zone."""
    column.require(TIMES, STRINGS)
    if isinstance(column, ArrowColumn) and str(column.type).startswith(("timestamp", "date")):
        return column.array.cast(column.type).to_numpy(zero_copy_only=False)
    codes, values = column.categories
    return np.array(list(map(_time, values)), "M8[us]")[codes]


def _time(value: Any) -> datetime.datetime | None:
    if sort_of(value) == EMPTY:
        return None
    try:
        time = datetime.datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"'{shown(value)}' is no date, or is not written as 2024-01-31.") from None
    return time.replace(tzinfo=None) - (time.utcoffset() or datetime.timedelta())


def _by_part(values: Array) -> Floats:
    """For each value, the sum over its part."""
    return np.add.reduceat(values, STARTS, axis=-1, dtype=np.float64).repeat(SIZES, axis=-1)


def _likelihoods(sums: Floats, alpha: float) -> Floats:
    """A value that no class has had gets 1, so that a constant part favours none."""
    is_seen = sums.any(axis=0)
    smoothed = (sums + alpha) * is_seen
    smoothed = np.where(_by_part(smoothed) > 0, smoothed, is_seen)
    return np.divide(smoothed, _by_part(smoothed), out=np.ones(sums.shape), where=is_seen)


class DateLikelihood(SumsLikelihood):
    n_sums = len(VALUES)

    @classmethod
    def encoder(cls) -> ColumnEncoder:
        return Dates()

    def sort(self) -> str:
        return TIMES

    @staticmethod
    def weights(sums: Floats, alpha: float) -> Floats:
        return log(_likelihoods(sums, alpha))

    @staticmethod
    def describe(sums: Floats, alpha: float) -> tuple[Lines, Lines]:
        seen, likelihoods = np.flatnonzero(sums.any(axis=0)), _likelihoods(sums, alpha)
        return {VALUES[j]: sums[:, j] for j in seen}, {VALUES[j]: likelihoods[:, j] for j in seen}

    def contrasts(self, settings: ColumnSettings, class_weights: Floats, names: Names) -> Contrasts:
        sums, alpha = self.table.dense(), settings.alpha.total
        whole = sums.sum(axis=0)

        def of_class(row: int) -> tuple[Array, Floats, Floats]:
            counts, had = sums[row], np.flatnonzero(sums[row])
            smoothing = alpha, alpha * _by_part(whole > 0)
            ratios = log_ratio(counts, _by_part(counts), whole, _by_part(whole), *smoothing)
            return had, ratios[had], counts[had]

        return [Contrast(of_class, lambda j: f"{names[0]}={VALUES[j]}")]
