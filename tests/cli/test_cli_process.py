"""Help, pipes, terminals and signals."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pandas as pd
import pytest

import fastnb
from fastnb.cli.app import COMMANDS

FASTNB = [sys.executable, "-m", "fastnb"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals and signals")
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example(run, command):
    assert f"Example: fastnb {command}" in run(f"{command} -h").out


def test_version(run):
    assert run("--version").out == f"fastnb {fastnb.__version__}\n"


def test_the_manual_names_every_flag(run):
    page = (Path(__file__).parents[2] / "docs/command-line.md").read_text("utf-8")
    flags = {
        flag for one in COMMANDS for flag in re.findall(r"\n  (--[a-z-]+)", run(f"{one} -h").out)
    }
    assert "--coverage" in flags
    named = set(re.findall(r"--[a-z-]+", page))
    named |= {flag.replace("--no-", "--") for flag in named}
    assert {flag for flag in flags if flag.startswith("--")} <= named


def without(modules, line):
    code = f"import sys; sys.modules.update(dict.fromkeys({modules}))\n"
    code += "from fastnb.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True)


def test_help_loads_no_large_library():
    done = without(["numpy", "scipy", "pyarrow", "duckdb"], "train --help")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("module", ["rich", "duckdb"])
def test_a_missing_extra_is_named(module):
    done = without([module], "train a.csv -o m")
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: The command line needs {module}".encode())
    assert b"fastnb[cli]" in done.stderr


def test_standard_input(run, trained):
    data = Path("loans.csv").read_bytes()
    done = subprocess.run([*FASTNB, "predict", "m", "-"], input=data, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.decode() == run("predict m loans.csv").out


@posix
@pytest.mark.parametrize("line", ["predict m long.csv --proba", "explain m long.csv"])
def test_a_closed_pipe_ends_quietly(trained, line):
    pd.concat([trained] * 100).to_csv("long.csv", index=False)
    with subprocess.Popen([*FASTNB, *line.split()], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_stopped_command_leaves_no_draft(trained, stop):
    stop = getattr(signal, stop)
    os.mkfifo("pipe")
    before = set(os.listdir())
    command, environment = [*FASTNB, "predict", "m", "pipe", "-o", "out"], {"TMPDIR": os.getcwd()}
    handler = signal.signal(stop, signal.default_int_handler)  # a child inherits SIG_IGN
    process = subprocess.Popen(command, env=os.environ | environment)
    signal.signal(stop, handler)
    with process, open("pipe", "wb"):
        assert set(os.listdir()) > before
        process.send_signal(stop)
        assert process.wait() == 128 + stop
    assert set(os.listdir()) == before


@posix
def test_a_command_under_nohup_outlives_the_terminal(trained):
    os.mkfifo("pipe")
    command = ["nohup", *FASTNB, "predict", "m", "pipe", "-o", "out"]
    with subprocess.Popen(command) as process, open("pipe", "wb") as pipe:
        process.send_signal(signal.SIGHUP)
        pipe.write(Path("loans.csv").read_bytes())
    assert process.returncode == 0


@posix
@pytest.mark.parametrize("line", ["train loans -o out", "predict m loans --proba -o out"])
def test_a_full_disk_is_named(trained, line):
    import resource

    Path("out").write_text("old")
    trained.to_parquet("loans")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "fastnb", *line.split()],  # the limit would cut bytecode short
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert done.stderr.decode().endswith("Error: out: File too large.\n")
    assert Path("out").read_text() == "old"


def on_a_terminal(*words):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen([*FASTNB, *words], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(ours, 1 << 16):
                screen += more
    os.close(ours)
    return screen.decode()


@posix
def test_a_terminal_gets_a_progress_bar_and_no_escapes_from_the_data():
    name, label = "[red]a\x1b[2J.csv", "\x1b]0;title\x07"
    Path(name).write_text(f"x,y\na,{label}\nb,q\n")
    training, predicting = (
        on_a_terminal("train", name, "-o", "m"),
        on_a_terminal("predict", "m", name, "--proba"),
    )
    assert re.search(r"\[red\]a\\x1b\[2J\.csv.*━.*2 rows", training)
    assert "\x1b[2J" not in training
    assert label not in training
    assert "\x1b" not in predicting
    assert '\n"\\x1b]0;title\\x07",' in predicting


@posix
@pytest.mark.parametrize(
    "module", ["fastnb.cli.messages", "argparse", "numpy", "fastnb.kernels.read"]
)
@pytest.mark.parametrize("fate", ["raise", "raise ImportError", "raise OSError('interrupted')"])
@pytest.mark.covering(1)
def test_ctrl_c_during_start_up_is_quiet(loans, module, fate):
    """Also where the import that it interrupts turns it into another error."""
    code = f"""if True:
        import signal, sys
        class Interrupting:
            def find_spec(self, name, *_):
                try:
                    name == {module!r} and signal.raise_signal(signal.SIGINT)
                except BaseException:
                    {fate}
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.meta_path.insert(0, Interrupting())
        from fastnb.cli import main
        main()"""
    command = [sys.executable, "-c", code, "train", "loans.csv", "-o", "m"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
