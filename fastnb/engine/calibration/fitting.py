"""The library's one optimiser: the factors and offsets with the least penalised log-loss."""

from collections.abc import Mapping

import numpy as np
import scipy

from fastnb.engine.inputs.labels import Labels
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.statistics.calibration import LARGEST, Calibration, View, ViewName

Scores = dict[ViewName, Array]  # each is classes by rows

OFFSET_PRECISION = 4.0  # looser offsets swamp the documents that are shorter than training had
FEW_ROWS = 100  # with so many, the priors count double: left-out scores of a few rows mislead
LARGEST_GAP = 1e4  # between two classes' scores in one view, so that one wild cell can't rule
TOLERANCE = 1e-6  # of the loss, which is summed in float32
MOST_STEPS = 100


class Fitting:
    """The scores of some labelled rows, as gaps to each row's own class.

    `start` is each class's score before any view. No factor can change a class that is ruled out,
    so a row whose own class is, or that has a certain one, weighs nothing.
    """

    def __init__(self, labels: Labels, start: Floats, has_offsets: bool = True) -> None:
        self._offset_precision = OFFSET_PRECISION if has_offsets else LARGEST
        self.classes, self.truth = labels.classes, labels.codes
        self.rows = np.arange(len(self.truth))
        weights = np.ones(len(self.rows)) if labels.weights is None else labels.weights
        self.weights = (weights / weights.mean()).astype(np.float32)
        self.base = np.zeros((len(start), len(self.rows)), np.float32)
        self.base += self._finite(np.broadcast_to(start[:, None], self.base.shape))
        self.views: dict[ViewName, View] = {}
        self._gaps = np.zeros((0, self.base.size), np.float32)

    def _finite(self, scores: Array) -> Array:
        if np.isfinite(scores).all():
            return scores
        is_idle = ~np.isfinite(scores[self.truth, self.rows]) | ~(scores < np.inf).all(axis=0)
        self.weights[is_idle] = 0
        self.base[np.isneginf(scores) & ~is_idle] = -np.inf
        return np.nan_to_num(scores, posinf=0, neginf=0)

    def add(self, scores: Scores, views: Mapping[ViewName, View]) -> None:
        gaps = np.empty((len(self.views) + len(scores), *self.base.shape), np.float32)
        gaps.reshape(len(gaps), -1)[: len(self.views)] = self._gaps
        for gap, (name, given) in zip(gaps[len(self.views) :], scores.items(), strict=True):
            given = self._finite(given)
            np.clip(given - given[self.truth, self.rows], -LARGEST_GAP, LARGEST_GAP, out=gap)
            self.views[name] = views[name]
        self._gaps = gaps.reshape(len(gaps), -1)

    def _point(self, calibration: Calibration | None) -> Floats:
        """The factors, then the offsets."""
        calibration = calibration or Calibration({}, {})
        factors = [calibration.factors.get(name, view.fixed) for name, view in self.views.items()]
        return np.append(factors, calibration.offsets_of(self.classes))

    def _softmax(self, point: Floats) -> tuple[Array, float]:
        """The probabilities, classes by rows, and the sum of the log-loss."""
        factors, offsets = np.split(point.astype(np.float32), [len(self.views)])
        scores = (factors @ self._gaps).reshape(self.base.shape)
        scores += self.base
        scores += offsets[:, None]
        scores -= scores.max(axis=0)
        own = scores[self.truth, self.rows]
        # Numbers too small to be normal would slow every later product many times.
        probabilities = np.exp(scores.clip(-40, out=scores), out=scores)
        sums = probabilities.sum(axis=0)
        probabilities /= sums
        losses = np.where(self.weights > 0, np.log(sums) - own, 0)
        return probabilities, float((self.weights * losses).sum(dtype=np.float64))

    def probabilities(self, calibration: Calibration) -> Array:
        return self._softmax(self._point(calibration))[0]

    def _curvatures(self, point: Floats) -> Floats:
        """Roughly the Hessian's diagonal. Scaled by it, the search takes a fifth of the steps."""
        shares = 0.9 * self._softmax(point)[0] + 0.1 / len(self.classes)
        weighted, of_views = shares * self.weights, []
        for gaps in self._gaps.reshape(-1, *shares.shape):
            means = np.einsum("kn,kn->n", gaps, shares)
            of_views.append(np.vdot(gaps * gaps, weighted) - self.weights @ (means * means))
        return np.append(of_views, (weighted * (1 - shares)).sum(axis=1)).clip(0)

    def solve(self, guess: Calibration | None = None) -> Calibration:
        n_classes, views = len(self.classes), self.views.values()
        mean, first = self._point(None), self._point(guess)
        precision = np.append(
            [view.precision for view in views], [self._offset_precision] * n_classes
        )
        precision *= 1 + FEW_ROWS / max(1, int(np.count_nonzero(self.weights)))
        least = np.append([view.least for view in views], [-LARGEST] * n_classes)
        scale = np.sqrt(precision + self._curvatures(first))
        observed = np.bincount(self.truth, self.weights, n_classes)

        def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
            probabilities, loss = self._softmax(point := scaled / scale)
            probabilities *= self.weights
            slopes = self._gaps @ probabilities.ravel(), probabilities.sum(axis=1) - observed
            pull = precision * (point - mean)
            return loss + pull @ (point - mean) / 2, (np.concatenate(slopes) + pull) / scale

        found = scipy.optimize.minimize(
            loss_and_gradient,
            first * scale,
            method="L-BFGS-B",
            jac=True,
            bounds=scipy.optimize.Bounds(least * scale, np.inf),
            options={"ftol": TOLERANCE, "maxiter": MOST_STEPS, "maxcor": 20},
        )
        factors, offsets = np.split((found.x / scale).clip(least, LARGEST), [len(views)])
        return Calibration(
            dict(zip(self.views, factors.tolist(), strict=True)),
            dict(zip(self.classes.tolist(), offsets.tolist(), strict=True)),
        )
