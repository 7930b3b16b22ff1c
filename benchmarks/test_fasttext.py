"""The default text model beside the fastText command on banking77, a core against a core.

fastText gets lower-case words without punctuation, and a tenth of its usual buckets, which is
quicker. It stops at the fewest epochs that match fastnb's accuracy. Training includes saving.
"""

import re
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from benchmarks.corpora import texts
from benchmarks.timing import core_seconds, first_call
from fastnb import TextNB

pytestmark = pytest.mark.skipif(not shutil.which("fasttext"), reason="needs fastText")

TUNED = ["-wordNgrams", "2", "-lr", "1", "-bucket", "200000", "-thread", "1", "-verbose", "0"]
FEWEST_EPOCHS, MOST_EPOCHS = 3, 10
start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def as_words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def ask(process, message):
    print(message, file=process.stdin, flush=True)
    return process.stdout.readline().rstrip().removeprefix("__label__")


def test_banking77(figure, data_directory, tmp_path):
    ((train, test),) = texts("banking77", data_directory)
    lines = [f"__label__{y} {as_words(text)}\n" for text, y in zip(*train, strict=True)]
    (tmp_path / "rows").write_text("".join(np.random.default_rng(0).permutation(lines)))
    model, messages = TextNB(n_jobs=1).fit(*train), list(map(as_words, test.texts))
    peer = ["fasttext", "predict", tmp_path / "peer.bin", "-"]

    def train_peer(epochs):
        files = ["-input", tmp_path / "rows", "-output", tmp_path / "peer"]
        subprocess.run(
            ["fasttext", "supervised", *files, *TUNED, "-epoch", str(epochs)], check=True
        )

    def accuracy_after(epochs):
        train_peer(epochs)
        with start(peer) as process:
            return np.mean(test.labels == [ask(process, message) for message in messages])

    right = model.score(messages, test.labels)
    figure("fastnb", 100 * right, "% right")
    figure(f"fastText, {MOST_EPOCHS} epochs", 100 * accuracy_after(MOST_EPOCHS), "% right")
    epochs = next(n for n in range(FEWEST_EPOCHS, MOST_EPOCHS + 1) if accuracy_after(n) >= right)
    own, other = core_seconds(
        lambda: model.fit(*train).save(tmp_path / "model"), lambda: train_peer(epochs), rounds=3
    )
    figure("Training", own, "s")
    figure(f"Training: fastText's time for {epochs} epochs over that", other / own, "times")

    command = [sys.executable, "-m", "fastnb", "predict", tmp_path / "model", "-"]
    with start(peer) as theirs, start(command) as ours:
        ask(ours, messages[0]), ours.stdout.readline()  # a header comes first
        assert [ask(ours, message) for message in messages] == model.predict(messages).tolist()
        calls = {
            "fastText, through a pipe": partial(ask, theirs),
            "fastnb, through a pipe": partial(ask, ours),
            "fastnb, in Python": lambda message: model.predict([message]),
        }
        for name, call in calls.items():
            seconds = [first_call(partial(call, message))[1] for message in messages]
            figure(f"One message: {name}", 1e6 * np.median(seconds), "µs")
