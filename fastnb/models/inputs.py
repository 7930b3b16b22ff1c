"""The three forms of X that models take: a matrix, documents, and a table of mixed columns."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from fastnb.engine.inputs.frames import Header, without_index
from fastnb.engine.inputs.matrices import as_matrix
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.weights.encoder import AS_GIVEN, Encoder, Names
from fastnb.engine.weights.terms import Term
from fastnb.kernels.read import Matrix
from fastnb.mixed.frames.column import Key
from fastnb.mixed.frames.frame import as_frame
from fastnb.mixed.likelihood import each_term
from fastnb.models import checks
from fastnb.text.corpus import chunks, whole

T = TypeVar("T")


# An encoder, what it read, what it made of that, and what that is called.
Encoded = tuple[Encoder, Any, Matrix, Names]


def _encoded(term: Term, source: Any, names: Names) -> Encoded:
    return term.encoder, source, term.encoder.encode(source), names


class MatrixInput:
    """Rows, of any form, have `n_rows`, and `take(rows)` gives their like."""

    form = "matrix"

    def rows(self, X: Any, scorer: Scorer) -> Any:
        """All of X, checked against the model's columns."""
        weights, n_columns = scorer.weights, scorer.n_columns
        if type(X) is not np.ndarray:
            X = without_index(X, weights.header.names)
            checks.same_columns(weights.header, Header.of(X), n_columns)
        matrix = as_matrix(X)
        if matrix.n_columns != n_columns:
            checks.same_width(scorer.owner, n_columns, matrix.n_columns)
        return matrix

    def names(self, header: Header, n_columns: int) -> Names:
        """What features are called."""
        return header.names or range(n_columns)

    def batches(self, X: Any, scorer: Scorer) -> Iterable[Any]:
        """As `rows`, in pieces of bounded size if X may be larger than memory."""
        return (self.rows(X, scorer),)

    def each_term(
        self, rows: Any, scorer: Scorer, work: Callable[[Term, Any, Names], T]
    ) -> list[T]:
        """`work(term, what its encoder reads, what that is called)` for each term."""
        weights = scorer.weights
        return [work(weights.terms[0], rows, self.names(weights.header, rows.n_columns))]

    def encoded(self, rows: Any, scorer: Scorer) -> list[Encoded]:
        return self.each_term(rows, scorer, _encoded)


class TextInput(MatrixInput):
    form = "text"

    def rows(self, X: Any, scorer: Scorer) -> Any:
        return whole(X)

    def names(self, header: Header, n_columns: int) -> Names:
        return ()

    def batches(self, X: Any, scorer: Scorer) -> Iterable[Any]:
        return chunks(X)

    def each_term(
        self, rows: Any, scorer: Scorer, work: Callable[[Term, Any, Names], T]
    ) -> list[T]:
        return [work(scorer.weights.terms[0], rows, ())]


class FrameInput(MatrixInput):
    form = "table"

    def rows(self, X: Any, scorer: Scorer) -> Any:
        return as_frame(X, scorer.weights.layout.kinds).in_order_of(scorer.weights.header)

    def each_term(
        self,
        rows: Any,
        scorer: Scorer,
        work: Callable[[Term, Any, Names], T],
        ready: dict[Key, T] | None = None,
    ) -> list[T]:
        layout = scorer.weights.layout
        terms = dict(zip(layout.terms(), scorer.weights.terms, strict=True))
        return each_term(
            rows, layout, scorer.n_jobs, lambda key, cells: work(terms[key], cells, [key]), ready
        )

    def encoded(self, rows: Any, scorer: Scorer) -> list[Encoded]:
        layout, ready = scorer.weights.layout, dict[Key, Encoded]()
        for keys, (_, codes, listings, sort) in layout.blocks_in(rows):
            terms: dict[Key, Any] = dict(zip(layout.terms(), scorer.weights.terms, strict=True))
            for key, own, listing in zip(keys, codes, listings, strict=True):
                if (matrix := terms[key].encoder.encode_familiar(own, listing, sort)) is not None:
                    ready[key] = AS_GIVEN, None, matrix, ()
        return self.each_term(rows, scorer, _encoded, ready)
