"""A large text model, loaded plainly and mapped, by new processes."""

import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchmarks.corpora import newsgroups
from fastnb import TextNB

WORKER = """
import sys, time
from fastnb import load
start = time.perf_counter()
model = load(sys.argv[1], mmap=sys.argv[2] == "True")
answer = model.predict_proba(["The shuttle's engines were tested in orbit."])
print(time.perf_counter() - start, answer.max(), flush=True)
sys.stdin.read()
"""


def workers(path, mmap, n):
    """The last one's seconds and answer, and the memory of all, with shared pages counted once."""
    command, ids = [sys.executable, "-c", WORKER, path, str(mmap)], []
    with ExitStack() as stack:
        for _ in range(n):
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            seconds, answer = stack.enter_context(worker).stdout.readline().split()
            ids.append(worker.pid)
        lines = (Path(f"/proc/{own}/smaps_rollup").read_text() for own in ids)
        return float(seconds), answer, sum(int(own.split("Pss:")[1].split()[0]) for own in lines)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_mapped(figure, data_directory, tmp_path):
    ((train, _),) = newsgroups(data_directory)
    model = TextNB(textbook=True, ngram_range=(1, 3)).fit(*train)
    plain, mapped = tmp_path / "plain", tmp_path / "mapped"
    model.save(plain), model.save(mapped, mmap=True)
    runs = [(workers(plain, False, 1), workers(mapped, True, 1)) for _ in range(5)]
    assert len({answer for run in runs for _, answer, _ in run}) == 1
    for at, path in enumerate((plain, mapped)):
        figure(f"{path.name}: file", path.stat().st_size / 1e6, "MB")
        figure(f"{path.name}: first answer", statistics.median(run[at][0] for run in runs), "s")
        one, four = runs[0][at][2], workers(path, bool(at), 4)[2]
        figure(f"{path.name}: one process", one / 1e3, "MB")
        figure(f"{path.name}: four over one", four / one, "times", 1.3 if at else None)
    share = statistics.median(new[0] / old[0] for old, new in runs)
    figure("First answer, mapped over plain", share, "times", 0.05)
