"""With no option set, a column that decides the label is learnt, however it is written."""

import csv
import datetime
import io
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fastnb
from fastnb import MixedNB

N = 600
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, N)
NOISE = RANDOM.normal(size=N)
AMOUNTS = (RANDOM.uniform(1, 9, N) + 10 * Y) * 123_456.789
DAYS = np.datetime64("2019-01-01") + RANDOM.integers(0, 731, N) + 731 * Y
POSTCODES = RANDOM.choice(np.arange(10_000, 99_999), (2, 20), replace=False)
SERIALS = 100_000 + 37 * np.arange(N)


def amounts(form, **swaps):
    table = str.maketrans(swaps.get("marks", {}))
    return [form.format(amount).translate(table) for amount in AMOUNTS]


def with_some(cells, cell):
    return [cell if row % 50 == 7 else each for row, each in enumerate(cells)]


def either(*choices):
    return [choices[label][row % len(choices[label])] for row, label in enumerate(Y)]


def in_lakhs(amount):
    whole = str(int(amount))
    return f"{whole[:-5]},{whole[-5:-3]},{whole[-3:]}.00"


def days(form):
    return [day.strftime(form) for day in DAYS.tolist()]


NUMBERS = {
    "strings": with_some(amounts("{:.2f}"), ""),
    "dollars": amounts("${:,.2f}"),
    "euros": amounts("{:,.2f}\u00a0€", marks={",": ".", ".": ","}),
    "francs": amounts("CHF {:,.2f}", marks={",": "'"}),
    "reais": amounts("R$ {:,.0f}", marks={",": "."}),
    "spaces": amounts("{:,.1f}", marks={",": "\u202f", ".": ","}),
    "lakhs": list(map(in_lakhs, AMOUNTS)),
    "debts": amounts("(${:,.2f})"),
    "wide digits": amounts("{:.1f}", marks={str(d): chr(0xFF10 + d) for d in range(10)}),
    "per cent": amounts("{:.1f}%"),
    "a unit": amounts("{:.1f} km/h"),
    "two units": [f"{a:.0f} g" if r % 2 else f"{a / 1e3:.2f} kg" for r, a in enumerate(AMOUNTS)],
    "magnitudes": [f"${a / 1e6:.2f}M" if a > 1e6 else f"${a / 1e3:.0f}K" for a in AMOUNTS],
    "sheet errors": with_some(amounts("{:.2f}"), "#DIV/0!"),
    "numbers and words": with_some(AMOUNTS.tolist(), "N/A"),
    "timedeltas": pd.to_timedelta(AMOUNTS.round(), "s"),
    "pandas' durations": list(map(str, pd.to_timedelta(AMOUNTS.round(), "s"))),
    "Python's durations": [str(datetime.timedelta(seconds=int(a))) for a in AMOUNTS],
    "hours and minutes": [f"{a // 36_000:.0f}h {a % 60:.0f}m" for a in AMOUNTS],
    "a placeholder": with_some(RANDOM.normal(5 * Y), 999_999),
}
DATES = {
    "NumPy's": DAYS,
    "pandas'": pd.Series(DAYS).dt.tz_localize("Asia/Tokyo"),
    "Python's": DAYS.tolist(),
    "ISO": with_some(days("%Y-%m-%d"), ""),
    "with a zone": days("%Y-%m-%dT09:30:00+02:00"),
    "day first": days("%d/%m/%Y"),
    "month first": days("%m/%d/%y 1:05 PM"),
    "spelt out": days("%B %d, %Y"),
}
CODES = {
    "postcodes": POSTCODES[Y, RANDOM.integers(0, 20, N)],
    "diagnoses": either(["250.1", "401.9", "005.9"], ["250.10", "401.90", "5.9"]),
    "trailing zeros": either(["250.1", "401.9"], ["250.10", "401.90"]),
    "padded numbers": [f"{a / 1e4:06.1f}" for a in AMOUNTS],
}
OTHERS = {
    "gaps": either([""], ["SAVE"]),
    "serials": [
        f"{word} {n}" for word, n in zip(either(["BAKERY"], ["TAXI"]), SERIALS, strict=True)
    ],
    "prefixes": [f"{word}-{n}" for word, n in zip(either(["TAX"], ["BUS"]), SERIALS, strict=True)],
    "regions": either(["EU", "APAC"], ["NA"]),
    "letters": either(["a", "B"], ["A", "b"]),
}
TEXTBOOK = NUMBERS | DATES | {k: v for k, v in OTHERS.items() if k != "gaps"}


def held_out(cells, **options):
    X = pd.DataFrame({"x": pd.Series(cells), "noise": NOISE})
    model = MixedNB(**options).fit(X[:400], Y[:400])
    return model, model.score(X[400:], Y[400:])


@pytest.mark.parametrize(
    ("name", "textbook"),
    [(name, False) for name in NUMBERS | DATES | CODES | OTHERS]
    + [(name, True) for name in TEXTBOOK],
)
def test_a_column_is_learnt(name, textbook):
    model, accuracy = held_out((NUMBERS | DATES | CODES | OTHERS)[name], textbook=textbook)
    assert accuracy >= 0.93
    if name in NUMBERS | DATES:
        assert model.columns_["x"] in ("levels", "gaussian", "kernel", "date")


