"""A tokenizer pattern gives `re`'s tokens, or is refused. None hangs."""

import io
import pickle
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastnb
from fastnb import TextNB
from fastnb.text import Vectorizer

SENTENCE = "mail jo.b+c@mail.example.org, or don't: see https://example.org/a-b?c=1 #well-known\n"
ORDINARY = [
    r"(?u)\b\w\w+\b",
    r"\S+",
    r"[a-z]+(?:'[a-z]+)?",
    r"\b\w+(?:[-']\w+)*\b",
    r"[\w.+-]+@[\w-]+\.[\w.-]+",
    r"[\w.]+@(?:[\w-]+\.)+[a-z]{2,}",
    r"\b[a-z0-9._%+-]+@[a-z0-9.-]+\.[a-z]{2,}\b",
    r"https?://(?:[-\w./?=]|%[\da-f]{2})+|[#@]\w+|\w+",
    r" ?\w+| ?[^\s\w]+|\s+",
    r"<[^>]+>|(\w)\1*",
]
RUN, WORDS = "a" * 100 + "!", "ab " * 100 + "!"
ENDLESS = [
    (r"(a+)+$", RUN),
    (r"(?:a|a|aa)*b", RUN),
    (r"(a*?)*?b", RUN),
    (r"(?:\w+\s?)+$", WORDS),
    (r"(?:\w+[^\w!]*)+$", WORDS),
    (r"(?i)(?:A+a)+$", RUN),
    (r"(?:-[ -~]+)*\n", "-a" * 100),
    (r"(?:\S+-)*\n", "a-" * 100),
    (r"(?=(a+)+$)", RUN),
    (r"(?<!(?:a|.){50}b)x?", RUN),
    (r"(?>(a+)+b)|a", RUN),
    (r"(a)?(?(1)(a+)+b|c)", RUN),
    (r"(a*)(\1|a)*b", RUN),
    (r"(?:(a+)+b)*", RUN),
    (r"(?:a+){30}", "a" * 29),
    ("a?" * 50 + "a" * 50, "a" * 50),
    ("(?:|)" * 50, "a"),
    (r"(?:){4000000000}a", "a"),
    (r"(?:(?:(?:a?){999}){999}){999}", "a"),
    (r"a*a*a*a*a*a*a*a*b", RUN),
    (r"\w+@", "a" * 200_000),
    (r".*.*=", "a " * 5000),
]


@pytest.fixture
def no_python(monkeypatch):
    """Whatever needs a child process is then refused at once."""
    monkeypatch.setattr(sys, "executable", "")


def tokens(pattern, text):
    return [match[0] for match in re.finditer(pattern, text)]


@pytest.mark.parametrize("pattern", ORDINARY)
def test_an_ordinary_pattern_needs_no_child_process(pattern, no_python):
    assert Vectorizer(tokenizer=pattern).tokenize(SENTENCE * 20) == tokens(pattern, SENTENCE * 20)


@pytest.mark.parametrize(("pattern", "text"), ENDLESS, ids=lambda value: value[:30])
def test_an_endless_match_is_never_begun_in_this_process(pattern, text, no_python):
    with pytest.raises(RuntimeError, match="must run in a child process"):
        Vectorizer(tokenizer=pattern).tokenize(text)


def test_documents_cut_here_and_in_a_child_keep_their_tokens_and_order():
    pattern = r"(?:\w+\s?)+!|[^\s!]"
    texts = ["a!", np.str_("so it goes " * 9 + "on! é\ud800"), "", "b c!", "猫 " * 50 + "!", "d"]
    found, expected = (
        Vectorizer(tokenizer=cut).fit(texts) for cut in (pattern, lambda t: tokens(pattern, t))
    )
    assert found.get_feature_names_out().tolist() == expected.get_feature_names_out().tolist()
    assert (found.transform(texts) != expected.transform(texts)).nnz == 0


def test_a_stored_pattern_is_stopped_on_any_thread_and_changes_nothing():
    model = TextNB(tokenizer=r"(a+)+$").fit(["a", "aa"], [0, 1])
    model.save(file := io.BytesIO())
    loaded, unpickled = fastnb.load(io.BytesIO(file.getvalue())), pickle.loads(pickle.dumps(model))
    signal_mask = (signal.SIG_BLOCK, signal.valid_signals())
    block = getattr(signal, "pthread_sigmask", lambda *_: None)  # as a server's workers may
    with ThreadPoolExecutor(initializer=block, initargs=signal_mask) as pool:
        calls = [
            pool.submit(loaded.predict, ["a", "a" * 99, RUN]),
            pool.submit(unpickled.partial_fit, ["aaa", "", RUN], [0, 1, 2]),
        ]
    for call in calls:
        with pytest.raises(ValueError, match=r"pattern '\(a\+\)\+\$' takes too much .* row 2"):
            call.result()
    for each in (loaded, unpickled):
        assert each.vocabulary_ == {"a": 0, "aa": 1}
        assert each.predict(["a", "aa"]).tolist() == [0, 1]


def test_many_documents_that_are_each_a_little_slow_are_stopped():
    with pytest.raises(ValueError, match="takes too much time"):
        Vectorizer(tokenizer=r"\w+@").fit(["a" * 4000] * 20_000)


def test_a_pattern_that_fills_memory_is_stopped():
    with pytest.raises(ValueError, match="too much time or memory"):
        Vectorizer(tokenizer="(){4000000000}a").tokenize("a")


def test_groups_may_overlap_but_not_without_end():
    def tokenize(pattern, text):
        return Vectorizer(tokenizer=f"(?#as scikit-learn){pattern}").tokenize(text)

    assert tokenize("(?=(..))", "abcd") == ["ab", "bc", "cd"]
    with pytest.raises(ValueError, match="too much time or memory"):
        tokenize("(?=(.+))", "abcd" * 500)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("a" * 100_001, "limit is 100,000"),
        ("(?i)" + "[a-\uffff]" * 5000, "too wide"),
        ("(" * 5000 + ")" * 5000, "recursion"),
        ("a{" + "9" * 5000 + "}", "can't be used"),
        ("(?<=a+)b", "fixed-width"),
    ],
    ids=range(5),
)
def test_a_pattern_that_cannot_be_compiled_soon_is_refused(pattern, message):
    with pytest.raises(ValueError, match=message) as caught:
        TextNB(tokenizer=pattern).fit(["a", "b"], [0, 1])
    assert len(str(caught.value)) < 400
