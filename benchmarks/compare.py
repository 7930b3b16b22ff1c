"""Compares two runs on one machine, and exits with 1 if a row got worse.

python -m benchmarks.compare BASE.json HEAD.json
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.report import table
from benchmarks.rows import duration, number

WORSE = "WORSE"
SETTING = ("cpu", "cpu_level", "threads", "scale")


def rows_of(run):
    return {(title, row["name"]): row for title, rows in run["tables"].items() for row in rows}


def is_slower(times, others, tolerance):
    """Beyond the tolerance, and beyond the noise: no two rounds say otherwise."""
    return median(times) > tolerance * median(others) and min(times) > max(others)


def compare_races(base, head, tolerance):
    before, after = (row["seconds"][row["subject"]] for row in (base, head))
    better = "better" if is_slower(before, after, tolerance) else ""
    return {
        "Base": duration(median(before)),
        "Head": duration(median(after)),
        "Head / base": number(median(after) / median(before)),
        "Verdict": WORSE if is_slower(after, before, tolerance) else better,
    }


def compare_figures(base, head):
    """A figure has no spread, and may be better either way, so only its limit judges it."""
    return {
        "Base": f"{number(base['value'])} {base['unit']}",
        "Head": f"{number(head['value'])} {head['unit']}",
        "Verdict": WORSE if head["reached"] == "MISSED" != base["reached"] else "",
    }


def compare(base, head, tolerance):
    """{title: the cells of each row} for the rows of either run."""
    before, after, tables = rows_of(base), rows_of(head), {}
    for key in after | before:
        if key not in before or key not in after:
            cells = {"Verdict": "new" if key in after else "gone"}
        elif "seconds" in after[key]:
            cells = compare_races(before[key], after[key], tolerance)
        else:
            cells = compare_figures(before[key], after[key])
        title, name = key
        blank = dict.fromkeys(("Base", "Head", "Head / base"), "")
        tables.setdefault(title, []).append({"Workload": name, **blank, **cells})
    return tables


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("base", type=Path, metavar="BASE.json")
    parser.add_argument("head", type=Path, metavar="HEAD.json")
    parser.add_argument(
        "--tolerance", type=float, default=1.25, help="head's time over base's (default: 1.25)"
    )
    arguments = parser.parse_args()
    base, head = (json.loads(path.read_text()) for path in (arguments.base, arguments.head))
    for name in SETTING:
        if base[name] != head[name]:
            parser.error(f"the runs differ in {name}: {base[name]} and {head[name]}")
    if not rows_of(base).keys() & rows_of(head).keys():
        parser.error("the runs have no row in common")
    tables = compare(base, head, arguments.tolerance)
    for title, rows in tables.items():
        print(f"## {title}\n\n{table(rows)}\n")
    sys.exit(any(row["Verdict"] == WORSE for rows in tables.values() for row in rows))


if __name__ == "__main__":
    main()
