"""The public names that need no extra."""

from fastnb.evaluation.cross_validation import cross_validate
from fastnb.evaluation.evaluate import evaluate
from fastnb.evaluation.folds import stratified_folds
from fastnb.evaluation.report import Report
from fastnb.evaluation.tuning import tune
from fastnb.models.bernoulli import BernoulliNB
from fastnb.models.categorical import CategoricalNB
from fastnb.models.explanation import Explanation
from fastnb.models.gaussian import GaussianNB
from fastnb.models.mixed import MixedNB
from fastnb.models.multinomial import ComplementNB, MultinomialNB
from fastnb.models.saving import load
from fastnb.models.text import TextNB

__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "Explanation",
    "GaussianNB",
    "MixedNB",
    "MultinomialNB",
    "Report",
    "TextNB",
    "cross_validate",
    "evaluate",
    "load",
    "stratified_folds",
    "tune",
]
