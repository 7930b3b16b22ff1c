"""The public names that need no extra."""

from fastnb.evaluation.cross_validation import cross_validate
from fastnb.evaluation.evaluate import evaluate
from fastnb.evaluation.folds.dealing import stratified_folds
from fastnb.evaluation.multi_label import MultiLabelReport
from fastnb.evaluation.report import Report
from fastnb.evaluation.self_training import self_train
from fastnb.evaluation.tuning.tune import tune
from fastnb.models.bernoulli import BernoulliNB
from fastnb.models.categorical import CategoricalNB
from fastnb.models.explanation import Explanation
from fastnb.models.gaussian import GaussianNB
from fastnb.models.importing import from_sklearn
from fastnb.models.mixed import MixedNB
from fastnb.models.multi_label.model import MultiLabel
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
    "MultiLabel",
    "MultiLabelReport",
    "MultinomialNB",
    "Report",
    "TextNB",
    "cross_validate",
    "evaluate",
    "from_sklearn",
    "load",
    "self_train",
    "stratified_folds",
    "tune",
]
