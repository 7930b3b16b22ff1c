"""The command line on a pipe: its first answer, and its memory and disk over many lines."""

import os
import subprocess
import sys
import timeit
from pathlib import Path
from subprocess import PIPE

import pytest

import fastnb
from benchmarks.workloads import SCALE

COMMAND = [sys.executable, "-m", "fastnb"]
N_LINES, STEP = int(1e7 * SCALE), 1000


@pytest.fixture(params=["Python", "the command line"])
def predict(request, tmp_path):
    texts, labels = [f"word{n % 5000} term{n % 7}" for n in range(10_000)], "abcdefg" * 1500
    if request.param == "Python":
        fastnb.TextNB().fit(texts, list(labels[: len(texts)])).save(tmp_path / "m")
    else:
        lines = (f"__label__{label} {text}\n" for label, text in zip(labels, texts, strict=False))
        (tmp_path / "data").write_text("".join(lines))
        subprocess.run([*COMMAND, "train", tmp_path / "data", "-o", tmp_path / "m"], check=True)
    return request.param, [*COMMAND, "predict", tmp_path / "m", "-", "--lines"]


def test_first_answer(figure, predict):
    def seconds(command):
        def run():
            subprocess.run(command, input=b"term1\n", stdout=PIPE, check=True)

        return timeit.timeit(run, number=1)

    origin, command = predict
    bare = [sys.executable, "-c", "import numpy, scipy.sparse"]
    ours, floor = map(min, zip(*((seconds(command), seconds(bare)) for _ in range(7)), strict=True))
    figure(f"First answer of a model from {origin}, over importing scipy", ours / floor, "x", 2)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_and_disk_stay_level(figure, predict, tmp_path):
    (origin, command), sizes = predict, []
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=environment) as process:
        for start in range(0, N_LINES, STEP):
            process.stdin.write(b"".join(b"new%d term1\n" % n for n in range(start, start + STEP)))
            process.stdin.flush()
            answers = [process.stdout.readline() for _ in range(STEP + (not start))]
            assert answers[-1] == b"b\n"
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            sizes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
        assert not any(temporary.iterdir())
    growth = max(sizes) - sizes[len(sizes) // 100]
    figure(f"Growth over {N_LINES:,} piped lines, model from {origin}", growth, "MB", 5)
