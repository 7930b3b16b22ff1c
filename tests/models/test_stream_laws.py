"""However a model came by its rows, it is the model that one fit on them gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from stream_cases import (
    IN_EACH_FORM,
    WIDE,
    assert_same_model,
    batches,
    joined,
    opened,
    parameters,
    probe,
    random_rows,
    refit,
    saved,
)

quick = settings(max_examples=25, deadline=None)


@pytest.fixture(params=IN_EACH_FORM, ids=lambda pair: f"{pair[0].__name__}-{pair[1]}")
def kind(request, use_form):
    use_form(request.param[1])
    return request.param[0]


def draw_stream(data, kind):
    width = data.draw(st.sampled_from([4, WIDE, 1]))
    stream = data.draw(st.lists(batches(kind, width), min_size=2, max_size=5))
    return kind(**data.draw(parameters(kind, width))), stream


def learn(data, model, rows):
    return model.partial_fit(**rows.arguments(as_csr=data.draw(st.booleans())))


@quick
@given(data=st.data())
def test_any_split_into_batches_with_predictions_between(kind, data):
    model, stream = draw_stream(data, kind)
    for n, rows in enumerate(stream, 1):
        assert_same_model(learn(data, model, rows), refit(model, joined(stream[:n])))


@quick
@given(data=st.data())
def test_any_merge_order(kind, data):
    model, stream = draw_stream(data, kind)
    shards = [refit(model, rows) for rows in stream] + [model]
    while len(shards) > 1:
        first, second, *rest = data.draw(st.permutations(shards))
        shards = [first.merge(second), *rest]
    assert_same_model(shards[0], refit(model, joined(stream)))


@quick
@given(data=st.data())
def test_forgetting_in_any_order(kind, data):
    model, stream = draw_stream(data, kind)
    model.fit(**joined(stream).arguments())
    left = list(data.draw(st.permutations(stream)))
    while len(left) > 1:
        model.forget(**left.pop().arguments(as_csr=data.draw(st.booleans())))
        assert_same_model(model, refit(model, joined(left)))


@quick
@given(data=st.data())
def test_save_and_load_between_batches(kind, data):
    model, stream = draw_stream(data, kind)
    for rows in stream:
        model = opened(saved(learn(data, model, rows)))
    assert_same_model(model, refit(model, joined(stream)))


@quick
@given(data=st.data(), factor=st.floats(1e-3, 1))
def test_decay_is_a_weight(kind, data, factor):
    model, (old, *new) = draw_stream(data, kind)
    learn(data, model, old).predict(old.X)
    assert_same_model(model.decay(factor), refit(model, old.times(factor)))
    learn(data, model, joined(new))
    assert_same_model(model, refit(model, joined([old.times(factor), *new])))


@quick
@given(data=st.data())
def test_predict_top_is_the_best_of_predict_proba(kind, data):
    model, stream = draw_stream(data, kind)
    X = probe(learn(data, model, joined(stream)))
    k = data.draw(st.integers(1, len(model.classes_)))
    (labels, probabilities), every = model.predict_top(X, k), model.predict_proba(X)
    assert_array_equal(labels[:, 0], model.predict(X))
    assert_allclose(probabilities, -np.sort(-every)[:, :k], atol=1e-12)
    places = model.classes_.searchsorted(labels)
    assert_allclose(probabilities, np.take_along_axis(every, places, 1), atol=1e-12)
    assert all(len(set(row)) == k for row in labels)


@pytest.mark.parametrize(("size", "decay"), [(1, 1.0), (3, 1.0), (20, 0.99)])
@pytest.mark.covering(1)
@pytest.mark.slow
def test_a_long_sliding_window_is_never_refused(kind, size, decay):
    rows = random_rows(kind, 0, 600, missing=True, fractional=True)
    rows = rows._replace(weights=rows.weights**3)
    model = kind(var_smoothing=1e-3) if "var_smoothing" in kind().get_params() else kind()
    for n in range(len(rows.y)):
        model.partial_fit(**rows.take([n]).arguments(as_csr=n % 2))
        if n >= size:
            model.forget(**rows.take([n - size]).times(decay**size).arguments(as_csr=n % 3))
        model.decay(decay)
    if hasattr(model, "n_categories_"):
        model.set_params(min_categories=model.n_categories_)
    window = rows.take(np.s_[-size:]).times(decay ** np.arange(size, 0, -1))
    assert_same_model(model, refit(model, window), tolerance=1e-5)
