"""Folds of text as folds of one matrix, so that the documents are cut and counted once.

A word that only one fold has is unseen in just that fold, and is no part of its model's vocabulary.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastnb.engine.distributions.multinomial import MultinomialSettings
from fastnb.engine.inputs.labels import Labels
from fastnb.evaluation.folds.counted import CountedCells, Deal, Question
from fastnb.evaluation.folds.sparse import count_cells
from fastnb.evaluation.folds.subtracting import has_plain_weights
from fastnb.models.settings import Settings


def text_questions(
    X: Any, labels: Labels, deal: Deal, every: dict[int, Settings]
) -> Iterator[Question]:
    """As `sparse_questions`, for candidates that cut the documents alike."""
    suited = {key: _of_counts(own) for key, own in every.items() if _suits(own, labels)}
    if not suited:
        return
    first = every[next(iter(suited))].likelihood
    matrix = first.analyzer.analyze(X).count(first.weighting)[0].matrix()
    if (cells := count_cells(matrix, labels, deal, list(suited.values()))) is None:
        return
    _find_unseen(cells)
    if cells.n_words.all():
        skipping = [key for key in suited if every[key].likelihood.unseen == "ignore"]
        yield from cells.questions(suited, skipping)


def _suits(settings: Settings, labels: Labels) -> bool:
    own = settings.likelihood
    return (
        isinstance(own.scoring, MultinomialSettings)
        and not own.analyzer.doubts  # the general way warns of those
        and own.selection.keeps_all
        and own.unseen != "error"
        and has_plain_weights(_of_counts(settings), labels)
    )


def _of_counts(settings: Settings) -> Settings:
    return settings._replace(likelihood=settings.likelihood.scoring)


def _find_unseen(cells: CountedCells) -> None:
    n_folds_of, some_fold = np.zeros((2, cells.batch.matrix.n_columns), np.int32)
    for fold in range(cells.deal.n_folds):
        columns = cells.columns_of(fold)
        n_folds_of[columns] += 1  # once, however often it comes
        some_fold[columns] = fold
    n_unseen = np.bincount(some_fold[n_folds_of == 1], minlength=cells.deal.n_folds)
    cells.is_seen, cells.n_words = n_folds_of > 1, np.count_nonzero(n_folds_of) - n_unseen
