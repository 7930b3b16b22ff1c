"""Default models on the smallest, oddest and largest input, and their damaged files."""

import io
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from calibration_cases import both_models, log_loss, numbers_of, rows_for, xor
from numpy.testing import assert_allclose, assert_array_equal
from stream_cases import opened, saved
from test_model_file import members_of, npy, packed, with_manifest

from fastnb import MixedNB, TextNB

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


def assert_sane(model, X):
    found = model.predict_proba(X)
    assert_allclose(found.sum(axis=1), 1)
    assert_allclose(opened(saved(model)).predict_proba(X), found, atol=1e-9)
    return found


SEPARABLE = {
    "text": lambda y: [
        f"the {'good fine' if own else 'bad poor'} w{at}" for at, own in enumerate(y)
    ],
    "numbers": lambda y: {"x": 10 * y + np.arange(len(y)) / 20},
    "categories": lambda y: {"x": np.where(y, "yes", "no")},
}


@pytest.mark.parametrize("cells", SEPARABLE)
@pytest.mark.parametrize(
    "sizes", [(1, 1), (2, 1), (2, 2), (3, 2), (5, 3), (10, 10), (17, 3)], ids=str
)
def test_a_few_rows_that_are_plainly_apart_are_learnt(cells, sizes):
    y = np.repeat([0, 1], sizes)
    X = SEPARABLE[cells](y)
    model = (TextNB if cells == "text" else MixedNB)().fit(X, y)
    assert_array_equal(assert_sane(model, X).argmax(axis=1), y)


@both_models
@pytest.mark.parametrize("n_rows", [2, 3, 5, 8, 20])
def test_a_few_noisy_rows_make_no_model_sure(kind, n_rows):
    probe, losses = rows_for(kind, 200, 99, (0.5, 0.5)), []
    for seed in range(5):
        X, y = rows_for(kind, 100, seed, (0.5, 0.5))
        rows = [np.flatnonzero(y == at % 2)[at] for at in range(n_rows)]
        losses.append(log_loss(kind().fit(X.iloc[rows], y[rows]), *probe))
    assert np.mean(losses) < 1.5  # a textbook table's is over 15 at five rows


@both_models
@pytest.mark.parametrize("n_rows", [1, 30])
def test_one_class(kind, n_rows):
    X, y = rows_for(kind, 200)
    model = kind().fit(X[:n_rows], [0] * n_rows)
    assert_array_equal(assert_sane(model, X), 1)
    assert_array_equal(assert_sane(model.calibrate(X, 0 * y), X), 1)
    assert model.partial_fit(X, y).score(X, y) > 0.55


@both_models
def test_a_class_of_one_row_is_neither_lost_nor_favoured(kind):
    X, y = rows_for(kind, 300)
    y[0] = 3
    found = assert_sane(kind().fit(X, y), X)[:, 3]
    assert found[0] > 1 / 300
    assert found[1:].mean() < 0.02


@both_models
def test_a_class_without_rows_is_never_the_answer(kind):
    (X, y), held_out = rows_for(kind, 300), rows_for(kind, 300, 1)
    declared = kind().partial_fit(X, y, [0, 1, 2, 3]).calibrate(*held_out)
    weightless = kind().fit(X, np.append(3, y[1:]), np.arange(300) > 0)
    for model in (declared, weightless):
        assert_array_equal(assert_sane(model, X)[:, 3], 0)
        assert model.score(*held_out) > 0.55


@both_models
def test_calibrating_on_some_classes_leaves_the_others_possible(kind):
    (X, y), model = rows_for(kind, 600, 1), kind().fit(*rows_for(kind, 300))
    assert assert_sane(model.calibrate(X[y < 2], y[y < 2]), X)[y == 2, 2].mean() > 0.01


@both_models
def test_rows_of_weight_zero_are_as_if_absent(kind):
    (X, y), is_kept = rows_for(kind, 400), np.arange(400) % 3 > 0
    found = kind().fit(X, np.where(is_kept, y, 0), is_kept).predict_proba(X)
    assert_allclose(found, kind().fit(X[is_kept], y[is_kept]).predict_proba(X), atol=1e-3)


@both_models
@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1 / 600, 1e3, 1e12, 1e30])
def test_the_scale_of_the_weights_leaves_a_useful_model(kind, scale):
    rows, probe = rows_for(kind, 600), rows_for(kind, 600, 1)
    model = kind().fit(*rows, np.full(600, scale))
    assert_sane(model, probe[0])
    assert log_loss(model, *probe) < log_loss(kind().fit(*rows), *probe) + 0.1


@both_models
def test_one_row_may_outweigh_all_the_others(kind):
    X, y = rows_for(kind, 200)
    assert_sane(kind().fit(X, y, np.append(1e30, np.geomspace(1e-30, 1, 199))), X)


