import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from evaluation_cases import LAYOUTS, MATRIX_MODELS, MODELS, make, sample
from export_cases import default, only_unseen
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn import naive_bayes

from fastnb import (
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    MixedNB,
    MultinomialNB,
    TextNB,
)
from fastnb.engine.scoring import evidence
from fastnb.engine.weights.terms import Linear

CLASSES = ["a", "b", "c"]
ALL = 10_000


def assert_adds_up(model, X, top=ALL, is_complete=True):
    explanations = model.explain(X, top)
    assert [found.label for found in explanations] == model.predict(X).tolist()
    for found, logs in zip(explanations, model.predict_log_proba(X), strict=True):
        by_class = dict(zip(model.classes_.tolist(), logs, strict=True))
        best, second = np.sort(logs)[:-3:-1]
        assert found.rival != found.label
        assert by_class[found.rival] == second
        assert found.log_odds == best - second
        values = [value for _, value in found.contributions]
        assert len(values) <= top
        assert values == sorted(values, key=abs, reverse=True)
        assert_allclose(found.prior + sum(values) + found.rest, found.log_odds, 1e-9, 1e-9, False)
        assert not is_complete or abs(found.rest) < 1e-8
    return explanations


def assert_contributions(model, X, scores_of, is_complete=True):
    """`scores_of(row)` maps each feature to what it adds to every class's score."""
    for row, found in enumerate(assert_adds_up(model, X, is_complete=is_complete)):
        label, rival = CLASSES.index(found.label), CLASSES.index(found.rival)
        expected = {
            feature: (scores[label] - scores[rival]) / model.temperature
            for feature, scores in scores_of(row).items()
        }
        listed = dict(found.contributions)
        assert len(listed) == len(found.contributions)
        assert dict.fromkeys(expected, 0) | listed == pytest.approx(expected, abs=1e-9)


def cell_scores(peer, column, value):
    if isinstance(peer, naive_bayes.GaussianNB):
        return stats.norm.logpdf(value, peer.theta_[:, column], peer.var_[:, column] ** 0.5)
    if isinstance(peer, naive_bayes.CategoricalNB):
        return peer.feature_log_prob_[column][:, int(value)]
    logs = peer.feature_log_prob_[:, column]
    if isinstance(peer, naive_bayes.BernoulliNB):
        return logs if value > peer.binarize else np.log1p(-np.exp(logs))
    return value * logs


@pytest.mark.parametrize("layout", ["C", "Fortran float32", "int64", "CSR 64-bit", "frame"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in MATRIX_MODELS),
        (ComplementNB, {"norm": True}),
        (BernoulliNB, {"binarize": 1.0}),
        (MultinomialNB, {"fit_prior": False}),
    ],
)
def test_contributions_follow_scikit_learns_weights(kind, options, layout):
    X, y = sample(kind)
    peer = getattr(naive_bayes, kind.__name__)(**options).fit(X, y)
    given = LAYOUTS[layout](X)
    names = getattr(given, "columns", range(6))
    assert_contributions(
        kind(temperature=2.5, **options).fit(given, y),
        given,
        lambda row: {name: cell_scores(peer, j, X[row, j]) for j, name in enumerate(names)},
    )


@pytest.mark.parametrize("layout", ["C", "CSR"])
@pytest.mark.parametrize("kind", [GaussianNB, BernoulliNB, CategoricalNB])
def test_a_missing_cell_contributes_nothing(kind, layout):
    X, y = sample(kind)
    X[::2, 1] = X[:, 2] = X[y == "a", 3] = np.nan
    X = LAYOUTS[layout](X)
    for found in assert_adds_up(kind().fit(X, y), X)[::2]:
        assert not {1, 2} & dict(found.contributions).keys()


@pytest.mark.parametrize("kind", MATRIX_MODELS)
def test_a_cell_stored_twice_is_one_feature(kind):
    model = kind().fit(*sample(kind))
    X = sparse.csr_array(([1.0, 2, 1], [4, 0, 4], [0, 3]), (1, 6))
    assert assert_adds_up(model, X)[0].contributions == model.explain(X.toarray())[0].contributions


