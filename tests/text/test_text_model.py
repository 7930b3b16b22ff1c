"""TextNB against scikit-learn on the same tokens, however it came to learn them."""

import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from stream_cases import saved
from text_twin import tokenize

import fastnb
from fastnb import TextNB
from fastnb.models import archive
from fastnb.text import corpus

KINDS = ["multinomial", "complement", "bernoulli"]
textbook_kinds = pytest.mark.parametrize("kind", KINDS)
every_kind = pytest.mark.parametrize("kind", [None, *KINDS])
every_weighting = pytest.mark.parametrize("weighting", ["count", "binary", "log-l2"])


def sample(n, seed=0, drift=0.0):
    """Documents with Zipf-distributed words, their labels, and their weights."""
    random = np.random.default_rng(seed)
    texts = [
        " ".join(
            f"{'wWÉé'[rank % 4]}{rank // 2 + int(drift * row)}"
            for rank in random.zipf(1.4, random.integers(12)) % 300
        )
        for row in range(n)
    ]
    return texts, random.choice(["a", "b", "c"], n), random.uniform(0.1, 3, n)


X, Y, WEIGHTS = sample(90)
PROBE = [*sample(20, seed=1)[0], "never met"]


def scikit_learn(kind, weighting, weights, **selection):
    vectorizer = CountVectorizer(analyzer=tokenize, **selection).fit(X)

    def matrix(texts):
        """log-l2 is scaled over all tokens, before any is dropped."""
        everything = CountVectorizer(analyzer=tokenize).fit(X + texts)
        values = everything.transform(texts).toarray()
        if weighting != "count":
            values = values > 0 if weighting == "binary" else normalize(np.log1p(values))
        return values[:, [everything.vocabulary_[w] for w in vectorizer.get_feature_names_out()]]

    model = getattr(naive_bayes, f"{kind.title()}NB")(alpha=0.3).fit(matrix(X), Y, weights)
    return vectorizer.vocabulary_, model.feature_count_, model.predict_proba(matrix(PROBE))


def assert_same(found, expected, probe=PROBE):
    assert found.vocabulary_ == expected.vocabulary_
    assert_array_equal(found.classes_, expected.classes_)
    assert_allclose(found.feature_count_, expected.feature_count_, 1e-9, 1e-12)
    assert_allclose(found.predict_joint_log_proba(probe), expected.predict_joint_log_proba(probe))


