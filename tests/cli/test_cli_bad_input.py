"""A fault gets one plain line, and users' text stays text."""

import os
from pathlib import Path

import pandas as pd
import pytest

import fastnb

ARFF = "@relation r\n@attribute x {a,b}\n@attribute y {p,q}\n@data\na,p\n"
DEEP = "x,y\n" + "".join(f"{row % 50}.5,{'pq'[row % 2]}\n" for row in range(30_000))


def refusal(run, line):
    """The message. The command must leave the folder, and the file named out, as they were."""
    Path("out").write_text("precious")
    before = set(os.listdir())
    result = run(line, code=1)
    assert Path("out").read_text() == "precious"
    assert set(os.listdir()) == before
    assert not result.out
    assert result.err.splitlines()[-1].startswith("Error: ")
    return result.err.splitlines()[-1]


FILES = {
    "ragged": ("x,y\n1,p\n2,q\n3,p,7\n4,q\n", "", "bad, line 4: expected one cell for each"),
    "word": (DEEP + "oops,p\n", "", "bad, line 30002: column 'x' holds numbers"),
    "undeclared": (ARFF + "c,q\n", "", "bad, line 6"),
    "encoding": ("x,y\na,p\né,q\n", "", "bad, line 3: it is not utf-8 text"),
    "empty": ("", "", "bad: "),
    "no rows": (ARFF.removesuffix("a,p\n"), "", "bad: it has no rows"),
    "continuous": (DEEP, "--label x", "bad: the label column 'x' looks continuous"),
    "unique labels": ("x,y\n" + "".join(f"a,{row}\n" for row in range(50)), "", "--label"),
    "one column": ("y\np\nq\n", "", "no column but the label"),
    "few labels": ("x,y\n1,p\n2,\n3,\n", "", "most rows have no value in the column 'y'"),
    "no labels": ("x,y\n1,\n2,\n", "--label y", "the label column 'y' is empty"),
    "row after a gap": ("x,y\n1,p\n2,\n-3,q\n", "--poisson x", "row 3"),
    "negative weight": ("w,x,y\n1,a,p\n-1,b,q\n", "--weight w", "row 2"),
    "missing weight": ("w,x,y\n1,a,p\n,b,q\n", "--weight w", "row 2"),
}


@pytest.mark.parametrize("command", ["train bad -o out", "evaluate bad --folds 2 --plot out"])
@pytest.mark.parametrize("fault", FILES)
def test_a_bad_file(run, command, fault):
    text, flags, words = FILES[fault]
    Path("bad").write_text(text, "latin-1")
    assert words in refusal(run, f"{command} {flags}")


LINES = {
    "train loans.csv -o out --label repayed": "no column 'repayed'. Did you mean 'repaid'?",
    "train loans.csv -o out --ignore 9": "numbered from 1 to 5",
    "train loans.csv -o out --text home --ignore home": "both --ignore and --text",
    "train loans.csv -o out --weight repaid --label repaid": "only one of",
    "train loans.csv -o out --gaussian home": "line 2: column 'home' holds numbers",
    "train loans.csv -o out --alpha -1": "alpha",
    "train loans.csv -o out --numeric normal": "'gaussian'",
    "train loans.csv -o out --stem klingon": "klingon",
    "train loans.csv -o out --stop-words m": "Error: m: ",
    "train loans.csv -o out --ignore note --stem porter": "--stem does nothing",
    "train loans.csv -o out --encoding klingon": "no text encoding named",
    "train loans.csv -o out --resume m --tune": "--resume can't go with it",
    "train loans.csv -o out --resume m --ignore home": "--ignore can't change",
    "train loans.csv -o out --resume m --label home": "reads 'home' as a feature",
    "train loans.csv -o out --tune --temperature 2": "--temperature can't go with it",
    "train loans.csv absent.csv -o out": "absent.csv: No such file",
    "train . -o new": "a folder must hold",
    "train m -o out": "m: it is a model, not data",
    "train loans.csv -o absent/m": "absent/m: No such file",
    "train loans.csv -o loans.csv": "won't be written over",
    "train loans.csv -o -": "can't go to standard output",
    "predict m loans.csv -o m": "won't be written over",
    "predict m loans.csv -o out --id custmer": "no column 'custmer'",
    "predict loans.csv m -o out": "Error: loans.csv: ",
    "predict absent loans.csv -o out": "absent: No such file",
    "explain out loans.csv": "Error: out: ",
    "show out": "Error: out: ",
    "merge m loans.csv -o out": "Error: loans.csv: ",
    "evaluate loans.csv --model m --folds 3": "only one of",
    "evaluate loans.csv --folds many": "--folds takes a number",
    "evaluate loans.csv --folds 1": "folds",
    "evaluate loans.csv --folds 3 --fold 4": "no fold 4",
}


