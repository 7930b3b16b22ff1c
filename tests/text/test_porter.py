"""The built-in stemmer against PyStemmer's, which models of the first release learnt with."""

import itertools
import sys

import numpy as np
import pytest
import Stemmer

from fastnb import TextNB
from fastnb.kernels.text import Vocabulary, porter_stems
from fastnb.text import Vectorizer

ENDINGS = """sses ies ss s eed ed ing at bl iz bb dd ff gg mm nn pp rr tt ll zz kk y Y e l ational
    tional enci anci izer abli bli alli entli eli ousli ization ation ator alism iveness fulness
    ousness aliti iviti biliti logi icate ative alize iciti ical ful ness al ance ence er ic able
    ible ant ement ment ent ion sion tion ou ism ate iti ous ive ize"""
SUFFIXES = ENDINGS.split()
LETTERS = "aeoyYtlswx'é猫😀\0"


def assert_as_snowball(words):
    vocabulary = Vocabulary()
    text, bounds = porter_stems(vocabulary, vocabulary.number_words(words, True), 1024)
    found = [text[start:stop].decode() for start, stop in itertools.pairwise(bounds.tolist())]
    pairs = zip(words, found, Stemmer.Stemmer("porter", 0).stemWords(words), strict=True)
    assert [(word, own, theirs) for word, own, theirs in pairs if own != theirs] == []


def test_every_short_start_with_every_suffix():
    starts = ["".join(start) for n in range(4) for start in itertools.product(LETTERS, repeat=n)]
    assert_as_snowball([start + suffix for start in starts for suffix in ["", *SUFFIXES]])


def test_random_starts_with_chains_of_suffixes():
    rng = np.random.default_rng(0)
    letters = np.array([*LETTERS, *"aiubcn", "", "", ""], object)
    suffixes = np.array(SUFFIXES + [""] * 40, object)
    parts = np.hstack([rng.choice(letters, (100_000, 6)), rng.choice(suffixes, (100_000, 3))])
    assert_as_snowball([word[n % 7 :] for n, word in enumerate(map("".join, parts))])


def test_a_suffix_never_starts_in_the_word_before():
    assert_as_snowball(["", "i", "es", "happi", "ng", "ss", "es", "relat", "ion", "a", "y", ""])


def test_threads_that_share_the_words_number_their_stems_as_one_does(n_jobs):
    words = [start + suffix for start in ("hop", "relat", "sky") for suffix in SUFFIXES]
    texts, labels = [" ".join(words[at::7]) for at in range(7)], np.arange(7) % 3
    models = (TextNB(stem="porter", n_jobs=n, textbook=True) for n in (1, n_jobs))
    alone, shared = (model.fit(texts, labels) for model in models)
    assert list(shared.vocabulary_) == list(alone.vocabulary_)
    stems = Stemmer.Stemmer("porter").stemWords([word.lower() for word in words])
    assert set(shared.vocabulary_) == set(stems)
    assert (shared.predict_joint_log_proba(words) == alone.predict_joint_log_proba(words)).all()


def test_a_number_that_is_no_word_is_refused():
    with pytest.raises(IndexError, match="no word 1"):
        porter_stems(Vocabulary(), np.ones(1, np.int32), 1024)


def test_it_needs_no_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    assert Vectorizer(stem="porter").tokenize("relational ponies") == ["relat", "poni"]
    assert TextNB(stem="porter").fit(["cats", "dogs"], [0, 1]).predict(["dog"]) == [1]
