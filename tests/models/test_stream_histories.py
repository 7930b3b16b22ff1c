"""Any history of calls leaves the model that the reference fits on the surviving rows."""

import pickle

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from stream_cases import (
    IN_EACH_FORM,
    WIDE,
    assert_same_model,
    batches,
    joined,
    opened,
    parameters,
    saved,
)

from fastnb import reference

when_fitted = precondition(lambda self: self.learnt)


class History(RuleBasedStateMachine):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.model, self.learnt = kind, kind(), []

    @initialize(data=st.data(), width=st.sampled_from([4, WIDE]))
    def start(self, data, width):
        self.width = width
        self.set_parameters(data)

    @rule(data=st.data())
    def set_parameters(self, data):
        self.model.set_params(**data.draw(parameters(self.kind, self.width)))

    @rule(data=st.data(), as_csr=st.booleans())
    def learn(self, data, as_csr):
        self.learnt.append(data.draw(batches(self.kind, self.width)))
        self.model.partial_fit(**self.learnt[-1].arguments(as_csr))

    @rule(data=st.data())
    def merge(self, data):
        self.learnt.append(data.draw(batches(self.kind, self.width)))
        self.model.merge(self.kind().fit(**self.learnt[-1].arguments()))

    @when_fitted
    @rule(data=st.data(), as_csr=st.booleans())
    def forget(self, data, as_csr):
        rows = self.learnt.pop(data.draw(st.integers(0, len(self.learnt) - 1)))
        self.model.forget(**rows.arguments(as_csr))

    @when_fitted
    @rule(factor=st.sampled_from([0.5, 0.9, 1]))
    def decay(self, factor):
        self.model.decay(factor)
        self.learnt = [rows.times(factor) for rows in self.learnt]

    @when_fitted
    @rule()
    def save_and_load(self):
        self.model = opened(saved(self.model))

    @rule()
    def pickle_and_load(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @when_fitted
    @rule(as_csr=st.booleans())
    def be_refused(self, as_csr):
        before, rows = saved(self.model), joined(self.learnt)
        with pytest.raises(ValueError, match="never learnt"):
            self.model.forget(**rows.times(1.5).arguments(as_csr))
        rows.X[-1, -1] = np.inf
        with pytest.raises(ValueError, match="inf"):
            self.model.partial_fit(**rows._replace(y=rows.y + 1).arguments(as_csr))
        assert saved(self.model) == before

    @when_fitted
    @rule()
    def predict(self):
        options = {
            name: value
            for name, value in self.model.get_params().items()
            if name not in ("n_jobs", "lineage")
        }
        expected = getattr(reference, self.kind.__name__)(**options).fit(*joined(self.learnt))
        assert_same_model(self.model, expected)

    def teardown(self):
        if self.learnt:
            self.predict()


@pytest.mark.parametrize(("kind", "form"), IN_EACH_FORM)
def test_any_history(kind, form, use_form):
    use_form(form)
    quick = settings(max_examples=20, stateful_step_count=25, deadline=None)
    run_state_machine_as_test(lambda: History(kind), settings=quick)
