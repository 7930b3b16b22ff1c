"""A query reads the rows that its model was trained from, as people have them."""

import datetime
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export_cases import answered, check_sql, numbered

from fastnb import MixedNB, load
from fastnb.export import to_onnx, to_sql

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
engines = pytest.mark.parametrize("database", ["duckdb", "postgres"], indirect=True)

RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 3, 300)
X = (RANDOM.normal(Y - 0.7) * 1500).round(2)
SPANS = pd.to_timedelta((X * 100).round(1), "s")
MOMENTS = pd.Timestamp("1999-12-01") + pd.to_timedelta((X * 30_000).round(), "s")


def written(*ways, gaps=("", " ", "N/A", None, "#DIV/0!"), values=X):
    cells = [ways[at % len(ways)](value) for at, value in enumerate(values)]
    return [*gaps, *cells[len(gaps) :]]


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


def dated(*days):
    return written(*(lambda at, day=day: at.strftime(day) for day in days), values=MOMENTS)


def named(*names):
    return written(lambda y: RANDOM.choice(names[y].split("|")), values=Y)


PLAIN = {
    "numbers": written(str, " {:.3e} ".format, gaps=["-", "?", "None"]),
    "plans": named("yearly| YEARLY|Yearly\t", "pay as|Pay  As\xa0", "été|ÉTÉ|yearly"),
    "short codes": named("a|A ", "A|b", " a|b|B"),
    "regions": named("EU|NA", "NA", "APAC|EU"),
}
COLUMNS = PLAIN | {
    "unicode": named(
        "Straße|STRASSE", "o\ufb03ce|OFFICE|\uff2fffice", "İNDİRİM|indirim|cafe\u0301|CAFÉ"
    ),
    "grouped": written("{:,.2f}".format, lambda x: f"{x:,.2f}".replace("-", "\u2212")),
    "dollars": written(
        lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})",
        "$ {:.2f}".format,
        gaps=[" $-   ", "-", "", "$12,34,567.00", "$5.00-"],
    ),
    "euros": written(lambda x: swapped(f"{x:,.2f}\xa0€")),
    "rates": written("${:.2f}/mo".format, gaps=["Unknown", ""]),
    "SAS days": dated("%d%b%Y"),
    "shares": written(lambda x: f"{x / 100:.1f}%"),
    "weights": written("{:.0f} g".format, lambda x: f"{x / 1000:.1f}KG", "{:.0f} lbs".format),
    "heat": written("{:.0f}°C".format, "{:.0f} °F".format, "{:.0f}\u2103".format),
    "ornate": dated("%d %b %Y", "%A, %dth %b. %Y"),
    "codes": written(lambda x: f"{abs(x) // 100:03.0f}", lambda x: f"{abs(x) // 500}0"),
    "iso": dated("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.5Z", "%Y-%m-%d %H:%M-03:30"),
    "days first": dated("%d/%m/%y", "%d/%m/%y %I:%M %p"),
    "months": dated("%b %d, %Y", "%B %d, %Y"),
    "elapsed": written(str, values=SPANS.round("s")),
    "spelt out": written(lambda x: f"{abs(x) // 60:.0f}h {abs(x) % 60:.0f}m"),
}


def check(database, cells, kind=None, **types):
    rows = pd.DataFrame({"c": cells})
    model = MixedNB({"c": kind} if kind else None).fit(rows, Y)
    assert np.ptp(model.predict_proba(rows), axis=0).max() > 0.2
    check_sql(*database, *answered(model, rows), probas=[True], **types)


@pytest.mark.parametrize("name", COLUMNS)
def test_cells_as_they_are_written(database, name):
    if database[1] == "sqlite" and name in ("unicode", "grouped"):
        pytest.skip("SQLite can't fold Unicode or read groups")
    if database[1] == "sqlite" and name not in PLAIN:
        with pytest.raises(ValueError, match="can't read 'c'"):
            check(database, COLUMNS[name])
    else:
        check(database, COLUMNS[name])


