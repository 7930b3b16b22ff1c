"""The public names that need no extra."""

from fastnb.evaluation.cross_validation import cross_validate as cross_validate
from fastnb.evaluation.cross_validation import doubtful as doubtful
from fastnb.evaluation.evaluate import evaluate as evaluate
from fastnb.evaluation.folds.dealing import stratified_folds as stratified_folds
from fastnb.evaluation.multi_label import MultiLabelReport as MultiLabelReport
from fastnb.evaluation.report import Report as Report
from fastnb.evaluation.self_training import self_train as self_train
from fastnb.evaluation.tuning.tune import tune as tune
from fastnb.models.bernoulli import BernoulliNB as BernoulliNB
from fastnb.models.categorical import CategoricalNB as CategoricalNB
from fastnb.models.explanation import Explanation as Explanation
from fastnb.models.gaussian import GaussianNB as GaussianNB
from fastnb.models.importing import from_sklearn as from_sklearn
from fastnb.models.mixed import MixedNB as MixedNB
from fastnb.models.multi_label.model import MultiLabel as MultiLabel
from fastnb.models.multinomial import ComplementNB as ComplementNB
from fastnb.models.multinomial import MultinomialNB as MultinomialNB
from fastnb.models.saving import load as load
from fastnb.models.sequence import SequenceNB as SequenceNB
from fastnb.models.text import TextNB as TextNB
