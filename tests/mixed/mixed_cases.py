"""Random tables, and ways to compare the models fitted on them."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from stream_cases import saved

import fastnb
from fastnb import MixedNB

KINDS = ["gaussian", "kernel", "bins", "poisson", "categorical", "text"]
BLOCK = "statistics/block/"
WORDS = np.array(["red", "green", "blue", "cyan", "pink", "grey", "teal", "gold"])


def random_table(n_rows, seed=0, gaps=0.1):
    """A column of each kind, named after it, and labels that each column depends on."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, n_rows)
    words = WORDS[random.integers(0, 4, (n_rows, 3)) + 2 * y[:, None]]
    X = pd.DataFrame(
        {
            "gaussian": random.normal(y, 1 + y),
            "kernel": random.lognormal(y / 2),
            "bins": random.normal(-2 * y),
            "poisson": random.poisson(1 + 2 * y).astype(float),
            "categorical": words[:, 0],
            "text": [" ".join(row) for row in words],
        }
    )
    return X.mask(random.random(X.shape) < gaps), y


def blank(**parameters):
    return MixedNB({kind: kind for kind in KINDS}, **parameters)


def through_file(model):
    return fastnb.load(io.BytesIO(saved(model)))


def entries_of(model):
    """The values and arrays that its file has under statistics/block/."""
    with zipfile.ZipFile(io.BytesIO(saved(model))) as archive:
        entries = json.loads(archive.read("model.json"))["values"]
        for name in archive.namelist():
            if name.endswith(".npy"):
                entries[name.removesuffix(".npy")] = np.load(archive.open(name))
    return {k.removeprefix(BLOCK): v for k, v in entries.items() if k.startswith(BLOCK)}


def assert_same_model(found, expected, probe=None):
    probe = random_table(60, seed=99)[0] if probe is None else probe
    assert found.columns_ == expected.columns_
    assert found.classes_.tolist() == expected.classes_.tolist()
    assert_allclose(
        found.predict_joint_log_proba(probe), expected.predict_joint_log_proba(probe), 1e-8, 1e-10
    )


def log_likelihoods(model, X):
    return model.predict_joint_log_proba(X) - model.class_log_prior_
