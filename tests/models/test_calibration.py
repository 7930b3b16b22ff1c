"""What a default fit promises, and what each later call does with its calibration."""

import copy
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from calibration_cases import both_models, log_loss, numbers_of, pairs_of, rows_for, xor
from numpy.testing import assert_allclose, assert_array_equal
from samples import MODELS, make
from scipy.special import softmax
from stream_cases import opened, saved

from fastnb import MixedNB, TextNB
from fastnb.engine.calibration import sample


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 500)


@both_models
def test_the_default_is_as_sure_as_it_is_right(kind):
    rows, (X, y) = rows_for(kind, 1500), rows_for(kind, 3000, 1)
    model, textbook = kind().fit(*rows), kind(textbook=True).fit(*rows)
    assert textbook.calibration_ is None
    assert log_loss(model, X, y) < 0.9 * log_loss(textbook, X, y)
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.03)
    assert model.score(X, y) > textbook.score(X, y) - 0.015


@both_models
@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.4, 0.3, 0.2, 0.1)])
def test_random_labels_get_about_the_prior(kind, shares):
    y = rows_for(kind, 2000, 5, shares)[1]
    model = kind().fit(rows_for(kind, 2000)[0], y)
    found = model.predict_proba(rows_for(kind, 500, 1)[0])
    prior = np.bincount(y) / len(y)
    assert (prior * np.log(prior / found)).sum(axis=1).mean() < 0.015  # the log-loss that is lost


@both_models
def test_a_row_of_unseen_values_gets_the_prior(kind):
    y = np.arange(3000) % 100 == 0
    cells = np.random.default_rng(0).integers(0, 40, (3000, 3)) // np.where(y, 8, 1)[:, None]
    X, unseen = np.char.add("v", cells.astype(str)), [["new", "newer", "newest"]]
    if kind is TextNB:
        X, unseen = list(map(" ".join, X)), ["new newer newest", ""]
    model = kind().fit(X, y)
    for each in (model, opened(saved(model)), kind().partial_fit(X, y)):
        assert_allclose(each.predict_proba(unseen)[:, 1], 0.01)
        assert not each.predict(unseen).any()


def test_unseen_words_add_nothing_to_the_known():
    model = TextNB().fit(*rows_for(TextNB, 300))
    known, padded = model.predict_proba(["a3", "a3 new newer"])
    assert known.argmax() == padded.argmax() == 0
    assert model.class_count_[0] / 300 < padded[0] <= known[0] + 1e-12


@pytest.mark.parametrize("values", [[0.5, 1.5, 2.25], ["a", "b", "c"]])
def test_a_gap_is_a_value_if_training_had_gaps(values):
    y = np.arange(300) % 4 == 0
    cells = [values[row % 3] for row in range(300)]
    model = MixedNB().fit({"x": [None if gap else x for x, gap in zip(cells, y, strict=True)]}, y)
    assert_allclose(model.predict_proba({"x": [None, values[0]]})[:, 1], [1, 0], atol=0.05)
    without_gaps = MixedNB().fit({"x": cells}, y)
    assert_allclose(without_gaps.predict_proba({"x": [None]}), [[0.75, 0.25]], atol=1e-3)


@pytest.mark.parametrize("as_cells", [lambda X: X, lambda X: (X > 0).astype(str)])
def test_a_fit_finds_the_pair_that_decides(as_cells, small_samples):
    (X, y), (probe, truth) = xor(1500), xor(500, 1)
    model = MixedNB().fit(as_cells(X), y)
    assert ("a", "b") in pairs_of(model)
    assert model.score(as_cells(probe), truth) > 0.9
    assert not pairs_of(MixedNB(pairs=[]).fit(as_cells(X), y))
    assert pairs_of(MixedNB(pairs=[("c", "d")]).fit(as_cells(X), y)) == {("c", "d")}


@both_models
@pytest.mark.parametrize(("n_rows", "gap"), [(400, 0.002), (4000, 0.04)], ids=["all", "sampled"])
def test_the_order_of_the_rows_hardly_matters(kind, n_rows, gap, small_samples):
    (X, y), probe = rows_for(kind, n_rows), rows_for(kind, 300, 1)[0]
    order = y.argsort()
    found, expected = (kind().fit(*rows) for rows in ((X.iloc[order], y[order]), (X, y)))
    assert abs(found.predict_proba(probe) - expected.predict_proba(probe)).mean() < gap


@both_models
def test_a_fit_is_repeatable_on_any_number_of_threads(kind, n_jobs, small_samples):
    rows = rows_for(kind, 900)
    assert numbers_of(kind(n_jobs=n_jobs).fit(*rows)) == pytest.approx(
        numbers_of(kind(n_jobs=1).fit(*rows)), abs=1e-3
    )


def stream_of(X, y):
    table = pa.Table.from_pandas(pd.DataFrame(X).rename(columns=str).assign(label=y))
    return table.to_reader(100)


