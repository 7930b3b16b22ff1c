"""Folds of text as folds of one matrix, so that the documents are cut and counted once.

A word that only one fold has is unseen in just that fold, and is no part of its model's vocabulary.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Codes, Floats
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.sharing import Batch
from fastnb.evaluation.folds.leave_one_out import has_plain_weights
from fastnb.evaluation.folds.sparse import Cells, SparseFolds
from fastnb.kernels.read.matrix import Matrix
from fastnb.models.settings import Settings


class TextFolds(SparseFolds):
    def __init__(self, batch: Batch, cells: list[list[Cells]], fold_weights: Floats) -> None:
        super().__init__(batch, cells, fold_weights)
        n_folds_of, some_fold = np.zeros((2, batch.matrix.n_columns), np.int32)
        for fold, own in enumerate(cells):
            columns = np.concatenate([part.columns for part in own], dtype=np.intp)
            n_folds_of[columns] += 1  # once, however many of its classes have the word
            some_fold[columns] = fold
        self._is_shared = n_folds_of > 1
        n_unseen = np.bincount(some_fold[n_folds_of == 1], minlength=len(cells))
        self.n_words = np.count_nonzero(n_folds_of) - n_unseen

    @staticmethod
    def suits(X: Any, labels: Labels, settings: Settings) -> bool:
        own = settings.likelihood
        return (
            isinstance(own.scoring, MultinomialSettings)
            and not own.analyzer.doubts  # the general way warns of those
            and own.selection.keeps_all
            and own.unseen != "error"
            and has_plain_weights(_of_counts(settings), labels)
        )

    @classmethod
    def count(cls, X: Any, labels: Labels, numbers: Codes, settings: Settings) -> Self | None:
        own, counting = settings.likelihood, _of_counts(settings)
        matrix = own.analyzer.analyze(X).count(own.weighting)[0].matrix()
        if not SparseFolds.suits(matrix, labels, counting):
            return None
        folds = super().count(matrix, labels, numbers, counting)
        return folds if folds is not None and folds.n_words.all() else None

    def scorers(self, every: dict[int, Settings]) -> Iterator[tuple[int, int, Scorer]]:
        return super().scorers({key: _of_counts(own) for key, own in every.items()})

    def matrix_for(self, settings: Settings) -> Matrix:
        return self._seen if settings.likelihood.unseen == "ignore" else self.batch.matrix

    @cached_property
    def _seen(self) -> Matrix:
        """With zeros for the unseen words."""
        rows = self.batch.matrix.source
        return rows._replace(data=rows.data * self._is_shared.take(rows.indices)).matrix()


def _of_counts(settings: Settings) -> Settings:
    return settings._replace(likelihood=settings.likelihood.scoring)
