"""A large batch's terms are looked up in the model's vocabulary, without the GIL."""

import numpy as np
import pytest
from memory import peak_of
from numpy.testing import assert_array_equal

from fastnb import MultiLabel, TextNB
from fastnb.engine.runtime import pool
from fastnb.kernels.text import Vocabulary
from fastnb.text import analyzer
from fastnb.text.corpus import whole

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


@pytest.fixture
def made(monkeypatch):
    """An entry for each chunk that is looked up."""
    made, make = [], analyzer.LookedUp.__init__
    monkeypatch.setattr(analyzer.LookedUp, "__init__", lambda *own: made.append(1) or make(*own))
    return made


@pytest.mark.filterwarnings("ignore:Most words")
@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("unseen", ["smooth", "ignore"])
@pytest.mark.parametrize(
    "counting", [{}, {"weighting": "binary"}, {"weighting": "log-l2"}, {"kind": "bernoulli"}]
)
def test_it_scores_as_an_analysis_does_to_the_bit(options, unseen, counting, n_jobs, made):
    model = TextNB(unseen=unseen, n_jobs=n_jobs, **options, **counting)
    model.fit(documents(30, WORDS[:8]), np.arange(30) % 3)
    probe = documents(200, WORDS)
    expected = model.predict_joint_log_proba(whole(probe))
    assert not made
    assert_array_equal(model.predict_joint_log_proba(probe), expected)
    assert len(made) == (n_jobs > 1 or "ngram_range" in options)


def test_more_threads_do_not_each_count_all_the_others_words(monkeypatch, made):
    monkeypatch.setattr(pool, "WORK_PER_THREAD", 1)
    texts = [" ".join(f"w{row}x{i}" for i in range(100)) for row in range(2000)]
    model = TextNB().fit(texts, np.arange(2000) % 2)
    model.predict(texts)
    few, many = (peak_of(model.set_params(n_jobs=n).predict, texts) for n in (2, 64))
    assert made
    assert many < 2 * few


def test_unseen_ngrams_are_still_reported(made):
    model = TextNB(ngram_range=(1, 2)).fit(documents(300, WORDS[:3]), np.arange(300) % 2)
    with pytest.warns(UserWarning, match="Most words"):
        model.predict(documents(300, WORDS[5:]))
    assert made == [1]
    with pytest.raises(ValueError, match="Row 300 has the unseen word 'x1'"):
        model.set_params(unseen="error").predict(["a"] * 300 + ["x1"])


def test_labels_with_vocabularies_of_their_own_share_one_analysis(made):
    tags = [["a"], ["a", "b"], []] * 10
    model = MultiLabel(TextNB("complement", ngram_range=(1, 2))).fit(documents(30, WORDS), tags)
    assert len(model.predict(documents(20, WORDS))) == 20
    assert not made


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
