"""For each word of k bases, the weight of each class's sequences that hold it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from fastnb.engine.distributions.discrete import Alpha
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.matrices import Rows
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.calibration import Factors, View
from fastnb.engine.statistics.forms import Entries, SparseCounts, group_by_class, new_lists
from fastnb.engine.statistics.likelihood import Change
from fastnb.engine.statistics.record import Record
from fastnb.engine.statistics.table import CountTable
from fastnb.engine.weights.encoder import Encoder, Features, Names
from fastnb.engine.weights.matches import MOST_CLASSES, Matches, MatchTable
from fastnb.kernels.read import Matrix
from fastnb.kernels.text import words_of_bases
from fastnb.text.corpus import Corpus, NotTextError

ALPHA = 0.001
CHUNK_BASES, CHUNK_CELLS = 1 << 21, 1 << 22  # that are worked on at once
DENSE_SHARE = 16  # a word that one class in so many has is quicker to add as a row
PER_READ = 7.0  # the raw scores' usual factor, times the read's number of words
# The factors are relative to that, and are fitted at these knots.
LENGTHS = {f"{n} words": n for n in (100, 250, 600, 1500)}
MISSES = {f"{share:.0%} unmatched": share for share in (0, 0.04, 0.12, 0.3)}
LONGEST, FINEST = 2048, 256  # steps of the curves through the knots


class SequenceSettings(NamedTuple):
    k: int
    strands: int
    n_jobs: int | None
    alpha: Alpha = Alpha.of(ALPHA)


def words_of(sequences: Corpus, k: int) -> Rows:
    if sequences.has_tokens:
        raise NotTextError("A sequence must be a string of bases, and not a list.")
    words, starts = words_of_bases(sequences, k)
    return Rows(np.ones(len(words), np.uint8), words, starts, (sequences.size, 4**k))


@dataclass
class WordNames(Sequence[Any]):
    k: int

    def __len__(self) -> int:
        return 4**self.k

    def __getitem__(self, word: Any) -> str:
        return "".join("ACGT"[word >> 2 * at & 3] for at in reversed(range(self.k)))


class Reads(Encoder):
    can_be_unseen = True
    term: Matches

    def __init__(self, k: int) -> None:
        self.k = k

    def encode(self, source: Corpus) -> Matrix:
        return words_of(source, self.k).matrix()

    def features(self, source: Corpus, names: Names, with_zeros: bool) -> Callable[[int], Features]:
        rows, kernel = words_of(source, self.k), self.term.kernel()

        def of_row(row: int) -> Features:
            words, _, factor = kernel.matched(rows.indices[rows.indptr[row] : rows.indptr[row + 1]])
            return Features(words, np.full(len(words), factor), lambda i: names[words[i]], None)

        return of_row


def curve(knots: dict[str, Any], factors: Factors, points: Floats) -> Floats:
    """Through the knots that have a factor, and level past them."""
    known = {place: factors[name] for name, place in knots.items() if name in factors} or {0: 1}
    return np.interp(points, list(known), list(known.values()))


def term_of(table: MatchTable, settings: SequenceSettings, factors: Factors) -> Matches:
    by_length = PER_READ * curve(LENGTHS, factors, np.arange(LONGEST + 1.0))
    by_misses = curve(MISSES, factors, np.linspace(0, 1, FINEST + 1))
    term = Matches(table, by_length, by_misses, settings.strands, Reads(settings.k))
    term.encoder.term = term._replace(encoder=None)
    return term


class SequenceLikelihood(MultinomialLikelihood):
    @classmethod
    def count(cls, batch: Batch[Corpus], settings: SequenceSettings) -> Self:  # type: ignore[override]
        """The lists are sized and then filled. Holding the cells would double the memory."""
        if batch.n_classes >= MOST_CLASSES:
            raise ValueError(f"There are {batch.n_classes:,} classes, and the limit is 2^24.")
        lists, totals = new_lists(batch.n_classes, 4**settings.k), np.zeros(batch.n_classes)
        for entries in _entries(batch, settings.k):
            lists.count_cells(*entries)
            totals += np.bincount(entries[0], entries[2], batch.n_classes)
        lists.allot()
        for entries in _entries(batch, settings.k):
            lists.count_cells(*entries)
        return cls(CountTable(SparseCounts(lists), totals), 4**settings.k)

    def add(self, other: Self, change: Change) -> None:
        self._require_words(other.n_columns)
        super().add(other, change)

    def require_counted_by(self, settings: SequenceSettings) -> None:
        self._require_words(4**settings.k)

    def _require_words(self, n_words: int) -> None:
        if n_words != self.n_columns:
            ours, theirs = (n.bit_length() // 2 for n in (self.n_columns, n_words))
            raise ValueError(
                f"The words were counted with k={ours}, which can't be mixed with k={theirs}."
            )

    def check_whole(self, settings: SequenceSettings) -> None:
        if not self.table.totals.any():
            raise ValueError(f"No sequence has {settings.k} bases in a row of A, C, G, T or U.")

    def views(self, settings: SequenceSettings) -> dict[str, View]:
        return {}

    def terms(self, settings: Any, class_weights: Floats) -> list[Any]:
        return self.weighted_terms(settings, class_weights, {})

    def weighted_terms(self, settings: Any, class_weights: Floats, factors: Factors) -> list[Any]:
        return [term_of(self.match_table(class_weights, settings.n_jobs), settings, factors)]

    def match_table(self, class_weights: Floats, n_jobs: int | None) -> MatchTable:
        """A gain is log(1 + count / alpha), in steps that take the largest class to 255."""
        form, step = (
            self.table.form,
            max(1e-300, float(np.log1p(class_weights.max() / ALPHA))) / 255,
        )
        n_cells = form.lists.n_stored if isinstance(form, SparseCounts) else form.buffer.size
        ranges = pool.split(self.n_columns, 1 + 4 * n_cells // CHUNK_CELLS)
        n_threads = min(4, pool.count_threads(n_jobs, pool.LOG_WORK * n_cells))
        parts = pool.apply(partial(_gains_of, form, len(class_weights), step), ranges, n_threads)
        gains = Gains(*map(np.concatenate, zip(*parts, strict=True)))
        totals, n_had = gains.of_class.sum(axis=0)
        return MatchTable(
            rows=np.where(gains.is_dense, gains.is_dense.cumsum() - 1, -1).astype(np.int32),
            dense=gains.dense,
            starts=np.append(0, gains.sizes.cumsum()),
            listed=gains.listed,
            commonness=np.log1p(gains.of_word / (class_weights.mean() or 1)),
            slope=np.where(totals > 0, -np.log(totals + ALPHA * self.n_columns), -1e3),
            chance=n_had / self.n_columns,
            step=step,
        )

    def write(self, record: Record) -> None:
        self.table.write(record.section("table"))

    @classmethod
    def read(cls, record: Record, n_classes: int) -> Self:
        table = CountTable.read(record.section("table"), n_classes)
        record.require(n_classes < MOST_CLASSES, "table", "has too many classes")
        return cls(table, table.n_columns)


class Gains(NamedTuple):
    """A `MatchTable`'s part for a range of words. Parts join along the first axis."""

    is_dense: Array
    dense: Array
    sizes: Array  # of the words' lists
    listed: Array
    of_word: Array  # its count over all classes
    of_class: Floats  # (1, 2, n_classes): its total count, and its number of words