@engines
@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (MOMENTS, "TIMESTAMP"),
        (MOMENTS.date, "DATE"),
        (MOMENTS.tz_localize(datetime.UTC), "TIMESTAMPTZ"),
        (SPANS.round("ms").as_unit("us"), "INTERVAL"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_typed_times(database, cells, kind):
    check(database, cells, c=kind)


def test_a_word_among_few_numbers_and_a_named_placeholder_are_gaps(database):
    rows = pd.DataFrame({"few": (Y + (X > 0)).astype(str), "x": np.where(X > 900, -999, X)})
    model = MixedNB(missing=["-999"]).fit(rows, Y)
    check_sql(*database, *answered(model, rows.replace({"few": {"1": "other"}})))


@engines
def test_days_as_whole_numbers(database):
    rows = pd.DataFrame({"c": MOMENTS.strftime("%Y%m%d").astype(int)})
    check_sql(*database, *answered(MixedNB({"c": "date"}, date_format="%Y%m%d").fit(rows, Y), rows))


@engines
def test_a_model_of_strings_reads_typed_columns_and_pairs(database):
    rows = pd.DataFrame({name: COLUMNS[name] for name in ("euros", "days first", "codes", "plans")})
    model = MixedNB(pairs=[("euros", "plans"), ("codes", "plans")]).fit(rows, Y)
    check_sql(*database, *answered(model, rows))
    typed = rows.assign(**{"euros": X.round(3), "days first": MOMENTS})
    check_sql(*database, *answered(model, typed), **{"days first": "TIMESTAMP"})


@engines
@pytest.mark.parametrize(
    ("name", "cell"),
    [("dollars", "5 €"), ("weights", "5 ms"), ("iso", "2023-02-30"), ("elapsed", "x")],
)
def test_a_cell_that_the_model_refuses_gets_no_answer(database, name, cell):
    (run, dialect), rows = database, pd.DataFrame({"c": [cell]})
    model = MixedNB().fit({"c": COLUMNS[name]}, Y)
    with pytest.raises(ValueError, match="row 0"):
        model.predict(rows)
    assert run(numbered(rows), to_sql(model, "my table", dialect)) == [(None,)]


def test_columns_that_cannot_be_exported_are_listed_and_can_be_left_out(database):
    rows = pd.DataFrame(
        {"note": PLAIN["plans"], "day": dated("%Y-%j"), "x": X, "r": PLAIN["regions"]}
    )
    model = MixedNB({"note": "text"}, date_format="%Y-%j", pairs=[("x", "r")]).fit(rows, Y)
    for export in (to_onnx, lambda model: to_sql(model, "t", database[1])):
        with pytest.raises(ValueError, match=r"'note' \(text\), 'day' \(dates.*ignore="):
            export(model)
    with pytest.raises(ValueError, match="ignore names"):
        to_sql(model, "t", ignore=["nope"])
    query = to_sql(model, "my table", database[1], True, ["row"], ignore=["note", "day", "r"])
    found = sorted(database[0](numbered(rows[["x"]]), query))
    model.set_params(column_weights=dict.fromkeys(["note", "day", "r", ("x", "r")], 0))
    np.testing.assert_allclose([row[2:] for row in found], model.predict_proba(rows), 0, 1e-9)


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    """The command's default model of the tutorial's export."""

    def run(*words):
        return subprocess.check_output([sys.executable, *words], cwd=folder, text=True)

    def fastnb(line):
        return run("-m", "fastnb", *line.split())

    folder = tmp_path_factory.mktemp("churn")
    run(Path(__file__).parents[2] / "examples/make_churn.py")
    fastnb("train history.csv -o m --ignore refund")
    assert ("fee", "autopay") in load(folder / "m").calibration_.factors
    answers = pd.read_csv(io.StringIO(fastnb("predict m history.csv --proba")))
    return fastnb, pd.read_csv(folder / "history.csv", dtype=str, keep_default_na=False), answers


@engines
def test_the_commands_default_model_reads_the_file_that_it_was_trained_on(database, churn):
    (run, dialect), (fastnb, rows, answers) = database, churn
    query = fastnb(f"export m --to sql --dialect {dialect} --proba --keep row --table t")
    found = sorted(run(numbered(rows[::5]), query.replace('"t"', '"my table"')))
    assert [row[1] for row in found] == answers["prediction"][::5].tolist()
    np.testing.assert_allclose([row[2:] for row in found], answers.iloc[::5, 1:], 0, 1e-9)
