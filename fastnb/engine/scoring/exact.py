"""The float64 kernel that scores each form of term, and what to do when one refuses a cell."""

import numpy as np

from fastnb.engine.inputs import faults
from fastnb.engine.runtime.arrays import Floats, aligned_zeros, padded_lanes
from fastnb.engine.weights.tables import DenseWeights, SparseWeights
from fastnb.engine.weights.terms import Linear, Lookup, Piecewise, Quadratic, Term
from fastnb.kernels.read import Meaning, Rule
from fastnb.kernels.score import (
    LinearKernel,
    PiecewiseKernel,
    QuadraticKernel,
    SparseKernel,
    TermKernel,
)
from fastnb.kernels.smooth import smooth_missing

COUNTS = Rule(Meaning.COUNTS)


def kernel_for(term: Term, takes_missing: bool = False) -> TermKernel:
    """A kernel of presence takes missing cells only if asked, since that doubles its table."""
    kernel: TermKernel
    match term:
        case Linear(table=DenseWeights() as table):
            kernel = _dense(term, table, takes_missing)
        case Linear(table=SparseWeights() as table):
            kernel = _sparse(term, table, takes_missing)
        case Quadratic():
            lanes = max(4, padded_lanes(len(term.intercept), 2 * term.n_columns))
            room = aligned_zeros(4, term.n_columns, lanes), aligned_zeros(4, lanes)
            kernel = QuadraticKernel(*term[:4], *room)
        case Lookup():
            # A CSR row starts as a row of zeros.
            zeros = term.table[term.layout.zeros, : len(term.intercept)].sum(0) + term.intercept
            kernel = LinearKernel(
                rule_of(term), term.n_columns, term.table, term.intercept, zeros, None, term.veto
            )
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


def rule_of(term: Linear | Lookup) -> Rule:
    if isinstance(term, Lookup):
        return term.layout.rule(term.refuses_unseen)
    return faults.presence_rule(term.threshold) if term.reads == "presence" else COUNTS


def _dense(term: Linear, weights: DenseWeights, takes_missing: bool) -> TermKernel:
    table, n, base = weights.table, term.n_columns, term.intercept
    if takes_missing:  # column n + j takes column j out of the intercept
        table = aligned_zeros(2 * n, table.shape[1])
        table[:n] = weights.table
        smooth_missing(weights.table, weights.n_classes, weights.has_vetoes, table[n:])
    return LinearKernel(rule_of(term), n, table, base, base, term.slope, term.veto)


def _sparse(term: Linear, weights: SparseWeights, takes_missing: bool) -> TermKernel:
    slopes: Floats = np.zeros((2, weights.n_classes))
    slopes[0] = weights.slope if term.slope is None else weights.slope + term.slope
    arrays = weights.arrays
    if takes_missing:  # as in `_dense`, with a second run of lists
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
    return SparseKernel(rule_of(term), term.n_columns, *arrays, *rest)
