"""Cuts a chunk of documents into terms, on the pool."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Codes
from fastnb.engine.runtime.locks import cached_property
from fastnb.engine.runtime.warn import a_few
from fastnb.kernels.text import Symbols, Tokens, Unit, Vocabulary, join_ngrams, rows_with, scan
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
            lists = list(plain.analyze(whole(odd)).tokens_by_document())
        cut = {
            word: left for word, left in zip(odd, lists, strict=True) if left not in ([], [word])
        }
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
        if (key := self._key()) not in documents.analyses:
            analyze = self._of_tokens if documents.has_tokens else self._of_text
            documents.analyses = {key: analyze(documents)}
        return documents.analyses[key]

    def looked_up(self, documents: Corpus, known: Vocabulary, tells_apart: bool) -> LookedUp | None:
        """Terms without a vocabulary of their own, where the chunk is large enough to gain."""
        is_large = documents.is_passing and documents.n_characters >= LOOKUP_COST * len(known)
        if not is_large or documents.has_tokens:
            return None
        if self._are_words() and (self._terms.are_costly or self._n_threads(documents) == 1):
            return None
        key = self._key(), known, tells_apart
        if key not in documents.analyses:
            documents.analyses = {key: self._look_up(documents, known.snapshot(), tells_apart)}
        return documents.analyses[key]

    def _look_up(self, documents: Corpus, known: Vocabulary, tells_apart: bool) -> LookedUp:
        if not self._are_words():
            pieces = self._ngrams(self._words(documents), partial(Tokens, known, tells_apart))
            return LookedUp.of_known(pieces, len(known))

        def terms_of(piece: Tokens) -> tuple[Codes, Codes]:
            terms, own = self._terms.of(piece.vocabulary, traits)
            return own, known.look_up(terms)

        pieces, traits = self._scanned(documents), self._traits(documents)
        return LookedUp.of_own(pieces, pool.apply(terms_of, pieces, len(pieces)))

    def _key(self) -> tuple[Any, ...]:
        return tuple(id(option) if callable(option) else option for option in self.options)

    def _are_words(self) -> bool:
        return self.options.analyzer == "word" and self.options.ngram_range == (1, 1)

    def _n_threads(self, documents: Corpus) -> int:
        return pool.count_threads(self.n_jobs, WORK_PER_CHARACTER * documents.n_characters)

    def _traits(self, documents: Corpus) -> Array:
        pays = self.options.tokenizer is None and documents.n_characters >= CHARACTERS_FOR_TRAITS
        widest = min(documents.widest, 2) if pays else 0
        return characters.traits(widest, self.options.lowercase, self.options.strip_accents)

    def _of_tokens(self, documents: Corpus) -> Analysis:
        """They are taken as they are, and any strings among them are cut first."""
        items = list(documents.strings)
        if rows := [row for row, item in enumerate(items) if isinstance(item, str)]:
            lists = self._of_text(documents.take(np.array(rows))).tokens_by_document()
            for row, own in zip(rows, lists, strict=True):
                items[row] = own
        return given.analysis_of(items, documents.first_row)

    def _of_text(self, documents: Corpus) -> Analysis:
        words = self._words(documents)
        return words if self._are_words() else Analysis(self._ngrams(words, Tokens))

    def _words(self, documents: Corpus) -> Analysis:
        options = self.options
        if options.tokenizer is None:
            words = Analysis(self._scanned(documents))
        else:
            words = Analysis([given.cut_by(options, documents)])
        words.terms, terms_of = self._terms.of(words.terms, self._traits(documents))
        words.terms_of = [terms_of[numbers] for numbers in words.terms_of]
        return words

    def _scanned(self, documents: Corpus) -> list[Tokens]:
        options = self.options
        if options.normalize == "nfkc":  # before they are cut, since a symbol may become a letter
            forms, is_listed = characters.compatible_forms()
            if rows := rows_with(documents, is_listed):
                texts = list(documents.strings)
                for row in rows:
                    texts[row] = texts[row].translate(forms)
                documents = whole(texts)
        symbols = Symbols.APART if options.symbols else Symbols.DROPPED
        symbols = symbols if options.analyzer == "word" else Symbols.IN_WORDS
        roles = characters.roles(documents.widest, symbols)
        spellings = characters.spellings(documents.widest, symbols, options.lowercase)
        ranges = documents.ranges(self._n_threads(documents))
        pieces = [Tokens() for _ in ranges]
        cut = partial(scan, documents, roles, spellings, options.lowercase, symbols)
        run_pieces([partial(cut, piece) for piece in pieces], ranges)
        return pieces

    def _ngrams(self, words: Analysis, new_piece: Callable[[], Tokens]) -> list[Tokens]:
        unit, lengths = UNITS[self.options.analyzer], self.options.ngram_range
        pieces = [new_piece() for _ in words.pieces]
        steps = [
            partial(join_ngrams, own, terms_of, words.terms, unit, *lengths, grams)
            for own, terms_of, grams in zip(words.pieces, words.terms_of, pieces, strict=True)
        ]
        run_pieces(steps, [(0, piece.n_documents) for piece in words.pieces])
        return pieces
