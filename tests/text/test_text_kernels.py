"""The compiled tokenizer against its twin, and at its limits."""

import sys
import unicodedata
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from text_twin import tokenize

from fastnb import TextNB
from fastnb.kernels.text import Trait, Vocabulary, plain_lengths
from fastnb.text import Vectorizer, analyzer, characters, corpus

WINDOW = 4096
AWKWARD = (
    "aAbI1_ \n\0.=éÉßİΣς猫かーกकि😀𠀀𐐀\u0301\u0323\u0338\u0345\u3099\u0e31\u1100\u1161\u11a8"
    "\u212a\u200d\xa0\x85\ud800\uf900\ufe0f\U000e0100\U0010ffff"
)
ANY = st.integers(0, sys.maxunicode).map(chr)
TEXTS = st.one_of(
    st.text(st.characters(max_codepoint=127)),
    st.text(st.characters(max_codepoint=255)),
    st.lists(st.sampled_from(AWKWARD), max_size=30).map("".join),
    st.lists(st.sampled_from(AWKWARD) | st.characters() | ANY, max_size=30).map("".join),
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.booleans(),
        "stop_words": st.lists(st.sampled_from(["a", "B", "E\u0301", "猫", "", "\ud800"])),
        "stem": st.just(lambda word: word[:2]),
        "lemmatize": st.just(lambda word: word[1:]),
        "analyzer": st.sampled_from(["word", "char", "char_wb"]),
        "ngram_range": st.sampled_from([(1, 2), (2, 2), (1, 3), (4, 6), (32, 32)]),
        "min_length": st.integers(1, 3),
    },
)


def bags(vectorizer, matrix):
    names = vectorizer.get_feature_names_out()
    assert names.tolist() == sorted(set(names))
    rows = zip(
        *(np.split(a, matrix.indptr[1:-1]) for a in (matrix.indices, matrix.data)), strict=True
    )
    return [dict(zip(names[columns], counts, strict=True)) for columns, counts in rows]


@settings(max_examples=300)
@given(TEXTS, OPTIONS, st.sampled_from([0, 1 << 14]))
def test_tokens_are_the_twins(monkeypatch, cpu_level, text, options, least):
    monkeypatch.setattr(analyzer, "CHARACTERS_FOR_TRAITS", least)
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*AWKWARD, *"$!👍🏽🇫🇷\u200d\u20e3\U000e0067\xad\uff26\u24bb½"]), max_size=30
    ).map("".join),
    st.sampled_from([{}, {"symbols": True}, {"tokenizer": r"[^ a]+"}]),
    st.sampled_from(["fold", "nfc", "nfkc"]),
    st.sampled_from([0, WINDOW - 9]),
)
def test_symbols_patterns_and_forms_are_the_twins(cpu_level, text, options, form, padding):
    text, options = " " * padding + text, options | {"normalize": form}
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@settings(max_examples=400)
@given(TEXTS, OPTIONS, st.sampled_from([{"symbols": True}, {"tokenizer": r"[^ a]+"}]))
def test_symbols_and_patterns_go_with_every_option(monkeypatch, text, options, cutting):
    monkeypatch.setattr(analyzer, "CHARACTERS_FOR_TRAITS", 0)
    options = options | cutting | {"analyzer": "word"}
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@settings(max_examples=60)
@given(st.lists(TEXTS, min_size=1, max_size=8), OPTIONS, st.sampled_from([1, 100, 1 << 20]))
def test_counts_are_the_twins_in_any_chunks(monkeypatch, n_jobs, texts, options, chunk):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", chunk)
    monkeypatch.setattr(corpus, "STREAM_CHARACTERS", chunk)
    texts = [*texts, " ".join(f"word{i}" for i in range(32)), "w" * 40]
    expected = [Counter(tokenize(text, **options)) for text in texts]
    vectorizer = Vectorizer(n_jobs=n_jobs, **options)
    assert bags(vectorizer, vectorizer.fit_transform(texts)) == expected
    assert bags(vectorizer, vectorizer.transform(iter(texts))) == expected