def wide_presence(spread, n=90, width=3000):
    """Columns whose shares fall off as words' do, or are all alike."""
    rng = np.random.default_rng(0)
    shares = 0.9 / np.arange(1, width + 1) ** 0.7 if spread == "falling" else np.full(width, 0.5)
    X = (rng.random((n, width)) < rng.permutation(shares)) * rng.uniform(0.05, 1, (n, width))
    X[1], X[2], X[3, ::5], X[4, ::2] = 0, 1, np.nan, 0.1
    return X, np.arange(n) % 4


def explained_from_every_column(model, X, top):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evidence, "SHORTLIST", np.inf)
        return model.explain(X, top)


@pytest.mark.parametrize("spread", ["falling", "level"])
@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("layout", ["C", "CSR", "CSR float32"])
@pytest.mark.parametrize(
    "options",
    [{}, {"binarize": 0.1, "temperature": 3.0}, {"binarize": None}, {"alpha": 0}],
    ids=str,
)
@pytest.mark.covering(2)
@pytest.mark.filterwarnings("ignore:In some rows every class was ruled out")
def test_absent_columns_are_listed_as_if_all_were_ranked(spread, form, layout, options, use_form):
    X, y = wide_presence(spread)
    use_form(form)
    X = LAYOUTS[layout](X)
    model = BernoulliNB(**options).fit(X[10:], y[10:])
    for top in (0, 3, 10, 700, ALL, 1):
        assert model.explain(X[:10], top) == explained_from_every_column(model, X[:10], top)
    model.partial_fit(X[:10], y[:10])
    assert model.explain(X[:20]) == explained_from_every_column(model, X[:20], 10)


def test_a_row_of_presence_is_explained_from_few_columns(monkeypatch):
    X, y = wide_presence("falling", n=400, width=20_000)
    model, seen, cell_scores = BernoulliNB().fit(X, y), [], Linear.cell_scores
    monkeypatch.setattr(Linear, "cell_scores", lambda *a: seen.append(len(a[1])) or cell_scores(*a))
    model.explain(sparse.csr_array(X[10:50]))
    assert sum(n >= 2000 for n in seen) <= 6 < len(seen) - 30  # a ranking for each pair of classes


@pytest.mark.parametrize("n_classes", [2, 3, 7, 16, 37])
def test_each_gaussian_class_is_set_against_the_others_pooled(n_classes):
    rng, y = np.random.default_rng(0), np.arange(20 * n_classes) % n_classes
    X = rng.normal(y[:, None] / 5, size=(len(y), 4))
    X[y == 1, 0] += 1e9  # subtracting this class from the whole would leave no digits
    X[y == 0, 1] = X[y > 0, 2] = np.nan
    for label, found in GaussianNB(var_smoothing=0).fit(X, y).top_features().items():
        for column, value in found:
            inside, others = (
                x[~np.isnan(x)] for x in (X[y == label, column], X[y != label, column])
            )
            expected = 0
            if len(inside) and len(others):
                ratio, gap = inside.var() / others.var(), inside.mean() - others.mean()
                expected = (ratio + gap**2 / others.var() - 1 - np.log(ratio)) / 2
            assert value == pytest.approx(expected, 1e-6)


def test_fractions_of_presence():
    X, y = sample(BernoulliNB)
    assert_adds_up(BernoulliNB(binarize=None).fit(X / 11, y), X / 11)


@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
def test_an_unseen_category(unseen):
    model = CategoricalNB(unseen=unseen).fit(*sample(CategoricalNB, n=61))
    assert_adds_up(model, np.eye(6) * 50)


def word_counts(texts, y, binary):
    counts = [Counter() for _ in CLASSES]
    for text, label in zip(texts, y, strict=True):
        counts[CLASSES.index(label)].update(set(text.split()) if binary else text.split())
    return {
        word: np.array([by_word[word] for by_word in counts]) for word in sum(counts, Counter())
    }


