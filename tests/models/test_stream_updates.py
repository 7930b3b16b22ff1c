"""Open classes, merge, forget and decay: worked cases, refusals and what an update costs."""

import copy
import itertools
import pickle
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from stream_cases import (
    IN_EACH_FORM,
    MODELS,
    WIDE,
    assert_same_model,
    opened,
    probe,
    random_rows,
    saved,
)

import fastnb
from fastnb import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

X, Y = [[3, 0, 1], [2, 1, 0], [0, 2, 2]], [0, 0, 1]
every_model = pytest.mark.parametrize("kind", MODELS)


@contextmanager
def refused(model, message):
    contents, answers = saved(model), model.predict_proba(probe(model))
    with pytest.raises(ValueError, match=message):
        yield
    assert saved(model) == contents
    assert (model.predict_proba(probe(model)) == answers).all()


def test_merging_worked_case():
    model = MultinomialNB().fit(X[:2], Y[:2]).merge(MultinomialNB().fit(X[2:], Y[2:]))
    assert_allclose(model.predict_proba([[1, 1, 1]]), [[686 / 1061, 375 / 1061]])


@every_model
def test_a_new_label_is_refused_only_by_declared_classes(kind):
    model = kind().fit(X, Y).partial_fit([[0, 0, 9]], [2])
    assert model.class_count_.tolist() == [2, 1, 1]
    model = kind().partial_fit(X, Y, classes=[0, 1])
    with refused(model, r"\[2\]"):
        model.partial_fit([[0, 0, 9]], [2])
    with refused(model, r"\[2\]"):
        model.merge(kind().fit([[0, 0, 9]], [2]))


@every_model
def test_new_labels_are_sorted_in_and_kept_whole(kind):
    model = kind()
    for row, label in zip(X, ["m", "a longer label", "z"], strict=True):
        model.partial_fit([row], [label])
    assert model.classes_.tolist() == ["a longer label", "m", "z"]


def test_a_prior_may_wait_for_its_classes():
    model = MultinomialNB(class_prior=[0.3, 0.7]).partial_fit(X[:2], Y[:2])
    with pytest.raises(ValueError, match="2 priors and 1 classes"):
        model.predict(X)
    assert_allclose(model.partial_fit(X[2:], Y[2:]).predict_proba([[0, 0, 0]]), [[0.3, 0.7]])
    with refused(model, "2 priors and 3 classes"):
        model.partial_fit(X[:1], [2])


@every_model
def test_merging_with_unfitted_models(kind):
    model, expected = kind().fit(X, Y), kind().fit(X, Y)
    emptied = kind().fit([[1]], ["a"]).forget([[1]], ["a"])
    assert_same_model(model.merge(kind()).merge(emptied), expected)
    adopter = kind().merge(model)
    assert_same_model(adopter, expected)
    adopter.partial_fit(X, Y)
    assert_same_model(model, expected)


@every_model
def test_merging_a_model_with_itself_doubles_it(kind):
    model = kind().fit(X, Y)
    assert_same_model(model.merge(model), kind().fit(X + X, Y + Y))


@every_model
@pytest.mark.parametrize("order", [1, -1])
def test_declared_classes_survive_a_merge(kind, order):
    first, second = [kind().fit(X, Y), kind().partial_fit(X, Y, classes=[0, 1, 5])][::order]
    assert first.merge(second).classes_.tolist() == [0, 1, 5]
    with refused(first, r"\[2\]"):
        first.partial_fit(X[:1], [2])


@every_model
def test_unlike_models_are_not_merged(kind):
    model = kind().fit(pd.DataFrame(X, columns=list("abc")), Y)
    for other, message in [
        (MODELS[MODELS.index(kind) - 1]().fit(X, Y), "can't be merged"),
        (None, "can't be merged"),
        (kind().fit([[1, 2]], [0]), "2 features"),
        (kind().fit(pd.DataFrame(X, columns=list("cba")), Y), "same order"),
        (kind().fit(X, list("aab")), "strings"),
    ]:
        with refused(model, message):
            model.merge(other)


def test_models_may_differ_in_smoothing_but_not_in_counting():
    model = BernoulliNB().fit(X, Y).merge(BernoulliNB(alpha=5).fit(X, Y))
    assert_same_model(model, BernoulliNB().fit(X + X, Y + Y))
    with refused(model, "binarize"):
        model.merge(BernoulliNB(binarize=1).fit(X, Y))


@every_model
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("row", "label", "weight"),
    [([0, 0, 9], 1, 1), ([0, 2, 2], 7, 1), ([0, 2, 2], 1, 2), ([0, 0, 0], 1, 1), ([0, 9, 0], 0, 2)],
)
def test_forgetting_what_was_never_learnt(kind, layout, row, label, weight):
    model = kind().fit(X, Y)
    with refused(model, "never learnt"):
        model.forget(layout([row]), [label], [weight])


@every_model
def test_an_emptied_class_goes_unless_declared(kind):
    assert kind().fit(X, Y).forget(X[2:], Y[2:]).classes_.tolist() == [0]
    declared = kind().partial_fit(X, Y, classes=[0, 1]).forget(X[2:], Y[2:])
    assert declared.class_count_.tolist() == [2, 0]
    kept = {"min_categories": declared.n_categories_} if kind is CategoricalNB else {}
    assert_same_model(declared, kind(**kept).partial_fit(X[:2], Y[:2], classes=[0, 1]))


@every_model
def test_a_model_that_forgot_everything_is_unfitted_and_can_learn(kind):
    model = kind().fit(X, Y).forget(X, Y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)
    assert_same_model(model.partial_fit(X, list("aab")), kind().fit(X, list("aab")))


