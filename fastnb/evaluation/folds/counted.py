"""What both ways of scoring a count model's folds of a CSR matrix start from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.distributions.multinomial import RULE
from fastnb.engine.inputs import faults
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices
from fastnb.engine.statistics.sharing import Batch
from fastnb.kernels.read import Rule
from fastnb.kernels.score import Output
from fastnb.models.settings import Settings


class Deal(NamedTuple):
    """Rows in folds."""

    numbers: Codes  # each row's fold
    order: Indices  # the rows, fold by fold
    bounds: Indices  # of the folds in that order

    @property
    def n_folds(self) -> int:
        return len(self.bounds) - 1

    def rows(self, fold: int, stop: int | None = None) -> Indices:
        """Of one fold, or of it and the next ones."""
        return self.order[self.bounds[fold] : self.bounds[fold + 1 if stop is None else stop]]


class Question(NamedTuple):
    """`ask` gives what one candidate's model of the other folds says of a fold, until the next."""

    key: int
    rows: Indices
    class_weights: Floats
    ask: Callable[[Output], Floats]


class CountedCells(ABC):
    """For each fold, `class_weights`, `totals` and `n_words` are those of the other folds."""

    def __init__(self, batch: Batch, deal: Deal, fold_weights: Floats, fold_totals: Floats) -> None:
        self.batch, self.deal = batch, deal
        self.class_weights, self.totals = _of_others(fold_weights), _of_others(fold_totals)
        self.n_words = np.full(deal.n_folds, batch.matrix.n_columns)
        self.is_seen: Array = np.ones(batch.matrix.n_columns, bool)

    @abstractmethod
    def columns_of(self, fold: int) -> Indices:
        """Those in which its rows store a cell. One may come more than once."""

    @abstractmethod
    def questions(
        self, every: dict[int, Settings], skipping: Collection[int] = ()
    ) -> Iterator[Question]:
        """Call it once. The candidates in `skipping` score only the columns that `is_seen`."""

    def slope(self, fold: int, settings: Settings) -> Floats:
        own, totals = settings.likelihood, self.totals[fold]
        totals = totals.sum() - totals if own.complement else totals
        logs = np.log(totals + own.alpha.sum(self.n_words[fold]))
        return logs if own.complement else -logs


def rule_of(settings: Settings) -> Rule:
    own = settings.likelihood
    return faults.presence_rule(own.threshold) if isinstance(own, BernoulliSettings) else RULE


def _of_others(amounts: Floats) -> Floats:
    """For each row, the sum of the others, with no subtraction to lose their digits."""
    others = np.zeros(amounts.shape)
    others[1:] += amounts[:-1].cumsum(axis=0)
    others[:-1] += amounts[:0:-1].cumsum(axis=0)[::-1]
    return others