@pytest.mark.parametrize("line", LINES)
@pytest.mark.slow
def test_a_bad_command(run, trained, line):
    assert LINES[line] in refusal(run, line)


def test_a_failed_download(run, url):
    assert "the download failed: HTTP Error 404" in refusal(run, f"train {url}/absent.csv -o out")


def test_models_of_other_columns_do_not_merge(run, trained):
    run("train loans.csv -o n --bins income")
    assert "'income'" in refusal(run, "merge m n -o out")


def test_a_missing_column(run, trained):
    trained.rename(columns={"income": "incomes"}).to_csv("a.csv", index=False)
    assert "Did you mean 'incomes'?" in refusal(run, "predict m a.csv -o out")


def test_an_ignored_column_is_not_taken_for_the_label(run, loans):
    run("train loans.csv -o m --ignore note")
    loans.drop(columns="repaid").to_csv("a.csv", index=False)
    assert "it has no label" in refusal(run, "train a.csv --resume m -o out")


def test_a_word_after_integer_labels_names_the_flag(run):
    Path("a.csv").write_text("x,y\na,1\nb,2\n")
    Path("b.csv").write_text("x,y\nc,other\n")
    assert "--categorical" in refusal(run, "train a.csv b.csv -o out")
    assert "['1', '2', 'other']" in run("train a.csv b.csv -o m --categorical y").err


def test_a_late_fault_in_predict_names_its_row_and_keeps_the_users_words(run, small_batches):
    Path("a.csv").write_text("x,y\na,p\nb,q\n")
    Path("b.csv").write_text("x,y\n" + "a,p\n" * 5000 + "row 1,p\n")
    run("train a.csv -o m --unseen error")
    assert "row 5001 has the unseen value 'row 1'" in refusal(run, "predict m b.csv -o out")


@pytest.mark.parametrize("line", ["train a -o out", "predict m a -o out --id z"])
def test_a_nested_column(run, line):
    Path("a.csv").write_text("x,y\na,p\nb,q\n")
    run("train a.csv -o m")
    pd.DataFrame({"x": ["a", "b"], "z": [[1], [2, 3]], "y": ["p", "q"]}).to_parquet("a")
    assert "'z'" in refusal(run, line)


def test_formulas_stay_text_in_csv(run):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", '=HYPERLINK("a","b")', "=\n1"]
    plain = ["-1", "+2.5", "-", "a,b", 'a"b', "a\nb", "é"]
    cells = formulas + plain
    pd.DataFrame({"=id": cells, "y": cells}).to_parquet("a")
    run("train a -o m")
    header, *rows = run("predict m a --id =id").rows
    assert header == ["'=id", "prediction"]
    assert rows == [["'" + cell] * 2 for cell in formulas] + [[cell] * 2 for cell in plain]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("train a.csv -o m", 0),
        ("evaluate a.csv --folds 2", 0),
        ("explain m a.csv --id 1", 0),
        ("show m", 0),
        ("train a.csv -o m --label other", 1),
        ("show m \x1b[2J[/b]", 2),
    ],
)
def test_markup_and_escapes_stay_text(run, line, code):
    odd = "\x1b[2J[/b]"
    Path("a.csv").write_text(f"x{odd},y{odd}\n" + f"a{odd},p{odd}\nb{odd},q{odd}\n" * 2)
    run("train a.csv -o m")
    _, out, err = run(line, code=code)
    assert "\x1b[2J" not in out + err
    assert "\\x1b[2J[/b]" in out + err


def test_a_flag_takes_any_word_and_a_malformed_one_is_a_usage_error(run, loans):
    run("train --missing -- loans.csv --missing=-x -o -m --no-lowercase --ngram-range=1 3")
    assert fastnb.load("-m").missing == ["--", "-x"]
    assert len(run("predict --top 1 -- -m loans.csv").rows) == 121
    for line in (
        "",
        "trian",
        "train loans.csv",
        "show m --top -1",
        "show m --format x",
        "show m --to",
    ):
        run(line, code=2)
