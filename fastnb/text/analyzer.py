"""Cuts a chunk of documents into terms, on the pool."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.kernels.text import Symbols, Tokens, Unit, Vocabulary, join_ngrams, scan
from fastnb.text import characters, given
from fastnb.text.analysis import Analysis, LookedUp, run_pieces
from fastnb.text.characters import FOLD
from fastnb.text.corpus import Corpus, chunks, whole
from fastnb.text.options import Options
from fastnb.text.terms import Terms

UNITS = {"word": Unit.WORDS, "char": Unit.CHARACTERS, "char_wb": Unit.WORD_CHARACTERS}
ROWS = (list, tuple, np.ndarray)
LONGEST_UNSPACED_TOKEN = 8
WORK_PER_CHARACTER = 4
NGRAM_LENGTHS = 2  # that a whole chunk has room for: each takes up to 64 bytes a character
CHARACTERS_FOR_TRAITS = 1 << 14  # so that a first small call doesn't wait for that table
LOOKUP_COST = 0.25  # in characters, for each of the model's terms: looking up makes arrays of them


class Analyzer:
    def __init__(self, options: Options, n_jobs: int | None) -> None:
        self.options, self.n_jobs = options, n_jobs
        self._terms = Terms(options, n_jobs, _phrases(options))
        self._key = tuple(id(option) if callable(option) else option for option in options)
        symbols = Symbols.APART if options.symbols else Symbols.DROPPED
        self._symbols = symbols if options.analyzer == "word" else Symbols.IN_WORDS
        self._are_words = options.analyzer == "word" and options.ngram_range == (1, 1)

    def chunks(self, X: Any, are_small: bool = False) -> Iterator[Corpus]:
        """Each length of n-gram costs memory, so many lengths make the chunks shorter."""
        least, most = self.options.ngram_range
        return chunks(X, are_small, 1 + (most - least) // NGRAM_LENGTHS)

    def analyze(self, documents: Corpus) -> Analysis:
        if self._key not in documents.analyses:
            analyze = self._of_tokens if documents.has_tokens else self._of_text
            documents.analyses = {self._key: analyze(documents)}
        return documents.analyses[self._key]

    def looked_up(self, documents: Corpus, known: Vocabulary, tells_apart: bool) -> Analysis:
        """For scoring: n-grams go straight to `known`, where the chunk is large enough to gain."""
        is_large = documents.is_passing and documents.n_characters >= LOOKUP_COST * len(known)
        if not is_large or documents.has_tokens or self._are_words:
            return self.analyze(documents)
        if (key := (self._key, known, tells_apart)) not in documents.analyses:
            known = known.snapshot()
            pieces = self._ngrams(self._words(documents), partial(Tokens, known, tells_apart))
            documents.analyses = {key: LookedUp(pieces, len(known))}
        return documents.analyses[key]

    def as_read(self, document: Any) -> Any:
        """A list of one message, such as a row of a one-column table, is that message."""
        is_one = isinstance(document, ROWS) and len(document) == 1
        if is_one and self.options.normalize == FOLD and isinstance(text := document[0], str):
            is_long = len(text) > LONGEST_UNSPACED_TOKEN and not text.isascii()
            return text if is_long or len(text.split(None, 1)) > 1 else document
        return document

    def _of_tokens(self, documents: Corpus) -> Analysis:
        """They are taken as they are, and any strings among them are cut first."""
        items = list(map(self.as_read, documents.strings))
        if rows := [row for row, item in enumerate(items) if isinstance(item, str)]:
            lists = self._of_text(whole([items[row] for row in rows])).tokens()
            for row, tokens in zip(rows, lists, strict=True):
                items[row] = tokens
        return given.analysis_of(items, documents.first_row)

    def _of_text(self, documents: Corpus) -> Analysis:
        words = self._words(documents)
        return words if self._are_words else Analysis(self._ngrams(words, Tokens))

    def _words(self, documents: Corpus) -> Analysis:
        if is_scanned := self.options.tokenizer is None:
            documents = self._respelt(documents)
        pieces = self._scanned(documents) if is_scanned else [given.cut_by(self.options, documents)]
        words = Analysis(pieces)
        pays = is_scanned and documents.n_characters >= CHARACTERS_FOR_TRAITS
        words.terms, terms_of = self._terms.of(words, min(documents.widest, 2) * pays)
        words.terms_of = [terms_of, *map(terms_of.take, words.terms_of[1:])]  # the first is its own
        return words

    def _respelt(self, documents: Corpus) -> Corpus:
        """In compatible forms. That comes before cutting, since a symbol may become letters."""
        if not documents.widest or (normalize := self.options.normalize) == "nfc":
            return documents
        respellings = characters.respellings(documents.widest, self._symbols, normalize)
        ranges = self._ranges(documents)
        parts = pool.apply(partial(documents.respelt, *respellings), ranges, len(ranges))
        if not (changed := {row: text for part in parts for row, text in part.items()}):
            return documents
        return whole(map(changed.get, range(documents.size), documents.strings))

    def _ranges(self, documents: Corpus) -> list[tuple[int, int]]:
        work = WORK_PER_CHARACTER * documents.n_characters
        return documents.ranges(pool.count_threads(self.n_jobs, work))

    def _scanned(self, documents: Corpus) -> list[Tokens]:
        options, symbols = self.options, self._symbols
        roles = characters.roles(documents.widest, symbols, options.normalize)
        spellings = characters.spellings(documents.widest, symbols, options.normalize, options.case)
        ranges = self._ranges(documents)
        given, pieces, steps = (documents, roles, spellings, options.lowercase, symbols), [], []
        for _ in ranges:
            pieces.append(Tokens())
            steps.append(partial(scan, *given, pieces[-1]))
        run_pieces(steps, ranges)
        return pieces

    def _ngrams(self, words: Analysis, new_piece: Callable[[], Tokens]) -> list[Tokens]:
        unit, lengths = UNITS[self.options.analyzer], self.options.ngram_range
        pieces, steps, ranges = [], [], []
        for piece, terms_of in zip(words.pieces, words.terms_of, strict=True):
            pieces.append(grams := new_piece())
            steps.append(partial(join_ngrams, piece, terms_of, words.terms, unit, *lengths, grams))
            ranges.append((0, piece.n_documents))
        run_pieces(steps, ranges)
        return pieces


def _phrases(options: Options) -> list[list[str]]:
    """The tokens of each stop word that is not one token as it stands, such as "don't"."""
    odd = [word for word in options.stop_words if not (word.isascii() and word.isalnum())]
    if not odd or options.normalize != FOLD:
        return []
    plain = options._replace(stop_words=frozenset(), stem=None, lemmatize=None, min_length=1)
    cut = Analyzer(plain, 1)._words(whole(odd)).tokens()
    return [tokens for word, tokens in zip(odd, cut, strict=True) if tokens not in ([], [word])]
