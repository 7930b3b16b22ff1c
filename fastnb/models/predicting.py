"""Every model's answers."""

from typing import Any

import numpy as np

from fastnb.engine.arrays import Array, Floats
from fastnb.engine.inputs import as_matrix, column_names
from fastnb.engine.labels import locate
from fastnb.engine.scoring import Scorer
from fastnb.kernels.answer import Output
from fastnb.kernels.matrix import Matrix
from fastnb.models import checks
from fastnb.models.fitted import Fitted
from fastnb.parameters import is_integer


class Predicting(Fitted):
    def _answer(self, scorer: Scorer, X: Any, output: Output, k: int = 1) -> Any:
        """What `Scorer.score` gives for the rows of X."""
        return scorer.score(self._matrices(scorer, X), output, k)

    def _matrices(self, scorer: Scorer, X: Any) -> tuple[Matrix, ...]:
        if scorer.column_names is not None:
            checks.same_names(scorer.column_names, column_names(X))
        matrix = as_matrix(X)
        if matrix.n_columns != scorer.n_columns:
            checks.same_width(type(self).__name__, scorer.n_columns, matrix.n_columns)
        return (matrix,)

    def predict(self, X: Any) -> Array:
        """The most probable label of each row; of equally probable ones, the first."""
        return self._answer(self._scorer(), X, Output.LABELS)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's probability, rows by classes, in the order of `classes_`."""
        return self._answer(self._scorer(), X, Output.PROBABILITIES)

    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to zero."""
        return self._answer(self._scorer(), X, Output.LOG_PROBABILITIES)

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(row, class), rows by classes. `temperature` doesn't change it."""
        return self._answer(self._scorer(), X, Output.JOINT)

    def predict_top(self, X: Any, k: int) -> tuple[Array, Floats]:
        """The `k` most probable labels and their probabilities: each rows by `k`, best first."""
        scorer = self._scorer()
        if not (is_integer(k) and 1 <= k <= len(scorer.classes)):
            raise ValueError(
                f"k must be an integer from 1 to the model's {len(scorer.classes)} classes, "
                f"not {k!r}."
            )
        return self._answer(scorer, X, Output.TOP, k)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows, by weight, that `predict` gets right."""
        predicted = self.predict(X)
        truth = checks.labels_of(type(self).__name__, y, sample_weight, len(predicted))
        if not truth.class_weights.any():
            raise ValueError("sample_weight must have a weight above zero.")
        return float(
            np.average(locate(truth.classes, predicted) == truth.codes, weights=truth.weights)
        )
