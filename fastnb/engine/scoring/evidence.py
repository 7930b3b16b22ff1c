"""A row's scores, taken apart by feature."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.scoring.absences import SHORTLIST, Absences
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.weights.encoder import Names, among, cell_of, stored_cells
from fastnb.engine.weights.terms import Linear, Term

_absences: WeakKeyDictionary[Scorer, Absences] = WeakKeyDictionary()  # kept as long as the weights


class Evidence(NamedTuple):
    scores: Floats  # (n_features, n_classes)
    name: Callable[[int], Any]  # of a row of `scores`
    cell: Callable[[int], Any] | None
    passage: Any = None


def evidence_of(term: Term, source: Any, names: Names) -> Callable[[int, Indices], Evidence]:
    """Given a row of `source` and some classes: what each feature adds to those classes' scores."""
    with_zeros = not isinstance(term, Linear) or term.reads == "presence"
    features = term.encoder.features(source, names, with_zeros)

    def of_row(row: int, classes: Indices) -> Evidence:
        columns, values, name, cell, are_one, passage = features(row)
        scores = term.cell_scores(columns, values, classes)
        scores = scores.sum(axis=0, keepdims=True) if are_one else scores
        return Evidence(term.factor * scores if term.factor else scores[:0], name, cell, passage)

    return of_row


def leading_evidence_of(
    scorer: Scorer, top: int, term: Term, source: Any, names: Names
) -> Callable[[int, Indices], Evidence]:
    """As `evidence_of`, for two classes. It may leave out all but the `top` most telling."""
    if not (
        isinstance(term, Linear)
        and term.reads == "presence"
        and term.n_columns > SHORTLIST
        and not term.veto  # any one absence may rule out both classes
        and len(scorer.weights.terms) == 1
    ):
        return evidence_of(term, source, names)
    absences = _absences.setdefault(scorer, Absences(term, scorer.weights.temperature))
    matrix = term.encoder.encode(source)

    def of_row(row: int, pair: Indices) -> Evidence:
        stored, values = stored_cells(matrix, row)
        columns, values = among(absences.beside(stored, pair, top), stored, values, matrix)
        scores = term.factor * term.cell_scores(columns, values, pair)
        return Evidence(scores, lambda i: names[columns[i]], partial(cell_of, values))

    return of_row
