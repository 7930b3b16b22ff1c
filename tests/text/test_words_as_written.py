"""Words are found however people write them, with no option set."""
# ruff: noqa: RUF001

import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.text import Vectorizer

pytestmark = pytest.mark.filterwarnings("error")
BOTH_MODES = pytest.mark.parametrize("textbook", [False, True])
RELEASED = Path(__file__).parents[1] / "released"
SPELLINGS = {
    "oﬃce": "office", "İNDİRİM": "indirim", "KIRMIZI": "kırmızı", "STRASSE": "straße",
    "ＦＲＥＥ": "free", "𝐜𝐚𝐬𝐡": "Cash", "ⓦⓘⓝ": "win", "ΛΌΓΟΣ": "λόγος", "λόγοσ": "λόγος",
    "ｶﾞｽ": "ガス", "⼈": "人", "ﺳﻼﻡ": "سلام", "น้ํา": "น้ำ", "㎏": "kg", "Acme™": "acme",
}  # fmt: skip


@pytest.mark.parametrize("copies", [1, 5000])  # a large text has its words sifted by a table
@pytest.mark.parametrize(("odd", "usual"), SPELLINGS.items())
def test_a_spelling_makes_no_new_word(odd, usual, copies):
    found, expected = (Vectorizer().tokenize(f"{word} " * copies) for word in (odd, usual))
    assert found == expected != []


@BOTH_MODES
def test_models_know_a_word_in_any_spelling(textbook):
    texts, y = [*SPELLINGS.values(), *["other"] * 20], [1] * len(SPELLINGS) + [0] * 20
    assert TextNB(textbook=textbook).fit(texts, y).predict(list(SPELLINGS)).all()
    table = MixedNB({"note": "text"}, textbook=textbook).fit({"note": texts}, y)
    assert table.unseen_share({"note": list(SPELLINGS)}) == {"note": 0}


def test_the_turkish_stemmer_gets_its_vowels():
    pytest.importorskip("Stemmer")
    assert Vectorizer(stem="turkish").tokenize("kitapları İzmir") == ["kitap", "izmir"]


@BOTH_MODES
@pytest.mark.parametrize(
    "first",
    ["ក", "ກ", "က", "ก", "ཀ", "ꦏ", "ᬓ", "ᨠ", "ᨀ", "ᯀ", "ꀀ", "ꪀ", "\U00011700", "\U00017000", "𠀀"],
)
def test_scripts_without_spaces_are_learnt(first, textbook):
    random, y = np.random.default_rng(0), np.arange(200) % 2
    letters = [c for n in range(40) if unicodedata.category(c := chr(ord(first) + n)) == "Lo"]
    words = [letters[n] + letters[n + 1] + "་" * (first == "ཀ") for n in range(0, 20, 2)]
    texts = ["".join(random.permutation([*random.choice(words[2:], 7), words[k]])) for k in y]
    assert TextNB(textbook=textbook).fit(texts[:150], y[:150]).score(texts[150:], y[150:]) > 0.95
    table = MixedNB(textbook=textbook).fit({"note": texts[:150]}, y[:150])
    assert table.score({"note": texts[150:]}, y[150:]) > 0.95


@BOTH_MODES
@pytest.mark.parametrize("no", ["not", "isn't", "can’t be", "won't be", "never", "no", "nothing"])
def test_english_stop_words_spare_negations(no, textbook):
    texts = ["it is good", f"it {no} good"]
    model = TextNB(stop_words="english", textbook=textbook).fit(texts * 10, [1, 0] * 10)
    assert model.predict(texts).tolist() == [1, 0]


def test_a_stop_word_of_several_tokens_matches_as_a_whole(n_jobs):
    vectorizer = Vectorizer(stop_words=["Don't", "e-mail", "new york", "我们", "?"], n_jobs=n_jobs)
    found = vectorizer.tokenize("I DON’T e-mail New York new mail 我们我")
    assert found == ["i", "new", "mail", "我"]
    counts = vectorizer.fit_transform(["a new", "york e-mail", "", "new york"] * 3000)
    assert vectorizer.get_feature_names_out().tolist() == ["a", "new", "york"]
    assert counts.sum(axis=0).tolist() == [[3000] * 3]


@BOTH_MODES
def test_a_list_of_one_message_is_that_message(textbook):
    texts, y = ["Win cash now!", "at noon", "今天中午我们一起吃饭"], [1, 0, 0]
    plain = TextNB(textbook=textbook).fit(texts, y)
    listed = TextNB(textbook=textbook).fit([[text] for text in texts], y)
    assert listed.vocabulary_ == plain.vocabulary_
    assert_allclose(listed.predict_proba([["cash prize"]]), plain.predict_proba(["cash prize"]))
    tags = TextNB().fit([["New York", "Rome"], {"Los Angeles": 1}, ["Oslo"]], y)
    assert list(tags.vocabulary_) == ["Los Angeles", "New York", "Oslo", "Rome"]


@pytest.mark.parametrize("mmap", [False, True])
def test_pruned_words_do_not_count(tmp_path, mmap):
    texts = ["a a a a a a b c d", "e e"]
    bounded = TextNB(textbook=True, max_terms=2).fit(texts, [0, 1])
    for model in (bounded, TextNB(textbook=True).fit(texts, [0, 1]).prune(max_terms=2)):
        model.save(tmp_path / "model", mmap=mmap)
        for each in (model, fastnb.load(tmp_path / "model", mmap=mmap)):
            assert_allclose(each.predict_proba(["a b c d"]), model.predict_proba(["a"]))


def test_blank_documents_are_told_as_a_blank_column():
    with pytest.warns(UserWarning, match="values of column 'text' are missing"):
        TextNB().fit(["win cash", "at noon"], [1, 0]).predict(["", None] * 10)


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_stored_models_keep_their_reading(release):
    text, pickled = "Not oﬃce Straße ᨀᨁ", (RELEASED / release / "Vectorizer.pickle").read_bytes()
    vectorizer = pickle.loads(pickled).set_params(stop_words="english", ngram_range=(1, 1))
    assert vectorizer.set_params(stem=None).tokenize(text) == ["oﬃce", "straße", "ᨀᨁ"]
    path = RELEASED / release / ("TextNB.fastnb" if release == "v1" else "text-rule.fastnb")
    for model in (fastnb.load(path), pickle.loads(path.with_suffix(".pickle").read_bytes())):
        model.partial_fit([text, ["two words"]], model.classes_[:2])
        assert {"oﬃce", "straße", "ᨀᨁ", "two words"} <= model.vocabulary_.keys()
