"""Fast, exact Naive Bayes. Only the names exported here and by `fastnb.reference` are public."""

from fastnb.models.bernoulli import BernoulliNB
from fastnb.models.categorical import CategoricalNB
from fastnb.models.gaussian import GaussianNB
from fastnb.models.multinomial import ComplementNB, MultinomialNB
from fastnb.models.saving import load

__version__ = "0.1.0"

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB", "load"]
