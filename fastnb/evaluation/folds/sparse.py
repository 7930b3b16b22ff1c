"""Chooses how a count model's folds of a CSR matrix are scored, at the cost of their cells."""

from collections.abc import Iterator

import numpy as np

from fastnb.engine.distributions.bernoulli import HASHED
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.statistics import forms
from fastnb.engine.statistics.sharing import Batch
from fastnb.evaluation.folds.by_column import BlockedCells
from fastnb.evaluation.folds.counted import CountedCells, Deal, Question
from fastnb.evaluation.folds.subtracting import has_plain_weights
from fastnb.evaluation.folds.swapping import SwappedCells
from fastnb.kernels.read import Matrix
from fastnb.models.settings import Settings

LIST_COST = 2048  # a list costs as many stored cells,
COLUMNS_A_CELL = 256  # and one more for these columns
CACHED_ROWS = 1 << 15  # whose scores stay in cache,
CACHED_SCORES = 1 << 20  # unless they have many classes
FEW_CELLS = 1 << 21  # more are sorted only if they take less memory than the tables would


def sparse_questions(
    X: Matrix, labels: Labels, deal: Deal, every: dict[int, Settings]
) -> Iterator[Question]:
    """Every fold of each candidate that these ways suit."""
    suited = {key: own for key, own in every.items() if has_plain_weights(own, labels)}
    if suited and (cells := count_cells(X, labels, deal, list(suited.values()))):
        yield from cells.questions(suited)


def count_cells(
    X: Matrix, labels: Labels, deal: Deal, every: list[Settings]
) -> CountedCells | None:
    """None if a cell is wrong or missing, a fold's model lacks a class, or it won't pay."""
    shape = deal.n_folds, len(labels.classes)
    if (
        forms.is_large(len(labels.classes), X.n_columns)
        or shape[0] * shape[1] > X.n_stored  # too many lists even to weigh up
        or X.source.data[:HASHED].min(initial=0) < 0  # a fit may have to warn
    ):
        return None
    groups = np.ravel_multi_index((deal.numbers, labels.codes), shape).astype(np.int32)
    weights = np.bincount(groups, labels.weights, shape[0] * shape[1]).astype(float).reshape(shape)
    if np.count_nonzero(weights, axis=0).min() < 2:
        return None
    batch = Batch(X, labels, every[0].owner, every[0].n_jobs, is_increment=False)
    has_one_alpha = not any(own.likelihood.alpha.values.ndim for own in every)
    if has_one_alpha and suits_blocks(X, len(labels.classes)) and lists_pay(X, deal.n_folds):
        return BlockedCells.count(batch, deal, every[0], groups, weights)
    if lists_pay(X, int(np.count_nonzero(weights))):
        return SwappedCells.count(batch, deal, every[0], groups, weights)
    return None


def lists_pay(X: Matrix, n_lists: int) -> bool:
    return X.n_stored >= n_lists * (LIST_COST + X.n_columns // COLUMNS_A_CELL)


def suits_blocks(X: Matrix, n_classes: int) -> bool:
    """Two classes' table is small enough to swap, and few columns are too few blocks to share."""
    return (
        n_classes > 2
        and X.n_rows <= min(CACHED_ROWS, CACHED_SCORES // n_classes, 4 * X.n_columns)
        and X.n_stored <= max(FEW_CELLS, n_classes * X.n_columns // 2)
    )