@textbook_kinds
@every_weighting
@pytest.mark.parametrize("weights", [np.ones(len(X)), WEIGHTS], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("selection", [{}, {"min_df": 3}, {"min_df": 0.05}], ids=str)
@pytest.mark.covering(2)
def test_scikit_learns_numbers_however_batched(
    monkeypatch, n_jobs, kind, weighting, weights, selection
):
    def new():
        return TextNB(kind, 0.3, weighting, "ignore", n_jobs=n_jobs, textbook=True, **selection)

    whole, batched, merged = new().fit(X, Y, weights), new(), new()
    for start, stop in pairwise([0, 1, 2, 40, 41, 43, len(X)]):
        rows = (X[start:stop], Y[start:stop], None, weights[start:stop])
        batched.partial_fit(*rows).predict(PROBE)
        merged = new().partial_fit(*rows).merge(merged)
    monkeypatch.setattr(corpus, "STREAM_CHARACTERS", 400)
    vocabulary, counts, probabilities = scikit_learn(kind, weighting, weights, **selection)
    for model in (whole, batched, merged, new().fit(iter(X), Y, weights)):
        assert model.vocabulary_ == vocabulary
        assert_allclose(model.feature_count_, counts, 1e-9)
        assert_allclose(model.predict_proba(iter(PROBE)), probabilities, 1e-9)


@pytest.mark.parametrize(
    ("kind", "blank", "one_word"),
    [
        ("multinomial", [2 / 3, 1 / 3], [1 / (4 + 3), 1 / (1 + 3)]),
        ("complement", [1, 1], [1 + 3, 4 + 3]),
        (
            "bernoulli",
            [2 / 3 * 1 / 4 * 2 / 4 * 3 / 4, 1 / 3 * 2 / 3 * 2 / 3 * 1 / 3],
            [1 / (2 + 2), 1 / (1 + 2)],
        ),
    ],
)
def test_worked_unseen_words(kind, blank, one_word):
    """Three words are known. Class 0 has 4 tokens in 2 documents, and class 1 has 1 in 1."""
    model, probe = (
        TextNB(kind, textbook=True).fit(["a a b", "a", "c"], [0, 0, 1]),
        ["", "x", "x y", "x x"],
    )
    powers = [[0], [1], [2], [1 if kind == "bernoulli" else 2]]
    assert_allclose(
        np.exp(model.predict_joint_log_proba(probe)), blank * np.power(one_word, powers)
    )
    assert_allclose(
        np.exp(model.set_params(unseen="ignore").predict_joint_log_proba(probe)), [blank] * 4
    )


def test_an_unseen_word_is_refused_with_its_row(monkeypatch):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", 50)
    model = TextNB(unseen="error", stop_words=["the"], min_df=2).fit(["a b", "a"], [0, 1])
    assert len(model.predict(["The b"])) == 1
    with pytest.raises(ValueError, match="Row 3 has the unseen word 'x'"):
        model.predict(["a", "b", "", "a X"])


@textbook_kinds
@pytest.mark.parametrize("selection", [{"min_df": 2}, {"max_features": 2}])
def test_words_left_out_are_skipped_not_smoothed(kind, selection):
    model = TextNB(kind, textbook=True, **selection).fit(["a a b rare", "a", "b"], [0, 0, 1])
    assert_same(model, TextNB(kind, textbook=True).fit(["a a b", "a", "b"], [0, 0, 1]), ["a new"])
    assert_allclose(*model.predict_joint_log_proba(["a rare", "a"]))


@every_kind
def test_alpha_zero_is_maximum_likelihood(kind):
    model = TextNB(kind, alpha=0, unseen="ignore").fit(["a", "a", "b"], [0, 0, 1])
    model.partial_fit(["c"], [1]).forget(["c"], [1])
    assert model.predict_proba(["a", "b c"]).tolist() == [[1, 0], [0, 1]]


@every_kind
@every_weighting
@pytest.mark.parametrize("options", [{}, {"unseen": "smooth"}, {"min_df": 2, "max_features": 9}])
@pytest.mark.covering(2)
@pytest.mark.usefixtures("no_calibration")
def test_a_long_sliding_window_is_a_fit_on_its_rows(kind, weighting, options):
    texts, labels, weights = sample(600, drift=0.5)
    model = TextNB(kind, weighting=weighting, ngram_range=(1, 1), **options)
    model.fit(texts[:20], labels[:20], weights[:20])
    for start in range(0, 580, 5):
        new, old = slice(start + 20, start + 25), slice(start, start + 5)
        model.partial_fit(texts[new], labels[new], sample_weight=weights[new])
        model.forget(texts[old], labels[old], weights[old]).predict(PROBE)
        if start % 115 == 0:
            kept = slice(start + 5, start + 25)
            expected = TextNB(**model.get_params()).fit(texts[kept], labels[kept], weights[kept])
            assert_same(model, expected, texts)
    assert (
        len(model._state.statistics.likelihood.lexicon.terms) < 300
    )  # forgotten words free memory


@every_kind
@pytest.mark.usefixtures("no_calibration")
def test_forgetting_a_class_and_then_everything(monkeypatch, kind):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", 400)
    texts, is_b = np.array(X), Y == "b"
    model = TextNB(kind).fit(X, Y).forget(texts[is_b], Y[is_b])
    assert_same(model, TextNB(kind).fit(texts[~is_b], Y[~is_b]))
    with pytest.raises(ValueError, match="not fitted"):
        model.forget(texts[~is_b], Y[~is_b]).predict(PROBE)
    assert_same(model.partial_fit(X[:9], Y[:9]), TextNB(kind).fit(X[:9], Y[:9]))


@every_kind
@pytest.mark.usefixtures("no_calibration")
def test_decay_and_partial_forgetting_are_weights(kind):
    model = TextNB(kind).fit(X[:50], Y[:50]).decay(0.3).partial_fit(X[50:], Y[50:])
    assert_same(model, TextNB(kind).fit(X, Y, [0.3] * 50 + [1] * 40))
    model.forget(X[:50], Y[:50], [0.1] * 50)
    assert_same(model, TextNB(kind).fit(X, Y, [0.2] * 50 + [1] * 40))
    model.forget(X[:50], Y[:50], [0.2] * 50)
    assert_same(model, TextNB(kind).fit(X[50:], Y[50:]))


def test_predict_top_over_chunks(monkeypatch):
    monkeypatch.setattr(corpus, "CHUNK_CHARACTERS", 100)
    model = TextNB(temperature=2).fit(X, Y, WEIGHTS)
    (labels, best), everything = model.predict_top(PROBE, 2), model.predict_proba(PROBE)
    assert_array_equal(labels, model.classes_[np.argsort(-everything)[:, :2]])
    assert_allclose(best, -np.sort(-everything)[:, :2])


@every_kind
@pytest.mark.parametrize(
    "duplicate",
    [
        lambda m: fastnb.load(io.BytesIO(saved(m))),
        lambda m: pickle.loads(pickle.dumps(m)),
        copy.deepcopy,
    ],
    ids=["save", "pickle", "deepcopy"],
)
@pytest.mark.usefixtures("no_calibration")
def test_a_duplicate_goes_on_learning(kind, duplicate):
    options = {"stop_words": {"w0"}, "ngram_range": (1, 2), "stem": "porter", "min_df": 2}
    model = TextNB(kind, **options).fit(X[:60], Y[:60]).forget(X[:10], Y[:10])
    twin = duplicate(model)
    assert_same(twin, model)
    assert_same(twin.partial_fit(X[60:], Y[60:]), TextNB(kind, **options).fit(X[10:], Y[10:]))


def test_a_callable_is_pickled_but_not_saved(tmp_path):
    model = TextNB(lemmatize=str.upper).fit(X, Y)
    with pytest.raises(ValueError, match=r"can't store the callable given as lemmatize.*pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    assert_same(pickle.loads(pickle.dumps(model)), model)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("lexicon/text", np.frombuffer(b"a\xff\xa9", np.uint8)),
        ("lexicon/lengths", np.array([0, 2, 1])),
        ("lexicon/lengths", np.array([1, -1, 3])),
        ("lexicon/lengths", np.array([0, 1, 0])),
        ("lexicon/lengths", np.array([0, 0, 3])),
        ("lexicon/frequencies", np.ones((3, 2), int)),
        ("table/counts", np.ones((1, 3))),
    ],
)
def test_a_file_with_wrong_words_is_refused(name, wrong):
    record = archive.record_of(saved(TextNB().fit(["a é"], [0])))
    record.arrays[f"statistics/block/{name}"] = wrong
    archive.write(record, stream := io.BytesIO())
    with pytest.raises(ValueError, match="invalid"):
        fastnb.load(io.BytesIO(stream.getvalue()))


