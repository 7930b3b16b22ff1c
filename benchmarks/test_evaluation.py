"""Cross-validation and tuning.

Both sides get the same ten folds. Dealing them is timed only in the ratio to a fit and a predict.
"""

import timeit
from statistics import median

import pandas as pd
import pytest
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

import fastnb
from benchmarks import checks, timing, workloads
from benchmarks.corpora import newsgroups
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.test_text import TOKEN

MODELS = ["MultinomialNB", "GaussianNB", "TextNB"]
ROUNDS = timing.ROUNDS or 7


@pytest.fixture(params=MODELS)
def case(request):
    """Our model, scikit-learn's, and the rows."""
    name = request.param
    if name == "TextNB":
        ((texts, y), _) = newsgroups(request.getfixturevalue("data_directory"))[0]
        step = max(1, round(1 / workloads.SCALE))
        theirs = make_pipeline(CountVectorizer(token_pattern=TOKEN), naive_bayes.MultinomialNB())
        return fastnb.TextNB(unseen="ignore"), theirs, texts[::step], y[::step]
    workload = workloads.Dense() if name == "GaussianNB" else workloads.Sparse()
    return getattr(fastnb, name)(), getattr(naive_bayes, name)(), *workloads.load(workload)


def test_against_refitting(race, case):
    ours, theirs, X, y = case
    folds = fastnb.stratified_folds(y)
    calls = {
        FASTNB: lambda: fastnb.cross_validate(ours, X, y, folds).probabilities,
        SKLEARN: lambda: cross_val_predict(
            theirs, X, y, cv=PredefinedSplit(folds), method="predict_proba"
        ),
    }
    race(f"Ten folds, {type(ours).__name__}", calls, check=checks.close(1e-7, 1e-12))


def test_against_one_fit(figure, case):
    model, _, X, y = case
    ratios = [
        timeit.timeit(lambda: fastnb.cross_validate(model, X, y).accuracy, number=1)
        / timeit.timeit(lambda: model.fit(X, y).predict(X), number=1)
        for _ in range(ROUNDS)
    ]
    name = f"Ten folds over one fit and one predict, {type(model).__name__}"
    figure(name, median(ratios), "times", limit=3)


def adult(folder):
    def read(name, **options):
        table = pd.read_csv(
            folder / "adult" / name, header=None, skipinitialspace=True, na_values="?", **options
        )
        return table.iloc[:, :-1], table.iloc[:, -1].str.rstrip(".")

    return [(read("adult.data.gz"), read("adult.test.gz", skiprows=1))]


@pytest.mark.parametrize(
    ("name", "read", "model", "least_accuracy", "most_loss"),
    [
        ("20 Newsgroups", newsgroups, fastnb.TextNB(), 0.84, 0.70),
        ("Adult", adult, fastnb.MixedNB(), 0.8514, 0.41),
    ],
    ids=["20 Newsgroups", "Adult"],
)
def test_tune(figure, data_directory, name, read, model, least_accuracy, most_loss):
    ((train, test),) = read(data_directory)
    tuned = fastnb.tune(model, *train)
    report = fastnb.evaluate(tuned, *test)
    assert report.accuracy >= least_accuracy
    assert report.log_loss <= most_loss
    seconds = median(timeit.repeat(lambda: fastnb.tune(model, *train), number=1, repeat=3))
    figure(f"{name}, tune with {len(tuned.tuning_)} candidates", seconds, "s")
    figure(f"{name}, test accuracy of {tuned!r}", 100 * report.accuracy, "%")
    figure(f"{name}, test log-loss", report.log_loss, "nats", limit=most_loss)
