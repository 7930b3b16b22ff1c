"""Scores and counts inside Spark's own engine. Each gives None where Python must do the work."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import functions, types
from pyspark.sql.pandas.types import to_arrow_type
from sqlglot import exp, parse_one

from fastnb.engine.inputs.frames import Header
from fastnb.engine.inputs.labels import as_label_array, encode
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.moments import Moments
from fastnb.export import sql
from fastnb.export.formula import Formula, Table, formula_of
from fastnb.export.sql_terms import MOST_CASES, Node, Scores
from fastnb.mixed.frames.values import BOOLEANS, NUMBERS, STRINGS, key_of
from fastnb.models import assembling, internals
from fastnb.models.text import TextNB

# Past these, Spark takes longer to run the expressions than to call Python.
MOST_WEIGHTS, MOST_CLASSES, MOST_COLUMNS = 160, 12, 16
FEW_CLASSES = 4  # the steps after their scores are short enough to be one method
PREFIX = "_fastnb_"
SORTS = {NUMBERS: types.NumericType, STRINGS: types.StringType, BOOLEANS: types.BooleanType}
LABELS = (types.IntegralType, types.FloatType, types.DoubleType, types.StringType)
REFUSED = "A row has a negative or missing number where the model needs a count or a code."
LEAST_SPREAD = 1e-4  # of a column's mean. Spark's plain sums lose the digits of a narrower one.


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class SparkScores(Scores):
    """Reads a column by its type in the schema, and fails where the model would."""

    def __init__(self, formula: Formula, fields: list[Any]) -> None:
        self.fields = fields
        super().__init__(formula, "spark")

    def cell(self, column: int) -> Node:
        return self.source(self.fields[column].name)

    def number(self, column: int) -> Node:
        field, x = self.fields[column], f"CAST({self.cell(column).sql('spark')} AS DOUBLE)"
        if isinstance(field.dataType, types.FloatType | types.DoubleType):
            fault = self.literal(f"Column {field.name!r} contains infinity.").sql("spark")
            x = f"IF(ABS({x}) = DOUBLE('inf'), RAISE_ERROR({fault}), NANVL({x}, NULL))"
        return parse_one(x, "spark")


def scored(model: Any, data: Any, features: list[str], proba: bool, label_type: Any) -> Any:
    fields = [data.schema[name] for name in features]
    if isinstance(model, TextNB) or not isinstance(fields[0].dataType, types.AtomicType):
        return None
    try:
        if len(model.classes_) > MOST_CLASSES or sql.size_of(model) > MOST_WEIGHTS:
            return None
        formula = formula_of(model)
        by_name = dict(zip(features, fields, strict=True))
        if len(fields) < len(formula.names):  # the others are ignored
            fields = [by_name.get(name) for name in formula.names]
        if not _reads_alike(formula, fields) or any(c.startswith(PREFIX) for c in data.columns):
            return None
        scores = SparkScores(formula, fields)
        *steps, last = sql.steps_of(scores, proba)
    except ValueError:  # it can't be exported
        return None
    if scores.tables:  # a join may reorder the rows
        return None
    added: set[str] = set()
    for number, step in enumerate(steps):
        new = {PREFIX + name: _column(node) for name, node in step.items() if not _is(node, name)}
        if number < 2 or len(formula.classes) > FEW_CLASSES:
            first = next(iter(new))
            new[first] += _interpreted_zero()
        data, added = data.withColumns(new), added | set(new)
    is_refused = functions.col(PREFIX + "chosen").isNull()
    prediction, *shares = map(_column, last.values())
    answers = {"prediction": prediction.cast(label_type)}
    answers |= {"probability": functions.array(*shares)} if proba else {}
    unless_refused = functions.when(is_refused, functions.raise_error(REFUSED)).otherwise
    return data.withColumns({k: unless_refused(v) for k, v in answers.items()}).drop(*added)


def _interpreted_zero() -> Any:
    """Keeps a step out of whole-stage code, whose one method would be too long for Java's JIT."""
    return functions.expr("SIZE(ZIP_WITH(ARRAY(), ARRAY(), (a, b) -> a))")


