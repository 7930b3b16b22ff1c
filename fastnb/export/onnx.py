"""A formula as an ONNX graph of standard operators."""

import json
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import warn
from fastnb.engine.scoring.evidence import SILENT
from fastnb.export.formula import (
    INFINITE,
    LOWEST_TERM,
    VETO,
    Coding,
    Curve,
    Formula,
    Normals,
    Sums,
    Table,
    formula_of,
    placeholders,
    refuse,
)
from fastnb.kernels.text import Weighting
from fastnb.mixed.frames.values import CASE, STRINGS
from fastnb.mixed.reading.form import Form

OPSETS, IR_VERSION = {"": 18, "ai.onnx.ml": 3}, 8
MOST_WEIGHTS = 1 << 27  # a file holds 2 GB
OUTPUTS = ("label", "probabilities")
INT64, DOUBLE = TensorProto.INT64, TensorProto.DOUBLE


class Graph:
    """`graph.Add(a, b)` adds that operator, and names its output. Numbers become constants."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.kind = dtype, helper.np_dtype_to_tensor_dtype(np.dtype(dtype))  # of inputs
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, name: str = "", **attributes: Any) -> str:
            names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
            output = name or f"fastnb/{operator}{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [output], **attributes))
            return output

        return add

    def constant(self, value: Any, name: str = "") -> str:
        name = name or f"fastnb/constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def input(self, name: str, width: int | str, is_text: bool = False, rows: str = "rows") -> str:
        """Numbers are widened to float64."""
        kind = TensorProto.STRING if is_text else self.kind
        self.inputs.append(helper.make_tensor_value_info(name, kind, [rows, width]))
        return name if is_text or kind == DOUBLE else self.Cast(name, to=DOUBLE)


def to_onnx(model: Any, dtype: Any, ignore: Any) -> Any:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}.")
    formula, graph = formula_of(model, MOST_WEIGHTS, ignore, _obstacle), Graph(np.dtype(dtype).type)
    metadata = {"classes": json.dumps(formula.answers()[: len(formula.start)])}
    if model._reads == "text":
        metadata["vocabulary"] = json.dumps(list(model.vocabulary_))
        terms = _of_text(graph, model, formula)
    else:
        terms = _of_columns(graph, formula, model._reads == "table")
    shape = graph.Concat(graph.Shape(graph.inputs[0].name, end=1), [len(formula.start)], axis=0)
    outputs = _answers(graph, formula, reduce(graph.Add, terms, graph.Expand(formula.start, shape)))
    name, opsets = type(model).__name__, [helper.make_opsetid(*pair) for pair in OPSETS.items()]
    body = helper.make_graph(graph.nodes, name, graph.inputs, outputs, graph.constants)
    proto = helper.make_model(body, opset_imports=opsets, ir_version=IR_VERSION)
    proto.producer_name = "fastnb"
    helper.set_model_props(proto, metadata)
    return proto


def _obstacle(kind: str, form: Form) -> str:
    return f"{kind}s" if kind in ("date", "code") else ""


def _of_columns(graph: Graph, formula: Formula, is_table: bool) -> list[str]:
    """Each part's scores, rows by classes. A table has an input for each column."""
    inputs, names = {}, formula.names
    for column, sort in (formula.sorts or {0: ""}).items() if is_table else ():
        if names[column] in ("", *OUTPUTS) or names[column].startswith("fastnb/"):
            refuse(f"an input can't have the name {names[column]!r}. Rename that column.")
        inputs[column] = graph.input(names[column], 1, sort == STRINGS)
        for gap in placeholders(formula.forms.get(column)):
            is_gap = graph.Equal(inputs[column], float(graph.dtype(gap)))
            inputs[column] = graph.Where(is_gap, np.nan, inputs[column])
    X = None if is_table else graph.input("X", len(names))

    def read(*columns: int) -> str:
        if X is None:
            return inputs[columns[0]]
        return X if len(columns) == len(names) else graph.Gather(X, columns, axis=1)

    terms = []
    for part in formula.parts:
        if isinstance(part, Table):
            terms.append(_looked_up(graph, part, list(map(read, part.columns)), formula))
        else:
            term: Any = {Sums: _sums, Normals: _normals, Curve: _interpolated}[type(part)]
            terms.append(term(graph, part, read(*part.columns)))
    return terms


