"""A pipe that stays open, and the commands that keep a model in service."""

import gzip
import io
import subprocess
import sys
import threading
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest

import fastnb

FASTNB = [sys.executable, "-m", "fastnb"]
TEXTS = [f"my card is lost or stolen {n % 3}" for n in range(20)]
TEXTS += [f"what is the exchange rate today {n % 4}" for n in range(20)]
LABELS = ["card"] * 20 + ["rate"] * 20


@pytest.fixture(params=["python", "fastText", "csv"])
def text_model(request, run):
    """In the file m."""
    pairs = list(zip(TEXTS, LABELS, strict=True))
    if request.param == "python":
        return fastnb.TextNB().fit(TEXTS, LABELS).save("m")
    lines = [f"__label__{label} {text}" for text, label in pairs]
    if request.param == "csv":
        lines = ["id,message,topic", *(f"{n},{t},{label}" for n, (t, label) in enumerate(pairs))]
    Path("data").write_text("\n".join(lines))
    return run("train data -o m" + " --text message --ignore id" * (request.param == "csv"))


@pytest.fixture
def piped(run, monkeypatch):
    """Runs a command whose input arrives so many bytes at a time."""

    def piped(line, data, size=1 << 16, code=0):
        class Trickle(io.BytesIO):
            def read1(self, _):
                return self.read(size)

        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(data)))
        return run(line, code=code)

    return piped


def converse(command, requests, n_header_lines=1):
    """Each answer is read before the next request is written."""
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        (watchdog := threading.Timer(120, process.kill)).start()
        answers = []
        for request in requests:
            process.stdin.write(request)
            process.stdin.flush()
            for _ in range(0 if answers else n_header_lines):
                process.stdout.readline()
            answers.append(process.stdout.readline().decode().strip())
        watchdog.cancel()
        assert process.communicate()[0] == b""
    return answers, process.returncode


def test_each_line_is_answered_before_the_next_and_without_the_slow_imports(text_model):
    script = "import atexit, sys, fastnb.cli as c\n"
    script += "atexit.register(lambda: open('modules', 'w').write(' '.join(sys.modules))); c.main()"
    requests = [b"@bank my card, lost\n", b"exchange\rrate\r\n", b"\n", b"\xff\0 card \xc3\n"]
    command = [sys.executable, "-c", script, "predict", "m", "-", "--top", "1"]
    answers, code = converse(command, requests)
    assert [answer.split(",")[0] for answer in answers] == ["card", "rate", "card", "card"]
    assert code == 0
    slow = {
        "pandas",
        "pyarrow",
        "duckdb",
        "rich",
        "pydantic",
        "sklearn",
        "scipy.special",
        "http.client",
    }
    assert not slow & set(Path("modules").read_text().split())


@pytest.mark.parametrize("form", ["csv", "json"])
def test_each_row_is_answered_before_the_next_and_a_bad_one_leaves_a_gap(run, trained, form):
    rows = trained.drop(columns="repaid")[:3]
    expected = run("predict m loans.csv").column("prediction")[:3]
    if form == "csv":
        header, *lines = rows.to_csv(index=False).encode().splitlines(True)
        lines[0], bad = header + lines[0], [b"1,2\n", b"much,1,own,job\n"]
    else:
        lines = rows.to_json(orient="records", lines=True).encode().splitlines(True)
        bad = [b'{"income": \n', b'{"income": "much"}\n']
    answers, code = converse([*FASTNB, "predict", "m", "-"], [lines[0], *bad, *lines[1:]])
    assert (answers, code) == ([expected[0], '""', '""', *expected[1:]], 1)


@pytest.mark.parametrize("size", [7, 300, 1 << 16])
@pytest.mark.parametrize("form", ["csv", "tsv", "json", "utf-16"])
def test_a_pipe_gets_the_answers_of_a_file(run, piped, trained, form, size):
    rows = trained[3:25].assign(id=["=1", 'a "b",\nc', *"defghijklmnopqrstuvw"])
    text = rows.to_csv(index=False, sep="\t" if form == "tsv" else ",")
    if form == "json":
        text = rows.to_json(orient="records", lines=True).replace('"income":null,', "")
    Path("new").write_bytes(data := text.encode("utf-16" if form == "utf-16" else "utf-8"))
    found = piped("predict m - --id id --top 2", data, size)
    assert found.out == run("predict m new --id id --top 2").out


