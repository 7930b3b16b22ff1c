"""The float64 kernel that scores each form of term, and what to do when one refuses a cell."""

import numpy as np
from numpy.typing import ArrayLike

from fastnb.engine.inputs import faults
from fastnb.engine.runtime.arrays import Floats, aligned_zeros, padded_lanes
from fastnb.engine.weights.matches import Matches
from fastnb.engine.weights.tables import DenseWeights, SparseWeights
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic, Term
from fastnb.kernels.read import Coding, Meaning
from fastnb.kernels.score import (
    LinearKernel,
    ListsKernel,
    PiecewiseKernel,
    QuadraticKernel,
    TermKernel,
)

COUNTS = Coding(Meaning.COUNTS)


def kernel_for(term: Term, takes_missing: bool = False) -> TermKernel:
    """A kernel of presence takes missing cells only if asked, since that doubles its table."""
    kernel: TermKernel
    match term:
        case Linear(table=DenseWeights() as table):
            dense = _with_missing(table) if takes_missing else table.table
            kernel = _linear(term, dense, 0.0, 0.0 if term.slope is None else term.slope)
        case Linear(table=SparseWeights() as table):
            kernel = _lists(term, table, takes_missing)
        case Quadratic():
            lanes = max(4, padded_lanes(len(term.intercept), 2 * term.n_columns))
            room = aligned_zeros(4, term.n_columns, lanes), aligned_zeros(4, lanes)
            kernel = QuadraticKernel(*term[:4], *room)
        case Lookup():
            # A CSR row starts as a row of zeros.
            zeros = term.table[term.layout.zeros].sum(0)
            kernel = _linear(term, term.table, zeros, 0.0)
        case Matches():
            kernel = term.kernel()
        case Piecewise():
            kernel = PiecewiseKernel(term.knots, term.table)
    kernel.factor = term.factor
    return kernel


def faults_of(term: Term) -> tuple[faults.Fault, ...]:
    """The cells that the term's kernel refuses."""
    if isinstance(term, Linear):
        is_presence = term.reads == "presence"
        return faults.of_presence(term.threshold) if is_presence else faults.COUNT_FAULTS
    if not isinstance(term, Lookup):
        return (faults.INFINITE,)
    unseen = faults.Fault(
        lambda codes, columns: codes >= term.layout.widths[columns],
        f"X has the unseen category {{value:g}} {faults.PLACE}, and unseen='error'.",
    )
    return (*faults.CODE_FAULTS, unseen) if term.refuses_unseen else faults.CODE_FAULTS


def _coding(term: Linear | Lookup) -> Coding:
    if isinstance(term, Lookup):
        return term.layout.coding(term.refuses_unseen)
    return faults.presence_coding(term.threshold) if term.reads == "presence" else COUNTS


def _linear(term: Linear | Lookup, table: Floats, zeros: ArrayLike, slope: ArrayLike) -> TermKernel:
    """`zeros` is what a CSR row adds to each lane before its entries."""
    n_lanes, vectors = len(term.intercept), np.zeros((3, table.shape[1]))
    n_classes = n_lanes // 2 if term.veto else n_lanes
    vectors[:2, :n_lanes], vectors[2, :n_classes] = term.intercept, slope
    vectors[1] += zeros
    return LinearKernel(_coding(term), term.n_columns, n_classes, table, vectors, term.veto)


def _with_missing(weights: DenseWeights) -> Floats:
    """Row n_columns + j takes column j out of the intercept, by adding -log P(absent)."""
    n, table = weights.n_classes, aligned_zeros(2 * weights.n_columns, weights.table.shape[1])
    odds, taken = np.split(table, 2)
    odds[:] = weights.table
    np.logaddexp(0, odds[:, :n], out=taken[:, :n])
    if weights.has_vetoes:
        vetoes = odds[:, n : 2 * n]
        taken[:, :n][vetoes != 0], taken[:, n : 2 * n] = 0, np.minimum(vetoes, 0)
    return table


def _lists(term: Linear, weights: SparseWeights, takes_missing: bool) -> TermKernel:
    slopes: Floats = np.zeros((2, weights.n_classes))
    slopes[0] = weights.slope if term.slope is None else weights.slope + term.slope
    arrays = weights.arrays
    if takes_missing:  # as `_with_missing`, with a second run of lists
        heads, classes, values, shared = arrays
        slopes[1] = np.logaddexp(0, weights.slope)
        if term.veto:  # a cell without a count can't be present, so its absence costs nothing
            slopes[1] = np.where(np.isinf(term.intercept[weights.n_classes :]), slopes[1], 0.0)
        taken = np.logaddexp(0, values + weights.slope[classes]) - slopes[1][classes]
        arrays = (
            np.concatenate([heads, heads + np.array([len(values), 0])]),
            np.tile(classes, 2),
            np.concatenate([values, taken]),
            np.concatenate([shared, np.zeros(term.n_columns)]),
        )
    rest = (term.intercept, slopes, weights.scale, term.veto)
    return ListsKernel(_coding(term), term.n_columns, *arrays, *rest)