@every_model
def test_a_weightless_row_can_be_forgotten_after_its_class_has_gone(kind):
    model = kind().fit([*X, X[0]], [*Y, 1], [1, 1, 1, 0])
    model.forget(X[2:], [1]).forget(X[:1], [1], [0])
    assert model.classes_.tolist() == [0]
    assert model.class_count_.tolist() == [2]


def test_gaussian_epsilon_stays_unweighted_when_a_column_is_all_missing():
    rows, weights = [[0, np.nan], [2, np.nan], [7, np.nan]], [1, 9, 2]
    model = GaussianNB(var_smoothing=1).fit(rows, [0, 0, 0], weights)
    assert model.forget(rows[2:], [0], weights[2:]).decay(0.5).epsilon_ == pytest.approx(1)


@every_model
@pytest.mark.parametrize("factor", [0, -0.5, 1.01, np.nan, np.inf, "0.5", None, [0.5]])
def test_a_decay_factor_outside_its_range(kind, factor):
    model = kind().fit(X, Y)
    with refused(model, "decay factor"):
        model.decay(factor)


@every_model
def test_a_class_that_decays_to_nothing_leaves_finite_answers(kind):
    model = kind().fit(X, Y)
    for _ in range(40):
        model.decay(1e-10).partial_fit(X[:2], Y[:2])
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("k", [0, 3, 1.5, None])
def test_predict_top_refuses_a_k_that_the_classes_cannot_fill(k):
    with pytest.raises(ValueError, match="from 1 to the model's 2 classes"):
        MultinomialNB().fit(X, Y).predict_top(X, k)


def interrupt(call, n_lines):
    """Raise KeyboardInterrupt at that line of the statistics' update; False if it has fewer."""
    lines, previous = itertools.count(), sys.gettrace()

    def trace(frame, event, _):
        if event == "line" and next(lines) == n_lines:
            raise KeyboardInterrupt
        return trace

    def enter(frame, *_):
        callers, name = [], frame.f_globals["__name__"]
        while frame:
            callers.append(frame.f_code.co_qualname)
            frame = frame.f_back
        return trace if name.startswith("fastnb.engine") and "State.update" in callers else None

    sys.settrace(enter)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(previous)
    return False


@pytest.mark.parametrize(("kind", "form"), IN_EACH_FORM)
@pytest.mark.parametrize("update", ["partial_fit", "new class", "merge", "forget", "decay"])
def test_an_interrupted_update_changes_nothing(kind, form, update, use_form):
    use_form(form)
    rows = random_rows(kind, 1, 12, WIDE // 3, fractional=True)
    model = kind().fit(**rows.arguments())
    batch = rows.take(rows.y == rows.y[0])
    stranger = batch._replace(X=batch.X * 5, y=batch.y + 9)
    call = {
        "partial_fit": lambda: model.partial_fit(**batch.arguments(as_csr=True)),
        "new class": lambda: model.partial_fit(**stranger.arguments()),
        "merge": lambda: model.merge(model),
        "forget": lambda: model.forget(**batch.arguments(as_csr=True)),
        "decay": lambda: model.decay(0.5),
    }[update]
    contents, answers, n_lines = saved(model), model.predict_proba(rows.X), 0
    while interrupt(call, n_lines):
        assert saved(model) == contents
        assert (model.predict_proba(rows.X) == answers).all()
        n_lines += 3
    assert n_lines > 0
    assert_same_model(model, opened(saved(model)))


@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB])
def test_a_batch_allocates_nothing_of_the_size_of_the_model(kind):
    width = 1 << 18
    batch = sparse.csr_array(([1.0, 2.0], [5, width - 1], [0, 1, 2]), shape=(2, width))
    model = kind().fit([[width], [0]] if kind is CategoricalNB else batch, [0, 1])
    batch = [[1], [2]] if kind is CategoricalNB else batch
    model.predict(batch)
    tracemalloc.start()
    try:
        model.partial_fit(batch, [1, 0]).predict(batch)
        if kind is not BernoulliNB:  # which at times searches a class for a count that is too high
            model.forget(batch, [1, 0]).predict(batch)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < width  # an eighth of one class's counts


@every_model
@pytest.mark.parametrize("seed", range(3))
def test_a_merged_model_brings_its_allowance_for_rounding(kind, seed):
    rows = random_rows(kind, seed, 20, fractional=True)
    heavy = rows.times(1e9).arguments()
    worn = kind().fit(**rows.arguments()).partial_fit(**heavy).forget(**heavy)
    model = kind().fit(rows.X[:1], [9]).merge(worn)
    assert model.forget(**rows.arguments()).classes_.tolist() == [9]


@pytest.mark.parametrize("store", [pickle.dumps, copy.copy, copy.deepcopy, saved])
@pytest.mark.parametrize("wrap", [lambda model: model, fastnb.MultiLabel])
@pytest.mark.parametrize("form", [np.array, list])
def test_a_large_parameter_changed_in_place_counts_at_once_and_not_when_stored(store, wrap, form):
    alpha, X = form([1.0] * 10_001), np.eye(2, 10_001)
    y = [["a"], ["b"]] if wrap is fastnb.MultiLabel else ["a", "b"]
    model = wrap(fastnb.MultinomialNB(alpha=alpha)).fit(X, y)
    before = model.predict_proba(X)
    alpha[0] = 50.0
    expected = wrap(fastnb.MultinomialNB(alpha=copy.copy(alpha))).fit(X, y).predict_proba(X)
    assert not np.allclose(before, expected)
    assert_allclose(model.predict_proba(X), expected)
    store(model)
    assert_allclose(model.predict_proba(X), expected)
