"""A value means the same in any container or file, in training and in prediction."""

import datetime
import decimal
import enum
import io
import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import MODELS, make

import fastnb
from fastnb import GaussianNB, MixedNB

G, Y = [[0, 1], [2, 0], [1, 3], [0, 4], [3, 0], [5, 2]], [0, 0, 0, 1, 1, 1]
MOMENTS = st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2030, 1, 1))
CATEGORIES = {
    "word": st.text("abcé猫-", min_size=1, max_size=5),
    "flag": st.booleans(),
    "whole": st.integers(-999, 999),
    "fraction": st.integers(-99, 99).map(lambda n: n / 4),
    "day": MOMENTS.map(datetime.datetime.date),
    "moment": MOMENTS,
    "zoned": MOMENTS.map(lambda moment: moment.replace(tzinfo=datetime.UTC)),
    "clock": st.times(),
    "wait": st.integers(-(10**6), 10**6).map(lambda seconds: datetime.timedelta(seconds=seconds)),
}
KINDS = dict.fromkeys(CATEGORIES, "categorical") | {"size": "gaussian"}


def frame(columns, zone="Asia/Tokyo"):
    X = pa.table(columns).to_pandas()
    return X.assign(zoned=X.zoned.dt.tz_convert(zone))


def through_file(write, **options):
    write(file := io.BytesIO())
    return fastnb.read_table(io.BytesIO(file.getvalue()), **options)


def shuffled_index(columns):
    return frame(columns, "America/Lima").set_axis(np.array([5, 3, 8, 1, 9, 0, 4, 2]))


def dictionaries(column):
    return pa.chunked_array([pa.array(column).dictionary_encode()])


ROUTES = {
    "lists": lambda columns: columns,
    "dicts": lambda columns: [
        {name: value for name, value in row.items() if value is not None}
        for row in pa.table(columns).to_pylist()
    ],
    "numpy": lambda columns: {
        np.str_(name): list(cells.to_numpy()) for name, cells in frame(columns).items()
    },
    "pandas": frame,
    "pandas nullable": lambda columns: frame(columns).convert_dtypes(),
    "pandas columns": lambda columns: dict(frame(columns).items()),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "arrow dictionaries": lambda columns: {name: dictionaries(c) for name, c in columns.items()},
    "arrow from pandas": lambda columns: pa.table(shuffled_index(columns)),
    "csv": lambda columns: through_file(lambda f: frame(columns).to_csv(f, index=False)),
    "csv as written": lambda columns: through_file(
        lambda f: frame(columns).to_csv(f, index=False), categorical=list(CATEGORIES)
    ),
    "parquet": lambda columns: through_file(shuffled_index(columns).to_parquet),
}


@st.composite
def tables(draw):
    columns = {}
    for name, values in (CATEGORIES | {"size": st.integers(0, 99).map(lambda n: n / 8)}).items():
        some = draw(st.lists(values, min_size=2, max_size=3, unique=True))
        cells = st.sampled_from([*some, None] if draw(st.booleans()) else some)
        columns[name] = some[:2] + draw(st.lists(cells, min_size=6, max_size=6))
    return columns


@pytest.mark.filterwarnings("ignore:Column 'size'")
@settings(max_examples=3)
@given(tables())
@pytest.mark.slow
def test_every_pair_of_routes_gives_the_same_probabilities(columns):
    y, forms = [0, 1] * 4, {name: route(columns) for name, route in ROUTES.items()}
    expected = MixedNB(KINDS).fit(columns, y).predict_proba(columns)
    twice = MixedNB(KINDS).fit(columns, y).partial_fit(columns, y).predict_proba(columns)
    for (name, training), later in zip(forms.items(), [*forms.values()][::-1], strict=True):
        MixedNB(KINDS, unseen="error").fit(training, y).save(file := io.BytesIO())
        model = fastnb.load(io.BytesIO(file.getvalue()))
        for other, X in forms.items():
            assert_allclose(model.predict_proba(X), expected, 1e-9, err_msg=f"{name}, {other}")
        assert_allclose(
            model.partial_fit(later, y).predict_proba(columns), twice, 1e-9, 0, True, name
        )