def _looked_up(graph: Graph, part: Table, cells: list[str], formula: Formula) -> str:
    forms = map(formula.forms.get, part.columns)
    code, *others = (_code(graph, *one) for one in zip(part.codings, cells, forms, strict=True))
    for second in others:
        code = graph.Add(graph.Mul(code, part.codings[1].n_codes), second)
    return graph.Gather(part.weights, graph.Reshape(code, [-1]))


def _interpolated(graph: Graph, part: Curve, x: str) -> str:
    at = graph.Reshape(_count_below(graph, part.knots[1:], x, True), [-1])
    gap = graph.Max(graph.Sub(x, graph.Gather(part.knots[:, None], at)), 0.0)
    rise = graph.Mul(graph.Gather(part.slopes(), at), gap)
    return graph.Where(graph.Equal(x, x), graph.Add(graph.Gather(part.weights, at), rise), 0.0)


def _normals(graph: Graph, part: Normals, x: str) -> str:
    x = graph.Unsqueeze(x, [1])  # rows by classes by columns
    gaps = graph.Sub(x, part.centres.T)
    cells = graph.Sub(part.heights.T, graph.Mul(graph.Mul(gaps, part.curvatures.T), gaps))
    cells = graph.Where(graph.Equal(x, x), graph.Max(cells, LOWEST_TERM), 0.0)
    return graph.ReduceSum(graph.Sub(cells, graph.ReduceMax(cells, [1])), [2], keepdims=0)


def _sums(graph: Graph, part: Sums, x: str) -> str:
    def where(test: str, weights: Floats) -> str:
        return graph.MatMul(graph.Cast(test, to=DOUBLE), weights)

    is_there = graph.Equal(x, x)
    if part.threshold is not None:  # compared in the input's type, as the model does it
        x = graph.Cast(graph.Greater(x, float(graph.dtype(part.threshold))), to=DOUBLE)
    elif part.if_missing is not None:
        x = graph.Where(is_there, x, 0.0)
    scores = [graph.MatMul(x, part.weights)]
    if part.if_positive.any():
        scores.append(where(graph.Greater(x, 0.0), part.if_positive))
    if part.if_below_one.any():
        scores.append(where(graph.And(is_there, graph.Less(x, 1.0)), part.if_below_one))
    if part.if_missing is not None:
        scores.append(where(graph.Not(is_there), part.if_missing))
    return reduce(graph.Add, scores)


def _code(graph: Graph, coding: Coding, x: str, form: Form | None) -> str:
    values, unseen = coding.values, coding.n_codes - 1
    if values and isinstance(next(iter(values)), str):
        known = {"": 0} | (coding.cased() if form and form.folding == CASE else values)
        known |= dict.fromkeys(sorted(form.words_for_missing()) if form else (), 0)
        keys = {"keys_strings": list(known), "values_int64s": list(known.values())}
        return graph.LabelEncoder(x, domain="ai.onnx.ml", default_int64=unseen, **keys)
    if values:
        by_number = sorted(coding.as_floats(graph.dtype).items())
        numbers, codes = map(np.array, zip(*by_number, strict=True))
        at = _count_below(graph, numbers[1:], x, True)
        is_known = graph.Equal(graph.Gather(numbers, at), x)
        code = graph.Where(is_known, graph.Gather(codes, at), unseen)
    elif coding.cuts is not None:
        code = graph.Add(_count_below(graph, coding.cuts, x, False), 1)
    else:
        whole = graph.Max(graph.Min(graph.Where(graph.Equal(x, x), x, 0.0), unseen - 1.0), 0.0)
        code = graph.Add(graph.Cast(whole, to=INT64), 1)
    return graph.Where(graph.Equal(x, x), code, 0)


def _count_below(graph: Graph, bounds: Array, x: str, or_equal: bool) -> str:
    """How many of these sorted numbers are below each x, by a binary search."""
    n_steps = max(1, len(bounds).bit_length())
    padded = graph.constant(np.append(bounds, np.full(2**n_steps - len(bounds), np.nan)))
    count = graph.Expand(0, graph.Shape(x))
    for step in (2**power for power in reversed(range(n_steps))):
        bound = graph.Gather(padded, graph.Add(count, step - 1))
        is_below = graph.Less(bound, x)
        is_below = graph.Or(is_below, graph.Equal(bound, x)) if or_equal else is_below
        count = graph.Where(is_below, graph.Add(count, step), count)
    return count


