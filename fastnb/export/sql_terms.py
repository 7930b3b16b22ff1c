"""A formula's parts as SQL expressions. Nodes are built directly, since sqlglot's helpers copy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from fastnb.export.formula import Coding, Curve, Formula, Normals, Part, Sums, Table, refuse

Node = Any
MOST_CASES = 64  # a longer list is a table to join, which engines hash
BUCKETS = 64  # of a curve's knots, by which a row finds its stretch


def number(value: Any) -> Node:
    """With an exponent, or it would be read as a decimal."""
    text = repr(float(value) if abs(value) > 1e-300 else 0.0)
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def double(node: Node) -> Node:
    return exp.Cast(this=node, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def name(column: str, table: str | None = None) -> Node:
    return exp.Column(this=exp.Identifier(this=column), table=table and exp.Identifier(this=table))


def of(kind: Any, left: Node, right: Node) -> Node:
    """In brackets, so that no rule of precedence matters."""
    left, right = (
        exp.Paren(this=n) if isinstance(n, exp.Binary) or _is_negative(n) else n
        for n in (left, right)
    )
    return kind(this=left, expression=right)


def _is_negative(node: Node) -> bool:
    return isinstance(node, exp.Literal) and not node.is_string and node.this.startswith("-")


def case(pairs: Sequence[tuple[Node, Node]], otherwise: Node, subject: Node = None) -> Node:
    ifs = [exp.If(this=test, true=value) for test, value in pairs]
    return exp.Case(this=subject, ifs=ifs, default=otherwise) if ifs else otherwise


def is_null(node: Node) -> Node:
    return exp.Is(this=node, expression=exp.Null())


def total(nodes: Sequence[Node]) -> Node:
    """As a balanced tree: engines limit the depth of an expression."""
    if len(nodes) == 1:
        return nodes[0]
    return of(exp.Add, total(nodes[: len(nodes) // 2]), total(nodes[len(nodes) // 2 :]))


class Scores:
    """`inputs` are selected from the caller's table, and `terms[c]` sum to class c's score."""

    def __init__(self, formula: Formula, dialect: str) -> None:
        self.formula, self.dialect = formula, dialect
        self.inputs: dict[str, Node] = {}
        self.tables: dict[str, tuple[list[str], list[list[Node]]]] = {}
        self.input_joins: list[tuple[str, Node]] = []
        self.term_joins: list[tuple[str, Node]] = []
        self.terms = [[double(number(start))] for start in formula.start]
        for part in formula.parts:
            for c, term in self._terms_of(part):
                self.terms[c].append(term)

    def literal(self, value: Any) -> Node:
        if isinstance(value, str):
            if "\0" in value:
                refuse(f"SQL has no way to write the NUL in {value!r:.60}.")
            first, *others = value.split("${") if self.dialect == "spark" else [value]
            if others:  # Spark would take it for a variable, even inside a string
                pieces = [first, *(piece for own in others for piece in ("$", "{" + own))]
                return exp.Anonymous(
                    this="CONCAT", expressions=list(map(exp.Literal.string, pieces))
                )
            return exp.Literal.string(value)
        if value is None or value != value:
            return exp.Null()
        if isinstance(value, bool):
            return exp.Boolean(this=value)
        return (
            number(value)
            if isinstance(value, float)
            else exp.Literal(this=str(value), is_string=False)
        )

    def identifier(self, text: str) -> Node:
        is_cut = self.dialect == "postgres" and len(text.encode()) > 63
        if not text or "\0" in text or is_cut or (self.dialect == "spark" and "${" in text):
            refuse(f"{self.dialect} can't have the name {text!r:.80}.")
        return exp.Identifier(this=text, quoted=True)

    def source(self, column: str) -> Node:
        """By way of its table, or SQLite would take a name that isn't there for a string."""
        return exp.Column(this=self.identifier(column), table=exp.Identifier(this="source"))

    def cell(self, column: int) -> Node:
        return self.source(self.formula.names[column])

    def number(self, column: int) -> Node:
        node = double(self.cell(column))
        if self.dialect == "sqlite":  # which stores NaN as NULL
            return node
        return exp.Nullif(this=node, expression=double(exp.Literal.string("NaN")))

    def _input(self, node: Node) -> str:
        self.inputs[alias := f"x{len(self.inputs)}"] = node
        return alias

    def _table(self, columns: list[str], rows: list[list[Node]]) -> str:
        self.tables[alias := f"fastnb_table{len(self.tables)}"] = columns, rows
        return alias

    def _terms_of(self, part: Part) -> Iterator[tuple[int, Node]]:
        if isinstance(part, Table):
            yield from self._looked_up(part)
        elif isinstance(part, Curve):
            yield from self._interpolated(part)
        else:
            term: Any = _normal if isinstance(part, Normals) else _summed
            for j, column in enumerate(part.columns):
                x = self._input(self.number(column))
                for c in range(len(self.formula.classes)):
                    yield c, term(part, x, j, c)

    def _code(self, coding: Coding) -> Node:
        literal, unseen = self.literal, coding.n_codes - 1

        def cell() -> Node:
            is_double = all(
                type(value) is float or (type(value) is int and abs(value) <= 2**53)
                for value in coding.values or ()
            )
            return (self.number if is_double else self.cell)(coding.column)

        if coding.values is None and coding.cuts is None:
            whole = exp.Cast(
                this=exp.Floor(this=cell()), to=exp.DataType(this=exp.DataType.Type.INT)
            )
            tests = [(of(exp.LT, cell(), literal(0)), exp.Null())]
            tests.append((of(exp.LT, cell(), literal(unseen - 1)), of(exp.Add, whole, literal(1))))
            return case([(is_null(cell()), literal(0)), *tests], literal(unseen))
        if coding.cuts is not None:
            kind = exp.LT if coding.cut_is_above else exp.LTE
            tests = [
                (of(kind, cell(), number(cut)), literal(at))
                for at, cut in enumerate(coding.cuts, 1)
            ]
            return case([(is_null(cell()), literal(0)), *tests], literal(len(tests) + 1))
        if not coding.values:
            return literal(0)
        pairs = [(literal(value), literal(code)) for value, code in coding.values.items()]
        if len(pairs) <= MOST_CASES:
            found = case(pairs, literal(unseen), cell())
        else:
            table = self._table(["val", "code"], [list(pair) for pair in pairs])
            self.input_joins.append((table, of(exp.EQ, name("val", table), cell())))
            found = exp.Coalesce(this=name("code", table), expressions=[literal(unseen)])
        return case([(is_null(cell()), literal(0))], found)

    def _looked_up(self, part: Table) -> Iterator[tuple[int, Node]]:
        code, literal = self._code(part.codings[0]), self.literal
        for other in part.codings[1:]:
            code = of(exp.Add, of(exp.Mul, code, literal(other.n_codes)), self._code(other))
        x, (n_codes, n_classes) = self._input(code), part.weights.shape
        if n_codes <= MOST_CASES:
            for c, own in enumerate(part.weights.T):
                pairs = [(literal(at), number(weight)) for at, weight in enumerate(own)]
                yield c, double(case(pairs, exp.Null(), name(x)))
            return
        rows = [[literal(at), *map(number, own)] for at, own in enumerate(part.weights)]
        table = self._table(["code", *(f"w{c}" for c in range(n_classes))], rows)
        self.term_joins.append((table, of(exp.EQ, name("code", table), name(x))))
        yield from ((c, double(name(f"w{c}", table))) for c in range(n_classes))

    def _interpolated(self, part: Curve) -> Iterator[tuple[int, Node]]:
        knots, n_classes, literal = part.knots, part.weights.shape[1], self.literal
        step, last = -(-len(knots) // BUCKETS), len(knots) - 1

        def cell() -> Node:
            return self.number(part.column)

        ends = (exp.LT, knots[0]), (exp.GT, knots[-1])
        x = self._input(
            case([(of(kind, cell(), number(at)), double(number(at))) for kind, at in ends], cell())
        )
        tests = [
            (of(exp.LT, cell(), number(at)), literal(i)) for i, at in enumerate(knots[step::step])
        ]
        bucket = self._input(case(tests, literal(len(tests))))
        slopes = (
            np.diff(part.weights, axis=0, append=part.weights[-1:])
            / np.append(np.diff(knots), 1)[:, None]
        )
        numbers = np.column_stack([knots, np.append(knots[1:], 1e300), part.weights, slopes])
        rows = [[literal(i // step), *map(number, numbers[i])] for i in range(last + 1)]
        table = self._table(
            ["bucket", "low", "high", *(f"{k}{c}" for k in "ws" for c in range(n_classes))], rows
        )

        def own(column: str) -> Node:
            return double(name(column, table))

        within = of(exp.And, of(exp.GTE, name(x), own("low")), of(exp.LT, name(x), own("high")))
        self.term_joins.append(
            (table, of(exp.And, of(exp.EQ, name("bucket", table), name(bucket)), within))
        )
        for c in range(n_classes):
            value = of(
                exp.Add, own(f"w{c}"), of(exp.Mul, own(f"s{c}"), of(exp.Sub, name(x), own("low")))
            )
            yield c, exp.Coalesce(this=value, expressions=[number(0)])


def _normal(part: Normals, x: str, j: int, c: int) -> Node:
    first, second = (of(exp.Sub, name(x), number(part.centres[j, c])) for _ in range(2))
    square = of(exp.Mul, of(exp.Mul, first, number(part.curvatures[j, c])), second)
    return exp.Coalesce(
        this=of(exp.Sub, number(part.heights[j, c]), square), expressions=[number(0)]
    )


def _summed(part: Sums, x: str, j: int, c: int) -> Node:
    weight, positive, below = (own[j, c] for own in part[2:5])
    missing = exp.Null() if part.if_missing is None else number(part.if_missing[j, c])
    if part.threshold is not None:
        above = of(exp.GT, name(x), number(part.threshold))
        return double(
            case([(is_null(name(x)), missing), (above, number(weight + positive))], number(below))
        )
    tests = [(is_null(name(x)), missing)] * (part.if_missing is not None)
    if not c:  # the model refuses such a row
        tests.append((of(exp.LT, name(x), number(0)), exp.Null()))
    tests += [(of(exp.GT, name(x), number(0)), number(positive))] * bool(positive)
    tests += [(of(exp.LT, name(x), number(1)), number(below))] * bool(below)
    return case(tests, of(exp.Mul, name(x), number(weight)))
