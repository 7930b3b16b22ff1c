"""However the rows arrive or leave, the model is that of one fit."""

import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from mixed_cases import KINDS, assert_same_model, random_table, through_file
from stream_cases import saved

from fastnb import MixedNB

FEW, MANY = 300, 9000  # more distinct values than a grid has cells


@pytest.fixture(params=["textbook", "default"])
def blank(request, no_calibration):
    kinds = {kind: kind for kind in KINDS}
    if request.param == "textbook":
        return partial(MixedNB, kinds, textbook=True)
    return partial(MixedNB, kinds | {"gaussian": "levels"})


@pytest.fixture(scope="module", params=[FEW, MANY])
def rows(request):
    X, y = random_table(request.param)
    return X, y, np.random.default_rng(1).choice([0, 0.3, 1, 2.5], len(y))


def batches(rows, order):
    X, y, weights = rows
    for part in np.split(order, [1, 4, len(y) // 3, len(y) // 2]):
        yield {"X": X.iloc[part], "y": y[part], "sample_weight": weights[part]}


@pytest.mark.parametrize("by", ["chance", "label", "kernel"])
def test_any_batches(blank, rows, by):
    X, y, _ = rows
    keys = {"chance": X.index * 7919 % len(y), "label": -y, "kernel": X["kernel"].to_numpy()}
    model = blank()
    for batch in batches(rows, np.argsort(keys[by])):
        model.partial_fit(**batch)
        if model.class_count_.any():
            model.predict(X[:2])  # the weights derived here must not outlive the next batch
    assert_same_model(model, blank().fit(*rows))


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 2, 0, 3, 1]])
def test_any_order_of_merges(blank, rows, order):
    parts = [blank().partial_fit(**batch) for batch in batches(rows, np.argsort(rows[1]))]
    model = blank()
    for at in order:
        model.merge(parts[at])
    assert_same_model(model, blank().fit(*rows))


def test_forget(blank, rows):
    X, y, _ = rows
    more = X[:100].assign(categorical="new", text="new words")  # on the same grid
    labels = np.append(y[:50], [7] * 50)
    model = blank().fit(*rows).partial_fit(more, labels)
    assert_same_model(model.forget(more, labels), blank().fit(*rows))
    assert "new" not in model.tables().frequency["categorical"]


def test_forget_takes_cells_off_an_exact_grid(blank):
    X, y = random_table(FEW)
    assert_same_model(blank().fit(X, y).forget(X[100:], y[100:]), blank().fit(X[:100], y[:100]))


def test_forget_everything_and_start_again(blank, rows):
    X, y = random_table(FEW)
    model = blank().fit(X, y).forget(X, y)
    assert_same_model(model.partial_fit(*rows[:2]), blank().fit(*rows[:2]))


def test_decay(blank, rows):
    X, y, weights = rows
    model = blank().fit(X[:200], y[:200], weights[:200]).decay(0.25)
    model.partial_fit(X[200:], y[200:], sample_weight=weights[200:])
    assert_same_model(model, blank().fit(X, y, weights * np.where(X.index < 200, 0.25, 1)))


def test_weights_are_repeats(blank, rows):
    X, y, _ = rows
    X = X.assign(categorical=X["categorical"].mask(X.index == 0, "only in a row of no weight"))
    times = np.arange(len(y)) % 3
    repeated = blank().fit(X.loc[X.index.repeat(times)], y.repeat(times))
    assert_same_model(blank().fit(X, y, times), repeated)


@pytest.mark.parametrize(
    "duplicate", [through_file, copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))]
)
def test_a_duplicate_learns_on(blank, rows, duplicate):
    X, y, _ = rows
    half = len(y) // 2
    model = blank().fit(X[:half], y[:half])
    before = saved(model)
    assert_same_model(duplicate(model).partial_fit(X[half:], y[half:]), blank().fit(X, y))
    assert saved(model) == before


@pytest.mark.parametrize("numeric", [*KINDS[:3], "levels"])
@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_column_that_starts_all_missing_is_settled_by_its_first_values(
    numeric, gap, no_calibration
):
    X, y = random_table(FEW)
    X["text"] = X["text"] + " and a few more words"
    first = pd.DataFrame(gap, range(4), X.columns), [0, 2, 2, 5]
    expected = MixedNB(numeric=numeric).fit(
        pd.concat([X, X[:4].mask(np.ones((4, 6), bool))]), np.append(y, first[1])
    )
    assert list(expected.columns_.values()) == [numeric] * 4 + ["categorical", "text"]
    empty = MixedNB(numeric=numeric).fit(*first)
    assert empty.predict_proba(X[:1]).tolist() == [pytest.approx([0.25, 0.5, 0.25])]
    assert_same_model(through_file(empty).partial_fit(X, y), expected)
    assert_same_model(MixedNB(numeric=numeric).fit(X, y).partial_fit(*first), expected)
    assert_same_model(MixedNB(numeric=numeric).fit(X, y).merge(empty), expected)
    assert_same_model(empty.merge(MixedNB(numeric=numeric).fit(X, y)), expected)


@pytest.mark.parametrize("call", ["partial_fit", "forget"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_refused_call_changes_nothing(blank, kind, call):
    X, y = random_table(FEW)
    model = blank().fit(X, y)
    before, retyped = saved(model), 5 if kind in ("categorical", "text") else "five"
    with pytest.raises(ValueError, match=f"olumn '{kind}'"):
        getattr(model, call)(X.assign(**{kind: retyped}), y)
    assert saved(model) == before
    assert_same_model(model, blank().fit(X, y))


@pytest.mark.parametrize("kind", KINDS)
def test_forgetting_what_was_never_learnt_changes_nothing(blank, kind):
    X, y = random_table(FEW)
    model = blank().fit(X, y)
    before, stranger = saved(model), "stranger" if kind in ("categorical", "text") else 1e6
    with pytest.raises(ValueError, match=f"never learnt.*column '{kind}'"):
        model.forget(X[:20].assign(**{kind: stranger}), y[:20])
    assert saved(model) == before


def test_a_refused_call_settles_no_column():
    model = MixedNB().fit({"late": [None, None], "a": ["r", "b"]}, [0, 1])
    before = saved(model)
    with pytest.raises(ValueError, match="Column 'a'"):
        model.partial_fit({"late": [1.5], "a": [3]}, [0])
    with pytest.raises(ValueError, match=r"never learnt.*'late'"):
        model.forget({"late": [1.5], "a": ["r"]}, [0])
    assert saved(model) == before


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"a": [True, False]}, "'a' is levels here and categorical there"),
        ({"b": [1, 2]}, "'a' is levels here and absent there"),
        ({"a": [1, 2], "b": [None, None]}, "'b' is absent here"),
    ],
)
def test_merge_refuses_other_columns(other, message):
    with pytest.raises(ValueError, match=message):
        MixedNB().fit({"a": [1, 2]}, [0, 1]).merge(MixedNB().fit(other, [0, 1]))
