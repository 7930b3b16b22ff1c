"""Files as people have them, from `train` to `predict`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formats import WRITERS
from numpy.testing import assert_allclose
from samples import sample
from sklearn.datasets import dump_svmlight_file

import fastnb

DAYS = pd.date_range("2023-01-01", periods=120, freq="77h")
DOCUMENTS = {"ham": ["lunch at noon, or one", "see you, Ann"], "spam": ["win cash, now, free"]}
NEW = ["cash, cash, cash", "", "noon"]


def probabilities(run, line, *more):
    return np.array([row[1:] for row in run(f"predict {line} --proba", *more).rows[1:]], float)


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_model(run, loans, form):
    X, y = loans.assign(day=DAYS).drop(columns="repaid"), loans["repaid"]
    written = X.assign(id=range(120), income=X["income"].map("${:,.2f}".format, "ignore"), repaid=y)
    WRITERS[form](written, Path("a"))
    assert "ignore (as a row id): id" in run("train a -o m").err
    expected = fastnb.MixedNB({"day": "date"}).fit(X, y)
    assert fastnb.load("m").columns_ == expected.columns_ | {"id": "ignore"}
    assert_allclose(probabilities(run, "m a"), expected.predict_proba(X), 1e-9)


@pytest.mark.parametrize(
    ("write", "scale"),
    [
        ("${:,.2f}".format, 1),
        (lambda x: f"£{x:,.0f}", 1),
        (lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")), 1),
        ("{:.0f}%".format, 0.01),
        (lambda x: f"({-x:.1f})" if x < 0 else str(x), 1),
        (lambda x: f"{-x:.1f}-" if x < 0 else str(x), 1),
    ],
)
def test_amounts_are_numbers(run, write, scale):
    x, y = np.arange(-20, 40) * 170.0, list("ab" * 30)
    pd.DataFrame({"x": map(write, x), "y": y}).to_csv("a.csv", index=False)
    assert "gaussian" in run("train a.csv -o m --numeric gaussian").err
    means = fastnb.load("m").tables().likelihood["x"]["mean"]
    assert_allclose(list(means.values()), [scale * x[::2].mean(), scale * x[1::2].mean()])
    pd.DataFrame({"x": x * scale}).to_csv("plain.csv", index=False)
    assert_allclose(probabilities(run, "m plain.csv"), probabilities(run, "m a.csv"))


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H:%M", "%B %d, %Y %H:%M", "%FT%TZ"],
)
def test_dates_are_read_as_the_model_learnt_them(run, form):
    y = np.where(DAYS.weekday < 5, "work", "rest")
    pd.DataFrame({"day": DAYS.strftime(form), "y": y}).to_csv("a.csv", index=False)
    run("train a.csv -o m")
    new = pd.DataFrame({"day": pd.to_datetime(["2024-03-02 10:00"])})  # 02/03 or 03/02
    expected = fastnb.MixedNB({"day": "date"}).fit({"day": DAYS}, y).predict_proba(new)
    for written in (form, "%F %T"):
        new.to_csv("new.csv", index=False, date_format=written)
        assert_allclose(probabilities(run, "m new.csv"), expected)
    Path("new.csv").write_text(f'day\n"{DAYS[9].strftime(form)}"\n2024-02-30\n')
    assert "line 3: column 'day' holds dates" in run("predict m new.csv", code=1).err


def test_another_unit_is_refused_and_a_version_is_no_date(run):
    Path("a.csv").write_text("x,v,y\n$5,1.2.10,a\n$7,2.1.14,b\n")
    run("train a.csv -o m")
    assert fastnb.load("m").columns_ == {"x": "levels", "v": "categorical"}
    for cell in ("€5", "5%"):
        Path("new.csv").write_text(f"x,v\n$1,a\n{cell},a\n", "utf-8")
        assert "line 3: column 'x' holds numbers" in run("predict m new.csv", code=1).err


def test_dates_with_two_readings_need_the_format(run):
    Path("a.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")
    assert "--date-format '%d/%m/%Y' or" in run("train a.csv -o m", code=1).err
    assert "two ways" in run("train a.csv -o m --date day", code=1).err
    run("train a.csv -o m --date-format %d/%m/%Y")
    assert {"February", "April"} <= set(fastnb.load("m").tables().frequency["day"])


def test_missing_words_and_the_decimal_mark_are_saved(run):
    Path("a.csv").write_text("x;land;y\n1,5;NA;a\n-;US;b\n2,5;NA;a\n900,5;US;b\n800;US;b\n")
    run("train a.csv -o m --missing -")
    Path("new.csv").write_text("x;land\n1,500;-\n-;NA\n")
    expected = fastnb.load("m").predict_proba({"x": [1.5, None], "land": [None, "NA"]})
    assert_allclose(probabilities(run, "m new.csv"), expected)


def test_a_model_from_python_reads_amounts_and_dates_as_it_learnt_them(run):
    X = pd.DataFrame({"price": ["$5", "$7"], "day": ["31/01/2024", "29/02/2024"]})
    (model := fastnb.MixedNB().fit(X, [0, 1])).save("m")
    X.to_csv("a.csv", index=False)
    assert_allclose(probabilities(run, "m a.csv"), model.predict_proba(X))


@pytest.mark.parametrize("form", ["folder", "fastText"])
def test_documents(run, form):
    pairs = [(text, label) for label, texts in DOCUMENTS.items() for text in texts]
    if form == "fastText":
        Path("a").write_text("".join(f"__label__{label} {text}\n" for text, label in pairs))
    for at, (text, label) in enumerate(pairs if form == "folder" else ()):
        Path("a", label).mkdir(parents=True, exist_ok=True)
        Path("a", label, f"{at}.txt").write_text(text, "utf-16" if at else "utf-8")
        Path("a", label, ".hidden").write_bytes(b"\xff")
    run("train a -o m")
    expected = fastnb.TextNB().fit(*zip(*pairs, strict=True))
    expected.save("text")
    Path("new.txt").write_text("\n".join(NEW) + "\n")
    for model in ("m", "text"):
        assert run(f"predict {model} a").column("prediction") == ["ham", "ham", "spam"]
        assert_allclose(probabilities(run, f"{model} new.txt"), expected.predict_proba(NEW))
    if form == "folder":
        assert run("predict m a/spam --id file").rows[1] == ["2.txt", "spam"]


def test_lines_can_be_asked_for(run):
    fastnb.TextNB().fit(["a", "b"], ["a", "b"]).save("m")
    Path("a.csv").write_text("b, a, a\na, b, b\n")
    assert run("predict m a.csv --lines").column("prediction") == ["a", "b"]
    assert "--lines is for scoring" in run("train a.csv --lines -o n", code=1).err


def test_fasttext_with_several_labels_a_line(run):
    Path("a").write_text("__label__wet rain\n__label__wet __label__sport swim\n__label__x sun\n")
    run("train a -o m")
    assert fastnb.load("m").classes_.tolist() == ["sport", "wet", "x"]


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ("--alpha 0.5", fastnb.MultinomialNB(alpha=0.5)),
        ("--kind bernoulli", fastnb.BernoulliNB()),
        ("--numeric gaussian", fastnb.GaussianNB()),
    ],
)
def test_libsvm(run, flags, model, zero_based):
    X, y = sample("MultinomialNB")
    dump_svmlight_file(X, y - 1, "a", zero_based=zero_based, comment="rows", query_id=y)
    run(f"train a a -o m {flags}")
    model.fit(np.vstack([X, X]), np.tile(y - 1, 2))
    X[:, [0, -1]] = 0
    dump_svmlight_file(X, y, "new", zero_based=zero_based)
    assert_allclose(probabilities(run, "m new"), model.predict_proba(X), 1e-8)
    assert "Accuracy" in run(f"evaluate a --folds 3 --fold 1 {flags}").out


def test_libsvm_stays_sparse_and_names_its_faults(run):
    Path("a").write_text("+1 1:1 3000000:2\n-1 2:1\n" * 5000)
    run("train a -o m")
    Path("b").write_text("1 1:1 3000001:5\n")
    result = run("predict m b")
    assert (result.column("prediction"), "are left out" in result.err) == (["1"], True)
    assert "widest file first" in run("train a b -o n", code=1).err
    Path("b").write_text("1 1:1\n\n1 2=1\n")
    assert "b, line 3" in run("predict m b", code=1).err
    assert "--stem doesn't apply" in run("train a -o n --stem porter", code=1).err


def test_every_command_takes_several_files(run, trained):
    trained[:50].to_csv("a.csv", index=False)
    trained[50:].to_parquet("b")
    for line in ("predict m {} --proba", "evaluate {} --json", "evaluate {} --model m --json"):
        assert run(line.format("a.csv b")).out == run(line.format("loans.csv")).out
    both = run("evaluate loans.csv --test a.csv --test b --json")
    assert json.loads(both.out)["n"] == run("explain m a.csv b --json").out.count("\n") == 120


def test_a_late_field_is_not_the_label(run):
    rows = [{"x": 1.5, "y": "a"}, {"x": 2.5, "y": "b"}, {"x": 1.0, "y": "a", "note": "late"}]
    Path("a").write_text("\n".join(map(json.dumps, rows)))
    assert "label: y" in run("train a -o m").err


def test_spill_columns_are_not_needed_to_predict(run):
    Path("a.csv").write_text("y,x,,\n" + "a,u,,\nb,v,spilt,\nb,v,,\n" * 5)
    run("train a.csv -o m --label y")
    Path("new.csv").write_text("x\nu\n")
    assert run("predict m new.csv").column("prediction") == ["a"]
    run("train a.csv -o m --label y --text x")
    Path("new.txt").write_text("u, u\nv\n")
    assert run("predict m new.txt").column("prediction") == ["a", "b"]


def test_raw_output_is_not_guarded(run):
    Path("a.csv").write_text("x,y\nu,+ve\nv,-ve\n")
    run("train a.csv -o m")
    assert run("predict m a.csv").column("prediction") == ["'+ve", "'-ve"]
    assert run("predict m a.csv --raw").column("prediction") == ["+ve", "-ve"]


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "explain", "show", "merge"])
def test_the_help_shows_no_python_types(run, command):
    assert "<" not in run(f"{command} --help").out


def test_export(run, loans):
    run("train loans.csv -o m --ignore note")
    model = fastnb.load("m")
    query = fastnb.export.to_sql(model, "t", "sqlite", True, ["home"])
    assert (
        run("export m --to sql --table t --dialect sqlite --proba --keep home").out == query + "\n"
    )
    run("export m --to onnx -o graph")
    assert Path("graph").read_bytes() == fastnb.export.to_onnx(model).SerializeToString()
