"""Fast, exact Naive Bayes. What this module, `text` and `reference` export is public."""

from fastnb import text
from fastnb.models.bernoulli import BernoulliNB
from fastnb.models.categorical import CategoricalNB
from fastnb.models.gaussian import GaussianNB
from fastnb.models.multinomial import ComplementNB, MultinomialNB
from fastnb.models.saving import load
from fastnb.models.text import TextNB

__version__ = "0.1.0"

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "MultinomialNB",
    "TextNB",
    "load",
    "text",
]
