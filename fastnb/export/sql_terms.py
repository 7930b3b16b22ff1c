"""A formula's parts as SQL expressions.

PostgreSQL aborts a query in which a product overflows or rounds to 0, so no product there can.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime.arrays import Floats
from fastnb.export.dialects import LARGEST, Dialect, Step, case, number
from fastnb.export.formula import LOWEST_TERM, Coding, Curve, Formula, Normals, Sums, Table
from fastnb.export.sql_cells import Cells
from fastnb.mixed.columns.parts import CALENDAR
from fastnb.mixed.frames.values import CASE, NUMBERS, STRINGS
from fastnb.mixed.reading.form import Form

MOST_CASES = 64  # a longer list of categories is a table to join, which engines hash
BRANCHES = 16  # of a search's CASE. SQLite's parser can't take a deep binary one.
MOST_ARGUMENTS = 100  # SQLite's functions take 127
NEGLIGIBLE = 1e-50  # as a weight or a part of a score
LEAST_COUNT, MOST_COUNT = 1e-250, 1e290  # times any other weight, these stay in range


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
    """A query's first steps: `cells` read the caller's columns, `codes` number those, `inputs` are
    what the terms read, and the last gives each class's score.
    """

    def __init__(self, formula: Formula, dialect: Dialect) -> None:
        self.formula, self.dialect, self.classes = formula, dialect, range(len(formula.start))
        self.cells = Cells(dialect, {formula.names[j] for j in formula.lenient})
        self.codes: dict[str, str] = {}  # each expression's name, so that it is worked out once
        self.coded: Step = {}  # the same as a step, which needs the `joins`
        self.inputs: Step = {}
        self.tables: dict[str, str] = {}  # the name of each list of categories and codes
        self.joins: dict[str, str] = {}  # each table's condition
        self.terms: list[Callable[[int], str]] = []  # of a class
        for part in formula.parts:
            if isinstance(part, Table):
                self._add_table(part)
            elif isinstance(part, Curve):
                self._add_curve(part)
            elif isinstance(part, Normals):
                for j in range(len(part.columns)):
                    self._add_normal(part, j)
            else:
                self._add_sums(part)

    def steps(self) -> list[Step]:
        faults = [case([(fault, "NULL")], 0) for fault in dict.fromkeys(self.cells.faults)]
        zero = self.dialect.double.format(total(faults or ["0"]))
        self.coded = {name: code for code, name in self.codes.items()} | {"_zero": zero}
        scores = {
            f"_s{c}": total(["_zero", number(start), *(term(c) for term in self.terms)])
            for c, start in enumerate(self.formula.start)
        }
        cells = self.cells.steps(" ".join([*self.coded.values(), *self.joins.values()]))
        return [*cells, self.coded, self.inputs | {"_zero": "_zero"}, scores]

    def _number(self, column: int, template: str = "") -> str:
        return self.cells.number(
            self.formula.names[column], self.formula.forms.get(column), template
        )

    def _coded(self, expression: str) -> str:
        return self.codes.setdefault(expression, f"_c{len(self.codes)}")

    def _input(self, expression: str) -> str:
        self.inputs[name := f"_x{len(self.inputs)}"] = expression
        return name

    def _add_sums(self, part: Sums) -> None:
        dialect, threshold = self.dialect, part.threshold
        is_listed = bool(dialect.dot) and not self.formula.forms
        template = dialect.double if is_listed else dialect.as_number
        if threshold and (narrow := float(np.float32(threshold))) > threshold:
            # The model compares a float32 in its own type, where its 0.1 is not above 0.1.
            is_level = f"{dialect.is_float32} AND {template} = {number(narrow)}"
            template = case([(is_level, number(threshold))], template)
        tests = [f"ABS({{0}}) > {number(LARGEST)}"] + ["{0} < 0"] * (threshold is None)
        fault = " OR ".join(tests + ["{0} IS NULL"] * (part.if_missing is None))
        value, features = _features(part)
        if is_listed:
            cells = (template.format(dialect.source(self.formula.names[j])) for j in part.columns)
            xs = self.cells.source("[" + ", ".join(cells) + "]")
            xs = self.cells.let(f"[{dialect.as_number.format('x')} FOR x IN {xs}]")
            self.cells.faults.append(f"LEN([1 FOR x IN {xs} IF {fault.format('x')}]) > 0")
            xs = self._coded(f"[{value.format('x')} FOR x IN {xs}]")
            for feature, weights in features.items():
                row = self._input(f"[{dialect.double.format(feature.format('x'))} FOR x IN {xs}]")
                self.terms.append(
                    [dialect.dot.format(row, w) for w in weights.T.tolist()].__getitem__
                )
            return
        for j, column in enumerate(part.columns):
            self.cells.faults.append(fault.format(x := self._number(column, template)))
            x = self._input(self._coded(dialect.double.format(value.format(x))))
            for feature, weights in features.items():
                self.terms.append(
                    partial(_times, dialect.double.format(feature.format(x)), weights[j])
                )

    def _add_normal(self, part: Normals, j: int) -> None:
        cell, normal = self._coded(self._number(part.columns[j])), partial(_normal, part, j)
        largest = self._input(greatest(self.dialect, [normal(cell, c) for c in self.classes]))
        x = self._input(cell)
        self.terms.append(lambda c: f"COALESCE({normal(x, c)} - {largest}, 0e0)")

    def _text(self, column: int) -> str:
        name, spellings = self.formula.names[column], self.formula.spellings[column]
        if form := self.formula.forms.get(column):
            return self.cells.text(name, form, spellings)
        is_padded = self.dialect.as_padded_text and any(text.endswith(" ") for text in spellings)
        return self.cells.column(
            name, self.dialect.as_padded_text if is_padded else self.dialect.as_text
        )

    def _code(self, column: int, coding: Coding) -> str:
        if coding.values is not None:
            return self._category(column, coding) if coding.values else "0"
        if self.formula.sorts[column] == STRINGS:  # a code, as a number
            x = self.cells.let(
                self.cells.amount(self._text(column), Form(NUMBERS, point="."), True)
            )
        else:
            x = self._number(column)
        x, unseen = (
            self.cells.calendar(x, coding.part) if coding.part in CALENDAR else x,
            coding.n_codes - 1,
        )
        if coding.cuts is None:
            self.cells.faults.append(f"{x} < 0")
            whole = (f"{x} BETWEEN 0 AND {unseen - 1}", f"CAST(FLOOR({x}) AS INT) + 1")
            return case([(f"{x} IS NULL", 0), whole], unseen)
        bins = search(x, list(map(_at_most, coding.cuts)), range(1, len(coding.cuts) + 2))
        return case([(f"{x} IS NULL", 0)], bins)

    def _category(self, column: int, coding: Coding) -> str:
        dialect, values, compared = self.dialect, coding.values or {}, "{0}"
        if self.formula.sorts[column] == STRINGS:
            x, compared = self._text(column), dialect.bytewise
            key, form = compared.format(x), self.formula.forms.get(column)
            if form and form.folding == CASE and dialect.match:
                values = {text: at for text, at in values.items() if text.casefold() == text}
            elif form and form.folding == CASE:  # its LOWER is ASCII's
                values = {t.encode().lower().decode(): at for t, at in coding.cased().items()}
        elif float not in map(type, values) and 2**53 <= max(map(abs, values)) < 2**64:
            x = self._number(column)  # doubles would round these
            key = self.cells.column(self.formula.names[column], "{0}")
        else:
            x = key = self._number(column)
            values = coding.as_floats(np.float64)
        pairs = [(compared.format(dialect.literal(value)), at) for value, at in values.items()]
        if len(values) <= MOST_CASES or len(self.joins) >= dialect.most_joins:
            return case([(f"{x} IS NULL", 0)], case(pairs, coding.n_codes - 1, key))
        rows = ", ".join(f"({value}, {at})" for value, at in pairs)
        table = self.tables.setdefault(rows, f"_fastnb_table{len(self.tables)}")
        alias = f"{table}_{column}"
        self.joins[f"{table} AS {alias}"] = f"{alias}.val = {key}"
        return case([(f"{x} IS NULL", 0)], f"COALESCE({alias}.code, {coding.n_codes - 1})")

    def _add_table(self, part: Table) -> None:
        codes = map(self._coded, map(self._code, part.columns, part.codings))
        at = f" * {part.codings[-1].n_codes} + ".join(codes)
        row = self._input(self.dialect.row_of(part.weights, at))
        self.terms.append(partial(self.dialect.item_of, row))

    def _add_curve(self, part: Curve) -> None:
        knots, cell, n = part.knots, self._number(part.columns[0]), len(self.classes)
        first, last = number(knots[0]), number(knots[-1])
        inside = case([(f"{cell} < {first}", first), (f"{cell} > {last}", last)], cell)
        at = search(cell, [f"< {number(knot)}" for knot in knots[1:]], range(len(knots)))
        stretches = np.column_stack([part.weights, part.slopes(), knots])
        row = self._input(self.dialect.row_of(stretches, self._coded(at)))
        item = partial(self.dialect.item_of, row)
        gap = f"({self._input(self._coded(inside))} - {item(2 * n)})"
        gap = case([(f"{gap} <= {number(NEGLIGIBLE * np.diff(knots).min())}", 0)], gap)
        self.terms.append(lambda c: f"COALESCE({item(c)} + {item(n + c)} * {gap}, 0e0)")


def _normal(part: Normals, j: int, x: str, c: int) -> str:
    gap, height = f"({x} - {number(part.centres[j, c])})", number(part.heights[j, c])
    score = f"{height} - {gap} * {number(part.curvatures[j, c])} * {gap}"
    root = float(part.curvatures[j, c]) ** 0.5 or 1 / LARGEST
    far = (f"ABS{gap} > {number((-LOWEST_TERM) ** 0.5 / root)}", number(LOWEST_TERM))
    return case([far, (f"ABS{gap} < {number(NEGLIGIBLE / root)}", height)], score)


def _features(part: Sums) -> tuple[str, dict[str, Floats]]:
    """The value of a cell {0}, and the weights of each function of that value {0}."""
    if part.threshold is None:
        ends = [("{0} <= 0", 0), (f"{{0}} < {LEAST_COUNT}", LEAST_COUNT)]
        value = case([*ends, (f"{{0}} > {MOST_COUNT}", MOST_COUNT)], "{0}")
    else:
        value = case([(f"{{0}} > {number(part.threshold)}", 1), ("{0} IS NOT NULL", 0)], "NULL")
    features = {"COALESCE({0}, 0)": np.where(abs(part.weights) > NEGLIGIBLE, part.weights, 0)}
    tests = {"> 0": part.if_positive, "< 1": part.if_below_one, "IS NULL": part.if_missing}
    for test, weights in tests.items():
        if weights is not None and weights.any():
            features[case([(f"{{0}} {test}", 1)], 0)] = weights
    return value, features


def _times(x: str, weights: Floats, c: int) -> str:
    return f"{x} * {number(weights[c])}"
