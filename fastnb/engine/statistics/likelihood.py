"""What each distribution provides for a block of columns."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

from fastnb.engine.distributions.contrast import Contrast, Names
from fastnb.engine.runtime.arrays import Array, Floats, Indices
from fastnb.engine.scoring.evidence import Witness
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.record import Record
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.driver import Weights


class Change(NamedTuple):
    """How one set of statistics is to be added to another."""

    rows: Indices  # the model's class for each of the other's classes
    sign: int  # 1 to learn, -1 to forget
    amounts: Floats  # the other's class weights
    classes: Array  # the model's labels
    class_weights: Floats  # the model's, after the change
    class_peaks: Floats  # the largest class weights that a subtraction started from
    journal: Journal

    def label(self, row: Any) -> str:
        """A class of the model, for a message."""
        return f"class {self.classes[[row]].tolist()[0]!r}"


class Part(ABC):
    """A block's weights at one moment. It never changes, so scoring needs no lock."""

    weights: Weights

    @abstractmethod
    def recover(self, matrix: Matrix, weights: Weights) -> Weights:
        """`weights` refused a cell of `matrix`: raise the error, or give weights that take it."""

    def warn_if_unfamiliar(self, matrix: Matrix, names: Names) -> None:  # noqa: B027
        """Of a batch that is unlike the training rows."""

    @abstractmethod
    def witness(self, source: Any, names: Names) -> Witness:
        """What each feature of a row of `source`, which has been scored, adds to the scores."""


class Block(ABC):
    """Statistics that add up, with a row for each class."""

    n_columns: int

    @abstractmethod
    def add(self, other: Self, change: Change) -> None:
        """Add or subtract `other` in place, writing only through the change's journal."""

    @abstractmethod
    def arranged(self, sources: Indices, factor: float = 1.0) -> Self:
        """A copy whose class i is class `sources[i]` (empty for -1), weighed by `factor`."""

    @abstractmethod
    def parts(self, settings: Any, class_weights: Floats) -> list[Part]:
        """The weights. Work is saved while `settings` is the same object."""

    @abstractmethod
    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> list[Contrast]:
        """What sets each class apart."""

    def doubts(self, settings: Any) -> dict[Any, str]:
        """Warnings of what looks wrong in these statistics, by topic. It runs at every batch."""
        return {}

    @abstractmethod
    def write(self, record: Record) -> None:
        """Put a copy of the statistics in the record."""

    @classmethod
    @abstractmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        """The statistics that `write` recorded, checked for all that the kernels rely on."""


class UniformBlock(Block):
    """A block whose columns are all of one kind, and so make one part."""

    @abstractmethod
    def part(self, settings: Any, class_weights: Floats) -> Part: ...

    @abstractmethod
    def contrast(self, settings: Any, class_weights: Floats, names: Names) -> Contrast: ...

    def parts(self, settings: Any, class_weights: Floats) -> list[Part]:
        return [self.part(settings, class_weights)]

    def contrasts(self, settings: Any, class_weights: Floats, names: Names) -> list[Contrast]:
        return [self.contrast(settings, class_weights, names)]
