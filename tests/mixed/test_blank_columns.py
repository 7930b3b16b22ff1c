"""A column that training had, and that a scored batch lacks, gets a warning."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixed_cases import KINDS, random_table, through_file

from fastnb import MixedNB, MultiLabel

ALL_KINDS = {kind: kind for kind in [*KINDS, "date"]}
FORMS = {
    "pandas": lambda X: X,
    "arrow": pa.table,
    "polars": pl.from_pandas,
    "array": lambda X: X.to_numpy(object),
    "dicts that lack it": lambda X: X.dropna(axis=1, how="all").to_dict("records"),
}


def table(n_rows=300, gaps=0.02):
    X, y = random_table(n_rows, gaps=gaps)
    days = pd.to_timedelta(7 * np.arange(n_rows) + y * (np.arange(n_rows) % 2), "D")
    return X.assign(date=pd.Timestamp("2024-01-01") + days), y


def told(call, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(X)
    return [str(warning.message) for warning in caught]


@pytest.fixture(scope="module", params=[False, True], ids=["default", "textbook"])
def model(request):
    return through_file(MixedNB(ALL_KINDS, textbook=request.param).fit(*table()))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("kind", ALL_KINDS)
def test_it_is_named_once(model, kind, form):
    X = table(100)[0]
    for blank in (X.assign(**{kind: None}), X.assign(**{kind: X[kind].where(X.index < 0)})):
        (message,) = told(model.predict, form(blank))
        assert f"column {kind!r} are missing" in message


@pytest.mark.parametrize("text", ["", "  "])
def test_a_text_without_characters_is_blank(model, text):
    (message,) = told(model.predict_proba, table(100)[0].assign(text=text))
    assert "column 'text' are missing" in message


def test_several_share_a_warning(model):
    (message,) = told(model.predict, table(100)[0].assign(bins=None, date=None))
    assert "columns 'bins' and 'date'" in message


def test_usual_gaps_few_rows_and_unused_columns_get_none(model):
    X, y = table()
    assert not told(model.predict, table(gaps=0.3)[0])
    assert not told(model.predict, X[:9].assign(bins=None))
    for quiet in (
        MixedNB(ALL_KINDS).fit(*table(gaps=0.3)),
        MixedNB(ALL_KINDS | {"bins": "ignore"}).fit(X, y),
        MixedNB(ALL_KINDS, column_weights={"bins": 0}).fit(X, y),
    ):
        assert not told(quiet.predict, X.assign(bins=None))


def test_it_follows_what_the_model_has_learnt():
    X, y = table()
    blank, model = X.assign(text=""), MixedNB(ALL_KINDS).fit(X, y)
    assert not told(model.partial_fit(blank[X.columns[::-1]], y).predict, blank)
    assert told(model.forget(blank, y).decay(0.5).predict, blank)
    other = MixedNB(ALL_KINDS).fit(blank[X.columns[::-1]], np.full(len(y), 7))
    assert not told(model.merge(other).predict, blank)
    assert told(model.drop_classes([7]).predict, blank)
    assert told(model.partial_fit(blank, y, sample_weight=np.full(len(y), 1e-3)).predict, blank)


def test_with_several_labels_a_row():
    X, y = table()
    model = MultiLabel(MixedNB(ALL_KINDS)).fit(X, [[label] for label in y])
    (message,) = told(model.predict, X.assign(kernel=None))
    assert "column 'kernel' are missing" in message