@pytest.mark.parametrize("name", ["euros", "two units", "day first", "diagnoses", "regions"])
def test_a_file_and_a_pickle_remember_the_form(name):
    cells = (NUMBERS | DATES | CODES | OTHERS)[name]
    model, _ = held_out(cells)
    model.save(file := io.BytesIO())
    rows = [{"x": cell, "noise": 0.0} for cell in cells[:30]]
    expected = model.predict_proba(rows)
    for copy in (fastnb.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))):
        alone = np.vstack([copy.predict_proba([row]) for row in rows])
        assert np.allclose(alone, expected)
        assert repr(copy) == repr(model)


@pytest.mark.parametrize("container", [list, pa.array])
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$1,234.50", " $-   ", "($2.00)", "-$3", "$ (4)"], [1234.5, 0, -2, -3, -4]),
        (["12,34,567.00", "1,2345,6789", "1'000"], [1234567, 123456789, 1000]),
        (["1.234,5", "7", "\u22122,5"], [1234.5, 7, -2.5]),
        (["5%", "12.5 %"], [0.05, 0.125]),
        (["1 kg", "2kg", "500 g"], [1, 2, 0.5]),
        (["1 month", "6 months", "2 years"], [1, 6, 24]),
        (["1:30", "00:00:05", "1 days 00:00:01", "PT1M", "2h 5s"], [5400, 5, 86401, 60, 7205]),
    ],
)
def test_what_a_cell_is_worth(container, cells, numbers):
    model = MixedNB(textbook=True).fit({"x": container(cells)}, range(len(cells)))
    assert list(model.tables().likelihood["x"]["mean"].values()) == pytest.approx(numbers)


@pytest.mark.parametrize(
    "cells",
    [
        ["1st", "2nd", "3rd"],
        ["12A", "12B", "14C"],
        ["A1", "A2"],
        ["1", "2", "3+"],
        ["$", "$$"],
        ["0-17", "18-25"],
    ],
)
def test_categories_with_digits_stay_categories(cells):
    assert (
        MixedNB().fit({"x": cells * 10}, np.arange(10 * len(cells)) % 2).columns_["x"]
        == "categorical"
    )


@pytest.mark.parametrize(
    ("cells", "cause", "cure"),
    [
        (["03/04/2024", "05/06/2024"], "two ways", {"date_format": "%d/%m/%Y"}),
        (["1,234", "5,678"], "fraction or thousands", {"decimal": ","}),
        ([*map(str, np.arange(40) / 4), "TBD"], "row 40 has 'TBD'", {"missing": ["TBD"]}),
        (
            [f"{'$€'[n % 2]}{n}.5" for n in range(40)],
            "can't be compared",
            {"columns": {"x": "text"}},
        ),
    ],
)
def test_what_is_ambiguous_stops_a_fit(cells, cause, cure):
    X, y = {"x": cells}, np.arange(len(cells)) % 2
    with pytest.raises(ValueError, match=f"Column 'x'.*{cause}"):
        MixedNB().fit(X, y)
    assert MixedNB(**cure).fit(X, y).columns_["x"] != "categorical"


def test_a_rare_row_can_show_how_days_are_written():
    cells = ["03/04/2024"] * 9001
    cells[4501] = "13/04/2024"
    assert "%d/%m/%Y" in repr(MixedNB().fit({"x": cells}, np.arange(9001) % 2))


@pytest.mark.parametrize("textbook", [False, True])
@pytest.mark.parametrize("in_batches", [False, True])
def test_late_codes_are_more_values(in_batches, textbook):
    cells = [str(100 + row % 50) for row in range(5000)] + ["007", "7"] * 40
    y = np.append(np.arange(5000) % 50 < 25, [True, False] * 40)
    model = MixedNB(textbook=textbook)
    for rows in (np.s_[:5000], np.s_[5000:]) if in_batches else [np.s_[:]]:
        model.partial_fit({"x": cells[rows]}, y[rows])
    assert len(model.tables().frequency["x"]) == 52
    assert model.predict({"x": ["007", "7", "101", "149"]}).tolist() == [True, False, True, False]


def test_later_batches_widen_a_kind():
    first = {"note": ["ok", "bad"], "size": ["1", "2"]}
    later = {
        "note": [f"it was {word} in the end, thanks" for word in ("ok", "bad", "so-so", "fine")],
        "size": ["1", "2", "large", "1"],
    }
    model = MixedNB().partial_fit(first, [0, 1]).partial_fit(later, [0, 1, 1, 0])
    whole = MixedNB().partial_fit({k: first[k] + later[k] for k in first}, [0, 1, 0, 1, 1, 0])
    assert model.columns_ == whole.columns_ == {"note": "text", "size": "categorical"}
    assert np.allclose(model.predict_proba(later), whole.predict_proba(later))


