"""Every term learnt, and how often: what `min_df` and `max_features` choose from."""

from typing import Self

import numpy as np

from fastnb.engine.runtime.arrays import Array, Codes, Floats
from fastnb.engine.statistics.journal import Journal
from fastnb.engine.statistics.likelihood import NotLearnt
from fastnb.engine.statistics.record import Record, narrowest
from fastnb.kernels.text import Vocabulary
from fastnb.text.options import Selection

DOCUMENTS, OCCURRENCES = 0, 1


class Lexicon:
    """`frequencies[term]` is its numbers of documents and occurrences, whatever their weights.

    A term in no document is unused: it was forgotten, or came in a batch that was refused. It keeps
    its number, but is no part of the model. `frequencies` may have spare rows.

    `bar` is None until terms have been pruned. Then it is the credit of the terms past `credits`.
    `shrunk_from` is 0, or the number of terms that the model scored with before it was shrunk.
    """

    def __init__(self, terms: Vocabulary, frequencies: Array, n_documents: int) -> None:
        self.terms, self.frequencies, self.n_documents = terms, frequencies, n_documents
        self.bar: float | None = None
        self.credits, self.shrunk_from = np.zeros(0), 0
        self.n_used = int(np.count_nonzero(frequencies[:, DOCUMENTS]))

    def used(self) -> Codes:
        return np.flatnonzero(self.frequencies[:, DOCUMENTS]).astype(np.int32)

    def novelty(self) -> float:
        """The share of occurrences whose term is in no other document: what new ones will bring."""
        documents, occurrences = self.frequencies.T
        share = float(occurrences[documents == 1].sum() / max(1, occurrences.sum()))
        return 1.0 if self.shrunk_from or self.bar is not None else share  # it dropped the rare

    def require_whole(self) -> None:
        if self.shrunk_from:
            raise ValueError(
                "A shrunk model only scores: it can't learn, forget, merge or be pruned. "
                "Change the full model, and shrink that again."
            )

    def add(self, other: Self, sign: int, journal: Journal) -> Codes:
        """Add or subtract, and return the number here of each of the other's terms, or 0."""
        self.require_whole()
        other.require_whole()
        theirs = other.used()
        ours = self.terms.number_from(other.terms, theirs, sign > 0)
        if len(self.terms) > len(self.frequencies):
            grown = np.zeros((len(self.terms) * 3 // 2, 2), np.int64)
            grown[: len(self.frequencies)] = self.frequencies
            journal.set(self, frequencies=grown)
        before = self.frequencies.take(ours, axis=0)
        if other.bar is not None and self.bar is None and sign > 0:
            journal.set(self, bar=0.0)
        if sign < 0 and self.bar is None and not before[:, DOCUMENTS].all():
            (word,) = other.terms.words(theirs[[before[:, DOCUMENTS].argmin()]])
            raise NotLearnt(f"the model has no word {word[:80]!r}")
        self.set_frequencies(ours, before + sign * other.frequencies.take(theirs, axis=0), journal)
        journal.set(self, n_documents=max(0, self.n_documents + sign * other.n_documents))
        numbers = np.zeros(len(other.frequencies), np.int32)
        numbers[theirs] = ours
        return numbers

    def set_frequencies(self, terms: Codes, frequencies: Array, journal: Journal) -> None:
        before = self.frequencies.take(terms, axis=0)
        after = np.maximum(frequencies, 1, dtype=np.int64, order="C")
        after[np.flatnonzero(frequencies[:, DOCUMENTS] <= 0)] = 0
        rows = self.frequencies.view("V16")[:, 0]  # several times as quick to index as pairs
        journal.remember(rows, terms, before.view("V16")[:, 0])
        rows[terms] = after.view("V16")[:, 0]
        gained = np.count_nonzero(after[:, DOCUMENTS]) - np.count_nonzero(before[:, DOCUMENTS])
        journal.set(self, n_used=self.n_used + int(gained))

    def copy(self, factor: float = 1.0) -> Self:
        copy = self.only(np.arange(1, min(len(self.terms), len(self.frequencies)), dtype=np.int32))
        copy.bar, copy.credits = copy.bar and copy.bar * factor, copy.credits * factor
        return copy

    def only(self, terms: Codes) -> Self:
        """A copy in which these terms are numbered from 1."""
        vocabulary, frequencies = Vocabulary(), np.zeros((len(terms) + 1, 2), np.int64)
        vocabulary.number_from(self.terms, terms, True)
        frequencies[1:] = self.frequencies.take(terms, axis=0)
        copy = type(self)(vocabulary, frequencies, self.n_documents)
        copy.bar, copy.credits = self.bar, np.append(0, self._credits_of(terms))
        copy.shrunk_from = self.shrunk_from
        return copy

    def _credits_of(self, terms: Codes) -> Floats:
        return np.append(self.credits, self.bar or 0.0).take(terms, mode="clip")

    def heaviest(self, terms: Codes, weights: Array, most: int | None) -> Codes:
        """Of sorted terms and their weights. Of equally heavy ones, the first in the alphabet."""
        if most is None or len(terms) <= most:
            return terms
        bar = np.partition(weights, -most)[-most] if most else np.inf
        above, tied = terms[weights > bar], terms[weights == bar]
        self.terms.sort(tied)
        return np.sort(np.concatenate([above, tied[: most - len(above)]]))

    def pruned(self, terms: Codes, bar: float = 0.0) -> Self:
        """As `only`, of a lexicon that from now on may lack a word that it has learnt."""
        copy = self.only(terms)
        copy.bar = max(bar, copy.bar or 0.0)
        return copy

    def within(self, most: int, weights: Array) -> tuple[Codes, float]:
        """The terms to keep of over `most`, and the new bar. `weights` are those of all the terms.

        After the first time, an eighth is left free, so that the next time is some batches off.
        Another eighth is for the terms that are rising. As in Space-Saving (Metwally and others,
        2005), those are credited with the most that they can have lost before they last entered.
        """
        used, share = self.used(), 0 if self.bar is None else most // 8
        kept = self.heaviest(used, weights[used], most - 2 * share)
        rest = np.setdiff1d(used, kept, assume_unique=True)
        hopes = weights[rest] + self._credits_of(rest)
        rising = self.heaviest(rest, hopes, share)
        hopes[rest.searchsorted(rising)] = 0
        return np.sort(np.append(kept, rising)), float(hopes.max())

    def select(self, selection: Selection, by: int = OCCURRENCES) -> Codes:
        """The terms that become features. Of equally frequent ones, the first in the alphabet."""
        least = selection.min_df * (self.n_documents if selection.min_df < 1 else 1)
        kept = np.flatnonzero(self.frequencies[:, DOCUMENTS] >= max(1, least)).astype(np.int32)
        return self.heaviest(kept, self.frequencies[kept, by], selection.max_features)

    def require_terms(self, selection: Selection) -> None:
        if not self.n_used:
            raise ValueError(
                f"There are no tokens in rows 0 to {self.n_documents - 1}, so the vocabulary is "
                "empty: every document is blank, or has only stop words or words under min_length."
            )
        if selection.min_df != 1 and not len(self.select(selection._replace(max_features=None))):
            raise ValueError(f"No term is in enough documents for min_df={selection.min_df:g}.")

    def write(self, record: Record) -> None:
        """Of a lexicon without unused terms."""
        text, bounds = self.terms.packed()
        arrays = {"lengths": np.diff(bounds), "frequencies": self.frequencies}
        if self.bar is not None:
            arrays["credits"] = np.append(self.credits, self.bar)
        if self.shrunk_from:
            record.put(shrunk_from=np.array([self.shrunk_from]))
        arrays = {name: narrowest(array) for name, array in arrays.items()}
        record.put(text=np.frombuffer(text, np.uint8), n_documents=self.n_documents, **arrays)

    @classmethod
    def read(cls, record: Record) -> Self:
        text = record.array("text", "u", None).tobytes()
        bounds = np.append(0, record.indices("lengths", len(text) + 1, None)).cumsum(dtype=np.int64)
        record.require(len(bounds) > 1 and bounds[-1] == len(text), "lengths", "don't fit the text")
        record.require(_is_utf8(text, bounds), "text", "is not UTF-8")
        terms = Vocabulary()
        numbers = terms.number_packed(text, bounds, True)
        record.require((numbers == np.arange(len(numbers))).all(), "text", "repeats a word")
        frequencies = record.indices("frequencies", 1 << 62, len(terms), 2).astype(np.int64, "C")
        record.require(not frequencies[0].any(), "frequencies", "count the empty word")
        lexicon = cls(terms, frequencies, record.size("n_documents", 1 << 62))
        if record.has_array("credits"):
            credits = record.floats("credits", len(terms) + 1)
            lexicon.credits, lexicon.bar = credits[:-1], float(credits[-1])
        if record.has_array("shrunk_from"):
            lexicon.shrunk_from = int(record.indices("shrunk_from", 1 << 31, 1)[0])
        return lexicon


def _is_utf8(text: bytes, bounds: Array) -> bool:
    try:
        text.decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return False
    first_bytes = np.frombuffer(text + b"\0", np.uint8)[bounds]
    return not (first_bytes & 0xC0 == 0x80).any()  # no word starts inside a character
