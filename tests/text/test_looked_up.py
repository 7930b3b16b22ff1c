"""A large batch's n-grams are looked up in the model's vocabulary, without the GIL."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastnb import MultiLabel, TextNB
from fastnb.kernels.text import Vocabulary
from fastnb.text import Vectorizer

WORDS = [
    "a",
    "be",
    "the",
    "Éa",
    "éa",
    "extraordinarily",
    "twelve_bytes",
    "incomprehensible",
    "猫",
    "x1",
]
WORDS += ["ü", "u\u0308"]
OPTIONS = [
    {},
    {"stop_words": ["the"], "min_length": 2, "max_features": 5, "symbols": True},
    {"ngram_range": (1, 2)},
    {"ngram_range": (2, 3), "stop_words": ["the"], "min_df": 2},
    {"ngram_range": (2, 5), "analyzer": "char_wb", "max_features": 40},
]


def documents(n, words):
    random = np.random.default_rng(n)
    return [" ".join(random.choice(words, size)) for size in random.integers(0, 30, n)]


@pytest.mark.filterwarnings("ignore:Most words")
@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize(
    "counting", [{}, {"weighting": "binary"}, {"weighting": "log-l2"}, {"kind": "bernoulli"}]
)
def test_it_scores_as_its_tokens_do_to_the_bit(options, unseen, counting, n_jobs):
    options = {"ngram_range": (1, 1)} | options
    model = TextNB(unseen=unseen, n_jobs=n_jobs, **options, **counting)
    model.fit(documents(30, WORDS[:8]), np.arange(30) % 3)
    probe = documents(200, WORDS)
    expected = model.predict_joint_log_proba(map(Vectorizer(**options).tokenize, probe))
    assert_array_equal(model.predict_joint_log_proba(probe), expected)


def test_unseen_ngrams_are_still_reported():
    model = TextNB(ngram_range=(1, 2)).fit(documents(300, WORDS[:3]), np.arange(300) % 2)
    with pytest.warns(UserWarning, match="Most words"):
        model.predict(documents(300, WORDS[5:]))
    with pytest.raises(ValueError, match="Row 300 has the unseen word 'x1'"):
        model.set_params(unseen="error").predict(["a"] * 300 + ["x1"])


def test_the_labels_of_a_multi_label_model_share_one_analysis():
    tags, cut = [["a"], ["a", "b"], []] * 10, []
    text = TextNB("complement", ngram_range=(1, 2), tokenizer=lambda t: cut.append(t) or t.split())
    model = MultiLabel(text).fit(documents(30, WORDS), tags)
    cut.clear()
    model.predict(["the be a"] * 200)
    assert len(cut) == 200


def test_a_snapshot_stays_as_it_was_while_its_vocabulary_grows():
    words, more = Vocabulary(), [f"word number {i}" for i in range(5000)]
    words.number_words(WORDS, True)
    words.snapshot()  # one that is gone before the words grow
    words.number_words(more[:1], True)
    first, same = words.snapshot(), words.snapshot()
    numbers = words.number_words(more, True).tolist()
    last = words.snapshot()
    assert numbers == list(range(13, 5013))
    del words
    assert first is same
    assert first.number_words([*WORDS, *more[:2]], False).tolist() == [*range(1, 14), 0]
    assert last.number_words(more, False).tolist() == numbers