@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
def test_words(kind, unseen):
    texts, y = sample(TextNB, n=61)
    counts = word_counts(texts, y, binary=kind == "bernoulli")
    totals, sizes = sum(counts.values()), np.unique(y, return_counts=True)[1]
    probes = [*texts[:20], "", "new new newer w3"]

    def score(word, times):
        of_word = counts.get(word, np.zeros(3))
        if kind == "bernoulli":
            return np.log((of_word + 1) / (sizes + 2))
        if kind == "complement":
            return -times * np.log(
                (of_word.sum() - of_word + 1) / (totals.sum() - totals + len(counts))
            )
        return times * np.log((of_word + 1) / (totals + len(counts)))

    def scores_of(row):
        words = Counter(
            word for word in probes[row].split() if word in counts or unseen == "smooth"
        )
        return {word: score(word, times) for word, times in words.items()}

    model = TextNB(kind, unseen=unseen, temperature=0.5, textbook=True).fit(texts, y)
    assert_contributions(model, probes, scores_of, is_complete=kind != "bernoulli")
    if kind == "bernoulli":
        (found,) = model.explain(["w3"])
        absent = sum(np.log1p(-np.exp(score(word, 1))) for word in counts if word != "w3") / 0.5
        gap = absent[CLASSES.index(found.label)] - absent[CLASSES.index(found.rival)]
        assert_allclose(found.rest, gap)


@pytest.mark.parametrize(
    "options",
    [{"weighting": "log-l2"}, {"min_df": 3}, {"max_features": 5}, {"ngram_range": (1, 2)}],
    ids=str,
)
def test_text_options(options):
    assert_adds_up(TextNB(**options).fit(*sample(TextNB)), sample(TextNB, seed=1)[0])


@pytest.mark.parametrize("numeric", ["gaussian", "kernel", "bins"])
def test_a_tables_column_contributes_what_it_does_alone(numeric):
    X, y = sample(MixedNB, n=200)
    X.loc[::9, "colour"] = None
    kinds = {"size": numeric, "visits": "poisson", "colour": "categorical", "note": "text"}
    model = MixedNB(kinds, temperature=2.0, textbook=True).fit(X[30:], y[30:])
    alone = {
        name: MixedNB({name: kind}, textbook=True)
        .fit(X[[name]][30:], y[30:])
        .predict_joint_log_proba(X[[name]])
        - model.class_log_prior_
        for name, kind in kinds.items()
    }
    for row, found in enumerate(assert_adds_up(model, X.iloc[:30, ::-1])):
        label, rival = CLASSES.index(found.label), CLASSES.index(found.rival)
        for name, scores in alone.items():
            summed = sum(
                value for feature, value in found.contributions if feature.startswith(name)
            )
            assert_allclose(summed, (scores[row, label] - scores[row, rival]) / 2, atol=1e-9)


def test_a_default_table_lists_each_column_gap_and_pair_once():
    model, rows = default(temperature=2.0)
    explanations = assert_adds_up(model, rows)
    for found in explanations:
        assert len(found.cells) == len(found.contributions)
        assert found.cells.keys() <= model.calibration_.factors.keys()
    gap = explanations[rows["u"].isna().argmax()]
    assert gap.cells["u"] is None
    assert "u is missing" in repr(gap)
    assert "v" not in explanations[5].cells  # in training it had no gaps
    whole = explanations[rows.dropna().index[-1]]
    assert re.search(r"u = \S+ & v = \S+", repr(whole))


def test_a_row_of_only_unseen_values_is_explained_by_the_prior_alone():
    table, rows = only_unseen()
    text = TextNB().fit(*sample(TextNB, n=61))
    for model, X in ((table, rows[:1]), (text, ["never met"])):
        (found,) = assert_adds_up(model, X)
        sizes = np.sort(model.class_count_)
        assert np.ptp(list(model.calibration_.offsets.values())) > 0.01
        assert found.contributions == []
        assert found.prior == pytest.approx(np.log(sizes[-1] / sizes[-2]))