@pytest.mark.parametrize(
    "spread",
    [
        lambda x: x * 1e280,
        lambda x: x * 1e-300,
        lambda x: x * 1e-320,
        lambda x: x + 1.7e9,
        lambda x: -x - 1e12,
        lambda x: np.exp(60 * x),
        lambda x: np.append([1.7e308, -1.7e308, 0.0, -0.0], x[4:]),
        lambda x: (x * 1e17).astype(np.int64),
    ],
)
def test_only_the_order_of_numbers_matters(spread):
    x = np.random.default_rng(0).normal(size=6000)
    X, y = {"x": spread(x)}, abs(x - 0.3) < 0.5
    assert (assert_sane(MixedNB().fit(X, y), X).argmax(axis=1) == y).mean() > 0.97


def test_constant_and_empty_columns_say_nothing():
    X, y = rows_for(MixedNB, 400)
    idle = pd.DataFrame({"one": 1.5, "same": "a", "none": None, "nan": np.nan}, X.index)
    assert_allclose(assert_sane(MixedNB().fit(idle, y), idle) - np.bincount(y) / 400, 0, atol=1e-3)
    found = assert_sane(MixedNB().fit(X.join(idle), y), X.join(idle))
    assert abs(found - MixedNB().fit(X, y).predict_proba(X)).mean() < 0.02


def many_classes_of_text():
    y = np.arange(6000) % 3000
    return TextNB(), [f"all w{own} v{own} u{at % 7}" for at, own in enumerate(y)], y


def many_classes_of_a_table():
    y = np.arange(4000) % 2000
    return (
        MixedNB(),
        pd.DataFrame({"a": (y % 50).astype(str), "b": y // 50}).assign(a=lambda X: "v" + X.a),
        y,
    )


def many_columns():
    y = np.arange(200) % 2
    return MixedNB(), np.random.default_rng(0).normal(y[:, None] / 4, size=(200, 400)), y


def many_of_both():
    y = np.arange(1000) % 500
    return MixedNB(), np.random.default_rng(0).normal(size=(500, 100))[y], y


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [many_classes_of_text, many_classes_of_a_table, many_columns, many_of_both]
)
def test_thousands_of_classes_or_columns_fit_in_little_memory(case):
    model, X, y = case()
    tracemalloc.start()
    try:
        model.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 400e6
    assert model.score(X[:200], y[:200]) > 0.95


CALIBRATION = "statistics/calibration/"


@pytest.fixture(scope="module")
def contents():
    return saved(MixedNB().fit(*xor(300)))


@pytest.mark.parametrize("name", ["factors", "offsets", "alone/factors", "alone/offsets"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda numbers: numbers[1:],
        lambda numbers: numbers[:, None],
        lambda numbers: numbers + np.nan,
        lambda numbers: numbers - np.inf,
        lambda numbers: numbers + 1e300,
        lambda numbers: numbers.astype(str),
        None,
    ],
)
def test_damaged_numbers_are_refused(contents, name, damage):
    members, name = members_of(contents), f"{CALIBRATION}{name}.npy"
    numbers = np.load(io.BytesIO(members.pop(name)))
    with pytest.raises(ValueError, match="invalid"):
        opened(packed(members | ({name: npy(damage(numbers))} if damage else {})))


@pytest.mark.parametrize("name", ["views", "alone/views"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda names: None,
        lambda names: names[1:],
        lambda names: [{}, *names[1:]],
        lambda names: [[None], *names[1:]],
    ],
)
def test_damaged_names_are_refused(contents, name, damage):
    names = json.loads(members_of(contents)["model.json"])["values"][CALIBRATION + name]
    with pytest.raises(ValueError, match="invalid"):
        opened(with_manifest(contents, {CALIBRATION + name: damage(names)}))


@pytest.mark.parametrize("scale", [None, "1", 0.0, -1.0, 1e308])
def test_a_damaged_scale_is_refused(contents, scale):
    with pytest.raises(ValueError, match="invalid"):
        opened(with_manifest(contents, {CALIBRATION + "scale": scale}))


@pytest.mark.parametrize("odd", [7, "x", [], [1, 2, 3]], ids=str)
@pytest.mark.parametrize("name", ["views", "alone/views"])
def test_a_view_of_no_term_is_refused_or_harmless(contents, name, odd):
    names = json.loads(members_of(contents)["model.json"])["values"][CALIBRATION + name]
    try:
        model = opened(with_manifest(contents, {CALIBRATION + name: [odd, *names[1:]]}))
    except ValueError:
        return
    assert repr(model.calibration_)
    assert_sane(model.merge(opened(contents)).partial_fit(*xor(9)), xor(9)[0])


@both_models
@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False]),
        np.array([2**63 + 1, 3], np.uint64),
        np.array([1, -2], np.float32),
        np.array(["a\0", "\ud800"], object),
        np.array([b"x", b"\xff"]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_the_offsets_of_any_labels_are_saved(kind, labels):
    X, y = rows_for(kind, 100, shares=(0.7, 0.3))
    model = kind().fit(X, labels[y])
    assert numbers_of(opened(saved(model))) == numbers_of(model)
