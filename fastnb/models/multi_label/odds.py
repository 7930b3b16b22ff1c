"""Each label's log odds, from the weights of its rows and of the rest."""

from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.engine.runtime.warn import warn, warning_once
from fastnb.engine.weights.terms import Quadratic
from fastnb.kernels.score import Output
from fastnb.models.answering import answer
from fastnb.models.mixed import MixedNB
from fastnb.models.multi_label.state import LabelState
from fastnb.models.rules import Prior, Rule
from fastnb.models.settings import Settings
from fastnb.models.text import TextNB
from fastnb.text.corpus import Corpus

SQUARES_SPAN = 1e12  # a difference this much smaller than its terms has four digits left


def is_by_class(model: Any, layout: Any = None) -> bool:
    """Whether a class's weights don't depend on the others, so that labels can share one pass."""
    if isinstance(model, MixedNB):
        texts = [own for own in model._named_kinds().values() if isinstance(own, TextNB)]
        is_shared = layout.pairs or "bins" in layout.kinds.values()
        return not is_shared and all(map(is_by_class, texts))
    if isinstance(model, TextNB):
        return parameters.given(model, "kind") != "complement" and model.select is None
    return model._kind != "ComplementNB"


@np.errstate(all="ignore")
def has_lost_variance(term: Quadratic, sizes: Floats) -> bool:
    """Whether a label's squares dwarf those of its rest, which are what is left without them."""
    centres, curvatures = (plane.reshape(2, len(sizes) // 2, -1) for plane in term[:2])
    rest, own = sizes.reshape(2, -1, 1)
    squares = 1 / curvatures[1] + 2 * (centres[1] - centres[0]) ** 2
    spans = np.minimum(own / rest, 1) * squares * curvatures[0]
    return bool(((spans > SQUARES_SPAN) & (rest > 0) & (curvatures[1] > 0)).any())


class LabelOdds:
    """All that a prediction reads. It is made under the state's lock."""

    def __init__(self, model: Any, state: LabelState, settings: Settings) -> None:
        self.form, self.classes, self._input = state.form, state.classes, model._input
        n = len(self.classes)
        blocks = state.blocks(is_by_class(model, state.statistics.likelihood.layout))
        level = settings._replace(prior=Prior(is_learnt=False), rule=Rule())
        self._scorers = [level.scorer(block) for block in blocks or [state.statistics]]
        for block, scorer in zip(blocks, self._scorers, strict=False):
            normals = (term for term in scorer.weights.terms if isinstance(term, Quadratic))
            if any(has_lost_variance(term, block.class_weights) for term in normals):
                warn(
                    "In a column, some rows of a label lie about a million standard deviations "
                    "from the rest, or more, so rounding has spoilt the variance of the rest. "
                    "Remove the outliers, or take the column's logarithm."
                )
        sizes = np.hstack([np.zeros((2, 0)), *(own.class_weights.reshape(2, -1) for own in blocks)])
        prior = settings.prior
        logs = log(sizes + prior.alpha) if prior.is_learnt and prior.is_added else np.zeros((2, n))
        with np.errstate(invalid="ignore"):
            self._prior = np.where(
                sizes[1] > 0, np.where(sizes[0] > 0, logs[1] - logs[0], np.inf), -np.inf
            )
        costs = settings.rule.costs or {}
        self.bars = -log(np.array([costs.get(label, 1.0) for label in self.classes.tolist()]))
        self._temperature = settings.temperature

    def rows(self, X: Any) -> Any:
        return self._input.rows(X, self._scorers[0])

    def of(self, X: Any) -> Floats:
        """Rows by labels."""
        with warning_once():
            return np.vstack(
                [self._of_rows(rows) for rows in self._input.batches(X, self._scorers[0])]
            )

    @np.errstate(invalid="ignore")
    def _of_rows(self, rows: Any) -> Floats:
        parts = []
        if len(self._scorers) > 1 and isinstance(rows, Corpus):
            rows.is_passing = False
        for scorer in self._scorers:
            scores = answer(self._input, scorer, rows, Output.JOINT)
            n = scores.shape[1] // 2
            parts.append(scores[:, n : 2 * n] - scores[:, :n])
        odds = np.hstack(parts) + self._prior
        # Where both sides are ruled out, or one has no rows, the prior decides.
        return np.where(np.isnan(odds), self._prior, odds) / self._temperature
