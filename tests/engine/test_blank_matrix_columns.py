"""A column that training had, and that a scored batch lacks, gets a warning."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from samples import LAYOUTS, SKIPPING_MODELS, make, sample

pytestmark = pytest.mark.parametrize("name", SKIPPING_MODELS)


def warnings_of(call, X):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call(X)
    return [str(warning.message) for warning in caught]


def blanked(X, columns, rows=np.s_[:]):
    X = X.copy()
    X[rows, columns] = np.nan
    return X


@pytest.mark.parametrize("layout", ["c", "fortran", "lists", "csr", "csr-unsorted", "csc"])
@pytest.mark.parametrize("rows", [np.s_[:], np.s_[5:], np.s_[:-5]], ids=["all", "late", "early"])
def test_a_blank_column_is_named(name, layout, rows):
    X, y = sample(name, 100)
    model = make(name).fit(LAYOUTS[layout](X), y)
    for call in (model.predict, pickle.loads(pickle.dumps(model)).predict_proba):
        (message,) = warnings_of(call, LAYOUTS[layout](blanked(X, [2, 7], rows)))
        assert "values of columns 2 and 7 are missing" in message


@pytest.mark.parametrize("n_rows", [100, 5000])
def test_a_frames_column_is_called_by_its_name(name, n_rows):
    X, y = sample(name, n_rows)
    frame = pd.DataFrame(X).add_prefix("x")
    (message,) = warnings_of(make(name).fit(frame, y).predict, frame.assign(x4=None))
    assert "column 'x4' are missing" in message
    (message,) = warnings_of(make(name).fit(frame, y).predict, frame.assign(x4=np.float32("nan")))
    assert "column 'x4' are missing" in message


@pytest.mark.parametrize("layout", ["c", "csr"])
def test_gaps_like_those_of_training_pass(name, layout):
    X, y = sample(name, 100)
    model, form = make(name).fit(blanked(blanked(X, 1, np.s_[::2]), 3, 0), y), LAYOUTS[layout]
    assert not warnings_of(model.predict, form(blanked(X, 1)))
    assert not warnings_of(model.predict, form(blanked(X, 2, np.s_[::2])))
    assert not warnings_of(model.predict, form(blanked(X[:9], 2)))
    assert warnings_of(model.predict, form(blanked(X, 3)))
    assert not warnings_of(model.partial_fit(blanked(X, 3), y).predict, form(blanked(X, 3)))
