"""Which rows a fold's model learns from."""

import numpy as np
import pandas as pd
import pytest

import fastnb

rng = np.random.default_rng(0)
DAYS = rng.integers(0, 400, 300)
DATES = pd.Timestamp("2023-11-20") + pd.to_timedelta(DAYS, "D")
Y = rng.choice(["a", "b"], 300)
X = pd.DataFrame({"row": np.arange(300), "size": rng.normal(Y == "a"), "note": rng.permutation(Y)})


def spied(validate, **options):
    """The rows that each model was fitted on, and then asked about."""
    splits = []

    class Spy(fastnb.GaussianNB):
        def fit(self, X, y):
            self.learnt = X[:, 0].astype(int)
            return super().fit(X, y)

        def predict_proba(self, X):
            splits.append((self.learnt, X[:, 0].astype(int)))
            return super().predict_proba(X)

    validate(Spy(), X[["row", "size"]].to_numpy(), Y, folds=4, **options)
    assert len(splits) >= 4
    return splits


@pytest.mark.parametrize("validate", [fastnb.cross_validate, fastnb.tune])
def test_time_never_trains_on_a_later_row_nor_groups_on_their_own(validate):
    for learnt, judged in spied(validate, time=DAYS):
        assert learnt.tolist() == np.flatnonzero(DAYS[judged].min() > DAYS).tolist()
    for learnt, judged in spied(validate, groups=DAYS % 17):
        assert set(DAYS[learnt] % 17).isdisjoint(DAYS[judged] % 17)


@pytest.mark.parametrize("textbook", [False, True])
def test_each_period_gets_a_fit_on_the_earlier_rows(textbook):
    months, model = DAYS // 100, fastnb.MixedNB(textbook=textbook)
    weights = 1.0 + DAYS % 3
    report = fastnb.cross_validate(model, X, Y, sample_weight=weights, time=months)
    assert report.rows.tolist() == np.flatnonzero(months).tolist()
    assert report.classes[report.truth].tolist() == Y[report.rows].tolist()
    assert report.weights.tolist() == weights[report.rows].tolist()
    for month in (1, 2, 3):
        model.fit(X[months < month], Y[months < month], weights[months < month])
        found = report.probabilities[months[report.rows] == month]
        np.testing.assert_allclose(found, model.predict_proba(X[months == month]))
    assert all(Y[doubt.row] == doubt.label for doubt in report.doubtful())


@pytest.mark.parametrize(
    "time",
    [
        DATES,
        DATES.to_numpy(),
        pd.Series(DATES.tz_localize("UTC")),
        list(DATES.date),
        pd.Series(DATES.to_period("D")),
        pd.Series(DATES.strftime("%d/%m/%Y"), dtype="category"),
        *(list(DATES.strftime(form)) for form in ("%d/%m/%Y", "%m/%d/%y %H:%M", "%b %d, %Y")),
        DAYS.astype(str),
        DAYS + 2**60,
    ],
)
def test_times_as_people_write_them(time):
    found, expected = (
        fastnb.cross_validate(fastnb.GaussianNB(), X[["size"]], Y, time=t) for t in (time, DAYS)
    )
    np.testing.assert_array_equal(found.probabilities, expected.probabilities)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": [*DAYS[1:], np.nan]}, "missing at row 299"),
        ({"time": [*DATES[1:], pd.NaT]}, "missing at row 299"),
        ({"time": ["", *DATES[1:].strftime("%d/%m/%Y")]}, "missing at row 0"),
        ({"time": [""] * 300}, "time"),
        ({"time": ["soon", "later"] * 150}, "row 0 has 'soon'"),
        ({"time": ["01/02/2024", "03/02/2024"] * 150}, "two ways"),
        ({"time": DAYS[1:]}, "each of the 300 rows"),
        ({"time": 0 * DAYS}, "same time"),
        ({"time": DAYS, "groups": DAYS}, "not both"),
        ({"time": DAYS, "folds": DAYS % 3}, "With time, folds"),
    ],
)
def test_bad_times(options, message):
    with pytest.raises(ValueError, match=message):
        fastnb.cross_validate(fastnb.MixedNB(), X, Y, **options)


def test_the_first_days_are_read_as_the_later_ones_and_a_bad_cell_has_its_row():
    table = X.assign(day=pd.date_range("2024-01-01", periods=30).repeat(10).strftime("%d/%m/%Y"))
    assert fastnb.cross_validate(fastnb.MixedNB(), table, Y, 2, time=table.day).n == 200
    table["size"] = [*X["size"][:-1].astype(str), "huge"]
    with pytest.raises(ValueError, match="row 299 has 'huge'"):
        fastnb.cross_validate(fastnb.MixedNB(), table, Y, 2, time=table.day)


def test_text_columns_and_several_labels():
    notes = [f"{label}{label} was said" for label in Y]
    model = fastnb.MixedNB(columns={"note": "text"})
    tuned = fastnb.tune(model, X.assign(note=notes), Y, folds=2, time=DAYS)
    assert tuned.tuning_[0]["accuracy"] == pytest.approx(1)
    model, labels = fastnb.MultiLabel(fastnb.TextNB()), [[label] for label in Y]
    report = fastnb.cross_validate(model, notes, labels, time=DAYS // 200)
    assert (report.n, report.accuracy) == ((DAYS >= 200).sum(), 1)


def test_a_month_with_a_point_before_its_year_is_no_fraction():
    months = [float(text) for text in DATES.strftime("%m.%Y")]
    for learnt, judged in spied(fastnb.cross_validate, time=months):
        assert DAYS[learnt].max() < DAYS[judged].min()