@pytest.mark.parametrize("kind", MATRIX_MODELS)
def test_a_calibrated_model(kind):
    X, y = sample(kind)
    assert_adds_up(kind().fit(X, y).calibrate(*sample(kind, seed=1)), X)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("top", [0, 2])
def test_what_is_not_listed_is_in_the_rest(kind, top):
    X, y = sample(kind)
    model = make(kind).fit(X, y)
    for short, whole in zip(assert_adds_up(model, X, top, False), model.explain(X), strict=True):
        assert short.contributions == whole.contributions[:top]


@pytest.mark.parametrize("temperature", [1.0, 3.0])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in MODELS if kind is not GaussianNB),
        (TextNB, {"kind": "complement"}),
        (TextNB, {"kind": "bernoulli"}),
    ],
)
def test_no_smoothing(kind, options, temperature):
    X, y = sample(kind, n=7)
    model = make(kind, alpha=0, temperature=temperature, **options)
    probes = sample(kind, seed=1)[0]
    for top in (0, 1):
        assert_adds_up(model.fit(X, y), probes, top, is_complete=False)
    assert_adds_up(model, probes, is_complete=options.get("kind") != "bernoulli")


def test_a_feature_that_rules_the_rival_out():
    model = MultinomialNB(alpha=0).fit([[2, 0, 1], [1, 1, 0], [1, 1, 0]], [0, 1, 1])
    certain, neither = model.explain([[1, 0, 1], [0, 1, 1]])
    assert certain.contributions == [(2, np.inf), (0, pytest.approx(np.log(4 / 3)))]
    assert (certain.log_odds, certain.rest) == (np.inf, 0)
    assert (neither.label, neither.contributions) == (1, [])
    assert_allclose([neither.prior, neither.log_odds], np.log(2))


@pytest.mark.parametrize("kind", MODELS)
def test_a_rival_with_no_weight(kind):
    X, y = sample(kind)
    assert_adds_up(make(kind).fit(X, y, y == "b"), X)


@pytest.mark.parametrize("kind", MODELS)
def test_a_single_class(kind):
    X, _ = sample(kind)
    model = make(kind).fit(X, ["a"] * 60)
    found = model.explain(X)[0]
    assert (found.label, found.rival, found.log_odds, found.contributions) == ("a", None, 0, [])
    assert np.isfinite([value for _, value in model.top_features()["a"]]).all()


def test_printing_spells_out_control_characters():
    X = pd.DataFrame({"a\x1b[31m": [2, 0], "b": [0, 2]})
    assert repr(MultinomialNB().fit(X, ["yes\n", "no"]).explain(X)[0]).splitlines() == [
        r"yes\n rather than no: log odds 2.197",
        "  (prior)        +0.000",
        r"  a\x1b[31m = 2  +2.197",
        "  (the rest)     +0.000",
    ]


@pytest.mark.parametrize("count", [-1, 1.5, None, True])
def test_a_bad_count(count):
    X, y = sample(GaussianNB)
    with pytest.raises(ValueError, match="top must be an integer"):
        GaussianNB().fit(X, y).explain(X, count)
    with pytest.raises(ValueError, match="n must be an integer"):
        GaussianNB().fit(X, y).top_features(count)


@pytest.mark.parametrize("kind", MODELS)
def test_an_unfitted_model(kind):
    with pytest.raises(ValueError, match="not fitted"):
        kind().explain(sample(kind)[0])
    with pytest.raises(ValueError, match="not fitted"):
        kind().top_features()


def ratios(inside, others, inside_total, others_total, k):
    """For the features that the class has had, with alpha = 0.5."""
    return {
        name: np.log((count + 0.5) / (inside_total + k / 2))
        - np.log((others[name] + 0.5) / (others_total + k / 2))
        for name, count in inside.items()
        if count
    }


def count_twin(inside, others):
    return ratios(
        inside.sum(), others.sum(), inside.sum().sum(), others.sum().sum(), inside.shape[1]
    )


