"""`predict` and `explain` find the model's columns and give the library's answers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastnb
from fastnb.cli import predicting


def assert_answers(result, model, X):
    assert result.column("prediction") == [str(label).lower() for label in model.predict(X)]
    found = np.array([result.column(f"p({label})") for label in model.classes_], float).T
    np.testing.assert_allclose(found, model.predict_proba(X), 1e-9)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.drop(columns="repaid"),
        lambda table: table.iloc[:, ::-1].rename(columns=str.title).assign(more="x"),
        lambda table: table.assign(home=7, income=None),
    ],
    ids=["with the label", "without", "rearranged", "other types"],
)
def test_columns_are_found_by_name(run, trained, change):
    change(trained).to_csv("new.csv", index=False)
    X = change(trained).rename(columns=str.lower).astype({"home": "string"})
    result = run("predict m new.csv --proba")
    assert_answers(result, fastnb.load("m"), X)
    assert ("'home' are unseen" in result.err) if X.home.eq("7").all() else not result.err


def test_an_output_file_has_what_is_printed(run, trained):
    printed = run("predict m loans.csv")
    assert printed.rows[0] == ["prediction"]
    assert not run("predict m loans.csv -o out.csv").out
    assert Path("out.csv").read_text() == printed.out == run("predict m loans.csv -o -").out


def test_small_batches_give_the_same_output(run, trained, small_batches, monkeypatch):
    monkeypatch.setattr(predicting, "MOST_NUMBERS", 1000)
    table = pd.concat([trained] * 20, ignore_index=True)
    table.to_csv("long.csv", index_label="id")
    result = run("predict m long.csv --proba --id id")
    assert_answers(result, fastnb.load("m"), table)
    assert result.column("id") == list(map(str, table.index))


def test_top_stops_at_the_number_of_classes(run, trained):
    labels, probabilities = fastnb.load("m").predict_top(trained, 2)
    header, *rows = run("predict m loans.csv --top 5").rows
    assert header == ["prediction", "probability", "prediction_2", "probability_2"]
    assert [row[::2] for row in rows] == labels.tolist()
    np.testing.assert_allclose(np.array([row[1::2] for row in rows], float), probabilities)


@pytest.mark.parametrize("had_header", [False, True])
@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ("income debts home note", ""),
        ("repaid income debts home note", "--label 1"),
        ("id income debts home note", "--id 1"),
        ("repaid income debts home note id", "--label 1 --id 6"),
    ],
)
def test_without_a_header_columns_are_counted_off(run, trained, had_header, columns, flags):
    trained.set_index("repaid").to_csv("first.csv", header=had_header)
    run("train first.csv -o first --label 1" + " --no-header" * (not had_header))
    trained.assign(id="x")[columns.split()].to_csv("new.csv", index=False, header=False)
    result = run(f"predict first new.csv --no-header --proba {flags}")
    assert_answers(result, fastnb.load("m"), trained)


def test_a_model_without_a_header_knows_where_the_label_was(run, trained):
    trained.set_index("repaid").to_csv("first.csv", header=False)
    run("train first.csv -o first --label 1 --no-header")
    assert_answers(run("predict first first.csv --no-header --proba"), fastnb.load("m"), trained)
    assert run("evaluate first.csv --model first --no-header") == run(
        "evaluate loans.csv --model m"
    )


def test_a_guess_at_the_label_is_said(run, trained):
    trained.to_csv("new.csv", index=False, header=False)
    result = run("predict m new.csv --no-header --proba")
    assert_answers(result, fastnb.load("m"), trained)
    assert "'column5', is taken for the label" in result.err


@pytest.mark.parametrize("flags", ["", "--ignore id"], ids=["a feature", "ignored"])
def test_an_id_passes_as_written(run, loans, flags):
    ids = [str(12345678901234567 + row) for row in range(120)]
    loans.set_axis(ids).to_csv("a.csv", index_label="id")
    run(f"train a.csv -o m {flags}")
    assert run("predict m a.csv --id ID").column("id") == ids
    assert run("explain m a.csv --id id").out.startswith(f"id {ids[0]}: ")


def test_an_ignored_column_may_be_absent(run, loans):
    run("train loans.csv -o m --ignore note")
    loans.drop(columns="note").to_csv("new.csv", index=False)
    assert_answers(run("predict m new.csv --proba"), fastnb.load("m"), loans)


def test_explain(run, trained, monkeypatch):
    monkeypatch.setattr(predicting, "EXPLAINED_ROWS", 50)
    each = enumerate(fastnb.load("m").explain(trained, 2), 1)
    expected = "".join(f"Row {row}: {explanation}\n\n" for row, explanation in each)
    assert run("explain m loans.csv --top 2").out == expected


def python_models():
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.integers(0, 4, (40, 3)), columns=["a", "b", "c"])
    for name in ("Multinomial", "Complement", "Bernoulli", "Gaussian", "Categorical", "Mixed"):
        yield pytest.param(getattr(fastnb, name + "NB"), counts, counts, id=name)
        yield pytest.param(getattr(fastnb, name + "NB"), counts, counts.values, id=f"{name} array")
    words = pd.DataFrame({"text": [f"w{a} w{b} 7" for a, b, _ in counts.values]})
    yield pytest.param(fastnb.TextNB, words, words["text"], id="Text")
    mixed = counts.assign(a=counts["a"].astype("category"), b=counts["b"] > 1, c=words["text"])
    yield pytest.param(fastnb.MixedNB, mixed, mixed, id="Mixed categories")


@pytest.mark.parametrize(("model_class", "table", "X"), list(python_models()))
@pytest.mark.parametrize("classes", [["a", "b"], [9, 10], [False, True]], ids=str)
@pytest.mark.covering(1)
@pytest.mark.slow
def test_a_model_saved_from_python(run, model_class, table, X, classes):
    y = np.array(classes)[np.arange(40) % 3 % 2]
    model = model_class().fit(X, y)
    model.save("m")
    table.assign(y=y).to_csv("a.csv", index=False)
    assert_answers(run("predict m a.csv --proba"), model, X)
    report = json.loads(run("evaluate a.csv --model m --json").out)
    assert report["accuracy"] == pytest.approx(model.score(X, y))
    assert run("explain m a.csv").out.count(" rather than ") == 40
    assert run("show m").out.startswith(model_class.__name__)
    run("train a.csv --resume m -o m")
    assert fastnb.load("m").classes_.tolist() == classes
    assert fastnb.load("m").class_count_.tolist() == (2 * model.class_count_).tolist()


@pytest.mark.parametrize("end", ["\n", "\n,,\n"], ids=["regular", "untidy"])
def test_ids_come_out_as_they_went_in(run, end):
    Path("train.csv").write_text("k,x,y\na,1,p\na,2,p\nb,5,q\nb,7,q\n")
    Path("new.csv").write_text("id,k,x" + end + "NA,a,?\n007,null,1.50\n,b,2\n")
    run("train train.csv -o m --unseen error")
    result = run("predict m new.csv --id id --id k --id x --proba")
    assert [row[:3] for row in result.rows] == [
        ["id", "k", "x"], ["NA", "a", "?"], ["007", "null", "1.50"], ["", "b", "2"]
    ]  # fmt: skip
    assert result.column("p(p)") == run("predict m new.csv --proba").column("p(p)")
    assert run("predict m new.csv --id id").column("id") == ["NA", "007", ""]
    assert "id NA, k a: " in run("explain m new.csv --id id --id k").out


def test_a_frames_own_csv_gives_its_probabilities(run):
    days = pd.to_datetime(["2020-01-01", "2020-01-02", None, "2020-01-02"] * 3)
    X = pd.DataFrame({"day": days, "wait": days - days[0], "flag": [True, False, False] * 4})
    X["zoned"] = (days + pd.Timedelta("90min")).tz_localize("Asia/Tokyo")
    for model, frame in [(fastnb.MixedNB(unseen="error"), X), (fastnb.BernoulliNB(), X[["flag"]])]:
        model.fit(frame, [0, 1, 1, 1] * 3).save("m")
        frame.to_csv("new.csv", index=False)
        assert_answers(run("predict m new.csv --proba"), model, frame)


def test_a_name_that_says_another_format_is_refused(run, trained):
    assert "plain CSV, not .parquet" in run("predict m loans.csv -o out.parquet", code=1).err