@pytest.mark.parametrize("options", [{}, {"lowercase": False, "strip_accents": True}])
@pytest.mark.slow
def test_every_assigned_character(options):
    every = map(chr, range(sys.maxunicode + 1))
    assigned = [c for c in every if unicodedata.category(c) not in ("Cn", "Co")]
    text = " ".join(f"{c}a{c}" for c in assigned)
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@pytest.mark.parametrize(
    "options", [{}, {"normalize": "nfc"}, {"strip_accents": True, "min_length": 2}], ids=str
)
def test_every_capital_beside_a_sigma_and_every_letter_in_parts(options):
    every = list(map(chr, range(0x80, 0xD800)))
    words = [f"{c}Σ aΣ{c} {c}\u0345 {c}" for c in every if c.lower() != c]
    parts = [unicodedata.normalize("NFD", c) for c in every]
    words += [f"{unicodedata.normalize('NFC', nfd[:-1])}{nfd[-1]}" for nfd in parts if len(nfd) > 1]
    text = " ".join(filter(str.isprintable, words))
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@pytest.mark.parametrize("case", [characters.caseless, str.lower, str])
@pytest.mark.parametrize("strip_accents", [True, False])
def test_plain_words_are_normal(case, strip_accents):
    table = characters.traits(2, case, strip_accents)
    plain = list(map(chr, np.flatnonzero(table & Trait.PLAIN)))
    marks = [c for c in plain if unicodedata.category(c)[0] == "M"]
    seconds = [c for c in plain if table[ord(c)] & Trait.SECOND]
    starts = [c for c in plain if c < "\u3400"]
    words = ["বাংলা", "தமிழ்", "हिन्दी", "".join(plain)]
    words += map("".join, [*product(starts, seconds), *product(marks, marks)])
    vocabulary = Vocabulary()
    numbers = vocabulary.number_words(words, True)
    lengths = plain_lengths(vocabulary, table)[numbers].tolist()
    assert lengths[:3] == [5, 5, 6]
    for word, length in zip(words, lengths, strict=True):
        if length >= 0:
            assert characters.normal_form(word, case, strip_accents) == word
            assert length == len(word)


@pytest.mark.parametrize("filler", ["a", "a ", "é ", " ", "猫", "𠀀", "𠀀a", "\u0301"])
def test_words_across_the_window(cpu_level, filler):
    for tail in ("Word next", "猫\u0301\u0323ab猫", " \u0301\u0301ab", "e\u0301𐐀 b"):
        for length in range(WINDOW - 3, WINDOW + 2):
            text = (filler * length)[:length] + tail
            assert Vectorizer().tokenize(text) == tokenize(text)


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("analyzer", ["word", "char"])
@pytest.mark.parametrize("last", ["", "é", "я", "𐐀"])  # sets the width of every character
def test_every_ascii_character(cpu_level, last, analyzer, lowercase):
    text = "".join(f"x{chr(point)}y" for point in range(128)) + last
    options = {"analyzer": analyzer, "lowercase": lowercase}
    assert Vectorizer(**options).tokenize(text) == tokenize(text, **options)


@pytest.mark.parametrize("odd", ["", " ", "é", "Ā", "\u0301", "\u2019", "猫", "猫\u0301", "𐐀"])
def test_an_odd_character_at_every_place_in_a_block(cpu_level, odd):
    texts = [
        (filler * 70)[:before] + odd + after
        for filler in ("A", "b ", " ")
        for before in range(70)
        for after in ("", "Z" * 33, " z" * 17)
    ]
    vectorizer = Vectorizer()
    found = bags(vectorizer, vectorizer.fit_transform(texts))
    assert found == [Counter(tokenize(text)) for text in texts]


@pytest.mark.parametrize("word", ["w{}", "é{}", "𠀀{}𠀀", "{}" + "x" * 700])
def test_short_documents_that_share_a_window(word):
    texts = [" ".join(word.format(i % 97 + j) for j in range(i % 8)) for i in range(700)]
    vectorizer = Vectorizer()
    found = bags(vectorizer, vectorizer.fit_transform(texts))
    assert found == [Counter(tokenize(text)) for text in texts]


def test_words_that_differ_in_one_byte_at_every_size_of_key():
    words = ["\0" * size for size in range(1, 35)]
    words += [word[:at] + "a" + word[at + 1 :] for word in words for at in range(len(word))]
    vocabulary, expected = Vocabulary(), list(range(1, len(words) + 1))
    assert vocabulary.number_words(words, True).tolist() == expected
    assert Vocabulary.over(vocabulary.arrays()).number_words(words, False).tolist() == expected


