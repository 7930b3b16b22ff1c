"""Every model's answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastnb.engine.distributions.contrast import Names
from fastnb.engine.inputs.frames import Header, without_index
from fastnb.engine.inputs.labels import locate
from fastnb.engine.inputs.matrices import NoRows, as_matrix
from fastnb.engine.inputs.unfamiliar import LEAST_ROWS
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import a_few, warn
from fastnb.engine.scoring.evidence import Witness
from fastnb.engine.scoring.scorer import Scorer
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.answer import Output
from fastnb.models import checks
from fastnb.models.learning import Learning
from fastnb.parameters import is_integer


class Predicting(Learning):
    def _answer(self, scorer: Scorer, X: Any, output: Output, k: int = 1) -> Any:
        """What `Scorer.score` gives for the rows of X."""
        rows = self._checked_rows(scorer, X)
        matrices, warn_if_unfamiliar = self._matrices(scorer, rows)
        answer, ruled_out = scorer.score(matrices, output, k)
        if ruled_out >= 0:
            self._warn_ruled_out(scorer, rows, ruled_out)
        elif warn_if_unfamiliar is not None:
            warn_if_unfamiliar()
        return answer

    def _checked_rows(self, scorer: Scorer, X: Any) -> Any:
        """As `_rows`, for scoring."""
        if type(X) is not np.ndarray:
            X = without_index(X, scorer.header.names)
            checks.same_columns(scorer.header, Header.of(X), scorer.n_columns)
        matrix = as_matrix(X)
        if matrix.n_columns != scorer.n_columns:
            checks.same_width(type(self).__name__, scorer.n_columns, matrix.n_columns)
        return matrix

    def _matrices(self, scorer: Scorer, rows: Any) -> tuple[tuple[Matrix, ...], Any]:
        """What each part reads, and what to call, once they are scored, to compare them."""
        if rows.n_rows < LEAST_ROWS:
            return (rows,), None
        names = self._names(scorer.header.names, rows.n_columns)
        return (rows,), lambda: scorer.parts[0].warn_if_unfamiliar(rows, names)

    def _witnesses(self, scorer: Scorer, rows: Any) -> list[Witness]:
        """For each part, what gives a row's evidence. `rows` are from `_rows`."""
        return [scorer.parts[0].witness(rows, self._names(scorer.header.names, rows.n_columns))]

    def _names(self, column_names: Sequence[str] | None, n_columns: int) -> Names:
        """What a part's or block's columns are called."""
        return column_names or range(n_columns)

    def _warn_ruled_out(self, scorer: Scorer, rows: Any, row: int) -> None:
        classes, culprits = np.flatnonzero(scorer.start > -np.inf), []
        for witness in self._witnesses(scorer, rows.take(np.array([row]))):
            scores, name = witness(0, classes)
            vetoes = np.isinf(scores).sum(axis=1)
            culprits += [(vetoes[i] == len(classes), name(int(i))) for i in np.flatnonzero(vetoes)]
        names = [name for alone, name in culprits if alone] or [name for _, name in culprits]
        cause = f" for the feature{'s' * (len(names) > 1)} {a_few(names)}" * bool(names)
        warn(
            f"In some rows every class was ruled out, by counts of zero{cause}, so the prior "
            "decided. Use an alpha above 0, or leave out a column whose values are new.",
            "ruled out",
        )

    def _answers(self, X: Any, output: Output, k: int = 1) -> Any:
        scorer = self._scorer()
        try:
            return self._answer(scorer, X, output, k)
        except NoRows as empty:
            self._accept_no_rows(empty)
            return scorer.no_answers(output, k)

    def predict(self, X: Any) -> Array:
        """The most probable label of each row; of equally probable ones, the first."""
        return self._answers(X, Output.LABELS)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, rows by classes, in the order of `classes_`."""
        return self._answers(X, Output.PROBABILITIES)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to zero."""
        return self._answers(X, Output.LOG_PROBABILITIES)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(row, class), rows by classes. `temperature` doesn't change it."""
        return self._answers(X, Output.JOINT)

    def predict_top(self, X: Any, k: int) -> tuple[Array, Floats]:
        """The `k` most probable labels and their probabilities: each rows by `k`, best first."""
        scorer = self._scorer()
        if not (is_integer(k) and 1 <= k <= len(scorer.classes)):
            raise ValueError(
                f"k must be an integer from 1 to the model's {len(scorer.classes)} classes, "
                f"not {k!r}."
            )
        return self._answers(X, Output.TOP, k)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, that `predict` gets right."""
        predicted = self.predict(X)
        if not len(predicted):
            raise ValueError("X has no rows, so there is nothing to score.")
        truth = checks.labels_of(type(self).__name__, y, sample_weight, len(predicted))
        if not truth.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        return float(
            np.average(locate(truth.classes, predicted) == truth.codes, weights=truth.weights)
        )
