"""Decisions: what the rule costs, and what it reaches on held-out rows."""

import copy

import pytest

import fastnb
from benchmarks.corpora import adult, sms_spam
from benchmarks.timing import ratio
from benchmarks.workloads import Codes, Dense, Sparse, load

RULES = {"costs": {"costs": {1: 3}}, "fallback": {"min_probability": 0.9, "fallback": -1}}


@pytest.mark.parametrize(
    ("kind", "name", "workload"),
    [
        ("Multinomial", "sparse, 2 classes", Sparse(classes=2)),
        ("Multinomial", "sparse, 20 classes", Sparse()),
        ("Gaussian", "dense", Dense()),
        ("Categorical", "codes", Codes()),
    ],
)
def test_the_time_of_a_rule(figure, kind, name, workload):
    X, y = load(workload)
    plain = getattr(fastnb, f"{kind}NB")().fit(X, y)
    for title, rule in (RULES | {"both": RULES["costs"] | RULES["fallback"]}).items():
        ruled = copy.deepcopy(plain).set_params(**rule)
        found = ratio(lambda model=ruled: model.predict(X), lambda: plain.predict(X), rounds=15)
        figure(f"{kind} predict, {name}: with {title} over without", found, "times", limit=1.1)


def test_a_spam_filter(figure, data_directory):
    ((train, test),) = sms_spam(data_directory)
    report = fastnb.cross_validate(model := fastnb.TextNB(), *train)
    model.costs = report.costs_for("spam", false_positive_rate=0.005)
    confusion = fastnb.evaluate(model.fit(*train), *test).confusion
    blocked = 100 * confusion[:, 1] / confusion.sum(axis=1)
    figure("SMS, set for 0.5%: good messages blocked", blocked[0], "%", limit=0.7)
    figure("SMS, set for 0.5%: spam blocked", blocked[1], "%")


def test_a_rare_class(figure, data_directory):
    ((train, test),) = adult(data_directory)
    tuned = fastnb.tune(fastnb.MixedNB(), *train, scoring="balanced_accuracy")
    reached = fastnb.evaluate(tuned, *test).balanced_accuracy
    figure("Adult, tuned for it: balanced accuracy", 100 * reached, "%")
    assert reached >= 0.815