class Colour(str, enum.Enum):  # noqa: UP042
    RED = "red"


@pytest.mark.parametrize(
    "spellings",
    [
        ["TRUE", "True", "true", True, np.True_],
        ["1", "1.0", "1.00", 1, 1.0, np.int8(1), decimal.Decimal(1)],
        ["0.1", 0.1, np.float32(0.1), decimal.Decimal("0.1")],
        ["2020-01-31T10:00", datetime.datetime(2020, 1, 31, 10)],
        ["red", np.str_("red"), Colour.RED],
        ["2020-01-31", "2020-01-31T00:00:00.000", np.datetime64("2020-01-31")],
        ["2020-01-31T09:00:00+09:00", "2020-01-31 00:00:00Z", pd.Timestamp("2020-01-31", tz="UTC")],
    ],
    ids=lambda spellings: spellings[0],
)
def test_spellings_of_one_category(spellings):
    for learnt, given_ in itertools.product(spellings, repeat=2):
        model = MixedNB({0: "categorical"}, unseen="error", textbook=True)
        model.fit([[learnt], [None]], [0, 1])
        assert len(model.partial_fit([[given_]], [0]).tables().frequency[0]) == 1


@pytest.mark.parametrize("codes", [["007", "7"], ["1.10", "1.1"], ["1e3", "1000"], ["yes", "true"]])
def test_codes_that_only_look_alike_stay_apart(codes):
    X = [[code] for code in codes]
    assert MixedNB({0: "categorical"}).fit(X, [0, 1]).predict(X).tolist() == [0, 1]


WITH_GAPS = {
    "list": list,
    "pandas": pd.Series,
    "pandas categories": lambda values: pd.Series(pd.Categorical(values)),
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow dictionaries": dictionaries,
}
every_container = pytest.mark.parametrize("form", WITH_GAPS.values(), ids=WITH_GAPS)


@every_container
def test_a_gap_in_labels_or_weights_is_named(form):
    for y in (["a", "a", None, "b", "b", "b"], [1, 1, None, 2, 2, 2]):
        with pytest.raises(ValueError, match=r"missing label.* at row 2"):
            GaussianNB().fit(G, form(y))
    with pytest.raises(ValueError, match=r"sample_weight .* at row 2"):
        GaussianNB().fit(G, Y, form([1, 1, None, 2, 2, 2]))


@pytest.mark.parametrize("name", MODELS[2:])
def test_a_gap_among_categories_is_missing(name):
    cells, other = [1, 1, None, 2, 2, 2], [0, 1, 0, 1, 1, 1]
    X = np.array([cells, other], float).T
    expected = make(name).fit(X, Y).predict_proba(X)
    for table in (
        pd.DataFrame({"a": pd.Categorical(cells), "b": other}),
        pd.DataFrame({"a": pd.array(cells), "b": other}),
        pa.table({"a": dictionaries(cells), "b": other}),
        pa.table(pd.DataFrame(X, [5, 3, 4, 0, 1, 9], ["a", "b"])),
        pl.DataFrame({"a": cells, "b": other}),
    ):
        assert_allclose(make(name).fit(table, Y).predict_proba(table), expected)


@pytest.mark.parametrize("labels", [[1, 0], [0, 1], [7, 3], ["a", 5]])
@pytest.mark.usefixtures("no_calibration")
def test_labels_that_are_not_strings_still_name_columns(labels):
    X = pd.DataFrame(G, columns=labels)
    MixedNB().fit(X, Y).save(file := io.BytesIO())
    model, swapped = fastnb.load(io.BytesIO(file.getvalue())), X[labels[::-1]]
    for form in (swapped, swapped.to_dict("records"), swapped.rename(columns=str)):
        assert_allclose(model.predict_proba(form), model.predict_proba(G))
    twice = MixedNB().fit(G, Y, [2] * 6).predict_proba(G)
    assert_allclose(model.partial_fit(swapped, Y).predict_proba(X), twice)
    # scikit-learn's models read by position.
    model = GaussianNB().fit(X, Y)
    for call in (model.predict, lambda X: model.partial_fit(X, Y)):
        with pytest.raises(ValueError, match="columns in another order"):
            call(swapped)
