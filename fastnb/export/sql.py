"""The query: inputs, scores, and then a few steps to the answer, each a SELECT from the last."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlglot import Dialect, exp

from fastnb.engine.runtime.warn import warn
from fastnb.export.formula import INFINITE, VETO, Formula, formula_of, refuse
from fastnb.export.sql_terms import Node, Scores, case, double, is_null, name, number, of, total
from fastnb.models import internals
from fastnb.models.text import TextNB

TESTED = ("duckdb", "postgres", "sqlite", "spark")
MOST_COLUMNS = {"postgres": 1664, "sqlite": 2000}
MOST_JOINS = {"sqlite": 63}
MOST_ARGUMENTS = 100
MOST_WEIGHTS = 1_000_000

Step = dict[str, Node]


def to_sql(model: Any, table: Any, dialect: str, proba: bool, keep: Sequence[str]) -> str:
    dialect = {"postgresql": "postgres"}.get(dialect := str(dialect).lower(), dialect)
    Dialect.get_or_raise(dialect)
    if dialect not in TESTED:
        warn(f"SQL for {dialect} is untested, unlike {', '.join(TESTED)}. Check its answers.")
    parts = table.split(".") if isinstance(table, str) else list(table)
    keep = [keep] if isinstance(keep, str) else list(keep)
    if not (1 <= len(parts) <= 3 and all(isinstance(own, str) for own in parts + keep)):
        raise ValueError("table must be a name of one to three parts, and keep a list of names.")
    scores = _scores_of(model, dialect)
    steps = steps_of(scores, proba)
    outputs = [*keep, *steps[-1]]
    for repeated in (own for own in outputs if outputs.count(own) > 1):
        raise ValueError(f"The query would have two columns named {repeated!r}.")
    n_columns = len(keep) + max(map(len, steps))
    if n_columns > MOST_COLUMNS.get(dialect, n_columns):
        refuse(
            f"it needs {n_columns:,} columns, and {dialect} has {MOST_COLUMNS[dialect]:,} at most."
        )
    if len(scores.tables) > MOST_JOINS.get(dialect, len(scores.tables)):
        refuse(
            f"it needs {len(scores.tables)} joins, and {dialect} has {MOST_JOINS[dialect]} at most."
        )

    qualified = dict(
        zip(("this", "db", "catalog"), map(scores.identifier, parts[::-1]), strict=False)
    )
    source = exp.Table(**qualified, alias=exp.TableAlias(this=exp.Identifier(this="source")))
    for at, step in enumerate(steps):
        is_last = at == len(steps) - 1
        kept = {
            own if is_last else f"k{i}": name(f"k{i}") if at else scores.source(own)
            for i, own in enumerate(keep)
        }
        query = _select(
            kept | step,
            source,
            scores,
            is_last,
            (scores.input_joins, scores.term_joins, [])[min(at, 2)],
        )
        if dialect in MOST_COLUMNS and not is_last:
            query.offset(0, copy=False)  # or they would work a score out wherever it is used
            if dialect == "sqlite":
                query.limit(-1, copy=False)
        source = exp.Subquery(
            this=query, alias=exp.TableAlias(this=exp.Identifier(this=f"step{at}"))
        )
    tables = [_common_table(alias, *own) for alias, own in scores.tables.items()]
    if tables:
        query.set(
            "with_" if "with_" in exp.Select.arg_types else "with", exp.With(expressions=tables)
        )
    return query.sql(dialect, copy=False)


def size_of(model: Any) -> int:
    """How many weights its query would have, or a few more."""
    weights = internals.weights_of(internals.reader_of(model))
    return len(weights.classes) * sum(term.n_columns for term in weights.terms)


def _scores_of(model: Any, dialect: str) -> Scores:
    if isinstance(model, TextNB):
        refuse("SQL can't cut text into the model's words. Use to_onnx, or a mapped file.")
    if (size := size_of(model)) > MOST_WEIGHTS:
        refuse(f"it has {size:,} weights, and a query may have {MOST_WEIGHTS:,}.")
    return Scores(formula_of(model), dialect)


def steps_of(scores: Scores, proba: bool) -> list[Step]:
    formula, literal = scores.formula, scores.literal
    classes, least = range(len(formula.classes)), formula.decision.min_probability
    greatest = partial(_greatest, scores.dialect)
    steps = [scores.inputs or {"x": literal(0)}, {f"s{c}": total(scores.terms[c]) for c in classes}]
    if formula.veto:
        steps += [_passed("s", classes) | {"best": greatest([name(f"s{c}") for c in classes])}]
        steps += [{f"s{c}": _after_vetoes(formula, c) for c in classes}]

    def leaned(c: int) -> Node:
        return of(exp.Add, name(f"s{c}"), number(leanings[c])) if leanings[c] else name(f"s{c}")

    leanings = formula.leanings()
    tops = {
        "best": greatest([name(f"s{c}") for c in classes]),
        "top": greatest(list(map(leaned, classes))),
    }
    steps.append(_passed("s", classes) | tops)
    tests = [
        (is_null(total([name(f"s{c}") for c in classes])), exp.Null()),
        (of(exp.GT, exp.Abs(this=name("best")), number(1e308)), exp.Null()),
        *((of(exp.GTE, leaned(c), name("top")), literal(c)) for c in classes),
    ]
    steps.append({"chosen": case(tests, exp.Null())})
    answers = list(map(literal, formula.answers()))
    answer = case([(literal(c), answers[c]) for c in classes], exp.Null(), name("chosen"))
    if proba or least:
        steps[-1] |= {f"e{c}": _power(c, formula.temperature) for c in classes}
        sums = {"chosen": name("chosen"), "total": total([name(f"e{c}") for c in classes])}
        steps.append(_passed("e", classes) | sums)
    if least:
        own = case([(literal(c), name(f"e{c}")) for c in classes], exp.Null(), name("chosen"))
        answer = case([(of(exp.LT, _share(own), number(least)), answers[-1])], answer)
    labels = formula.classes.tolist() if proba else []
    shares = {f"probability_{label}": _share(name(f"e{c}")) for c, label in enumerate(labels)}
    return [*steps, {"prediction": answer} | shares]


def _passed(letter: str, classes: range) -> Step:
    return {f"{letter}{c}": name(f"{letter}{c}") for c in classes}


def _greatest(dialect: str, nodes: list[Node]) -> Node:
    if len(nodes) > MOST_ARGUMENTS:
        nodes = [
            _greatest(dialect, nodes[at : at + MOST_ARGUMENTS])
            for at in range(0, len(nodes), MOST_ARGUMENTS)
        ]
    if len(nodes) == 1:
        return nodes[0]
    if dialect == "sqlite":  # sqlglot keeps GREATEST, or repeats all the arguments in each
        return exp.Anonymous(this="MAX", expressions=nodes)
    return exp.Greatest(this=nodes[0], expressions=nodes[1:], ignore_nulls=True)


def _after_vetoes(formula: Formula, c: int) -> Node:
    """The prior decides among the classes that tie at an infinity."""
    prior = double(number(formula.log_prior[c]))
    if formula.veto < 0:
        tests = [(of(exp.LT, name("best"), number(-INFINITE)), prior)]
    else:
        tests = [(of(exp.GT, name(f"s{c}"), number(INFINITE)), prior)]
        tests.append((of(exp.GT, name("best"), number(INFINITE)), number(-VETO)))
    return case([(is_null(name(f"s{c}")), exp.Null()), *tests], name(f"s{c}"))


def _power(c: int, temperature: float) -> Node:
    """PostgreSQL's exp fails where it underflows."""
    gap, again = (of(exp.Sub, name(f"s{c}"), name("best")) for _ in range(2))
    power = exp.Exp(this=again if temperature == 1 else of(exp.Mul, again, number(1 / temperature)))
    return case([(of(exp.LT, gap, number(-690 * temperature)), double(number(0)))], power)


def _share(power: Node) -> Node:
    return exp.Div(this=power, expression=name("total"), typed=True)


def _select(
    step: Step, source: Node, scores: Scores, is_last: bool, joins: list[tuple[str, Node]]
) -> Node:
    columns = [
        exp.Alias(
            this=node, alias=scores.identifier(alias) if is_last else exp.Identifier(this=alias)
        )
        for alias, node in step.items()
    ]
    query = exp.Select(expressions=columns).from_(source, copy=False)
    for table, on in joins:
        query.append("joins", exp.Join(this=exp.table_(table), on=on, side="LEFT"))
    return query


def _common_table(alias: str, columns: list[str], rows: list[list[Node]]) -> Node:
    names = exp.TableAlias(
        this=exp.Identifier(this=alias), columns=[exp.Identifier(this=own) for own in columns]
    )
    return exp.CTE(
        this=exp.Values(expressions=[exp.Tuple(expressions=row) for row in rows]), alias=names
    )
