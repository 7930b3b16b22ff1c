"""What each kind of column provides."""

from abc import abstractmethod
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.calibration import WHOLE, Factors
from fastnb.engine.statistics.likelihood import Likelihood
from fastnb.mixed.frames.column import Column
from fastnb.mixed.frames.values import NUMBERS, key_of
from fastnb.mixed.histogram import Histogram

Lines = dict[Any, Floats]  # the rows of a printed table: a name, and a number for each class


def lines_of(values: list[Any], counts: Floats, likelihoods: Floats) -> tuple[Lines, Lines]:
    """The frequency table and the likelihood table, from arrays of classes by values."""
    return dict(zip(values, counts.T, strict=True)), dict(zip(values, likelihoods.T, strict=True))


def ranges_of(cuts: Floats) -> list[str]:
    """The names of the bins."""
    names = [f"({low:.7g}, {high:.7g}]" for low, high in pairwise([-np.inf, *cuts, np.inf])]
    if len(set(names)) < len(names):
        names = [f"({low}, {high}]" for low, high in pairwise([-np.inf, *cuts, np.inf])]
    return [*names[:-1], names[-1][:-1] + ")"]


def exact_values_of(counts: Histogram) -> tuple[list[str], Array, Floats]:
    classes, cells = counts.indices
    return (
        [key_of(value)[1:] for value in counts.axes[0].cells[cells].tolist()],
        classes,
        counts.amounts,
    )


class ColumnSettings(NamedTuple):
    n_jobs: int | None
    alpha: Alpha
    unseen: str
    has_lifts: bool  # whether categories are scored as in `lifts.py`, or with Laplace smoothing
    n_labels: int = 1  # of a MultiLabel, whose classes i and n_labels + i share out all the rows


class ColumnLikelihood(Likelihood):
    """Of one column. It gives one term."""

    n_columns = 1

    def sort(self) -> str:
        """What the column must hold."""
        return NUMBERS

    def value_of(self, key: str) -> Any:
        """A category, as it is shown."""
        return key

    def shown_weight(self, settings: Any, class_weights: Floats, factors: Factors) -> float:
        """How many times its term counts the log likelihoods of `lines`."""
        return factors[WHOLE]

    def n_exact_values(self) -> int:
        """How many numbers it has, if it has kept each one exactly."""
        return 0

    def exact_values(self) -> tuple[list[str], Array, Floats]:
        """Each value as text, with a class that had it and its weight there."""
        raise NotImplementedError

    @classmethod
    @abstractmethod
    def count(cls, batch: Batch[Column], settings: Any) -> Self: ...

    @abstractmethod
    def lines(self, settings: Any, class_weights: Floats) -> tuple[Lines, Lines]:
        """The frequency table and the likelihood table."""
