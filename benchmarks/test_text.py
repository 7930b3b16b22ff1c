"""Text: 20 Newsgroups, against CountVectorizer + MultinomialNB.

Both sides cut the same tokens and skip unseen words, so that their answers can be compared.
For other scripts, a quarter of the posts have their letters replaced.
"""

import functools
import re
import string
import time
import unicodedata

import pytest
import Stemmer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from benchmarks import checks
from benchmarks.corpora import newsgroups
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.timing import core_seconds, ratio
from benchmarks.workloads import SCALE
from fastnb import TextNB
from fastnb.engine.runtime import pool

TOKEN = r"[^\W_]+"
OPTIONS = {"words": {}, "bigrams": {"ngram_range": (1, 2)}, "stemming": {"stem": "porter"}}
SCRIPTS = {
    "Latin-1": str.maketrans("qwQW", "éüÉÜ"),
    "Cyrillic": {
        ord(letter): (0x430 if letter.islower() else 0x410) + i % 26
        for i, letter in enumerate(string.ascii_letters)
    },
    "CJK": {ord(letter): 0x4E00 + i for i, letter in enumerate(string.ascii_letters)},
}
CJK_TOKEN = r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+"
every_option = pytest.mark.parametrize("name", [*OPTIONS, *SCRIPTS])


def cached_stemming():
    """A tokenizer that stems each distinct word once, with the stemmer that fastnb uses."""
    stem, find = functools.cache(Stemmer.Stemmer("porter", 0).stemWord), re.compile(TOKEN).findall
    return lambda text: list(filter(None, map(stem, find(text))))


def folded(text):
    """The peer only lowers case, so a few characters get fastnb's forms beforehand."""
    return unicodedata.normalize("NFKC", text).replace("ß", "ss")


def fit_ours(name, corpus):
    return TextNB(textbook=True, unseen="ignore", **OPTIONS.get(name, {})).fit(*corpus)


def fit_theirs(name, corpus):
    if name == "stemming":
        vectorizer = CountVectorizer(tokenizer=cached_stemming(), token_pattern=None)
    else:
        token = CJK_TOKEN if name == "CJK" else TOKEN
        vectorizer = CountVectorizer(token_pattern=token, **OPTIONS.get(name, {}))
    return make_pipeline(vectorizer, MultinomialNB()).fit(*corpus)


@pytest.fixture
def split(data_directory, name):
    (whole,), step = newsgroups(data_directory), max(1, round(1 / SCALE))
    whole = [(list(map(folded, texts)), labels) for texts, labels in whole]
    if name not in SCRIPTS:
        return [(texts[::step], labels[::step]) for texts, labels in whole]
    return [
        ([text.translate(SCRIPTS[name]) for text in texts[:: 4 * step]], labels[:: 4 * step])
        for texts, labels in whole
    ]


@pytest.fixture
def race_text(race, figure, benchmark, name):
    targets = {} if name in SCRIPTS else {"floor": 35, "goal": 60}

    def run(title, texts, calls, check):
        race(title, calls, check=check, **targets)
        if not benchmark.disabled:
            megabytes = sum(len(text.encode()) for text in texts) / 1e6
            figure(f"{title}, {FASTNB}", megabytes / benchmark.stats.stats.median, "MB/s")

    return run


@every_option
def test_fit(race_text, split, name):
    train, (probe, _) = split

    def check(found, expected):
        checks.close(atol=1e-9)(
            found.predict_log_proba(probe[::20]), expected.predict_log_proba(probe[::20])
        )

    calls = {FASTNB: lambda: fit_ours(name, train), SKLEARN: lambda: fit_theirs(name, train)}
    race_text(f"Text fit, {name}", train[0], calls, check)


@every_option
def test_predict(race_text, split, name):
    train, (texts, _) = split
    ours, theirs = fit_ours(name, train), fit_theirs(name, train)
    calls = {FASTNB: lambda: ours.predict(texts), SKLEARN: lambda: theirs.predict(texts)}
    race_text(f"Text predict, {name}", texts, calls, checks.same_labels())


@pytest.mark.parametrize("name", ["words", "bigrams"])
def test_smoothing_unseen_words(figure, split, name):
    """It is the default, and scikit-learn has nothing like it to race."""
    train, (texts, _) = split
    skipping, smoothing = fit_ours(name, train), TextNB(textbook=True, **OPTIONS[name]).fit(*train)
    found = ratio(lambda: smoothing.predict(texts), lambda: skipping.predict(texts))
    figure(f"Text predict, {name}: smoothing unseen words over skipping them", found, "times")


@pytest.mark.parametrize("name", ["words", "bigrams", "Cyrillic"])
def test_serial_share(figure, monkeypatch, split, name):
    """The share of a fit's CPU time that is spent while the pool has no job."""
    run, shared, shares = pool.run, [], []

    def timed(tasks, n_threads):
        start, is_done = time.process_time(), run(tasks, n_threads)
        shared.append((time.process_time() - start) * (n_threads > 1))
        return is_done

    monkeypatch.setattr(pool, "run", timed)
    for _ in range(5):
        shared.clear()
        start, _ = time.process_time(), fit_ours(name, split[0])
        shares.append(1 - sum(shared) / (time.process_time() - start))
    figure(f"Text fit, {name}: on one thread", 100 * sorted(shares)[2], "%")


@pytest.mark.parametrize("name", SCRIPTS)
def test_scripts_beside_ascii(figure, data_directory, name):
    texts, y = (part[::4] for part in newsgroups(data_directory)[0].train)
    respelt = [text.translate(SCRIPTS[name]) for text in texts]
    fit = TextNB(textbook=True, n_jobs=1).fit
    plain, other = core_seconds(lambda: fit(texts, y), lambda: fit(respelt, y))
    figure(f"Text fit, {name}: speed over that in ASCII, per core", plain / other, "times")
