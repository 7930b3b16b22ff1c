"""Accuracy, log-loss and time with no option set.

The rivals have scikit-learn's defaults. A time is the best of three fits, each with the first
prediction of a few rows, which derives the weights.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks import corpora
from benchmarks.rows import Figure
from benchmarks.timing import first_call, ratio
from benchmarks.workloads import SCALE
from fastnb import MixedNB, TextNB, stratified_folds
from fastnb.text import Vectorizer

DEFAULT, TEXTBOOK = "fastnb", "textbook=True"


def svm():
    """It is given fastnb's tokens."""
    terms = TfidfVectorizer(
        tokenizer=str.split, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )
    return make_pipeline(terms, LinearSVC())


def logistic():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


@dataclass
class Results:
    """Each contender's accuracy in percent, log-loss and seconds."""

    name: str
    measures: dict

    def summary(self):
        return {}

    def cells(self):
        shown = {
            who: f"{accuracy:.1f}%, {'' if np.isnan(loss) else f'{loss:.3f}, '}{seconds:.3f} s"
            for who, (accuracy, loss, seconds) in self.measures.items()
        }
        return {"Workload": self.name, **shown}


def measured(make, train, test, rounds=3):
    def fit():
        (model := make()).fit(*train).predict(train[0][:2])
        return model

    (model, *_), seconds = zip(*(first_call(fit) for _ in range(rounds)), strict=True)
    (X, y), loss = test, np.nan
    if hasattr(model, "predict_proba"):
        loss = log_loss(y, model.predict_proba(X), labels=model.classes_)
    return 100 * model.score(X, y), loss, min(seconds)


def of_corpus(train, test):
    cut = Vectorizer().tokenize
    tokens = [([" ".join(cut(text)) for text in texts], y) for texts, y in (train, test)]
    return {
        DEFAULT: measured(TextNB, train, test),
        TEXTBOOK: measured(partial(TextNB, textbook=True), train, test),
        "Linear SVM": measured(svm, *tokens),
    }


def of_table(train, test):
    strings = train[0].select_dtypes(exclude="number")
    types = {name: strings[name].astype("category").dtype for name in strings}
    typed = [(X.astype(types), y) for X, y in (train, test)]
    return {
        DEFAULT: measured(MixedNB, train, test),
        TEXTBOOK: measured(partial(MixedNB, textbook=True), train, test),
        "Boosting": measured(partial(HistGradientBoostingClassifier, random_state=0), *typed),
        "Logistic regression": measured(logistic, *typed),
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("sets", "compare", "least", "most_loss"),
    [(corpora.CORPORA, of_corpus, 86.8, 0.40), (corpora.TABLES, of_table, 87.0, 0.315)],
    ids=["corpora", "tables"],
)
def test_beside_the_rivals(add_row, data_directory, sets, compare, least, most_loss):
    found = {name: compare(*read(data_directory)[0]) for name, read in sets.items()}
    each = list(found.values())
    means = {who: np.mean([one[who] for one in each], axis=0).tolist() for who in each[0]}
    for name, measures in (found | {f"Mean of {len(sets)}": means}).items():
        add_row(Results(name, measures))
    assert means[DEFAULT][0] >= least
    assert means[DEFAULT][1] <= most_loss
    assert all(one[DEFAULT][0] >= one[TEXTBOOK][0] - 1 for one in each)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["iris", "labor", "soybean", "vote", "weather.nominal", "weather.numeric", "mushroom"]
)
def test_small_tables(add_row, data_directory, name):
    """In five folds, dealt five times. The default may be two rows behind, or one point."""
    read = corpora.mushroom if name == "mushroom" else partial(corpora.arff, name=f"{name}.arff")
    X, y = read(data_directory)
    tests = [stratified_folds(y, 5, seed) == fold for seed in range(5) for fold in range(5)]
    splits = [((X[~rows], y[~rows]), (X[rows], y[rows])) for rows in tests]
    means = {
        who: np.mean([measured(make, *split, 1) for split in splits], axis=0).tolist()
        for who, make in ((DEFAULT, MixedNB), (TEXTBOOK, partial(MixedNB, textbook=True)))
    }
    add_row(Results(f"{name}, {len(y):,} rows", means))
    assert means[DEFAULT][0] >= means[TEXTBOOK][0] - max(1, 200 / len(y))


@pytest.mark.parametrize(
    ("make", "sets", "most"), [(TextNB, corpora.CORPORA, 1.5), (MixedNB, corpora.TABLES, 3)]
)
def test_merged_halves(add_row, data_directory, make, sets, most):
    losses = []
    for read in sets.values():
        (((X, y), test),) = read(data_directory)
        first, second = (make().fit(X[half::2], y[half::2]) for half in (0, 1))
        losses.append(make().fit(X, y).score(*test) - first.merge(second).score(*test))
    add_row(
        Figure(
            f"{make.__name__}: two halves merged, behind one fit",
            100 * np.mean(losses),
            "points",
            most,
        )
    )
    assert 100 * np.mean(losses) < most


@pytest.mark.parametrize("kind", ["text", "table"])
def test_a_million_rows(add_row, data_directory, kind):
    """Real rows, drawn with replacement."""
    make, read = (TextNB, corpora.polarity) if kind == "text" else (MixedNB, corpora.adult)
    (((X, y), _),) = read(data_directory)
    rows = np.random.default_rng(0).integers(len(y), size=int(1_000_000 * SCALE))
    X, y = [X[row] for row in rows] if kind == "text" else X.iloc[rows], np.asarray(y, str)[rows]
    times = ratio(lambda: make().fit(X, y), lambda: make(textbook=True).fit(X, y), 3)
    add_row(Figure(f"A million rows of {kind}: a fit over a textbook one", times, "times", 4))