def _of_text(graph: Graph, model: Any, formula: Formula) -> list[str]:
    """X counts the vocabulary's terms. Two optional inputs count a document's other terms."""
    (part,), encoder = formula.parts, model._scorer().weights.terms[0].encoder
    assert isinstance(part, Sums)
    words, weighting = list(model.vocabulary_), encoder.settings.weighting
    inputs = {"X": graph.input("X", len(words))}
    unseen = ["unseen"] if encoder.settings.unseen == "smooth" else []
    for name in ["unseen", "dropped"] if weighting == Weighting.LOG_L2 else unseen:
        inputs[name] = graph.input(name, name, rows=f"{name} rows")
        graph.constant(np.zeros((1, 1), graph.dtype), name)  # its default
    if len(inputs) > 1:
        warn(
            "This model also reads a document's terms that are not in its vocabulary. For its own "
            f"answers, pass their counts in the optional inputs {list(inputs)[1:]}."
        )
    if weighting == Weighting.BINARY:
        inputs = {name: graph.Cast(graph.Greater(x, 0.0), to=DOUBLE) for name, x in inputs.items()}
    elif weighting == Weighting.LOG_L2:
        inputs = {name: graph.Log(graph.Add(x, 1.0)) for name, x in inputs.items()}
        squares = (graph.ReduceSum(graph.Mul(x, x), [1]) for x in inputs.values())
        length = graph.Sqrt(graph.Sum(*squares, 1e-300))
        inputs = {name: graph.Div(x, length) for name, x in inputs.items()}

    def scores(columns: Any, x: str) -> str:
        planes = part.weights[columns], part.if_positive[columns], part.if_below_one[columns]
        return _sums(graph, Sums([], None, *planes, None), x)

    terms = [scores(encoder.columns_for(words), inputs["X"])]
    if unseen:
        terms.append(scores([0], graph.ReduceSum(inputs["unseen"], [1])))
    return terms


def _answers(graph: Graph, formula: Formula, scores: str) -> list[Any]:
    if formula.model.blank is not None:
        classes, start, change = formula.blank()
        added = graph.Sub(graph.Gather(scores, classes, axis=1), start)
        spread = graph.Sub(graph.ReduceMax(added, [1]), graph.ReduceMin(added, [1]))
        scores = graph.Where(graph.Greater(spread, SILENT), scores, graph.Add(scores, change))
    if formula.veto:  # the prior decides among the classes that tie at an infinity
        best = graph.ReduceMax(scores, [1])
        if formula.veto < 0:
            scores = graph.Where(graph.Less(best, -INFINITE), formula.model.log_prior, scores)
        else:
            tied = graph.Where(graph.Greater(scores, INFINITE), formula.model.log_prior, -VETO)
            scores = graph.Where(graph.Greater(best, INFINITE), tied, scores)
    gaps = graph.Sub(scores, graph.ReduceMax(scores, [1]))
    powers = graph.Exp(graph.Div(gaps, formula.model.temperature))
    shares = graph.Div(powers, graph.ReduceSum(powers, [1]))
    chosen, answers = graph.ArgMax(graph.Add(scores, formula.leanings()), axis=1), formula.answers()
    if least := formula.model.decision.min_probability:
        if answers[-1] is None:
            refuse("ONNX has no null. Set a fallback.")
        is_unsure = graph.Less(graph.GatherElements(shares, chosen, axis=1), least)
        chosen = graph.Where(is_unsure, len(answers) - 1, chosen)
    labels = np.array(answers, _label_type(answers))
    graph.Gather(labels, graph.Reshape(chosen, [-1]), name=OUTPUTS[0])
    graph.Cast(shares, to=graph.kind, name=OUTPUTS[1])
    kinds = helper.np_dtype_to_tensor_dtype(labels.dtype), graph.kind
    shapes = ["rows"], ["rows", len(formula.start)]
    return list(map(helper.make_tensor_value_info, OUTPUTS, kinds, shapes))


def _label_type(labels: list[Any]) -> Any:
    """Left to itself, NumPy would make floats of integers on both sides of 2^63."""
    if type(labels[0]) is not int:
        return object if isinstance(labels[0], str) else None
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= min(labels) and max(labels) <= np.iinfo(dtype).max:
            return dtype
    refuse(f"ONNX has no integer type for both of the labels {min(labels)} and {max(labels)}.")
