"""Worked tokens, stems and lemmas, and the Vectorizer as a transformer."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from fastnb import MultinomialNB, TextNB
from fastnb.text import Vectorizer, terms

TEXTS = ["win cash now", "see you at lunch", "cash cash prize", "lunch at noon"] * 2
LABELS = ["spam", "ham"] * 4


@pytest.mark.parametrize(
    ("text", "options", "tokens"),
    [
        ("किताब पानी", {}, "किताब|पानी"),
        ("vitamin c 猫", {}, "vitamin|c|猫"),
        (
            "Friends, Romans, Countrymen, lend me your ears;",
            {"lowercase": False},
            "Friends|Romans|Countrymen|lend|me|your|ears",
        ),
        ("猫が好きiPhone15 น้ำดี 한국어", {}, "猫|が|好|き|iphone15|น้ํ|า|ดี|한국어"),
        ("CAFE\u0301 café ΟΔΟΣ", {}, "café|café|οδοσ"),
        ("ΟΔΟΣ", {"normalize": "nfc"}, "οδος"),
        ("Crème किताब が", {"strip_accents": True}, "creme|किताब|が"),
        ("a\0b\ud800c_d \u0301e", {}, "a|b|c|d|e"),
        ("It isn't THE end", {"stop_words": "english"}, "isn|t|end"),
        ("a cat is a pet", {"min_length": 3, "ngram_range": (2, 2)}, "cat pet"),
        (" A!\n\tb ", {"analyzer": "char", "ngram_range": (2, 2)}, "a!|! | b"),
        ("a b!", {"analyzer": "char_wb", "ngram_range": (4, 4)}, " a | b! "),
        (
            "apple apples berry berries happy happiness iphone iphones",
            {"stem": "porter"},
            "appl|appl|berri|berri|happi|happi|iphon|iphon",
        ),
        ("Häuser", {"stem": "german"}, "haus"),
        (
            "geese meanness meaning happiness happy iphone iphones",
            {"lemmatize": "noun"},
            "goose|meanness|meaning|happiness|happy|iphone|iphones",
        ),
        ("went", {"lemmatize": "verb"}, "go"),
        ("geese goose", {"stop_words": ["goose"], "lemmatize": "noun", "stem": "porter"}, "goos"),
    ],
)
def test_worked_tokens(text, options, tokens):
    assert Vectorizer(**options).tokenize(text) == tokens.split("|")


def test_porters_vocabulary(data_dir):
    words, stems = (
        (data_dir / "porter" / name).read_text().splitlines() for name in ("voc.txt", "output.txt")
    )
    assert len(words) == len(stems) == 42_603
    # Some have an apostrophe, at which the word analyzer would cut them.
    vectorizer = Vectorizer(stem="porter", analyzer="char")
    assert "".join(vectorizer.tokenize(" ".join(words))).split() == list(filter(None, stems))
    plain = {word: stem for word, stem in zip(words, stems, strict=True) if word.isalpha() and stem}
    assert Vectorizer(stem="porter").tokenize(" ".join(plain)) == list(plain.values())


@pytest.mark.parametrize("stem", ["porter", "english"])
@pytest.mark.parametrize("letter", "aé")
def test_a_word_past_the_limit_is_not_stemmed(stem, letter):
    start = letter * 1020
    tokens = Vectorizer(stem=stem).tokenize(f"{start}cats a{start}cats")
    assert tokens == [f"{start}cat", f"a{start}cats"]


@pytest.mark.parametrize("remembered", [10, 1000])
def test_threads_share_the_remembered_stems(monkeypatch, remembered):
    monkeypatch.setattr(terms, "REMEMBERED_WORDS", remembered)
    vectorizer = Vectorizer(stem="english").fit([" ".join(f"{i:03}cat" for i in range(0, 400, 2))])
    batches = [[f"{i:03}cats {i + 1:03}cats {i + 2:03}Cats"] for i in range(0, 398, 2)] * 2
    with ThreadPoolExecutor(3) as executor:
        found = [sorted(row.indices) for row in executor.map(vectorizer.transform, batches)]
    assert found == [[i, i + 1] for i in range(199)] * 2


def test_threads_that_feed_one_vectorizer_lose_no_document():
    shared = " ".join(f"w{i}" for i in range(5000))
    vectorizer = Vectorizer(min_df=64)
    with ThreadPoolExecutor(8) as executor:
        list(executor.map(vectorizer.partial_fit, ([f"{shared} x{i}"] for i in range(64))))
    assert len(vectorizer.get_feature_names_out()) == 5000
    assert len(vectorizer.set_params(min_df=1).get_feature_names_out()) == 5064


def test_a_stemmer_that_fails_spoils_no_later_call():
    vectorizer = Vectorizer(stem={"cats": "cat", "cat": "cat", "dogs": "dog"}.get).fit(["cats"])
    with pytest.raises(TypeError, match="'mice' became None"):
        vectorizer.transform(["dogs mice"])
    assert vectorizer.transform(["cat cats dogs"]).toarray().tolist() == [[2]]


def test_each_distinct_word_is_stemmed_once(n_jobs):
    seen = []
    model = TextNB(stem=lambda word: seen.append(word) or word, n_jobs=n_jobs)
    model.fit(["É é cat Cat", "cat dog"] * 3, [0, 1] * 3).predict(["dog cat"])
    assert sorted(seen) == ["cat", "dog", "é"]


@pytest.mark.parametrize(
    ("module", "options"), [("Stemmer", {"stem": "german"}), ("lemminflect", {"lemmatize": "noun"})]
)
def test_a_missing_extra_is_named(monkeypatch, module, options):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=rf"{module}.*fastnb\[text\]"):
        TextNB(**options).fit(TEXTS, LABELS)
    assert TextNB().fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": (1, 3)},
        {"analyzer": "char", "ngram_range": (2, 4)},
        {"analyzer": "char_wb", "ngram_range": (2, 6)},
        {"min_df": 3},
        {"min_df": 0.5},
        {"max_features": 3},
    ],
)
def test_the_matrix_is_count_vectorizers(options):
    theirs, ours, parts = CountVectorizer(**options), Vectorizer(**options), Vectorizer(**options)
    assert_array_equal(ours.fit_transform(TEXTS).toarray(), theirs.fit_transform(TEXTS).toarray())
    for text in TEXTS:
        parts.partial_fit([text]).transform([text])
    probe = ["cash for lunch", ""]
    for vectorizer in (ours, parts, pickle.loads(pickle.dumps(parts))):
        assert_array_equal(vectorizer.get_feature_names_out(), theirs.get_feature_names_out())
        assert vectorizer.transform(probe).format == "csr"
        assert_array_equal(vectorizer.transform(probe).toarray(), theirs.transform(probe).toarray())


def test_ties_for_max_features_go_to_the_first_in_the_alphabet():
    names = Vectorizer(max_features=3).fit(["z z d c b"]).get_feature_names_out()
    assert names.tolist() == ["b", "c", "z"]


@pytest.mark.parametrize(
    ("model", "name"),
    [(make_pipeline(Vectorizer(), MultinomialNB()), "vectorizer__min_df"), (TextNB(), "min_df")],
)
def test_in_a_grid_search(model, name):
    search = GridSearchCV(model, {name: [2, 1]}, cv=2, scoring="neg_log_loss", error_score="raise")
    assert search.fit(TEXTS, LABELS).best_params_ == {name: 1}
    assert search.predict(["A cash prize"]).tolist() == ["spam"]


def test_a_clone_keeps_the_options_alone():
    twin = clone(Vectorizer(stop_words={"at"}).fit(TEXTS))
    assert twin.stop_words == {"at"}
    with pytest.raises(NotFittedError):
        twin.transform(TEXTS)
