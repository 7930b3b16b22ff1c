"""The command line, against the quickest reader and encoder + CategoricalNB + GaussianNB.

The file has five columns of numbers, five of strings and a string label. Each contender is a new
process that reads the file and saves a model. The peer needs up to 8 times its size in memory.
"""

import pickle
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastnb
from benchmarks import checks
from benchmarks.assembled import quickest
from benchmarks.peers import FASTNB
from benchmarks.workloads import SCALE

FILE_BYTES, BLOCK_ROWS = 2e9 * SCALE, max(1000, int(100_000 * SCALE))
PEER = "scikit-learn"
COMMAND = [sys.executable, "-m", "fastnb"]

PEER_SCRIPT = "import sys, benchmarks.assembled as peer; peer.train(*sys.argv[1:])"
READER_SCRIPT = """
import sys
from fastnb.io.table import ReadOptions, open_table
with open_table(sys.argv[1], "utf-8", ReadOptions()) as reader:
    print(sum(map(len, reader.batches())))
"""
# A child's peak starts from its parent's size, so a small process has to stand between.
PEAK_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def output_of(*command, cwd=None):
    return subprocess.run(command, check=True, cwd=cwd, stdout=subprocess.PIPE).stdout


def block(random):
    y = random.integers(0, 3, BLOCK_ROWS)
    columns = {f"real {j}": random.normal(0.3 * y, 10**j).round(4) for j in range(3)}
    columns |= {f"whole {mean}": random.poisson(mean + y) for mean in (5, 40)}
    for k in (3, 8, 20, 50, 200):
        codes = random.integers(0, k, BLOCK_ROWS) + y * random.integers(0, 2, BLOCK_ROWS)
        columns[f"one of {k}"] = np.array([f"value_{code}" for code in range(k)])[codes % k]
    return pd.DataFrame(columns).assign(label=np.array(["low", "middle", "high"])[y])


def made_untidy(text, random):
    """One row in a thousand, in five ways."""
    lines = text.split(b"\n")
    for at in random.choice(np.arange(1, len(lines) - 1), len(lines) // 1000, replace=False):
        line, way = lines[at], random.integers(5)
        forms = [line + b",,", line + b"\r", line + b"\n" + b"," * 10, line + b"\n  "]
        cells, column = line.split(b","), random.integers(11)
        cells[column] = b" " + cells[column]
        lines[at] = [*forms, b",".join(cells)][way]
    return b"\n".join(lines)


@pytest.fixture(scope="module")
def folder():
    """Holds whole.csv, its first tenth as tenth.csv, and untidy.csv with the same rows."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        with (
            Path(name, "whole.csv").open("wb") as whole,
            Path(name, "tenth.csv").open("wb") as tenth,
            Path(name, "untidy.csv").open("wb") as untidy,
        ):
            while whole.tell() < FILE_BYTES:
                text = block(random).to_csv(index=False, header=not whole.tell()).encode()
                if whole.tell() < FILE_BYTES / 10:
                    tenth.write(text)
                whole.write(text)
                untidy.write(made_untidy(text, random))
        yield Path(name)


def training(path):
    return [*COMMAND, "train", path, "-o", path.with_suffix(".fastnb")]


def size_of(path):
    return f"{path.stat().st_size / 1e6:,.0f} MB"


def test_train(race, folder):
    path = folder / "whole.csv"

    def peer(encoder):
        command = (sys.executable, "-c", PEER_SCRIPT, encoder, path, folder / "peer")
        return output_of(*command, cwd=Path(__file__).parents[1])

    def same_scores(*_):
        expected, labels = pickle.loads((folder / "peer").read_bytes())
        model = fastnb.load(path.with_suffix(".fastnb"))
        assert model.classes_.tolist() == labels.tolist()
        np.testing.assert_array_equal(model.class_count_, expected.gaussian.class_count_)
        checks.same_scores(pd.read_csv(path, nrows=1000).drop(columns="label"))(model, expected)

    encoder = quickest(peer, rounds=1)
    calls = {FASTNB: lambda: output_of(*training(path)), PEER: lambda: peer(encoder)}
    name = f"train, CSV of {size_of(path)}; peer with {encoder}"
    race(name, calls, check=same_scores, floor=5, baseline=PEER)


def test_against_its_reader(figure, folder):
    commands = {
        "reader alone": [sys.executable, "-c", READER_SCRIPT, folder / "whole.csv"],
        "train": training(folder / "whole.csv"),
        "train, untidy": training(folder / "untidy.csv"),
    }
    rounds = [
        [timeit.timeit(lambda own=own: output_of(*own), number=1) for own in commands.values()]
        for _ in range(2)
    ]
    seconds = np.min(rounds, axis=0)
    for name, own in zip(commands, seconds, strict=True):
        figure(f"{name}, CSV of {size_of(folder / 'whole.csv')}", own, "s")
    figure("train over the reader alone", seconds[1] / seconds[0], "times", 1.3)
    figure("untidy over tidy", seconds[2] / seconds[1], "times", 1.5)
    rows = pd.read_csv(folder / "whole.csv", nrows=1000).drop(columns="label")
    checks.same_scores(rows)(
        *(fastnb.load(folder / f"{own}.fastnb") for own in ("untidy", "whole"))
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")
@pytest.mark.parametrize("name", ["tenth.csv", "whole.csv"])
def test_peak_memory(figure, folder, name):
    peak = int(output_of(sys.executable, "-c", PEAK_SCRIPT, *training(folder / name)))
    peak *= 1 if sys.platform == "darwin" else 1024
    figure(f"train, peak memory, CSV of {size_of(folder / name)}", peak / 1e6, "MB", 500)


@pytest.mark.parametrize("line", ["--help", "train --help"])
def test_start_up(figure, line):
    seconds = timeit.repeat(lambda: output_of(*COMMAND, *line.split()), number=1, repeat=7)
    figure(f"fastnb {line}", statistics.median(seconds), "s", 0.5)
