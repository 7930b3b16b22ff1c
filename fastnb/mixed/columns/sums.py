"""A column whose statistics are sums, and whose log likelihood is linear in them."""

from abc import abstractmethod
from typing import Self

from fastnb.engine.distributions.discrete import DiscreteLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Floats
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.terms import Linear, Term
from fastnb.kernels.read import Matrix
from fastnb.mixed.columns.base import ColumnLikelihood, ColumnSettings, Lines
from fastnb.mixed.columns.encoders import Derived
from fastnb.mixed.frames.column import Column


class SumsLikelihood(DiscreteLikelihood, ColumnLikelihood):
    """A subclass gives the three static methods. `sums` is always (n_classes, n_sums)."""

    n_sums = 2  # the first features, which are summed; any others are only scored

    @staticmethod
    @abstractmethod
    def features(values: Floats) -> Floats:
        """(n_rows, n_features), none negative. It raises ValueError for a wrong value."""

    @staticmethod
    @abstractmethod
    def weights(sums: Floats, alpha: float) -> Floats:
        """(n_classes, n_features), such that log P(value | class) = features @ weights.T."""

    @staticmethod
    @abstractmethod
    def describe(sums: Floats, alpha: float) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""

    @classmethod
    def count(cls, batch: Batch[Column], settings: ColumnSettings) -> Self:
        features = Matrix(Derived(cls.features).encode(batch.rows).source[:, : cls.n_sums])
        return cls(MultinomialLikelihood.count(batch.of(features)).table, cls.n_sums)

    def terms(self, settings: ColumnSettings, class_weights: Floats) -> list[Term]:
        weights = self.weights(self.table.dense(), settings.alpha.total)
        return [Linear.of(weights)._replace(encoder=Derived(self.features))]

    def lines(self, settings: ColumnSettings, class_weights: Floats) -> tuple[Lines, Lines]:
        return self.describe(self.table.dense(), settings.alpha.total)

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        return cls(CountTable.read(record.section("table"), n_classes, (cls.n_sums,)), cls.n_sums)
