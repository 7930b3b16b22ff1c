import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixed_cases import through_file
from numpy.testing import assert_allclose

import fastnb
from fastnb import MixedNB

TIMES = pd.Series(pd.date_range("1969-06-01", periods=400, freq="31h")).mask(np.arange(400) == 5)
Y = (TIMES.dt.day_of_week > 3) ^ (np.arange(400) % 9 == 0)
FORMS = {
    "pandas": lambda times: times.to_frame("t"),
    "zoned": lambda times: times.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").to_frame("t"),
    "arrow": lambda times: pa.table({"t": times}),
    "polars": lambda times: pl.DataFrame({"t": times}),
    "strings": lambda times: (times + pd.Timedelta("2h")).dt.strftime("%FT%T+02:00").to_frame("t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_date_is_its_month_weekday_hour_and_place_in_time(form):
    parts = pd.DataFrame(
        {name: getattr(TIMES.dt, name) for name in ("month", "day_of_week", "hour")}
    )
    kinds = dict.fromkeys(parts, "categorical") | {"seconds": "levels"}
    parts["seconds"] = (TIMES - pd.Timestamp(0)).dt.total_seconds()
    expected = MixedNB(kinds, textbook=True).fit(parts, Y).predict_proba(parts)
    X, model = FORMS[form](TIMES), MixedNB({"t": "date"}, textbook=True)
    model = through_file(model.fit(X[:150], Y[:150])).partial_fit(X[150:], Y[150:])
    assert_allclose(model.predict_proba(X), expected)


def test_days_without_hours_favour_no_class_by_its_size():
    model = MixedNB({"t": "date"}, textbook=True).fit({"t": ["2024-01-01"] * 9}, [0] * 8 + [1])
    assert_allclose(model.predict_proba({"t": ["2024-01-08", "2024-01-08 15:00"]})[:, 1], 1 / 9)


def test_it_is_explained_and_tuned_like_any_column():
    X = TIMES.to_frame("t").assign(x=np.arange(400) % 7, z=np.arange(400) % 3)
    model = fastnb.tune(MixedNB({"t": "date"}), X, Y)
    assert model.explain(X[:1])[0].cells["t"] == "1969-06-01"
    names = {name for name, _ in model.top_features(3)[True]}
    assert names == {"t=Friday", "t=Saturday", "t=Sunday"}


@pytest.mark.parametrize(
    ("values", "parameters", "message"),
    [
        (["32/01/2024", None], {}, "holds dates, and row 0 has '32/01/2024'"),
        ([1, 2], {}, "holds dates, and row 0 has '1'"),
        (["2024-01-01"] * 2, {"pairs": [("t", "x")]}, "which is a date"),
    ],
)
def test_refusals(values, parameters, message):
    with pytest.raises(ValueError, match=message):
        MixedNB({"t": "date"}, **parameters).fit({"t": values, "x": [0, 1]}, [0, 1])
