import csv
import functools
import http.server
import io
import signal
import sys
import threading
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from fastnb.cli import main
from fastnb.io import reader
from fastnb.io.csv import blocks


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out, newline="")))

    def column(self, name):
        header, *rows = self.rows
        return [row[header.index(name)] for row in rows]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs `fastnb` in this process, with the words of `line` and then `more` as they are."""

    def run(line, *more, code=0):
        monkeypatch.setattr(sys, "argv", ["fastnb", *line.split(), *map(str, more)])
        handlers = {stop: signal.getsignal(stop) for stop in signal.valid_signals()}
        with warnings.catch_warnings(), pytest.raises(SystemExit) as ended:
            main()
        for stop, handler in handlers.items():
            if signal.getsignal(stop) != handler:
                signal.signal(stop, handler)
        result = Result(ended.value.code, *capsys.readouterr())
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture
def loans():
    """The table that is in loans.csv: numbers, categories, text, gaps, and the label last."""
    random = np.random.default_rng(0)
    good = random.random(120) < 0.6
    words = np.array(["late", "The", "calls", "café", "job", "of", "Savings", "steady", "running"])
    table = pd.DataFrame(
        {
            "income": random.normal(40 + 10 * good, 9).round(2),
            "debts": random.poisson(3 - good),
            "home": np.array(["rent", "own", "other"])[random.binomial(2, 0.3 + 0.3 * good)],
            "note": [" ".join(random.choice(words[2 * g : 7 + 2 * g], 7)) for g in good],
            "repaid": np.where(good, "yes", "no"),
        }
    )
    table.loc[[3, 50], "income"] = table.loc[[7], "home"] = None
    table.to_csv("loans.csv", index=False)
    return table


@pytest.fixture
def trained(run, loans):
    """As `loans`, with its model in the file m."""
    run("train loans.csv -o m")
    return loans


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reader, "BATCH_CELLS", 100)
    monkeypatch.setattr(blocks, "BLOCK", 300)


@pytest.fixture
def url(tmp_path, monkeypatch):
    """Serves the current folder on the loopback interface."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
