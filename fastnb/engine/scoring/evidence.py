"""A row's scores, taken apart by feature."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fastnb.engine.runtime.arrays import Floats, Indices
from fastnb.engine.weights.encoder import Names
from fastnb.engine.weights.terms import Linear, Term


class Evidence(NamedTuple):
    scores: Floats  # (n_features, n_classes)
    name: Callable[[int], Any]  # of a row of `scores`


def evidence_of(term: Term, source: Any, names: Names) -> Callable[[int, Indices], Evidence]:
    """Given a row of `source` and some classes: what each feature adds to those classes' scores."""
    with_zeros = not isinstance(term, Linear) or term.reads == "presence"
    features = term.encoder.features(source, names, with_zeros)

    def of_row(row: int, classes: Indices) -> Evidence:
        columns, values, name, are_one = features(row)
        scores = term.cell_scores(columns, values, classes)
        scores = scores.sum(axis=0, keepdims=True) if are_one else scores
        return Evidence(term.factor * scores if term.factor else scores[:0], name)

    return of_row
