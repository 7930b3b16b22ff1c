"""Predictions, saves and forks see a model before an update or after it, never between."""

import itertools
import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from stream_cases import IN_EACH_FORM, WIDE, assert_same_model, opened, random_rows, saved


@pytest.fixture(params=IN_EACH_FORM, ids=lambda case: f"{case[0].__name__}-{case[1]}")
def kind(request, use_form):
    kind, form = request.param
    use_form(form)
    return kind


@pytest.fixture(autouse=True)
def _switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@contextmanager
def model_in_training(kind, new_class):
    """A model that a thread keeps moving between two states, and a check that it is in one."""
    rows = random_rows(kind, 0, 60, WIDE)
    batch = rows.take(np.s_[:4])
    batch = batch._replace(y=batch.y + new_class).arguments(as_csr=True)
    model = kind().fit(**rows.arguments())
    if hasattr(model, "var_smoothing"):
        model.var_smoothing = 0.1
    states = [model.predict_joint_log_proba(rows.X)]
    states.append(model.partial_fit(**batch).predict_joint_log_proba(rows.X))
    done = threading.Event()

    def train():
        while not done.is_set():
            model.forget(**batch).partial_fit(**batch)

    def state_of(model):
        found = model.predict_joint_log_proba(rows.X)
        matches = [
            found.shape == state.shape and np.allclose(found, state, 1e-8) for state in states
        ]
        assert sum(matches) == 1
        return matches.index(True)

    with ThreadPoolExecutor(1) as pool:
        trainer = pool.submit(train)
        try:
            yield model, state_of
        finally:
            done.set()
        trainer.result()


@pytest.mark.parametrize("new_class", [False, True])
def test_predicting_and_saving_during_training(kind, new_class):
    with model_in_training(kind, 4 * new_class) as (model, state_of), ThreadPoolExecutor(3) as pool:
        seen = set()
        for _ in itertools.takewhile(lambda _: len(seen) < 2, range(100)):
            seen.update(pool.map(state_of, [model] * 60))
            seen.update(pool.map(lambda _: state_of(opened(saved(model))), range(6)))
    assert seen == {0, 1}


def test_predicting_while_new_cells_move_the_counts(kind):
    rows = random_rows(kind, 0, 80, WIDE)._replace(y=np.arange(80) % 20)
    batches = [rows.take([row]).arguments(as_csr=True) for row in range(20, 80)]
    model, twin = (kind().fit(**rows.take(np.s_[:20]).arguments()) for _ in range(2))
    states = [twin.predict_joint_log_proba(rows.X)]
    states += [twin.partial_fit(**batch).predict_joint_log_proba(rows.X) for batch in batches]
    with ThreadPoolExecutor(2) as pool:
        for step, batch in enumerate(batches):
            answers = [pool.submit(model.predict_joint_log_proba, rows.X) for _ in range(3)]
            model.partial_fit(**batch)
            for answer in answers:
                found = answer.result()
                assert any(np.allclose(found, state, 1e-10) for state in states[step : step + 2])


def test_threads_that_train_one_model_lose_no_batch(kind):
    rows, model = random_rows(kind, 0, 120), kind()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: model.partial_fit(**rows.take([n]).arguments()), range(120)))
    assert_same_model(model, kind().fit(**rows.arguments()))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_a_child_forked_during_training_has_a_whole_model(kind):
    with model_in_training(kind, new_class=0) as (model, state_of):

        def predict_and_learn():
            state_of(model)
            model.merge(model).decay(0.5)
            state_of(model)

        for _ in range(4):
            child = multiprocessing.get_context("fork").Process(target=predict_and_learn)
            child.start()
            child.join(30)
            child.kill()
            assert child.exitcode == 0