def test_a_stored_table_in_which_searches_would_be_long_is_refused():
    vocabulary = Vocabulary()
    vocabulary.number_words(map(str, range(1000)), True)
    arrays = vocabulary.arrays()
    arrays["slots"][1:] = 1
    with pytest.raises(ValueError, match="don't fit"):
        Vocabulary.over(arrays)


def test_a_100_mb_document():
    model = TextNB(textbook=True).fit(["lorem ipsum dolorem " * 5_000_000, "amet"], [0, 1])
    assert model.feature_count_.tolist() == [[0, 5e6, 5e6, 5e6], [1, 0, 0, 0]]


def test_more_tokens_than_one_kernel_call_takes(n_jobs):
    vectorizer = Vectorizer(ngram_range=(1, 2), n_jobs=n_jobs)
    matrix = vectorizer.fit_transform(["one two " * 200_000] * 4)
    assert matrix.toarray().tolist() == [[200_000, 200_000, 200_000, 199_999]] * 4


@pytest.mark.parametrize("letter", ["x", "é", "𐐨"])
@pytest.mark.slow
def test_megabyte_tokens_that_differ_in_one_letter(letter):
    half = letter * 250_000
    words = [half + "a" + half, half + "b" + half]
    assert Vectorizer().fit([" ".join(words)]).get_feature_names_out().tolist() == words


def test_a_long_run_of_marks_out_of_order():
    n = 200_000
    (token,) = Vectorizer().tokenize("q" + "\u0301" * n + "\u0323" * n)
    assert token == "q" + "\u0323" * n + "\u0301" * n


def test_a_document_past_the_limit(monkeypatch):
    monkeypatch.setattr(corpus, "LONGEST_DOCUMENT", 5)
    with pytest.raises(ValueError, match="row 1 has 6 characters; the limit is 5"):
        Vectorizer().fit(["short", "longer"])


def test_words_that_collide_under_common_hashes():
    """Every word of these blocks has the same base-31 hash, and the same ends."""
    words = [""]
    for _ in range(17):
        words = [word + block for word in words for block in ("Aa", "BB")]
    words = [f"preamble{word}epilogue" for word in words]
    found = Vectorizer(lowercase=False).fit(words).get_feature_names_out()
    assert found.tolist() == words


@given(st.lists(st.lists(st.sampled_from("a\0é\ud83d\ude00😀"), max_size=20).map("".join)))
def test_the_vocabulary_numbers_words_in_order_of_arrival(words):
    expected, vocabulary = list(dict.fromkeys(["", *words])), Vocabulary()
    numbers = vocabulary.number_words(words, True)
    assert numbers.tolist() == [expected.index(word) for word in words]
    assert vocabulary.words(numbers) == words
    assert vocabulary.number_words(["b"], False).tolist() == [0]


def test_words_that_differ_in_one_byte_or_in_length():
    """Around the longest that is its own key, and with the bytes that pad and end a key."""
    words = [filler * size for filler in "\0a" for size in range(1, 26)]
    words += [
        word[:at] + odd + word[at + 1 :]
        for word in words
        for at in range(len(word))
        for odd in "\x0b\x0cé"
    ]
    words = list(dict.fromkeys(words))
    vocabulary, expected = Vocabulary(), list(range(1, len(words) + 1))
    assert not vocabulary.number_words(words, False).any()
    assert vocabulary.number_words(words, True).tolist() == expected
    assert vocabulary.number_words(words[::-1], False).tolist() == expected[::-1]
    assert vocabulary.words(np.array(expected, np.int32)) == words
    lengths = [len(word) if word.isascii() else -1 for word in words]
    assert plain_lengths(vocabulary, np.full(128, Trait.PLAIN, np.uint8)).tolist() == [0, *lengths]


@pytest.mark.parametrize("number", [-1, 1, 2**31 - 1])
def test_the_vocabulary_checks_numbers(number):
    vocabulary, numbers = Vocabulary(), np.array([number], np.int32)
    for call in (
        vocabulary.words,
        vocabulary.sort,
        lambda chosen: Vocabulary().number_from(vocabulary, chosen, True),
    ):
        with pytest.raises(IndexError, match=f"no word {number}"):
            call(numbers)


@pytest.mark.parametrize("bounds", [[], [0], [1, 2], [0, 3], [0, 3, 2]])
def test_the_vocabulary_checks_bounds(bounds):
    with pytest.raises(ValueError, match="don't fit"):
        Vocabulary().number_packed(b"ab", np.array(bounds, np.int64), True)
