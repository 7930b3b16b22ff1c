"""The closing tables, as Markdown, as JSON and as a chart."""

import json
import platform
import sys
from dataclasses import asdict
from importlib.metadata import version

import fastnb
from benchmarks import chart
from benchmarks.workloads import SCALE
from fastnb.engine.runtime.machine import usable_cores
from fastnb.kernels.read import cpu_level

DISTRIBUTIONS = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "river": "river",
    "onnxruntime": "onnxruntime",
    "mlpack": "mlpack",
}

LEGEND = """\
Times are medians. Ratio: the second time over the first. Spread: the lowest and highest ratio in
one round. Read: the ratio if the job cost one read of its input. vs: that peer's time over
fastnb's. Below 1, fastnb is the slower."""


def environment(cpu_model):
    loaded = {
        name: version(name) for module, name in DISTRIBUTIONS.items() if module in sys.modules
    }
    return {
        "versions": {"fastnb": fastnb.__version__, "Python": platform.python_version(), **loaded},
        "cpu": cpu_model,
        "cpu_level": cpu_level(),
        "threads": usable_cores(),
        "scale": SCALE,
    }


def table(cells):
    """Markdown, from a {column: text} for each row. Empty columns are left out."""
    columns = list(dict.fromkeys(name for row in cells for name, text in row.items() if text))
    lines = [columns, *([row.get(name, "") for name in columns] for row in cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def markdown(tables, setting):
    versions = ", ".join(f"{name} {number}" for name, number in setting["versions"].items())
    machine = f"{setting['cpu']}, CPU level {setting['cpu_level']}, {setting['threads']} threads."
    if SCALE != 1:
        machine += f" Rows are scaled by {SCALE:g}, so the targets do not apply."
    sections = [
        f"## {title}\n\n{table([row.cells() for row in rows])}" for title, rows in tables.items()
    ]
    return "\n\n".join([*sections, LEGEND, f"{machine}\n{versions}."]) + "\n"


def write(tables, cpu_model, directory):
    """Writes results.md, results.json and speed.svg, and returns the Markdown."""
    setting = environment(cpu_model)
    data = {title: [asdict(row) | row.summary() for row in rows] for title, rows in tables.items()}
    text = markdown(tables, setting)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "results.md").write_text(text, encoding="utf-8")
    run = {**setting, "tables": data}
    (directory / "results.json").write_text(json.dumps(run, indent=1))
    (directory / "speed.svg").unlink(missing_ok=True)  # it showed an earlier run
    if chart.bars([run]):
        chart.draw([run], directory / "speed.svg")
    return text
