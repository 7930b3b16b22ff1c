"""The query: scores, and then a few steps to the answer, each a SELECT from the last."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import sqlglot

from fastnb.engine.runtime.warn import warn
from fastnb.engine.scoring.evidence import SILENT
from fastnb.export.dialects import TESTED, Dialect, Step, case, number
from fastnb.export.formula import INFINITE, VETO, Formula, formula_of, refuse
from fastnb.export.sql_cells import obstacle
from fastnb.export.sql_terms import NEGLIGIBLE, Scores, greatest, total
from fastnb.models.protocol import require_model

MOST_WEIGHTS = 1_000_000
LEAST_POWER = -690  # of e. PostgreSQL's exp, and the division after it, fail where they underflow.


def to_sql(
    model: Any, table: Any, engine: str, proba: bool, keep: Sequence[str], ignore: Any
) -> str:
    engine = {"postgresql": "postgres"}.get(engine := str(engine).lower(), engine)
    sqlglot.Dialect.get_or_raise(engine)
    if engine not in TESTED:
        warn(f"SQL for {engine} is untested, unlike {', '.join(TESTED)}. Check its answers.")
    parts = table.split(".") if isinstance(table, str) else list(table)
    keep = [keep] if isinstance(keep, str) else list(keep)
    if not (1 <= len(parts) <= 3 and all(isinstance(name, str) for name in parts + keep)):
        raise ValueError("table must be a name of one to three parts, and keep a list of names.")
    if require_model(model)._kind == "TextNB":
        refuse("SQL can't cut text into the model's words. Use to_onnx, or a mapped file.")
    dialect = TESTED.get(engine, Dialect())
    formula = formula_of(model, MOST_WEIGHTS, ignore, partial(obstacle, dialect))
    labels = formula.model.classes.tolist() if proba else []
    outputs = [*keep, "prediction", *(f"probability_{label}" for label in labels)]
    _check_names(formula, outputs, dialect, engine)
    scores = Scores(formula, dialect)
    steps, answers = _steps_of(scores, proba)
    if (width := len(keep) + max(map(len, steps))) > (most := dialect.most_columns):
        refuse(f"it needs {width:,} columns, and {engine} has {most:,} at most.")
    rows, kept = (
        ".".join(map(dialect.identifier, parts)) + " AS source",
        list(map(dialect.source, keep)),
    )
    for at, step in enumerate(steps):
        carried = {f"_k{i}": column for i, column in enumerate(kept)}
        if step is scores.coded:
            rows += "".join(f" LEFT JOIN {one} ON {test}" for one, test in scores.joins.items())
        fence = dialect.fence * (len(step) >= dialect.least_fenced)
        rows, kept = f"({_select(carried | step, rows)}{fence}) AS step{at}", list(carried)
    last = dict(zip(map(dialect.identifier, outputs), kept + answers, strict=True))
    tables = [f"{name}(val, code) AS (VALUES {values})" for values, name in scores.tables.items()]
    query = (f"WITH {', '.join(tables)} " if tables else "") + _select(last, rows)
    return query if engine in TESTED else sqlglot.transpile(query, dialect.name, engine)[0]


def _check_names(formula: Formula, outputs: list[str], dialect: Dialect, engine: str) -> None:
    """Of two names that an engine takes for one, it would silently read the first."""
    places: dict[Any, int] = {}
    for at, name in enumerate(outputs):
        if (first := places.setdefault(dialect.folded(name), at)) != at:
            other = f", which {engine} can't tell from {name!r}" * (outputs[first] != name)
            raise ValueError(f"The query would have two columns named {outputs[first]!r}{other}.")
    read = {dialect.folded(formula.names[j]): formula.names[j] for j in formula.sorts}
    for name in formula.names:
        if (other := read.get(dialect.folded(name), name)) != name:
            refuse(f"{engine} can't tell its columns {name!r} and {other!r} apart. Rename one.")


def _select(step: Step, rows: str) -> str:
    columns = (name if value == name else f"{value} AS {name}" for name, value in step.items())
    return f"SELECT {', '.join(columns)} FROM {rows}"


def _steps_of(scores: Scores, proba: bool) -> tuple[list[Step], list[str]]:
    """The steps, and what to read from the last: the prediction, then any probabilities."""
    formula, dialect, classes = scores.formula, scores.dialect, scores.classes
    labels = list(map(dialect.literal, answers := formula.answers()))
    s, e = [f"_s{c}" for c in classes], [f"_e{c}" for c in classes]
    steps, with_best = scores.steps(), {name: name for name in s} | {"_best": greatest(dialect, s)}
    if formula.model.blank is not None:
        compared, start, change = formula.blank()
        added = [f"({s[c]} - {number(score)})" for c, score in zip(compared, start, strict=True)]
        spread = f"{greatest(dialect, added)} + {greatest(dialect, [f'-{x}' for x in added])}"
        is_blank = case([(f"{spread} > {number(SILENT)}", 0)], 1)
        steps.append({name: name for name in s} | {"_blank": is_blank})
        steps.append({s[c]: f"{s[c]} + _blank * {number(change[c])}" for c in classes})
    if formula.veto:
        steps += [with_best, {s[c]: dialect.double.format(_unvetoed(formula, c)) for c in classes}]
    leanings = enumerate(formula.leanings())
    leaned = [f"{s[c]} + {number(leaning)}" if leaning else s[c] for c, leaning in leanings]
    steps.append(with_best | {"_top": greatest(dialect, leaned)})
    steps.append({"_chosen": case([(f"{leaned[c]} >= _top", c) for c in classes], "NULL")})
    answer = case(zip(classes, labels, strict=False), "NULL", "_chosen")
    if (least := formula.model.decision.min_probability) or proba:
        steps[-1] |= {e[c]: _power(s[c], formula.model.temperature) for c in classes}
        steps.append({name: name for name in steps[-1]} | {"_total": total(e)})
    if least:
        is_unsure = f"{case(enumerate(e), 'NULL', '_chosen')} / _total < {number(least)}"
        answer = case([(is_unsure, labels[-1])], answer)
    integers = [label for label in answers if type(label) is int]
    if integers and min(integers) >= 0 and max(integers) >= 2**63:
        answer = dialect.as_uint64.format(answer)
    return steps, [answer, *(f"{power} / _total" for power in e if proba)]


def _unvetoed(formula: Formula, c: int) -> str:
    """The prior decides among the classes that tie at an infinity."""
    prior = number(formula.model.log_prior[c])
    if formula.veto < 0:
        return case([(f"_best < {number(-INFINITE)}", prior)], f"_s{c}")
    return case([(f"_s{c} > {INFINITE}", prior), (f"_best > {INFINITE}", number(-VETO))], f"_s{c}")


def _power(score: str, temperature: float) -> str:
    gap = f"({score} - _best)"
    vanishes = f"{gap} < {number(LEAST_POWER * temperature)}", number(0)
    is_level = f"{gap} > {number(-NEGLIGIBLE * temperature)}", number(1)
    return case([vanishes, is_level], f"EXP({gap} / {number(temperature)})")
