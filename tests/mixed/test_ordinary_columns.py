"""Ordinary columns are neither refused nor misread, in any container and by any route."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mixed_cases import through_file
from numpy.testing import assert_allclose

import fastnb
from fastnb import MixedNB, MultiLabel

N = 240
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, N)
NOISE = RANDOM.normal(size=N)
SIZES = RANDOM.uniform(1, 30, N) + 40 * Y
DAYS = (np.datetime64("2019-01-01") + RANDOM.integers(0, 700, N) + 731 * Y).tolist()
both_modes = pytest.mark.parametrize("textbook", [False, True])


def either(*choices):
    return [str(RANDOM.choice(choices[label].split("|"))) for label in Y]


def sizes(*forms):
    return [forms[row % len(forms)](size) for row, size in enumerate(SIZES)]


def rarely(cells, cell):
    return [cell if row % 120 == 7 else each for row, each in enumerate(cells)]


COLUMNS = {
    "flats": ("categorical", either("12A|14A", "3A|13A")),
    "networks": ("categorical", either("2G|3G", "4G|5G")),
    "grades": ("categorical", either("4th|5th", "6th|7th")),
    "children": ("categorical", rarely(either("0|1|2|3", "4|5|6|7"), "8+")),
    "months": ("categorical", either("May|June", "Jan|Dec")),
    "scores": ("categorical", either("2:1|3:0", "0:0|1:10")),
    "ratios": ("categorical", either("16:9|4:3", "16:10|3:2")),
    "versions": ("categorical", either("1.2.10|1.3.11", "2.1.10|3.10.12")),
    "telephones": ("categorical", either("555-123-4567|+1 555 010 9999", "(020) 7946 0018")),
    "houses": ("code", rarely(sizes("{:.0f}".format), "12A")),
    "ages": ("code", rarely(rarely(sizes("{:.0f}".format), "90+")[::-1], "<1")[::-1]),
    "degrees": ("number", sizes("{:.1f}°C".format, lambda c: f"{1.8 * c + 32:.0f} °F")),
    "speeds": ("number", sizes("{:.1f} km/h".format, lambda v: f"{v / 3.6:.1f} m/s")),
    "waits": ("number", sizes("{:.0f} min".format, lambda m: f"{m / 60:.2f} hours")),
    "millions": ("number", sizes(lambda v: f"${v / 10:.1f}M", lambda v: f"${v * 1e5:,.0f}")),
    "thousands": ("number", sizes(lambda v: f"{v**2:,.0f}")),
    "commas": ("number", rarely(sizes(lambda v: f"{v:.2f}".replace(".", ",")), None)),
    "clock": ("number", sizes(lambda v: f"{v // 4:.0f}:{v % 59:02.0f}")),
    "rates": ("number", sizes("${:.2f}/mo".format)),
    "rents": ("number", sizes("{:.2f} €/m²".format)),
    "dirhams": ("number", sizes("AED {:.2f}".format)),
    "unknowns": ("number", rarely(sizes("{:.2f}".format), "Unknown")),
    "zero dates": ("date", rarely(list(map(str, DAYS)), "0000-00-00")),
    "SAS days": ("date", [f"{day:%d%b%Y}".upper() for day in DAYS]),
    "logged days": ("date", [day.ctime() for day in DAYS]),
    "weekdays": ("date", [f"{day:%A, %B} {day.day}th, {day:%Y}" for day in DAYS]),
    "Chinese days": ("date", [f"{day.year}年{day.month}月{day.day}日" for day in DAYS]),
    "two formats": ("date", [f"{d:%d %b %y}" if d.day % 2 else str(d) for d in DAYS]),
}
CONTAINERS = {
    "columns": dict,
    "rows": lambda X: [dict(zip(X, row, strict=True)) for row in zip(*X.values(), strict=True)],
    "pandas": pd.DataFrame,
    "objects": lambda X: pd.DataFrame(X).astype(object),
    "nullable": lambda X: pd.DataFrame(X).convert_dtypes(),
    "polars": pl.DataFrame,
    "arrow": pa.table,
}


def table(cells, rows=np.s_[:]):
    return {"x": cells[rows], "noise": NOISE.tolist()[rows]}


def means(model):
    return list(model.tables().likelihood["x"]["mean"].values())


@pytest.mark.covering(1)
@both_modes
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_has_its_kind_by_every_route(name, container, textbook):
    (kind, cells), make = COLUMNS[name], CONTAINERS[container]
    kinds = {"number": "gaussian", "code": "categorical"} if textbook else {"number": "levels"}
    X, first, second = (make(table(cells, rows)) for rows in np.s_[:, :120, 120:])
    model = MixedNB(textbook=textbook).fit(X, Y)
    assert model.columns_["x"] == kinds.get(kind, kind)
    assert fastnb.cross_validate(MixedNB(textbook=textbook), X, Y, 4).accuracy > 0.85
    alone = through_file(model).predict_proba([{"x": cells[7], "noise": NOISE[7]}])
    assert_allclose(alone[0], model.predict_proba(X)[7])

    early, late = (
        MixedNB(textbook=textbook).partial_fit(*half)
        for half in ((first, Y[:120]), (second, Y[120:]))
    )
    before, streamed = early.predict_proba(X), through_file(early).partial_fit(second, Y[120:])
    assert_allclose(early.merge(late).predict_proba(X), streamed.predict_proba(X), atol=1e-9)
    assert_allclose(streamed.forget(second, Y[120:]).predict_proba(X), before, atol=1e-9)
    tagger = MultiLabel(MixedNB(textbook=textbook)).fit(X, np.c_[Y, 1 - Y])
    assert np.mean(through_file(tagger).predict(X)[:, 0] == Y) > 0.9


def test_measurements_may_be_below_a_limit_of_detection():
    model = MixedNB().fit(table(rarely(sizes("{:.2f}".format), "<0.5")), Y)
    assert model.predict({"x": ["15.001", "55.001"], "noise": [0, 0]}).tolist() == [0, 1]


def test_periods_are_dates():
    X = pd.DataFrame({"x": pd.PeriodIndex(DAYS, freq="M")})
    model = MixedNB().fit(X, Y)
    assert model.columns_["x"] == "date"
    assert model.score(X, Y) > 0.95


@pytest.mark.parametrize("cell", ["20201201", "1234567.89"])
def test_an_explanation_shows_a_large_number_whole(cell):
    model = MixedNB().fit(table(sizes("{:.2f}".format)), Y)
    assert f"x = {cell} " in str(model.explain({"x": [cell], "noise": [0]})[0])


def test_numbers_beside_many_words_still_speak_as_numbers():
    cells = [f"{size:.3f}" if row % 8 else "abc"[row % 3] for row, size in enumerate(SIZES)]
    model = MixedNB().fit(table(cells), Y)
    assert model.predict({"x": ["15.0001", "55.0001"], "noise": [0, 0]}).tolist() == [0, 1]


@pytest.mark.parametrize("container", [list, pa.array])
@pytest.mark.parametrize(
    ("odd", "kind"), [("large", "categorical"), ("2,5", "levels"), ("$4", "levels")]
)
def test_a_cell_outside_the_sample_has_its_say(container, odd, kind):
    cells = ["1", odd, *"123" * 2000]
    assert MixedNB().fit({"x": container(cells)}, np.arange(6002) % 2).columns_["x"] == kind


@both_modes
@pytest.mark.parametrize("sort", [int, str])
def test_a_word_among_few_numbers_is_an_unseen_value(sort, textbook):
    X = table([sort(1 + row % 2 + 2 * label) for row, label in enumerate(Y)])
    model = through_file(MixedNB(textbook=textbook).fit(X, Y))
    word, gap = (model.predict_proba([{"x": x, "noise": 0.5}]) for x in ("other", None))
    assert_allclose(word, gap)
    with pytest.raises(ValueError, match="row 0 has 'other'"):
        model.set_params(unseen="error").predict([{"x": "other", "noise": 0.5}])
    named = MixedNB({"x": "gaussian"}).fit(X, Y)
    with pytest.raises(ValueError, match="row 0 has 'other'"):
        named.partial_fit([{"x": "other", "noise": 0.5}], [0])


@pytest.mark.parametrize(
    ("batches", "numbers"),
    [
        (["1", "2,5", "1.234", "1,234"], [1, 2.5, 1234, 1.234]),
        (["0", "$5", "$1,234"], [0, 5, 1234]),
    ],
)
def test_what_a_later_batch_shows_is_remembered(batches, numbers):
    model = MixedNB(textbook=True)
    for label, cell in enumerate(batches):
        model.partial_fit({"x": [cell]}, [label])
    assert means(model) == numbers


def test_a_later_batch_cannot_change_the_decimal_mark():
    model = MixedNB().partial_fit({"x": ["1.234", "2.345"]}, [0, 1])
    with pytest.raises(ValueError, match="decimal mark"):
        model.partial_fit({"x": ["1.234,5"]}, [0])


@pytest.mark.parametrize("cells", [[-999, 2, 4], ["-999", "2", "4"], pa.array(["-999", "2", "4"])])
def test_a_number_can_stand_for_missing(cells):
    assert means(MixedNB(textbook=True, missing=["-999"]).fit({"x": cells}, [0, 0, 1])) == [2, 4]


def test_a_counting_column_with_the_name_of_a_measure_is_kept():
    X = {"age": np.arange(N), "row": np.arange(N), "noise": NOISE}
    assert list(MixedNB().fit(X, Y).columns_.values()) == ["levels", "ignore", "levels"]


@both_modes
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "cells",
    [
        [*range(10), *range(10, N)],
        [*"1234" * 2, "1", "2", *["007", "7"] * 115],
        [*"1234" * 2, "1", "2", *["1", "many"] * 115],
        [*SIZES[:-1], 999_999],
    ],
    ids=["ids", "codes", "words", "placeholder"],
)
def test_models_merge_though_only_one_saw_what_a_column_is(cells, order, textbook):
    X, whole = table(cells), MixedNB(textbook=textbook).partial_fit(table(cells), Y)
    one, other = (
        MixedNB(textbook=textbook).partial_fit(table(cells, rows), Y[rows])
        for rows in np.s_[:10, 10:][::order]
    )
    merged = through_file(one.merge(other))
    assert merged.columns_ == whole.columns_
    assert_allclose(merged.predict_proba(X), whole.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("cells", [("$1", "€1"), ("1 kg", "1 g"), ("1 kg", "1:30")])
def test_models_of_other_units_do_not_merge(cells):
    one, other = (MixedNB().partial_fit({"x": [cell]}, [0]) for cell in cells)
    with pytest.raises(ValueError, match=r"Column 'x'.*can't be merged"):
        one.merge(other)


def test_a_misspelt_key_stops_a_prediction():
    model = MixedNB().fit({"colour": ["r", "g"], "item_7": [0, 1], "size": [1, 2]}, [0, 1])
    with pytest.raises(ValueError, match=r"column 'colour'\. If 'Color' is that column"):
        model.predict([{"Color": "r", "size": 1}])
    assert model.predict([{"colour": "g", "item_8": 1}]).tolist() == [1]