@both_models
@pytest.mark.parametrize("n_rows", [300, 1200])
def test_a_stream_is_calibrated_like_its_rows(kind, n_rows, small_samples):
    X, y = rows_for(kind, n_rows)
    X, y = X.iloc[y.argsort()], np.sort(y)
    options = {"pairs": []} if kind is MixedNB else {}
    found = kind(**options).fit(stream_of(X, y), "label")
    assert numbers_of(found) == pytest.approx(numbers_of(kind(**options).fit(X, y)), abs=0.02)


def test_a_generator_is_calibrated_like_a_list(small_samples):
    X, y = rows_for(TextNB, 1200)
    assert numbers_of(TextNB().fit(iter(X), y)) == pytest.approx(numbers_of(TextNB().fit(X, y)))


@both_models
def test_updates_keep_the_calibration(kind):
    (X, y), (more, _) = rows_for(kind, 400), rows_for(kind, 20, 1)
    model = kind().fit(X, y)
    before = numbers_of(model)
    assert numbers_of(model.partial_fit(more, y[:20])) == before
    assert numbers_of(model.forget(X[:50], y[:50])) == before
    assert numbers_of(model.decay(0.5)) == before
    assert numbers_of(model.partial_fit(more, [-1] * 20)) == before | {-1: 0}
    assert numbers_of(model.drop_classes([-1])) == before
    assert numbers_of(model.fit(more, y[:20])) != before


@both_models
def test_batches_alone_use_the_fixed_factors(kind):
    (X, y), probe = rows_for(kind, 600), rows_for(kind, 3000, 1)
    model = kind().partial_fit(X[:200], y[:200]).partial_fit(X[200:], y[200:])
    assert model.calibration_ is None
    assert_allclose(model.predict_proba(X), kind().partial_fit(X, y).predict_proba(X))
    assert model.score(*probe) > kind(textbook=True).fit(X, y).score(*probe) - 0.015


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: opened(saved(model))])
def test_chosen_pairs_go_on_learning(duplicate):
    X, y = xor(600)
    model = MixedNB().fit(X, y)
    twin = duplicate(model).partial_fit(X[:300], 1 - y[:300], sample_weight=np.full(300, 9))
    assert twin.score(X, y) < 0.2
    twin.forget(X[:300], 1 - y[:300], np.full(300, 9))
    assert_allclose(twin.predict_proba(X), model.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("model", [TextNB(), MixedNB(pairs=[])], ids=repr)
def test_a_merge_takes_the_mean_by_weight(model):
    kind = type(model)
    first = copy.deepcopy(model).fit(*rows_for(kind, 100))
    second = copy.deepcopy(model).fit(*rows_for(kind, 150, 1), np.full(150, 2))
    ours, theirs = numbers_of(first), numbers_of(second)
    expected = {name: ours[name] / 4 + 3 * theirs[name] / 4 for name in ours}
    assert numbers_of(first.merge(second)) == pytest.approx(expected)
    assert numbers_of(second) == numbers_of(copy.deepcopy(model).merge(second)) == theirs
    batches = copy.deepcopy(model).partial_fit(*rows_for(kind, 100))
    assert numbers_of(copy.deepcopy(batches).merge(second)) == theirs
    assert numbers_of(second.merge(batches)) == theirs


def test_a_merge_keeps_the_pairs_that_both_counted():
    first, second = MixedNB().fit(*xor(600)), MixedNB().fit(*xor(600, 1))
    common = pairs_of(first) & pairs_of(second)
    assert pairs_of(first.merge(second)) == common
    assert first.score(*xor(500, 2)) > 0.9


def test_without_a_common_pair_a_merge_falls_back_on_the_columns():
    rows = xor(600), xor(600, 1, "cd")
    merged, expected = (
        MixedNB(pairs=pairs).fit(*rows[0]).merge(opened(saved(MixedNB(pairs=pairs).fit(*rows[1]))))
        for pairs in (None, [])
    )
    assert numbers_of(merged) == pytest.approx(numbers_of(expected), abs=0.01)


@both_models
def test_a_stored_model_keeps_its_calibration(kind):
    X, y = rows_for(TextNB, 300) if kind is TextNB else xor(300)
    model = kind().fit(X, np.array(["no", "yes", "maybe"])[y])
    for twin in (opened(saved(model)), pickle.loads(pickle.dumps(model))):
        assert twin.calibration_ == model.calibration_
        assert_allclose(twin.predict_proba(X), model.predict_proba(X), 1e-9)
    assert all(word in repr(model.calibration_) for word in ("Factors", "Offset", "yes"))


def repeated_evidence(name, n_rows, seed):
    if name in ("TextNB", "MixedNB"):
        return rows_for(type(make(name)), n_rows, seed)
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, n_rows)
    return random.poisson(0.5 + np.eye(3)[y]).repeat(6, axis=1), y


