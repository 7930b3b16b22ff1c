"""A formula's parts as SQL expressions.

PostgreSQL aborts a query in which a product overflows or rounds to 0, so no product there can.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from fastnb.export.dialects import LARGEST, Dialect, number
from fastnb.export.formula import LOWEST_TERM, Coding, Curve, Formula, Normals, Sums, Table
from fastnb.mixed.frames.values import STRINGS

MOST_CASES = 64  # a longer list is a table to join, which engines hash
MANY_JOINS = 100  # up to here, DuckDB plans a join far faster than a CASE for each class
BRANCHES = 16  # of a search's CASE. SQLite's parser can't take a deep binary one.
MOST_ARGUMENTS = 100  # SQLite's functions take 127
BUCKETS = 64  # of a curve's knots, by which a row finds its stretch
NEGLIGIBLE = 1e-50  # as a weight or a part of a score
LEAST_COUNT, MOST_COUNT = 1e-250, 1e290  # times any other weight, these stay in range

Step = dict[str, str]  # each column's name and expression


def case(pairs: Iterable[tuple[Any, Any]], otherwise: Any, subject: str = "") -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in pairs)
    return f"CASE {subject} {whens} ELSE {otherwise} END" if whens else str(otherwise)


def search(x: str, tests: Sequence[str], values: Sequence[Any]) -> str:
    """The value at the first of these rising tests that x passes, or else the last value."""
    if len(values) == 1:
        return str(values[0])
    step = -(-len(values) // BRANCHES)
    *firsts, last = (
        search(x, tests[at : at + step - 1], values[at : at + step])
        for at in range(0, len(values), step)
    )
    return case(zip((f"{x} {test}" for test in tests[step - 1 :: step]), firsts, strict=True), last)


def _at_most(cut: float) -> str:
    """The shorter of two equal tests: SQLite may misread the last of seventeen digits."""
    return min(f"<= {number(cut)}", f"< {number(np.nextafter(cut, np.inf))}", key=len)


def total(terms: Sequence[str]) -> str:
    """As a balanced tree: engines limit the depth of an expression."""
    middle = len(terms) // 2
    return f"({total(terms[:middle])} + {total(terms[middle:])})" if middle else terms[0]


def greatest(dialect: Dialect, values: Sequence[str]) -> str:
    if len(values) > MOST_ARGUMENTS:
        middle = len(values) // 2
        values = [greatest(dialect, values[:middle]), greatest(dialect, values[middle:])]
    return f"{dialect.greatest}({', '.join(values)})" if len(values) > 1 else values[0]


class Scores:
    """A query's first three steps: `cells` convert the caller's columns, `inputs` are what the
    terms read of those, and `sums` gives each class's score.

    Rows of tables and terms of classes are written last, so that the steps can be measured first.
    """

    def __init__(self, formula: Formula, dialect: Dialect) -> None:
        self.formula, self.dialect, self.classes = formula, dialect, range(len(formula.start))
        self.cells: dict[str, str] = {}  # each expression's name, so that it is worked out once
        self.inputs: Step = {}
        self.faults: list[str] = []  # tests for a row that the model refuses, whose scores are NULL
        self.tables: dict[str, Iterator[str]] = {}  # by name and columns
        self.input_joins: list[str] = []
        self.term_joins: list[str] = []
        self.terms: list[Callable[[int], str]] = []  # of a class
        self.largest: dict[str, Callable[[int], str]] = {}  # inputs that are a term's greatest
        # Tables come last, since they can do without the joins that others leave them.
        for part in sorted(formula.parts, key=lambda part: isinstance(part, Table)):
            if isinstance(part, Table):
                self._add_table(part)
            elif isinstance(part, Curve):
                self._add_curve(part)
            elif isinstance(part, Normals):
                for j in range(len(part.columns)):
                    self._add_normal(part, j)
            else:
                self._add_sums(part)

    def width(self) -> int:
        """The most columns that a step has."""
        return max(len(self.cells), len(self.inputs) + len(self.largest) + 1, len(self.classes) + 2)

    def steps(self) -> list[Step]:
        dialect, classes = self.dialect, self.classes
        zero = case(((fault, "NULL") for fault in dict.fromkeys(self.faults)), 0)
        inputs = self.inputs | {"_zero": dialect.double.format(zero)}
        for name, term in self.largest.items():
            inputs[name] = greatest(dialect, list(map(term, classes)))
        scores = {
            f"_s{c}": total(["_zero", number(start), *(term(c) for term in self.terms)])
            for c, start in enumerate(self.formula.start)
        }
        return [{name: cell for cell, name in self.cells.items()} or {"_v0": "0"}, inputs, scores]

    def _cell(self, column: int, template: str) -> str:
        source = self.dialect.source(self.formula.names[column])
        return self.cells.setdefault(template.format(source), f"_v{len(self.cells)}")

    def _number(self, column: int, template: str = "") -> str:
        x = self._cell(column, template or self.dialect.as_number)
        self.faults.append(f"ABS({x}) > {number(LARGEST)}")
        return x

    def _input(self, expression: str) -> str:
        self.inputs[name := f"_x{len(self.inputs)}"] = expression
        return name

    def _table(self, columns: list[str], rows: Iterable[Iterable[Any]]) -> str:
        name = f"_fastnb_table{len(self.tables)}"
        values = (f"({', '.join(map(str, row))})" for row in rows)
        self.tables[f"{name}({', '.join(columns)})"] = values
        return name

    def _add_sums(self, part: Sums) -> None:
        dialect, threshold, template = self.dialect, part.threshold, self.dialect.as_number
        if threshold and (narrow := float(np.float32(threshold))) > threshold:
            # The model compares a float32 in its own type, where its 0.1 is not above 0.1.
            is_level = f"{dialect.is_float32} AND {template} = {number(narrow)}"
            template = case([(is_level, number(threshold))], template)
        for j, column in enumerate(part.columns):
            x = self._number(column, template)
            if part.if_missing is None:
                self.faults.append(f"{x} IS NULL")
            if threshold is None:
                self.faults.append(f"{x} < 0")
                ends = [(f"{x} <= 0", 0), (f"{x} < {LEAST_COUNT}", LEAST_COUNT)]
                x = case([*ends, (f"{x} > {MOST_COUNT}", MOST_COUNT)], x)
            self.terms.append(partial(_summed, dialect, part, self._input(x), j))

    def _add_normal(self, part: Normals, j: int) -> None:
        cell, normal = self._number(part.columns[j]), partial(_normal, part, j)
        x, largest = self._input(cell), f"_m{len(self.largest)}"
        self.largest[largest] = partial(normal, cell)
        self.terms.append(lambda c: f"COALESCE({normal(x, c)} - {largest}, 0e0)")

    def _code(self, column: int, coding: Coding) -> str:
        dialect, unseen = self.dialect, coding.n_codes - 1
        if coding.values is None:
            x = self._number(column)
            if coding.cuts is None:
                self.faults.append(f"{x} < 0")
                whole = (f"{x} BETWEEN 0 AND {unseen - 1}", f"CAST(FLOOR({x}) AS INT) + 1")
                return case([(f"{x} IS NULL", 0), whole], unseen)
            bins = search(x, list(map(_at_most, coding.cuts)), range(1, len(coding.cuts) + 2))
            return case([(f"{x} IS NULL", 0)], bins)
        if not (values := coding.values):
            return "0"
        if self.formula.sorts[column] == STRINGS:
            is_padded = dialect.as_padded_text and any(text.endswith(" ") for text in values)
            template = dialect.as_padded_text if is_padded else dialect.as_text
            x = key = self._cell(column, dialect.bytewise.format(template))
        elif float not in map(type, values) and 2**53 <= max(map(abs, values)) < 2**64:
            x, key = self._number(column), self._cell(column, "{0}")  # doubles would round these
        else:
            x = key = self._number(column)
            values = coding.as_floats(np.float64)
        compared = dialect.bytewise if self.formula.sorts[column] == STRINGS else "{0}"
        pairs = ((compared.format(dialect.literal(value)), at) for value, at in values.items())
        if len(values) <= MOST_CASES or len(self.input_joins) >= dialect.most_joins:
            return case([(f"{x} IS NULL", 0)], case(pairs, unseen, key))
        table = self._table(["val", "code"], pairs)
        self.input_joins.append(f"{table} ON {table}.val = {key}")
        return case([(f"{x} IS NULL", 0)], f"COALESCE({table}.code, {unseen})")

    def _add_table(self, part: Table) -> None:
        codes, double = map(self._code, part.columns, part.codings), self.dialect.double.format
        x, weights = self._input(f" * {part.codings[-1].n_codes} + ".join(codes)), part.weights
        size = weights.size if len(self.term_joins) < MANY_JOINS else len(weights)
        if size <= 2 * MOST_CASES or len(self.term_joins) >= self.dialect.most_joins:
            tests = [f"<= {code}" for code in range(len(weights) - 1)]
            self.terms.append(lambda c: double(search(x, tests, list(map(number, weights[:, c])))))
            return
        rows = ([at, *map(number, row)] for at, row in enumerate(weights))
        table = self._table(["code", *(f"w{c}" for c in self.classes)], rows)
        self.term_joins.append(f"{table} ON {table}.code = {x}")
        self.terms.append(lambda c: double(f"{table}.w{c}"))

    def _add_curve(self, part: Curve) -> None:
        knots, cell = part.knots, self._number(part.columns[0])
        step = -(-len(knots) // BUCKETS)
        first, last = number(knots[0]), number(knots[-1])
        x = self._input(case([(f"{cell} < {first}", first), (f"{cell} > {last}", last)], cell))
        tests = [f"< {number(knot)}" for knot in knots[step::step]]
        bucket = self._input(search(cell, tests, range(len(tests) + 1)))
        stretches = np.column_stack([knots, [*knots[1:], LARGEST], part.weights, part.slopes()])
        table = self._table(
            ["bucket", "low", "high", *(f"{name}{c}" for name in "ws" for c in self.classes)],
            ([at // step, *map(number, row)] for at, row in enumerate(stretches)),
        )
        field = self.dialect.double.format(table + ".{}").format
        within = f"{x} >= {field('low')} AND {x} < {field('high')}"
        self.term_joins.append(f"{table} ON {table}.bucket = {bucket} AND {within}")
        gap = f"{x} - {field('low')}"
        gap = case([(f"{gap} > {number(NEGLIGIBLE * np.diff(knots).min())}", gap)], 0)
        self.terms.append(lambda c: f"COALESCE({field(f'w{c}')} + {field(f's{c}')} * {gap}, 0e0)")


def _normal(part: Normals, j: int, x: str, c: int) -> str:
    gap, height = f"({x} - {number(part.centres[j, c])})", number(part.heights[j, c])
    score = f"{height} - {gap} * {number(part.curvatures[j, c])} * {gap}"
    root = float(part.curvatures[j, c]) ** 0.5 or 1 / LARGEST
    far = (f"ABS{gap} > {number((-LOWEST_TERM) ** 0.5 / root)}", number(LOWEST_TERM))
    return case([far, (f"ABS{gap} < {number(NEGLIGIBLE / root)}", height)], score)


def _summed(dialect: Dialect, part: Sums, x: str, j: int, c: int) -> str:
    weight, positive, below = part.weights[j, c], part.if_positive[j, c], part.if_below_one[j, c]
    tests = [] if part.if_missing is None else [(f"{x} IS NULL", number(part.if_missing[j, c]))]
    if part.threshold is not None:
        tests.append((f"{x} > {number(part.threshold)}", number(weight + positive)))
        return dialect.double.format(case(tests, number(below)))
    tests += [(f"{x} > 0", number(positive))] * bool(positive)
    tests += [(f"{x} < 1", number(below))] * bool(below)
    return case(tests, f"{x} * {number(weight if abs(weight) > NEGLIGIBLE else 0)}")