@every_kind
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
def test_refused_updates_change_nothing(kind, unseen):
    model, expected = (TextNB(kind, unseen=unseen).partial_fit(X, Y, list("abc")) for _ in "12")
    many = " ".join(f"new{i}" for i in range(500))
    for refused, message in [
        (lambda: model.partial_fit([many], ["d"]), "initial classes"),
        (lambda: model.forget([many], ["a"]), "no word 'new0'"),
        (lambda: model.forget(X * 2, np.tile(Y, 2)), "negative"),
        (lambda: model.merge(TextNB(kind, min_length=2).fit([many], ["a"])), "min_length"),
    ]:
        with pytest.raises(ValueError, match=message):
            refused()
        assert saved(model) == saved(expected)
        assert_same(model, expected, [*PROBE, many])


@every_kind
def test_an_update_that_fails_after_adding_its_words(monkeypatch, kind):
    model, expected = TextNB(kind).fit(X, Y), TextNB(kind).fit(X, Y)
    many = [" ".join(f"new{i}" for i in range(500))]
    with monkeypatch.context() as patch:
        patch.setattr("fastnb.engine.statistics.table.CountTable.add", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            model.partial_fit(many, ["d"])
    assert_same(model, expected, many + PROBE)
    for each in (model, expected):
        each.decay(0.5).partial_fit(["new499"], ["a"])
    assert_same(model, expected, many + PROBE)


@pytest.mark.parametrize(
    "option",
    [
        {"lowercase": False},
        {"stop_words": ["w0"]},
        {"ngram_range": (1, 1)},
        {"weighting": "binary"},
    ],
    ids=str,
)
def test_counting_options_are_never_mixed(option):
    (name,), model, empty = option, TextNB().fit(X, Y), TextNB(**option)
    changed = TextNB().fit(X, Y).set_params(**option)
    for refused in (
        lambda: changed.predict(PROBE),
        lambda: changed.partial_fit(X, Y),
        lambda: changed.forget(X, Y),
        lambda: changed.merge(model),
        lambda: saved(changed),
        lambda: empty.merge(model),
    ):
        with pytest.raises(ValueError, match=f"counted with {name}="):
            refused()
    assert not hasattr(empty, "classes_")
    assert_same(changed.set_params(**model.get_params()), model)


@pytest.mark.usefixtures("no_calibration")
def test_scoring_options_need_no_recount():
    model = TextNB(weighting="binary").fit(X, Y)
    for change in (
        {"kind": "bernoulli"},
        {"alpha": 0.1},
        {"min_df": 2},
        {"kind": "complement", "unseen": "ignore"},
        {"min_df": 1, "max_features": 5},
        {"kind": "multinomial", "max_features": None},
        {"kind": None},
    ):
        assert_same(model.set_params(**change), TextNB(**model.get_params()).fit(X, Y))


@every_kind
def test_predicting_while_another_thread_trains(kind):
    model, more = TextNB(kind).fit(X, Y), ([" ".join(f"new{i}" for i in range(999))], ["a"])
    probe = [*PROBE, "new1 new998"]
    states = [
        model.predict_proba(probe),
        TextNB(kind).fit(X, Y).partial_fit(*more).predict_proba(probe),
    ]

    def train():
        for _ in range(100):
            model.partial_fit(*more).forget(*more)

    with ThreadPoolExecutor(1) as executor:
        training, is_done = executor.submit(train), False
        while not is_done:
            is_done, found = training.done(), model.predict_proba(probe)
            assert any(np.allclose(found, state, 1e-9, 0) for state in states)
        training.result()
