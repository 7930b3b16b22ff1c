"""`prune` and `max_terms`."""

import io
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stream_cases import saved

import fastnb
from fastnb import MixedNB, TextNB
from fastnb.text import Vectorizer, corpus

each_kind = pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])


def documents(n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    return [" ".join(f"w{j}" for j in rng.zipf(1.2, 20) + code) for code in y], y


def unpacked_size(model):
    return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(saved(model))).infolist())


def reopened(model):
    return fastnb.load(io.BytesIO(saved(model)))


@pytest.mark.filterwarnings("error:Most words")
@each_kind
@pytest.mark.parametrize("choice", [{"min_df": 3}, {"max_features": 50}, {"select": 9}])
def test_pruning_what_is_left_out_changes_only_the_file(kind, choice):
    X, y = documents(600)
    model = TextNB(kind, unseen="ignore", **choice).fit(X, y)
    before, size = model.predict_proba(X), unpacked_size(model)
    assert_allclose(reopened(model.prune()).predict_proba(X), before)
    assert unpacked_size(model) < size / 5


def test_the_heaviest_stay_and_the_others_are_unseen():
    def model():
        return TextNB(textbook=True).fit(["a a a b c", "d d", "e"], [0, 1, 1], [1, 1, 0.25])

    assert list(model().prune(min_weight=1).vocabulary_) == ["a", "b", "c", "d"]
    assert list(model().decay(0.5).prune(1, 9).vocabulary_) == ["a", "d"]
    pruned = model().prune(max_terms=3)
    assert pruned.unseen_share(["a b c d"]) == {"text": 0.25}
    expected = TextNB(textbook=True).fit(["a a a b", "d d", ""], [0, 1, 1], [1, 1, 0.25])
    assert_allclose(pruned.predict_proba(["a c e"]), expected.predict_proba(["a"]))
    for wrong in ({"min_weight": 99}, {"min_weight": -1}, {"max_terms": 0}):
        with pytest.raises(ValueError, match=r"no term|must be None"):
            pruned.prune(**wrong)
    assert list(pruned.vocabulary_) == ["a", "b", "d"]


@each_kind
def test_forgetting_takes_away_what_is_still_held(kind):
    X, y = documents(300)
    model = reopened(TextNB(kind, unseen="ignore", textbook=True).fit(X, y).prune(max_terms=40))
    kept = [[word for word in text.split() if word in model.vocabulary_] for text in X]
    expected = TextNB(kind, unseen="ignore", textbook=True).fit(kept[:200], y[:200])
    assert_allclose(model.forget(X[200:], y[200:]).predict_proba(X), expected.predict_proba(X))


def test_a_word_that_came_back_never_goes_below_zero():
    model = TextNB(textbook=True).fit(["a a a a b b", "c c c"], [0, 1]).prune(min_weight=3)
    merged = TextNB(textbook=True).fit(["a b"], [0]).merge(model)
    merged.forget(["a a a a b b"], [0])
    assert list(merged.vocabulary_) == ["a", "c"]
    assert merged.feature_count_.tolist() == [[1, 0], [0, 3]]


def test_one_fit_is_bounded_throughout_and_deterministic(monkeypatch, n_jobs):
    monkeypatch.setattr(corpus, "STREAM_CHARACTERS", 3000)
    X, y = documents(1500)
    model = TextNB(max_terms=200, n_jobs=n_jobs, textbook=True).fit(X, y)
    assert 175 <= len(model.vocabulary_) <= 200
    assert (
        TextNB(max_features=40, textbook=True).fit(X, y).vocabulary_.keys()
        <= model.vocabulary_.keys()
    )
    assert_array_equal(
        model.feature_count_,
        TextNB(max_terms=200, n_jobs=1, textbook=True).fit(iter(X), y).feature_count_,
    )
    vectorizer = Vectorizer(max_terms=200)
    assert vectorizer.fit_transform(iter(X)).shape[1] == len(model.vocabulary_)
    assert len(vectorizer.partial_fit(documents(99, 1)[0]).get_feature_names_out()) <= 200


@pytest.mark.parametrize("every", [1, 3])
def test_a_new_word_enters_a_vocabulary_of_heavy_ones(every):
    model = TextNB(max_terms=80, textbook=True).fit(
        [" ".join(f"old{j} " * 50 for j in range(80))], [0]
    )
    for batch in range(90):
        junk = " ".join(f"junk{batch}x{j}" for j in range(12))
        model = reopened(model) if batch == 40 else model
        model.partial_fit([junk + " zebra" * 5 * (batch % every == 0)], [1])
        assert len(model.vocabulary_) <= 80
    assert model.feature_count_[1, model.vocabulary_["zebra"]] > 200 / every


def test_a_decaying_stream_is_steady():
    model, sizes = TextNB(max_terms=300), []
    for day in range(60):
        model.partial_fit(*documents(40, day)).decay(0.9)
        sizes.append(len(saved(model)))
    assert max(sizes[20:]) < 1.2 * min(sizes[20:])


def test_a_text_column_and_its_cross_validation():
    texts, y = documents(300)
    X, model = {"note": texts}, MixedNB({"note": TextNB(max_terms=30)})
    folds = np.arange(300) // 100
    expected = TextNB(max_terms=30).fit(texts[100:], y[100:]).predict_proba(texts[:100])
    assert_allclose(fastnb.cross_validate(model, X, y, folds).probabilities[:100], expected)
    model.fit(X, y).merge(reopened(model)).prune(max_terms=5)
    assert len(model.tables().frequency["note"]) == 5


def test_a_bounded_column_is_tuned():
    texts, y = documents(300)
    tuned = fastnb.tune(
        MixedNB({"note": TextNB(max_terms=9, textbook=True)}, textbook=True),
        {"note": texts},
        y % 2 * (y > 0),
    )
    assert any("columns" in trial["parameters"] for trial in tuned.tuning_)
