"""Text accuracy on held-out documents.

The settings are the same for every data set, and none was tuned.
"""

import numpy as np
import pytest

from benchmarks import corpora
from fastnb import TextNB

CORPORA = {
    "20 Newsgroups": corpora.newsgroups,
    "SMS spam": corpora.sms_spam,
    "Polarity": corpora.polarity,
    "NusaX": corpora.nusax,
}
SETTINGS = [
    {},
    {"unseen": "ignore"},
    {"alpha": 0.1},
    {"stop_words": "english"},
    {"stem": "porter"},
    {"kind": "bernoulli"},
    {"kind": "complement"},
    {"kind": "complement", "weighting": "log-l2"},
    {"weighting": "binary", "ngram_range": (1, 2)},
]


@pytest.mark.parametrize("name", CORPORA)
def test_accuracy(figure, data_directory, name):
    splits = CORPORA[name](data_directory)
    truth = np.concatenate([test.labels for _, test in splits])
    commonest = np.unique(truth, return_counts=True)[1].max() / len(truth)
    figure(f"{name}, the commonest class", 100 * commonest, "%")
    for options in SETTINGS:
        model = TextNB(**options)
        found = np.concatenate([model.fit(*train).predict(test.texts) for train, test in splits])
        accuracy = np.mean(found == truth)
        assert accuracy > commonest
        figure(f"{name}, {model!r}", 100 * accuracy, "%")