def test_lines_get_the_same_answers_however_they_come(run, piped, text_model):
    lines = ["card café", "", "lost\rrate", *("exchange rate " * n for n in range(600)), "card"]
    Path("new.txt").write_bytes(data := "\n".join(lines).encode())
    expected = run("predict m new.txt --proba --lines")
    assert len(expected.rows) == 1 + len(lines)
    assert piped("predict m - --proba", data, 999).out == expected.out
    assert piped("predict m - --proba --lines", gzip.compress(data)).out == expected.out
    assert piped("predict m - --proba", data[:20], 1).rows[:3] == expected.rows[:3]
    labelled = piped("predict m - --id label", b"__label__rate lost card\n")
    assert labelled.rows[1] == ["rate", "card"]


def test_bad_rows_on_a_pipe_are_named_and_leave_the_output_file_alone(piped, trained):
    lines = trained.to_csv(index=False).encode().splitlines(True)
    data = b"".join([*lines[:50], b"1,2\n", *lines[50:]])
    result = piped("predict m - -o out", data, code=1)
    assert "standard input, line 51: expected one cell" in result.err
    assert "1 of its 121 rows got no answer" in result.err
    assert not Path("out").exists()
    assert len(piped("predict m - --skip-bad-rows", data).rows) == 121


def test_forget_takes_rows_back_or_changes_nothing(run, loans):
    loans[:100].to_csv("right.csv", index=False)
    loans[100:].to_csv("wrong.csv", index=False)
    run("train right.csv -o right --textbook")
    run("train loans.csv -o m --textbook")
    assert "Saved m: 100 rows" in run("forget m wrong.csv -o m").err
    found, expected = (fastnb.load(name).predict_proba(loans[:100]) for name in ("m", "right"))
    np.testing.assert_allclose(found, expected)
    before = Path("m").read_bytes()
    assert "loans.csv: " in run("forget m right.csv loans.csv -o m", code=1).err
    assert Path("m").read_bytes() == before


def test_coverage_sets_the_cutoff_on_held_out_rows(run, loans):
    assert "Set --min-probability" in run("train loans.csv -o m --coverage 75% --fallback ?").err
    model = fastnb.load("m")
    assert model.fallback == "?"
    report = fastnb.cross_validate(model, loans.drop(columns="repaid"), loans["repaid"], 10)
    assert report.coverage == pytest.approx(0.75, abs=0.01)
    for flags in ("--coverage 90", "--coverage 0", "--coverage 90% --min-probability 0.5"):
        assert "--coverage" in run(f"train loans.csv -o m {flags}", code=1).err


def test_shrink_keeps_within_the_size_and_leaves_the_whole_model(run, piped):
    lines = (f"__label__{LABELS[n % 40]} {TEXTS[n % 40]} w{n**3}\n" for n in range(3000))
    Path("data").write_text("".join(lines))
    run("train data -o m --mmap")
    fastnb.load("m", mmap=True)
    run("shrink m --size 9.5kB -o small")
    assert 7000 < Path("small").stat().st_size <= 9500
    assert piped("predict small -", b"exchange rate\n").column("prediction") == ["rate"]
    assert "won't be written over" in run("shrink m --size 1MB -o m", code=1).err
    assert "--size takes" in run("shrink m --size big -o small", code=1).err
    run("forget small data -o less", code=1)


@pytest.mark.parametrize("first", [b"a\0 card lost", b"\0 card lost", b"%PDF-1 of my lost card"])
def test_a_first_message_is_not_taken_for_another_format(piped, first):
    fastnb.TextNB().fit(TEXTS, LABELS).save("m")
    result = piped("predict m - --lines", first + b"\nexchange rate\n", size=1)
    assert result.column("prediction") == ["card", "rate"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_pipe_may_be_utf_16(piped, encoding):
    fastnb.TextNB().fit(TEXTS, LABELS).save("m")
    for size in (1, 1000):
        result = piped("predict m - --lines", "card lost\nexchange rate\n".encode(encoding), size)
        assert result.column("prediction") == ["card", "rate"]


def test_a_bad_first_line_of_json_is_named(piped, trained):
    error = piped("predict m -", b'{"home": "own",\n"debts": 1}\n', code=1).err
    assert "line 1: it is not one whole JSON object" in error


def test_forgetting_every_row_is_refused(run, trained):
    assert "would leave the model with none" in run("forget m loans.csv -o m", code=1).err


def test_a_misspelt_flag_with_a_space_is_no_file(run, trained):
    assert run("predict m loans.csv", "--fall=not sure", code=2).out == ""
