"""The show command."""

import sys
from typing import Any

from fastnb.cli import records
from fastnb.cli.app import Show
from fastnb.cli.deciding import prior_name
from fastnb.cli.model_files import load, text_column_of
from fastnb.cli.writing import CsvWriter
from fastnb.display import Grid, Section, abridged, as_text, joined, shown
from fastnb.mixed.information import evidence_by_term

BAR, LINE = 20, 100  # characters
EVIDENCE = "Evidence: about what a column adds to the log odds of a training row's own class."


def show(flags: Show) -> None:
    model, top = load(flags.model), flags.top
    if flags.json or flags.format == "json":
        return records.print_json(records.model_record(model, top))
    if flags.format == "csv":
        rows = records.model_rows(records.model_record(model, top))
        return CsvWriter(sys.stdout.buffer, flags.raw).write_rows(records.SHOWN, rows)
    sizes = dict(zip(model.classes_.tolist(), model.class_count_.tolist(), strict=True))
    label = (model._reading or {}).get("label")
    what = f"'{shown(label)}'" if label else "a label"
    heading = f"{type(model).__name__} that predicts {what}, of {len(sizes):,} classes."
    sections: list[Section] = [f"{heading}\n{_rule(model)}"]
    has_columns = model._kind == "MixedNB" and text_column_of(model) is None
    marks = model.top_features(top) if top and (flags.tables or not has_columns) else {}
    if flags.tables:
        sections += _in_full(model, sizes, marks)
    else:
        sections += _largest_classes(sizes, top or 10, marks)
    if has_columns:
        sections += _columns(model, sys.maxsize if flags.tables else top + 5)
    print(as_text(sections + ["--tables prints all of it."] * (not flags.tables)))


def _rule(model: Any) -> str:
    inner, labels = model._inner, model.classes_.tolist()
    rule = (
        "each label that is likelier than not" if model._is_multi_label else "the likeliest class"
    )
    if inner.costs:
        costs = {label: 1 for label in labels if len(labels) == 2} | dict(inner.costs)
        listed = ", ".join(f"{abridged(label)}={cost:.4g}" for label, cost in costs.items())
        rule += f", weighed by the costs {listed}"
        if len(labels) == 2 and not model._is_multi_label:
            label, total = max(costs, key=costs.__getitem__), sum(costs.values())
            rule = f"'{abridged(label)}' above a probability of {1 - costs[label] / total:.2%}"
            rule += f", by the costs {listed}"
    lines = [f"Rule: {rule}."]
    if inner.min_probability:
        fallback = "nothing" if inner.fallback is None else f"'{shown(inner.fallback)}'"
        answer = "an ancestor that has so much, or " * bool(inner.lineage) + fallback
        lines.append(f"Below a probability of {inner.min_probability:.4g} it answers {answer}.")
    if (prior := getattr(inner, prior_name(model))) is not None:
        lines.append(f"Prior: {shown(prior, 1000)}.")
    return "\n".join(lines)


def _largest_classes(sizes: dict[Any, float], n: int, marks: dict[Any, Any]) -> list[Section]:
    labels = sorted(sizes, key=sizes.__getitem__, reverse=True)[:n]
    rows = [[f"  {abridged(label)}", f"{sizes[label]:,.0f}"] for label in labels]
    lines = Grid([["Class", "Rows"], *rows]).text().split("\n")
    lines[0] += "  Marked by" * bool(marks)
    for at, label in enumerate(labels if marks else (), 1):
        names = [shown(name) for name, _ in marks[label]]
        while len(names) > 1 and len(f"{lines[at]}  {', '.join(names)}") > LINE:
            names.pop()
        lines[at] += f"  {', '.join(names)}"
    return ["\n".join(lines) + _more(len(sizes) - n)]


def _columns(model: Any, n: int) -> list[Section]:
    state = model._fitted_state()
    statistics, settings = state.statistics, state.checked(model._settings)
    given = settings.likelihood, statistics.class_weights, settings.factors(statistics)
    evidence, kinds = evidence_by_term(statistics.likelihood, *given), statistics.layout.kinds
    rows, most = [["Column", "Kind", "Evidence", ""]], max(evidence.values()) or 1
    for key in sorted(evidence, key=evidence.__getitem__, reverse=True)[:n]:
        bar = "#" * round(BAR * min(1, evidence[key] / most))
        kind = kinds.get(key, "pair")
        rows.append([f"  {joined(key)}", kind, f"{evidence[key]:.3f}", bar.ljust(BAR)])
    return [Grid(rows).text() + _more(len(evidence) - n), EVIDENCE]


def _more(n: int) -> str:
    return f"\n  ... and {n:,} more" * (n > 0)


def _in_full(model: Any, sizes: dict[Any, float], marks: dict[Any, Any]) -> list[Section]:
    counts = Grid([["Class", "rows"], *([f"  {shown(c)}", f"{n:.10g}"] for c, n in sizes.items())])
    sections: list[Section] = ["\n".join(shown(line, 1000) for line in repr(model).split("\n"))]
    sections.append(str(model.tables()) if hasattr(model, "tables") else counts)
    for label, features in marks.items():
        lines = [[f"  {shown(name, 60)}", f"{ratio:+.3f}"] for name, ratio in features]
        sections.append(Grid([[f"What marks {shown(label)}", "log ratio"], *lines]))
    return sections
