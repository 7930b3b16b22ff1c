"""The default text model beside the fastText command on banking77, a core against a core.

fastText gets lower-case words without punctuation. Training includes saving the model.
"""

import re
import shutil
import subprocess
import sys
import timeit

import numpy as np
import pytest

from benchmarks.corpora import texts
from benchmarks.timing import core_seconds
from fastnb import TextNB

pytestmark = pytest.mark.skipif(not shutil.which("fasttext"), reason="needs fastText")

TUNED = ["-epoch", "25", "-wordNgrams", "2", "-lr", "1", "-thread", "1", "-verbose", "0"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


def as_words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def ask(process, message):
    print(message, file=process.stdin, flush=True)
    return process.stdout.readline().rstrip().removeprefix("__label__")


def test_banking77(figure, data_directory, tmp_path):
    ((train, test),) = texts("banking77", data_directory)
    lines = [f"__label__{y} {as_words(text)}\n" for text, y in zip(*train, strict=True)]
    (tmp_path / "rows").write_text("".join(np.random.default_rng(0).permutation(lines)))
    model, messages = TextNB(n_jobs=1), list(map(as_words, test.texts))
    command = ["fasttext", "supervised", "-input", tmp_path / "rows", "-output", tmp_path / "peer"]
    own, other = core_seconds(
        lambda: model.fit(*train).save(tmp_path / "model"),
        lambda: subprocess.run([*command, *TUNED], check=True),
        rounds=2,
    )
    serve = [sys.executable, "-m", "fastnb", "predict", tmp_path / "model", "-"]
    with (
        subprocess.Popen(["fasttext", "predict", tmp_path / "peer.bin", "-"], **PIPES) as theirs,
        subprocess.Popen(serve, **PIPES) as ours,
    ):
        calls = {
            "fastText, through a pipe": lambda message: ask(theirs, message),
            "fastnb, through a pipe": lambda message: ask(ours, message),
            "fastnb, in Python": lambda message: model.predict([message])[0],
        }
        right = {
            name: np.mean(test.labels == [*map(call, messages)]) for name, call in calls.items()
        }
        assert min(right.values()) == right["fastText, through a pipe"] > 0.8
        seconds = [
            [timeit.timeit(lambda: call(message), number=1) for call in calls.values()]  # noqa: B023
            for message in messages
        ]
    for name, typical in zip(calls, np.median(seconds, axis=0), strict=True):
        figure(name, 100 * right[name], "% right")
        figure(name, 1e6 * typical, "µs a message")
    figure("Training", own, "s")
    figure("Training: fastText's time over that", other / own, "times")
