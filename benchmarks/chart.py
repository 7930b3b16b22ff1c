"""Draws the main ratios as one chart, in the format of OUT's suffix.

python -m benchmarks.chart RESULTS.json... OUT
"""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.rows import number

# How each table's title starts, and its colour. These and INK read on white and on black.
TABLES = {"Real": "#9467bd", "Batch": "#2f81d6", "Streaming": "#2a9d6f", "Text": "#cf7a1f"}
INK = "#787f87"
STYLE = {
    "font.size": 10,
    "svg.hashsalt": "fastnb",  # the same results give the same file
    "text.color": INK,
    "xtick.color": INK,
    "ytick.color": INK,
}
INCHES_A_BAR = 0.25


def bars(runs):
    """{table: {workload: ratio}} for the rows that have a goal. A later run replaces a row."""
    groups = {
        table: {
            row["name"]: row["ratios"][row["baseline"]]
            for run in runs
            for title, rows in run["tables"].items()
            for row in rows
            if title.startswith(table) and row.get("goal")
        }
        for table in TABLES
    }
    return {table: ratios for table, ratios in groups.items() if ratios}


def caption(run):
    scale = "" if run["scale"] == 1 else f", rows scaled by {run['scale']:g}"
    peer = f"scikit-learn {run['versions']['scikit-learn']}"
    return f"{run['cpu']}, {run['threads']} threads, {peer}{scale}"


@matplotlib.rc_context(STYLE)
def draw(runs, path):
    groups = bars(runs)
    ratios = [ratio for group in groups.values() for ratio in group.values()]
    n_lines = len(ratios) + len(groups)
    figure = Figure((8.5, 1.1 + INCHES_A_BAR * n_lines), layout="constrained")
    ax = figure.subplots()
    ax.set_xscale("log")
    names, line = {}, 0
    for table, group in groups.items():
        lines = range(line + 1, line + 1 + len(group))
        names.update(zip(lines, group, strict=True))
        # Bars start at 1, so a loss points left.
        lengths = [ratio - 1 for ratio in group.values()]
        drawn = ax.barh(lines, lengths, 0.7, left=1, color=TABLES[table], label=table)
        labels = [f"{number(ratio)}\N{MULTIPLICATION SIGN}" for ratio in group.values()]
        ax.bar_label(drawn, labels, padding=4)
        line = lines.stop
    ax.set_yticks(list(names), names.values())
    ax.set_ylim(n_lines - 0.3, 0.3)
    ax.set_xlim(1 if min(ratios) >= 1 else min(ratios) / 3, 3 * max(1, *ratios))
    ax.xaxis.set_major_formatter("{x:,g}\N{MULTIPLICATION SIGN}")
    ax.minorticks_off()
    ax.tick_params(length=0, pad=6)
    ax.spines[:].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(axis="x", color=INK, alpha=0.25)
    ax.legend(loc="upper right", frameon=False)
    figure.suptitle("scikit-learn's time over fastnb's (log scale)", fontweight="bold")
    figure.supxlabel("\n".join(dict.fromkeys(map(caption, runs))), fontsize=9)
    figure.savefig(path, transparent=True, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS.json")
    parser.add_argument("out", type=Path, metavar="OUT")
    arguments = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in arguments.results]
    if not bars(runs):
        parser.error("these results have no batch, streaming or text row with a goal")
    draw(runs, arguments.out)


if __name__ == "__main__":
    main()
