"""No call changes the process's state, and no lock outlives a fork."""

import multiprocessing
import os
import subprocess
import sys
import threading

import pytest

import fastnb

USE_EVERYTHING = """
import csv, decimal, gc, locale, logging, os, random, signal, sys, tempfile, warnings
import duckdb, matplotlib.figure, numpy, pandas, pyarrow.parquet, scipy.optimize, sklearn.base

def state():
    return {
        "csv": (csv.field_size_limit(), csv.list_dialects()),
        "decimal": repr(decimal.getcontext()),
        "environment": dict(os.environ),
        "folder": (os.getcwd(), sorted(os.listdir())),
        "gc": (gc.isenabled(), gc.get_threshold()),
        "locale": locale.setlocale(locale.LC_ALL),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "matplotlib": dict.copy(matplotlib.rcParams),
        "numpy": (numpy.geterr(), numpy.get_printoptions(), numpy.random.get_state()[1].tolist()),
        "random": random.getstate(),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "sys": (sys.getrecursionlimit(), sys.getswitchinterval(), list(sys.path)),
        "threads": (pyarrow.cpu_count(), duckdb.sql("FROM duckdb_settings()").fetchall()),
        "warnings": (list(warnings.filters), warnings.showwarning),
    }

rows = [f"{i % 7},{'w ' * 7}{i % 3},{i % 2}" for i in range(40)]
with open("untidy.csv", "w") as file:
    file.write("\\n".join(["n,note,y", *rows, ",,", f"1,{'long ' * 40_000},0"]))
before = state()
import fastnb
table = fastnb.read_table("untidy.csv")
X, y = table.drop_columns("y"), table["y"]
model = fastnb.tune(fastnb.MixedNB({"note": fastnb.TextNB(stem="porter")}), X, y, {})
model.explain(X), model.tables(), model.top_features(), model.save("m"), fastnb.load("m")
os.remove("m")
fastnb.plot.roc(fastnb.evaluate(model, X, y), matplotlib.figure.Figure().add_subplot())
print([name for name, value in state().items() if value != before[name]])
"""


@pytest.mark.slow
def test_no_call_changes_global_state(tmp_path):
    command = [sys.executable, "-c", USE_EVERYTHING]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("model", "X"),
    [
        (fastnb.TextNB(), ["a b", "c"]),
        (fastnb.MixedNB(), [[1, "a"], [2, "b"]]),
        (fastnb.BernoulliNB(), [[1, None], [0, 1]]),
    ],
    ids=lambda case: type(case).__name__,
)
@pytest.mark.slow
def test_a_child_forked_at_any_call_of_another_thread_learns(model, X):
    """The other thread stops on entering each of fastnb's functions that no model's lock covers."""

    def use():
        model.partial_fit(X, [0, 1]).predict(X)

    def pause(frame, event, _):
        is_own = frame.f_globals.get("__name__", "").startswith("fastnb")
        if (
            event == "call"
            and is_own
            and frame.f_code not in met
            and not model._state.lock._is_owned()
        ):
            met.add(frame.f_code)
            paused.release()
            resumed.acquire()

    def work():
        sys.setprofile(pause)
        use()
        sys.setprofile(None)
        done.set()
        paused.release()

    use()
    met, done = set(), threading.Event()
    paused, resumed = threading.Semaphore(0), threading.Semaphore(0)
    threading.Thread(target=work, daemon=True).start()
    while paused.acquire() and not done.is_set():
        child = multiprocessing.get_context("fork").Process(target=use)
        child.start()
        child.join(20)
        child.kill()
        assert child.exitcode == 0
        resumed.release()
    assert len(met) > 20
