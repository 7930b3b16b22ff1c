"""No command destroys an input, or the work of another."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import fastnb

FASTNB = [sys.executable, "-m", "fastnb"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, links and locks")


@pytest.fixture
def inputs(run, trained):
    for name in ("docs/a/1.txt", "docs/b/1.txt", "words.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"the words of {name}")
    Path("parts").mkdir()
    for name in ("parts/p0.parquet", "parts/p1.parquet"):
        trained.to_parquet(name)
    trained.to_csv("more.csv", index=False)
    run("train docs -o text")


@pytest.mark.parametrize(
    "line",
    [
        "train parts -o parts/p0.parquet",
        "train ./docs/ -o docs/b/../a/1.txt",
        "predict text docs -o docs/a/1.txt",
        "evaluate parts --plot parts/p1.parquet",
        "train loans.csv --unlabelled more.csv -o more.csv",
        "train loans.csv --stop-words words.txt -o words.txt",
        "evaluate loans.csv --test docs --plot docs/a/1.txt",
    ],
)
def test_an_input_is_not_written_over(run, inputs, line):
    before = (output := Path(line.split()[-1])).read_bytes()
    assert "is one of the inputs" in run(line, code=1).err
    assert output.read_bytes() == before


@posix
def test_nor_is_one_that_a_link_or_a_redirection_leads_to(run, inputs):
    os.symlink("../../words.txt", "docs/a/2.txt")
    assert "is one of the inputs" in run("train docs -o words.txt", code=1).err
    with open("more.csv") as data:
        command = [*FASTNB, "train", "-", "-o", "more.csv"]
        done = subprocess.run(command, stdin=data, capture_output=True)
    assert b"more.csv is one of the inputs" in done.stderr


def test_a_new_file_may_go_into_an_input_folder(run, inputs):
    run("predict text docs -o docs/answers.csv")
    assert Path("docs/answers.csv").read_text().split() == ["prediction", "a", "b"]


def started(stack, line):
    command = [*FASTNB, *line.split()]
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(process.kill)  # so that a failure can't hang
    return process


@posix
@pytest.mark.slow
def test_commands_that_update_one_model_take_turns(run, trained):
    run("train loans.csv -o other")
    os.mkfifo("pipe")
    with ExitStack() as stack:
        commands = [started(stack, "train pipe --resume m -o m")]
        with open("pipe", "wb") as pipe:  # which opens once the first has loaded the model
            commands += [started(stack, "train loans.csv --resume m -o m")]
            commands += [started(stack, "merge m other -o m")]
            for waiting in commands[1:]:
                assert waiting.stderr.readline().startswith("Waiting for another command")
            pipe.write(Path("loans.csv").read_bytes())
        assert [command.wait() for command in commands] == [0, 0, 0]
    assert fastnb.load("m").class_count_.sum() == 4 * len(trained)


@posix
@pytest.mark.slow
def test_a_model_that_a_program_has_saved_meanwhile_stays(trained):
    os.mkfifo("pipe")
    with ExitStack() as stack:
        command = started(stack, "train pipe --resume m -o m")
        with open("pipe", "wb") as pipe:
            fastnb.load("m").decay(0.5).save("m")
            pipe.write(Path("loans.csv").read_bytes())
        assert command.wait() == 1
        assert "m was changed while this command ran" in command.stderr.read()
    assert fastnb.load("m").class_count_.sum() == len(trained) / 2


@pytest.mark.parametrize(
    "line",
    [
        "train docs -o docs/model.fastnb",
        "train docs --encoding latin-1 -o docs/a/model",
        "train parts -o parts/model.fastnb",
        "evaluate docs --test docs --plot docs/matrix.png",
    ],
)
def test_a_command_can_be_run_again_on_the_folder_that_it_wrote_into(run, inputs, line):
    assert run(line) == run(line)


def test_a_file_in_the_folder_is_replaced_only_if_it_is_no_data(run, inputs, monkeypatch):
    monkeypatch.chdir("docs")
    Path("out").write_text("words without a label")
    assert "is one of the inputs" in run("predict ../text . -o out", code=1).err
    assert "is one of the inputs" in run("train . --unlabelled . -o out", code=1).err
    for _ in range(2):
        assert "2 rows" in run("train . -o out").err
    assert run("predict out .").column("prediction") == ["a", "b"]