def test_notes_in_a_third_of_the_rows_are_text():
    words = RANDOM.choice([f"{a}{b}" for a in "bcdfg" for b in "aeiou"], (N, 3))
    notes = [
        " ".join([cue, *more]) * (row % 3 == 0)
        for row, (cue, more) in enumerate(zip(either(["fine"], ["broken"]), words, strict=True))
    ]
    model, _ = held_out(notes)
    assert model.score({"x": notes[402::3], "noise": NOISE[402::3]}, Y[402::3]) >= 0.93


@pytest.mark.parametrize(
    "ids",
    [
        np.arange(N),
        np.sort(RANDOM.choice(20 * N, N, replace=False)),
        RANDOM.permutation(3 * N)[:N],
        with_some(np.arange(N), None),
        [f"{n:06}" for n in range(N)],
        [f"cust-{n}" for n in range(N)],
        [f"+44 7700 {900_000 + n}" for n in range(N)],
        [RANDOM.bytes(16).hex("-", 4) for _ in range(N)],
    ],
)
def test_an_id_is_left_out(ids):
    X, y = {"x": ids, "noise": NOISE}, np.sort(Y)
    model = MixedNB().fit(X, y)
    assert model.columns_["x"] == "ignore"
    assert "ignore (as a row id): x" in repr(model)
    assert fastnb.cross_validate(MixedNB(), X, y, 3).accuracy < 0.6
    assert MixedNB({"x": "categorical"}).fit(X, y).columns_["x"] == "categorical"


def test_measurements_that_happen_not_to_repeat_are_kept():
    assert held_out(AMOUNTS.astype(int) * 100 + np.arange(N) % 100)[1] >= 0.93


@pytest.mark.parametrize("textbook", [False, True])
def test_spelling_makes_no_new_category(textbook):
    learnt = ["Yearly", "office", "indirim", "o'clock tea", "YEARLY "]
    model = MixedNB(textbook=textbook).fit({"x": learnt * 3}, [0, 1, 2, 3, 0] * 3)
    respelt = [" YEARLY", "o\ufb03ce", "İNDİRİM", "O\u2019clock\u00a0tea"]
    assert model.predict({"x": respelt}).tolist() == [0, 1, 2, 3]
    assert set(model.tables().frequency["x"]) == set(learnt[:4])


def test_named_categories_that_differ_in_case_stay_apart():
    X, y = {"x": ["aBc", "AbC"] * 5}, [0, 1] * 5
    assert MixedNB({"x": "categorical"}).fit(X, y).score(X, y) == 1


def test_models_that_fold_differently_merge():
    first = MixedNB(textbook=True).fit({"x": ["ab", "cd"]}, [0, 1])
    first.merge(MixedNB(textbook=True).fit({"x": ["AB", "ab"]}, [0, 1]))
    assert first.tables().frequency["x"]["ab"] == {0: 2, 1: 1}


def test_na_is_a_value_among_short_codes_alone():
    X = {"region": ["EU", "NA", "APAC"], "name": ["Europe", "NA", "Asia"]}
    tables = MixedNB(textbook=True).fit(X, [0, 1, 1]).tables().frequency
    assert (len(tables["region"]), len(tables["name"])) == (3, 2)


@pytest.mark.parametrize("textbook", [False, True])
def test_a_frame_and_rows_of_strings_give_one_model(textbook):
    columns = {"id": np.arange(N), "noise": with_some(NOISE, None), "flag": NOISE > Y}
    columns |= {
        k: (NUMBERS | DATES | CODES | OTHERS)[k]
        for k in ("dollars", "ISO", "postcodes", "gaps", "serials")
    }
    text = pd.DataFrame(columns).to_csv(index=False)
    frame = pd.read_csv(io.StringIO(text), float_precision="round_trip")
    rows = list(csv.DictReader(io.StringIO(text)))
    reader = csv.DictReader(io.StringIO(text))
    of_frame, of_rows = (MixedNB(textbook=textbook).fit(X, Y) for X in (frame, reader))
    assert of_frame.columns_ == of_rows.columns_
    for X in (frame, rows):
        assert np.allclose(of_frame.predict_proba(X), of_rows.predict_proba(frame))


@pytest.mark.parametrize("textbook", [False, True])
def test_long_integers_that_differ_in_their_last_digits_stay_apart(textbook):
    codes = np.random.default_rng(0).integers(0, 12, 400)
    X = {"account": 10**17 + codes}
    assert fastnb.MixedNB(textbook=textbook).fit(X, codes % 2).score(X, codes % 2) == 1


@pytest.mark.parametrize(
    "written",
    [lambda x: (10**18 + x * 10**14).astype(np.int64), lambda x: [f"'{one:.2f}" for one in x]],
    ids=["nanoseconds", "after an apostrophe"],
)
def test_numbers_that_never_repeat_are_no_id(written):
    x = np.random.default_rng(0).uniform(0, 900, 400)
    model = fastnb.MixedNB().fit({"a": written(x[:300])}, x[:300] > 450)
    assert model.score({"a": written(x[300:])}, x[300:] > 450) > 0.95