def _reads_alike(formula: Formula, fields: list[Any]) -> bool:
    """Python also matches a category that is spelt another way, or is of another type."""
    for part in formula.parts:
        for coding in part.codings if isinstance(part, Table) else ():
            values = coding.values or {}
            if len(values) > MOST_CASES or any(
                isinstance(value, float) or (isinstance(value, str) and key_of(value)[0] != "s")
                for value in values
            ):
                return False
    return all(isinstance(fields[j].dataType, SORTS[sort]) for j, sort in formula.sorts.items())


def _is(node: Node, name: str) -> bool:
    return isinstance(node, exp.Column) and node.name == name and not node.table


def _column(node: Node) -> Any:
    """The steps' own columns stand beside the caller's."""
    for column in node.find_all(exp.Column):
        if column.table:
            column.set("table", None)
        elif not column.name.startswith(PREFIX):
            column.this.set("this", PREFIX + column.name)
    return functions.expr(node.sql("spark", copy=False))


def counted(blank: Any, data: Any, features: list[str], answers: list[str]) -> Any:
    """One aggregation by class. A bad row also gives None, so that Python can place it."""
    label, *numbers = (data.schema[name].dataType for name in [*answers, *features])
    model = internals.reader_of(blank)
    is_gaussian = internals.is_gaussian(model) and len(answers) == 1
    if not (
        model is blank
        and (is_gaussian or internals.counts_a_matrix(model))
        and not internals.overridden(model, "fit", "partial_fit", "merge")
        and len(features) <= MOST_COLUMNS
        and isinstance(label, LABELS)
        and all(isinstance(kind, types.NumericType) for kind in numbers)
        and not any("${" in name for name in [*answers, *features])
    ):
        return None
    weight = f"CAST({quoted(answers[1])} AS DOUBLE)" if answers[1:] else "1D"
    sums = [f"SUM({_or_nan(weight, f'{weight} >= 0')})"]
    for name in features:
        x = f"CAST({quoted(name)} AS DOUBLE)"
        sums += _moments(x) if is_gaussian else [f"SUM({weight} * {_count(model, x)})"]
    groups = data.groupBy(functions.col(quoted(answers[0]))).agg(*map(functions.expr, sums))
    if not (rows := groups.collect()) or any(row[0] is None or row[0] != row[0] for row in rows):
        return None
    rows.sort(key=lambda row: row[0])
    labels, table = [row[0] for row in rows], np.array([row[1:] for row in rows], np.float64)
    sizes, table = table[:, 0].copy(), table[:, 1:]
    if not (np.isfinite(table).all() and np.isfinite(sizes).all() and sizes.all()):
        return None
    likelihood: Any
    if is_gaussian:
        n, total, variance, largest = (table[:, at::4] for at in range(4))
        mean = np.where(variance > 0, total / n, largest)
        if ((variance > 0) & (np.sqrt(variance) < LEAST_SPREAD * abs(mean))).any():
            return None
        likelihood = assembling.of_moments(Moments(n.copy(), mean, n * variance))
    else:
        likelihood = assembling.of_counts(internals.kind_of(model), table)
    classes = encode(as_label_array(pa.array(labels, to_arrow_type(label)))).classes
    statistics = Statistics(classes, sizes, likelihood, Header.of_keys(features))
    return internals.fitted_with(internals.blank(blank), statistics)


def _or_nan(value: str, test: str) -> str:
    return f"IF({test}, {value}, DOUBLE('NaN'))"


def _moments(x: str) -> list[str]:
    return [f"{name}(NANVL({x}, NULL))" for name in ("COUNT", "SUM", "VAR_POP", "MAX")]


def _count(model: Any, x: str) -> str:
    if not hasattr(model, "binarize"):
        return _or_nan(x, f"{x} >= 0")
    if model.binarize is None:
        return _or_nan(x, f"{x} IN (0, 1)")
    return _or_nan(f"IF({x} > {float(model.binarize)!r}D, 1D, 0D)", f"ABS({x}) < DOUBLE('inf')")
