"""Cuts a chunk of documents into terms, on the pool."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import a_few
from fastnb.kernels.text import Symbols, Tokens, Unit, Vocabulary, join_ngrams, scan
from fastnb.text import characters, given
from fastnb.text.analysis import Analysis, LookedUp, run_pieces
from fastnb.text.corpus import Corpus, chunks, whole
from fastnb.text.options import Options
from fastnb.text.terms import Terms

UNITS = {"word": Unit.WORDS, "char": Unit.CHARACTERS, "char_wb": Unit.WORD_CHARACTERS}
WORK_PER_CHARACTER = 4
NGRAM_LENGTHS = 2  # that a whole chunk has room for: each takes up to 64 bytes a character
CHARACTERS_FOR_TRAITS = 1 << 14  # so that a first small call doesn't wait for that table
LOOKUP_COST = 0.25  # in characters, for each of the model's terms: looking up makes arrays of them


class Analyzer:
    def __init__(self, options: Options, n_jobs: int | None) -> None:
        self.options, self.n_jobs, self._terms = options, n_jobs, Terms(options, n_jobs)
        self._key = tuple(id(option) if callable(option) else option for option in options)
        self._are_words = options.analyzer == "word" and options.ngram_range == (1, 1)

    @cached_property
    def doubts(self) -> dict[Any, str]:
        """Of the options."""
        options = self.options
        odd = sorted(word for word in options.stop_words if not word.isalnum())
        if not odd or options.tokenizer is not None:  # it may cut a word otherwise in a sentence
            return {}
        lists = [word.split() for word in odd]
        if options.analyzer == "word":  # what is left of a word that matches is nothing
            plain = Analyzer(Options(*options[:3], symbols=options.symbols), 1)
            lists = list(plain.analyze(whole(odd)).tokens())
        each = zip(odd, lists, strict=True)
        cut = {word: left for word, left in each if left not in ([], [word])}
        message = (
            f"The stop words {a_few(list(cut))} never match, since each is not one token. List "
            f"their tokens instead: {a_few([token for left in cut.values() for token in left])}."
        )
        return {"stop words": message} if cut else {}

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

    def _of_tokens(self, documents: Corpus) -> Analysis:
        """They are taken as they are, and any strings among them are cut first."""
        items = list(documents.strings)
        if rows := [row for row, item in enumerate(items) if isinstance(item, str)]:
            lists = self._of_text(documents.take(np.array(rows))).tokens()
            for row, tokens in zip(rows, lists, strict=True):
                items[row] = tokens
        return given.analysis_of(items, documents.first_row)

    def _of_text(self, documents: Corpus) -> Analysis:
        words = self._words(documents)
        return words if self._are_words else Analysis(self._ngrams(words, Tokens))

    def _words(self, documents: Corpus) -> Analysis:
        options, is_scanned = self.options, self.options.tokenizer is None
        pieces = self._scanned(documents) if is_scanned else [given.cut_by(options, documents)]
        words = Analysis(pieces)
        pays = is_scanned and documents.n_characters >= CHARACTERS_FOR_TRAITS
        words.terms, terms_of = self._terms.of(words.terms, min(documents.widest, 2) * pays)
        words.terms_of = [terms_of[numbers] for numbers in words.terms_of]
        return words

    def _scanned(self, documents: Corpus) -> list[Tokens]:
        options = self.options
        if options.normalize == "nfkc":  # before they are cut, since a symbol may become a letter
            documents = whole(map(characters.compatible_form, documents.strings))
        symbols = Symbols.APART if options.symbols else Symbols.DROPPED
        symbols = symbols if options.analyzer == "word" else Symbols.IN_WORDS
        roles = characters.roles(documents.widest, symbols)
        spellings = characters.spellings(documents.widest, symbols, options.lowercase)
        work = WORK_PER_CHARACTER * documents.n_characters
        ranges = documents.ranges(pool.count_threads(self.n_jobs, work))
        pieces = [Tokens() for _ in ranges]
        cut = partial(scan, documents, roles, spellings, options.lowercase, symbols)
        run_pieces([partial(cut, piece) for piece in pieces], ranges)
        return pieces

    def _ngrams(self, words: Analysis, new_piece: Callable[[], Tokens]) -> list[Tokens]:
        unit, lengths = UNITS[self.options.analyzer], self.options.ngram_range
        pieces = [new_piece() for _ in words.pieces]
        steps = [
            partial(join_ngrams, piece, terms_of, words.terms, unit, *lengths, grams)
            for piece, terms_of, grams in zip(words.pieces, words.terms_of, pieces, strict=True)
        ]
        run_pieces(steps, [(0, piece.n_documents) for piece in words.pieces])
        return pieces
