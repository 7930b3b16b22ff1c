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


@pytest.fixture(scope="module")
def folder():
    """Holds whole.csv, and its first tenth as tenth.csv."""
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        with (
            Path(name, "whole.csv").open("wb") as whole,
            Path(name, "tenth.csv").open("wb") as tenth,
        ):
            while whole.tell() < FILE_BYTES:
                text = block(random).to_csv(index=False, header=not whole.tell()).encode()
                if whole.tell() < FILE_BYTES / 10:
                    tenth.write(text)
                whole.write(text)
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