def presence_twin(inside, others):
    found = {}
    for name in inside:
        present = ({name: (side[name] > 0).sum()} for side in (inside, others))
        found |= ratios(*present, inside[name].count(), others[name].count(), 2)
    return found


def category_twin(inside, others, n_values):
    found = {}
    for name in inside:
        counts = (Counter(f"{name}={v}" for v in side[name].dropna()) for side in (inside, others))
        found |= ratios(*counts, inside[name].count(), others[name].count(), n_values[name])
    return found


def normal_twin(inside, others):
    found = {}
    for name in inside:
        ours, theirs = (stats.norm(s[name].mean(), s[name].std(ddof=0)) for s in (inside, others))
        x = np.linspace(*ours.interval(1 - 1e-12), 2001)
        found[name] = (ours.pdf(x) * (ours.logpdf(x) - theirs.logpdf(x))).sum() * (x[1] - x[0])
    return found


def assert_top_features(model, table, y, twin):
    tops, short = model.top_features(ALL), model.top_features(2)
    assert list(tops) == CLASSES
    for label, found in tops.items():
        named = {re.sub(" ?= ?", "=", name): value for name, value in found}
        assert named == pytest.approx(twin(table[y == label], table[y != label]), abs=1e-7)
        assert list(named.values()) == sorted(named.values(), reverse=True)
        assert short[label] == found[:2]


@pytest.mark.parametrize("kind", MATRIX_MODELS)
def test_top_features(kind):
    X, y = sample(kind)
    X = LAYOUTS["frame"](X.astype(int)).astype("Int64")
    if kind in (BernoulliNB, GaussianNB, CategoricalNB):
        X.iloc[::5, 1] = None
    twin = {
        BernoulliNB: presence_twin,
        GaussianNB: normal_twin,
        CategoricalNB: lambda inside, others: category_twin(inside, others, X.max() + 1),
    }.get(kind, count_twin)
    model = kind() if kind is GaussianNB else kind(alpha=0.5)
    assert_top_features(model.fit(X.astype(float), y), X, y, twin)


@pytest.mark.parametrize("min_df", [1, 3])
@pytest.mark.parametrize("kind", ["multinomial", "complement", "bernoulli"])
def test_top_words(kind, min_df):
    texts, y = sample(TextNB)
    table = pd.DataFrame([Counter(text.split()) for text in texts]).fillna(0)
    table = table.loc[:, (table > 0).sum() >= min_df]
    model = TextNB(kind, alpha=0.5, min_df=min_df, textbook=True).fit(texts, y)
    assert_top_features(model, table, y, presence_twin if kind == "bernoulli" else count_twin)


def test_top_features_of_a_table():
    X, y = sample(MixedNB)
    X = X.drop(columns="visits")
    words = pd.DataFrame([Counter(text.split()) for text in X["note"]]).add_prefix("note: ")

    def twin(inside, others):
        return (
            normal_twin(inside[["size"]], others[["size"]])
            | category_twin(inside[["colour"]], others[["colour"]], X.nunique())
            | count_twin(words.loc[inside.index], words.loc[others.index])
        )

    model = MixedNB({"note": "text"}, alpha=0.5, textbook=True)
    assert_top_features(model.fit(X, y), X, y, twin)


@pytest.mark.parametrize("step", [1, -1])
def test_columns_that_tie_keep_their_order(step, cpu_level):
    """Each column's ratio is 5/3, from other counts."""
    sizes = {f"x{n}": (5 * n, 3 * n) for n in range(1, 9)[::step]}
    X = {
        name: ["a" if i < size else "b" for size in by_class for i in range(50)]
        for name, by_class in sizes.items()
    }
    model = MixedNB(alpha=0, textbook=True).fit(X, [0] * 50 + [1] * 50)
    (explanation,) = model.explain([dict.fromkeys(sizes, "a")])
    assert [name for name, _ in explanation.contributions] == list(sizes)
