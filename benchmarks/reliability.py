"""Draws the manual's picture of calibration, from the test split of UCI Adult.

python -m benchmarks.reliability DATA_FOLDER docs/reliability.svg
"""

import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import fastnb
from benchmarks import corpora
from fastnb import plot

# Text stays text, which keeps the file small, and the same data gives the same file.
STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "fastnb"}


def draw(folder, path):
    ((train, test),) = corpora.adult(folder)
    figure = Figure((6.6, 3.4), layout="constrained")
    models = fastnb.MixedNB(textbook=True), fastnb.MixedNB()
    for model, ax in zip(models, figure.subplots(1, 2), strict=True):
        name = repr(model)
        plot.reliability(fastnb.evaluate(model.fit(*train), *test), ax)
        ax.set(title=name, xlim=(0.45, 1.03), ylim=(0.25, 1.03), aspect="auto")
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    with matplotlib.rc_context(STYLE):
        draw(Path(sys.argv[1]), sys.argv[2])