def _gains_of(form: Any, n_classes: int, step: float, words: tuple[int, int]) -> Gains:
    classes, places, amounts = form.entries_of_columns(np.arange(*words))
    gains = np.rint(np.log1p(amounts / ALPHA) / step).clip(1, 255).astype(np.uint8)
    sizes = np.bincount(places, minlength=words[1] - words[0])
    is_dense = DENSE_SHARE * sizes > max(n_classes, DENSE_SHARE**2)
    dense, in_row = np.zeros((is_dense.sum(), n_classes), np.uint8), is_dense[places]
    dense[(is_dense.cumsum() - 1)[places[in_row]], classes[in_row]] = gains[in_row]
    listed = (classes.view(np.uint32) << 8 | gains)[~in_row]
    listed = listed[np.argsort(places[~in_row], kind="stable")]
    rounded = (ALPHA * np.expm1(step * np.arange(256)))[gains]  # so that the rounding cancels
    of_class = np.array([[np.bincount(classes, each, n_classes) for each in (rounded, None)]])
    of_word = np.bincount(places, amounts, len(sizes))
    return Gains(is_dense, dense, sizes * ~is_dense, listed, of_word, of_class)


def _entries(batch: Batch[Corpus], k: int) -> Iterator[Entries]:
    """The filled cells, class by class."""
    (_, codes, *_), weights = batch.labels, batch.labels.row_weights()
    order, _ = group_by_class(codes, batch.n_classes)
    n_chunks = 1 + batch.rows.n_characters // CHUNK_BASES
    for start, stop in pool.split(len(order), n_chunks):
        rows = order[start:stop].astype(np.intp)
        words = words_of(batch.rows.take(rows), k)
        members = scipy.sparse.csr_array((weights[rows], (codes[rows], np.arange(len(rows)))))
        cells = (members @ scipy.sparse.csr_array(words[:3], words.shape)).tocoo()
        yield cells.row.astype(np.int32), cells.col.astype(np.int32), cells.data
