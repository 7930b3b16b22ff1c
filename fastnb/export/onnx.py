"""A formula as an ONNX graph of standard operators."""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import warn
from fastnb.export.formula import (
    INFINITE,
    VETO,
    Coding,
    Curve,
    Formula,
    Normals,
    Part,
    Sums,
    Table,
    formula_of,
    refuse,
)
from fastnb.mixed.frames.values import STRINGS
from fastnb.models import internals
from fastnb.models.mixed import MixedNB
from fastnb.models.text import TextNB

OPSETS, IR_VERSION = {"": 18, "ai.onnx.ml": 3}, 8
MOST_WEIGHTS = 1 << 27  # a file holds 2 GB
OUTPUTS = ("label", "probabilities")
INT64, DOUBLE = TensorProto.INT64, TensorProto.DOUBLE


class Graph:
    """`graph.Add(a, b)` adds that operator, and names its output. Numbers become constants."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []

    def __getattr__(self, operator: str) -> Any:
        def add(*inputs: Any, name: str = "", domain: str = "", **attributes: Any) -> str:
            names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
            output = name or f"fastnb/{operator}{len(self.nodes)}"
            self.nodes.append(
                helper.make_node(operator, names, [output], domain=domain, **attributes)
            )
            return output

        return add

    def constant(self, value: Any, name: str = "") -> str:
        name = name or f"fastnb/constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def numbers(self, name: str, kind: int, width: int | str) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name if kind in (DOUBLE, TensorProto.STRING) else self.Cast(name, to=DOUBLE)


def to_onnx(model: Any, dtype: Any) -> Any:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}.")
    terms = internals.weights_of(reader := internals.reader_of(model)).terms
    if terms[0].n_columns * len(reader.classes_) > MOST_WEIGHTS:
        refuse("its dense weights are past ONNX's limit of 2 GB. Prune it first.")
    formula, graph, kind = (
        formula_of(model),
        Graph(),
        helper.np_dtype_to_tensor_dtype(np.dtype(dtype)),
    )
    metadata = {"classes": json.dumps(formula.answers()[: len(formula.classes)])}
    if isinstance(model, TextNB):
        metadata["vocabulary"] = json.dumps(list(model.vocabulary_))
        added = _of_text(graph, model, formula, kind)
    else:
        added = _of_columns(graph, formula, kind, isinstance(model, MixedNB))
    rows = graph.Concat(graph.Shape(graph.inputs[0].name, end=1), [len(formula.start)], axis=0)
    scores = graph.Expand(formula.start, rows)
    for own in added:
        scores = graph.Add(scores, own)
    outputs = _answers(graph, formula, scores, kind)
    proto = helper.make_model(
        helper.make_graph(
            graph.nodes, type(model).__name__, graph.inputs, outputs, graph.constants
        ),
        opset_imports=[helper.make_opsetid(*pair) for pair in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="fastnb",
    )
    helper.set_model_props(proto, metadata)
    return proto


def _of_columns(graph: Graph, formula: Formula, kind: int, is_table: bool) -> list[str]:
    inputs, names = {}, formula.names
    for column, sort in (formula.sorts or {0: ""}).items() if is_table else ():
        if names[column] in ("", *OUTPUTS) or names[column].startswith("fastnb/"):
            refuse(f"an input can't have the name {names[column]!r}. Rename that column.")
        inputs[column] = graph.numbers(
            names[column], TensorProto.STRING if sort == STRINGS else kind, 1
        )
    X = None if is_table else graph.numbers("X", kind, len(names))

    def read(columns: list[int]) -> str:
        if X is None:
            return inputs[columns[0]]
        return X if len(columns) == len(names) else graph.Gather(X, columns, axis=1)

    # A threshold is compared in the input's own type, as the model does it.
    narrow = np.float32 if kind != DOUBLE else np.float64
    parts = [
        own._replace(threshold=float(narrow(own.threshold)))
        if isinstance(own, Sums) and own.threshold
        else own
        for own in formula.parts
    ]
    return [_part(graph, part, read) for part in parts]


def _part(graph: Graph, part: Part, read: Any) -> str:
    """Rows by classes."""
    if isinstance(part, Sums):
        return _sums(graph, part, read(part.columns))
    if isinstance(part, Table):
        code = _code(graph, part.codings[0], read([part.codings[0].column]))
        for other in part.codings[1:]:
            code = graph.Add(
                graph.Mul(code, other.n_codes), _code(graph, other, read([other.column]))
            )
        return graph.Gather(part.weights, graph.Reshape(code, [-1]))
    if isinstance(part, Curve):
        x = graph.Reshape(read([part.column]), [-1])
        at = graph.Max(graph.Sub(_count_below(graph, part.knots, x, True), 1), 0)
        slopes = (
            np.diff(part.weights, axis=0, append=part.weights[-1:])
            / np.append(np.diff(part.knots), 1)[:, None]
        )
        gap = graph.Unsqueeze(graph.Max(graph.Sub(x, graph.Gather(part.knots, at)), 0.0), [1])
        value = graph.Add(graph.Gather(part.weights, at), graph.Mul(graph.Gather(slopes, at), gap))
        return graph.Where(graph.Unsqueeze(graph.Equal(x, x), [1]), value, 0.0)
    assert isinstance(part, Normals)
    x = graph.Unsqueeze(read(part.columns), [1])
    gaps = graph.Sub(x, part.centres.T)
    cells = graph.Sub(part.heights.T, graph.Mul(graph.Mul(gaps, part.curvatures.T), gaps))
    return graph.ReduceSum(graph.Where(graph.Equal(x, x), cells, 0.0), [2], keepdims=0)


def _sums(graph: Graph, part: Sums, x: str) -> str:
    def where(test: str, weights: Floats) -> str:
        return graph.MatMul(graph.Cast(test, to=DOUBLE), weights)

    is_there = graph.Equal(x, x)
    if part.threshold is not None:
        x = graph.Cast(graph.Greater(x, part.threshold), to=DOUBLE)
    elif part.if_missing is not None:
        x = graph.Where(is_there, x, 0.0)
    scores = graph.MatMul(x, part.weights)
    if part.if_positive.any():
        scores = graph.Add(scores, where(graph.Greater(x, 0.0), part.if_positive))
    if part.if_below_one.any():
        scores = graph.Add(
            scores, where(graph.And(is_there, graph.Less(x, 1.0)), part.if_below_one)
        )
    if part.if_missing is not None:
        scores = graph.Add(scores, where(graph.Not(is_there), part.if_missing))
    return scores


def _code(graph: Graph, coding: Coding, x: str) -> str:
    values, unseen = coding.values, coding.n_codes - 1
    if values and isinstance(next(iter(values)), str):
        known = {"": 0} | values  # ONNX has no null string
        keys = {"keys_strings": list(known), "values_int64s": list(known.values())}
        return graph.LabelEncoder(x, domain="ai.onnx.ml", default_int64=unseen, **keys)
    if values:
        numbers = np.array(sorted(values), np.float64)
        if numbers.tolist() != sorted(values):
            refuse("a column's categories are integers too large for float64. Make them strings.")
        at = _count_below(graph, numbers[1:], x, True)
        codes = graph.Gather(np.array([values[own] for own in sorted(values)]), at)
        code = graph.Where(graph.Equal(graph.Gather(numbers, at), x), codes, unseen)
    elif coding.cuts is not None:
        code = graph.Add(_count_below(graph, coding.cuts, x, coding.cut_is_above), 1)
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


def _of_text(graph: Graph, model: TextNB, formula: Formula, kind: int) -> list[str]:
    """X counts the vocabulary's terms. Two optional inputs count a document's other terms."""
    (part,), encoder = formula.parts, internals.weights_of(model).terms[0].encoder
    assert isinstance(part, Sums)
    words, weighting = (
        list(model.vocabulary_),
        "binary" if model.kind == "bernoulli" else model.weighting,
    )
    inputs = {"X": graph.numbers("X", kind, len(words))}
    for name, matters in (
        ("unseen", model.unseen == "smooth" or weighting == "log-l2"),
        ("dropped", weighting == "log-l2"),
    ):
        if matters:
            inputs[name] = graph.numbers(name, kind, name)
            graph.inputs[-1].type.tensor_type.shape.dim[0].dim_param = f"{name} rows"
            graph.constant(np.zeros((1, 1), helper.tensor_dtype_to_np_dtype(kind)), name)
    if len(inputs) > 1:
        warn(
            "This model also reads a document's terms that are not in its vocabulary. For its own "
            f"answers, pass their counts in the optional inputs {list(inputs)[1:]}."
        )
    if weighting == "binary":
        inputs = {name: graph.Cast(graph.Greater(x, 0.0), to=DOUBLE) for name, x in inputs.items()}
    elif weighting == "log-l2":
        inputs = {name: graph.Log(graph.Add(x, 1.0)) for name, x in inputs.items()}
        squares = graph.Sum(
            *(graph.ReduceSum(graph.Mul(x, x), [1]) for x in inputs.values()), 1e-300
        )
        inputs = {name: graph.Div(x, graph.Sqrt(squares)) for name, x in inputs.items()}

    def rows(columns: Any) -> Sums:
        weights, positive, below = (
            own[columns] for own in (part.weights, part.if_positive, part.if_below_one)
        )
        return Sums([], None, weights, positive, below, None)

    added = [_sums(graph, rows(encoder.columns_for(words)), inputs["X"])]  # type: ignore[attr-defined]
    if model.unseen == "smooth":
        added.append(_sums(graph, rows([0]), graph.ReduceSum(inputs["unseen"], [1])))
    return added


def _answers(graph: Graph, formula: Formula, scores: str, kind: int) -> list[Any]:
    if formula.veto:  # the prior decides among the classes that tie at an infinity
        best = graph.ReduceMax(scores, [1])
        if formula.veto < 0:
            scores = graph.Where(graph.Less(best, -INFINITE), formula.log_prior, scores)
        else:
            tied = graph.Where(graph.Greater(scores, INFINITE), formula.log_prior, -VETO)
            scores = graph.Where(graph.Greater(best, INFINITE), tied, scores)
    powers = graph.Exp(
        graph.Div(graph.Sub(scores, graph.ReduceMax(scores, [1])), formula.temperature)
    )
    shares = graph.Div(powers, graph.ReduceSum(powers, [1]))
    chosen, answers = graph.ArgMax(graph.Add(scores, formula.leanings()), axis=1), formula.answers()
    if least := formula.decision.min_probability:
        if answers[-1] is None:
            refuse("ONNX has no null. Set a fallback.")
        is_unsure = graph.Less(graph.GatherElements(shares, chosen, axis=1), least)
        chosen = graph.Where(is_unsure, len(answers) - 1, chosen)
    labels = np.array(answers, object if isinstance(answers[0], str) else None)
    graph.Gather(labels, graph.Reshape(chosen, [-1]), name=OUTPUTS[0])
    graph.Cast(shares, to=kind, name=OUTPUTS[1])
    return [
        helper.make_tensor_value_info(
            OUTPUTS[0], helper.np_dtype_to_tensor_dtype(labels.dtype), ["rows"]
        ),
        helper.make_tensor_value_info(OUTPUTS[1], kind, ["rows", len(formula.classes)]),
    ]
