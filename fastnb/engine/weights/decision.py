"""The rule that turns a row's probabilities into its label."""

from typing import Any, NamedTuple

import numpy as np

from fastnb.engine.runtime.arrays import Array, Floats, Indices, log
from fastnb.engine.weights.lineage import Tree

NEVER = -1e300  # the leaning of a class that costs nothing to miss; infinities would cancel to NaN


class Decision(NamedTuple):
    """The class of greatest cost times probability, or `fallback` if that is not likely enough."""

    costs: Floats | None = None  # (n_classes,)
    min_probability: float = 0.0
    fallback: Any = None
    tree: Tree | None = None  # if the labels are paths, whose ancestors may be likely enough

    @property
    def is_plain(self) -> bool:
        """Whether the likeliest class is always the answer."""
        return self.costs is None and not self.min_probability

    def leanings(self, n_classes: int, temperature: float) -> Floats:
        """What to add to the scores, so that the chosen class has the highest."""
        if self.costs is None:
            return np.zeros(n_classes)
        with np.errstate(over="ignore"):
            return np.maximum(temperature * (log(self.costs) - log(self.costs).max()), NEVER)

    def positions(self, probabilities: Floats) -> Indices:
        """Each row's class, or -1 for the fallback, without a tree. The kernels' plain twin."""
        weighed = probabilities if self.costs is None else probabilities * self.costs
        chosen = weighed.argmax(axis=1)
        is_unsure = probabilities[np.arange(len(chosen)), chosen] < self.min_probability
        return np.where(is_unsure, -1, chosen)

    def labels(self, classes: Array) -> Array:
        """Every possible answer: the classes, their ancestors and any fallback, each as it is."""
        if self.tree:  # as objects, since an array of strings would be as wide as the longest
            return np.array([*self.tree.nodes, self.fallback], object)
        if not self.min_probability:
            return classes
        answers = [*classes.tolist(), self.fallback]
        if type(self.fallback) is type(answers[0]) and not classes.dtype.hasobject:
            joined = np.append(classes, [self.fallback])
            if joined.dtype.kind == classes.dtype.kind or joined.dtype.kind == "i":
                return joined
        return np.array(answers, object)


LIKELIEST = Decision()