@pytest.mark.parametrize("name", [*MODELS, "TextNB", "MixedNB"])
def test_calibrate_mends_any_model_and_leaves_its_counts(name):
    learnt, held_out, probe = (repeated_evidence(name, 1000, seed) for seed in range(3))
    model = make(name, **{} if name in MODELS else {"textbook": True}).fit(*learnt)
    before, sizes = log_loss(model, *probe), model.class_count_
    assert model.calibrate(*held_out) is model
    assert log_loss(model, *probe) < 0.95 * before
    assert_array_equal(model.class_count_, sizes)
    assert_allclose(opened(saved(model)).predict_proba(probe[0]), model.predict_proba(probe[0]))
    best = model.predict_proba(probe[0]).argmax(axis=1)
    assert_array_equal(model.predict(probe[0]), best)
    assert log_loss(model.fit(*learnt), *probe) == pytest.approx(before)


@both_models
def test_calibrate_follows_the_weights_of_its_rows(kind):
    model, (X, y) = kind().fit(*rows_for(kind, 600)), rows_for(kind, 900, 1)
    expected = numbers_of(model.calibrate(X[:500], y[:500]))
    y[500:] = 0
    assert numbers_of(model.calibrate(X, y, np.arange(900) < 500)) == pytest.approx(expected, 1e-3)


@both_models
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, y: (X, y + 7),
        lambda X, y: (X, y[1:]),
        lambda X, y: (X[:0], y[:0]),
        lambda X, y: (X, y, np.zeros(len(y))),
        lambda X, y: (X, y, np.full(len(y), -1)),
        lambda X, y: (X, np.where(y, y, np.nan)),
    ],
)
@pytest.mark.parametrize("call", ["calibrate", "fit"])
def test_a_call_that_fails_changes_nothing(kind, spoil, call):
    X, y = rows_for(kind, 60)
    model, arguments = kind().fit(X, y), spoil(X, y)
    if call == "fit" and 7 in arguments[1]:
        arguments = X, [0, "a"] * 29
    before = saved(model)
    with pytest.raises(ValueError):  # noqa: PT011
        getattr(model, call)(*arguments)
    assert saved(model) == before


@both_models
def test_an_interrupted_calibration_changes_nothing(kind, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    model = kind().fit(*rows_for(kind, 60))
    before = saved(model)
    monkeypatch.setattr("fastnb.engine.calibration.fitting.Fitting.solve", interrupt)
    for call in (model.fit, model.calibrate):
        with pytest.raises(KeyboardInterrupt):
            call(*rows_for(kind, 80, 1))
        assert saved(model) == before


@both_models
def test_a_temperature_and_a_prior_act_on_top(kind):
    X, y = rows_for(kind, 300)
    plain, prior = kind().fit(X, y), np.array([0.1, 0.2, 0.7])
    logs = plain.predict_log_proba(X)
    assert_allclose(kind(temperature=3.0).fit(X, y).predict_proba(X), softmax(logs / 3, 1))
    shifted = softmax(logs + np.log(prior / np.bincount(y)), 1)
    assert_allclose(kind(class_prior=prior).fit(X, y).predict_proba(X), shifted)
    assert_allclose(plain.set_params(class_prior=prior).predict_proba(X), shifted)


@pytest.mark.parametrize("is_set_later", [False, True])
def test_a_column_of_weight_zero_says_nothing_even_in_a_pair(is_set_later):
    (X, y), silence = xor(600), {"column_weights": {"a": 0}}
    model = MixedNB(**{} if is_set_later else silence).fit(X, y).set_params(**silence)
    assert_allclose(model.predict_proba(X), model.predict_proba(X.assign(a=-X.a)))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (TextNB, {"kind": "multinomial", "weighting": "binary", "ngram_range": (1, 3)}),
        (TextNB, {"kind": "bernoulli", "ngram_range": (1, 1)}),
        (MixedNB, {"numeric": "kernel"}),
    ],
)
def test_options_that_the_user_sets_win_in_both_modes(kind, options):
    (X, y), options = rows_for(kind, 200), options | {"alpha": 0.7, "unseen": "smooth"}
    models = [kind(textbook=flag, **options).partial_fit(X, y) for flag in (False, True)]
    ours, theirs = (m.predict_joint_log_proba(X) - m.class_log_prior_ for m in models)
    assert_allclose(ours / theirs, ours[0, 0] / theirs[0, 0])  # but for the fixed factor
    probe = rows_for(kind, 500, 1)
    assert log_loss(models[0].fit(X, y), *probe) < log_loss(models[1], *probe)


@both_models
def test_textbook_must_be_a_flag(kind):
    with pytest.raises(ValueError, match="textbook"):
        kind(textbook="no").fit(*rows_for(kind, 20))
