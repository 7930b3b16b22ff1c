"""The folds of a CSR matrix with few rows, whose scores are quicker to reach than its weights."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np

from fastnb.engine.distributions.bernoulli import BernoulliSettings
from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Codes, Floats, Indices, huge_page_zeros
from fastnb.engine.statistics.counting import count_triplets
from fastnb.engine.statistics.sharing import Batch
from fastnb.engine.statistics.table import LARGEST_TOTAL
from fastnb.evaluation.folds.counted import CountedCells, Deal, Question, rule_of
from fastnb.evaluation.softmax import softmax
from fastnb.kernels.score import BLOCK, BlockScoring, Model, sort_into_blocks
from fastnb.models.settings import Settings

COLUMN_WORK = 3  # a fold's weights for a column cost as much as this many of its entries


class Blocks:
    """Each fold's stored cells, sorted into blocks of columns. Rows are numbered fold by fold."""

    def __init__(self, batch: Batch, deal: Deal) -> None:
        self.batch, self.deal, n_blocks = batch, deal, -(-batch.matrix.n_columns // BLOCK)
        self.entries = np.empty((batch.matrix.n_stored, 2))
        self.starts = np.zeros((deal.n_folds, n_blocks + 1), np.intp)
        self.masks = np.zeros((deal.n_folds, n_blocks), np.uint64)
        self.row_totals = np.zeros(batch.matrix.n_rows)

    def fill(self, settings: Settings) -> bool:
        """False if a cell is wrong or missing."""
        (X, labels, *_), deal = self.batch, self.deal
        parts = [X.take(deal.rows(fold)) for fold in range(deal.n_folds)]
        firsts = np.cumsum([0, *(part.n_stored for part in parts)])

        def sort(fold: int) -> bool:
            rows, own = deal.rows(fold), np.arange(parts[fold].n_rows, dtype=np.int32)
            each_alone = Labels(own, own, None, np.ones(len(own)))
            batch = self.batch._replace(matrix=parts[fold], labels=each_alone)
            if (cells := count_triplets(batch, rule_of(settings), X.n_columns)) is None:
                return False
            self.row_totals[rows] = cells.totals
            into = self.entries, self.starts[fold], self.masks[fold]
            sort_into_blocks(*cells[:3], labels.codes[rows], deal.bounds[fold], firsts[fold], *into)
            return True

        n_threads = pool.count_threads(self.batch.n_jobs, 2 * pool.SCATTERED_WORK * X.n_stored)
        return all(pool.apply(sort, range(deal.n_folds), n_threads))

    def shares(self, n_threads: int) -> list[tuple[int, int]]:
        """Ranges of blocks that are equal work."""
        n_columns = np.bitwise_count(self.masks).sum(axis=0, dtype=np.intp)
        work = (np.diff(self.starts).sum(axis=0) + COLUMN_WORK * n_columns).cumsum()
        cuts = work.searchsorted(work[-1] * np.arange(1, n_threads) / n_threads)
        return list(pairwise([0, *cuts.tolist(), len(work)]))


class BlockedCells(CountedCells):
    def __init__(self, blocks: Blocks, fold_weights: Floats, fold_totals: Floats) -> None:
        super().__init__(blocks.batch, blocks.deal, fold_weights, fold_totals)
        self.blocks, weights = blocks, blocks.batch.labels.weights
        order = blocks.deal.order
        self.row_weights = np.ones(len(order)) if weights is None else weights[order]

    @classmethod
    def count(
        cls, batch: Batch, deal: Deal, settings: Settings, groups: Codes, fold_weights: Floats
    ) -> Self | None:
        blocks, weights = Blocks(batch, deal), batch.labels.weights
        if not blocks.fill(settings):
            return None
        with np.errstate(over="ignore"):
            amounts = blocks.row_totals if weights is None else blocks.row_totals * weights
            totals = np.bincount(groups, amounts, fold_weights.size).astype(np.float64)
            if not totals.sum() <= LARGEST_TOTAL:
                return None
        return cls(blocks, fold_weights, totals.reshape(fold_weights.shape))

    def columns_of(self, fold: int) -> Indices:
        bits = np.unpackbits(
            self.blocks.masks[fold].astype("<u8").view(np.uint8), bitorder="little"
        )
        return np.flatnonzero(bits.view(bool))

    def questions(
        self, every: dict[int, Settings], skipping: Collection[int] = ()
    ) -> Iterator[Question]:
        for key, settings in every.items():
            is_scored = self.is_seen | (key not in skipping)
            sums, intercepts = self._sums(settings, is_scored)
            for fold, (start, stop) in enumerate(pairwise(self.deal.bounds)):
                class_weights = self.class_weights[fold]
                first = settings.prior.logs(class_weights)[0] + intercepts[fold]
                scores = sums[start:stop, : len(first)] + first
                ask = partial(
                    softmax, scores, temperature=settings.temperature, n_jobs=settings.n_jobs
                )
                yield Question(key, self.deal.rows(fold), class_weights, ask)

    def _sums(self, settings: Settings, is_scored: Array) -> tuple[Floats, Floats]:
        """What its stored cells add to each row's scores, and each fold's intercept."""
        X, own, blocks = self.batch.matrix, settings.likelihood, self.blocks
        (n_folds, n), alpha = self.class_weights.shape, own.alpha.total
        of_classes = np.zeros((n_folds, lanes := -(-n // 4) * 4))
        if isinstance(own, BernoulliSettings):
            model, of_classes[:, :n] = Model.BERNOULLI, self.class_weights
            intercepts = -X.n_columns * np.log1p(alpha / (self.class_weights + alpha))
        else:
            model = Model.COMPLEMENT if own.complement else Model.MULTINOMIAL
            of_classes[:, :n] = [self.slope(fold, settings) for fold in range(n_folds)]
            intercepts = np.zeros((n_folds, n))
        bits = np.packbits(np.resize(is_scored, BLOCK * blocks.masks.shape[1]), bitorder="little")
        known = (blocks.entries, blocks.starts, blocks.masks, bits.view("<u8").astype(np.uint64))
        n_threads = min(  # the threads' own scores take no more memory than the entries do
            pool.count_threads(settings.n_jobs, X.n_stored * (pool.SCATTERED_WORK + lanes)),
            1 + blocks.entries.size // (X.n_rows * lanes),
        )
        sums = huge_page_zeros(n_threads, X.n_rows + n_folds, lanes)

        def begin(out: Floats) -> pool.Step:
            out[:] = 0  # or else its fresh pages fault twice: read and written
            rest = self.row_weights, of_classes, out[: X.n_rows], out[X.n_rows :]
            return BlockScoring(model, alpha, *known, *rest).run

        shares = zip(sums, blocks.shares(n_threads), strict=True)
        pool.run([(partial(begin, out), *share) for out, share in shares], n_threads)
        for other in sums[1:]:
            sums[0] += other
        return sums[0, : X.n_rows], intercepts + sums[0, X.n_rows :, :n]
