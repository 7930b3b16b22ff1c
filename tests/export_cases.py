"""Generated models with rows to score, for every export, and a check of any SQL engine."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.testing import assert_allclose
from samples import MODELS, make, sample

from fastnb import ComplementNB, GaussianNB, MixedNB, MultinomialNB
from fastnb.export import to_sql

ODD = ["it's", 'a "b"', "back\\slash\\", "'); DROP TABLE t; --", "é`${x}%s", "new\nline", ""]
RULE = {"costs": {"b": 3}, "min_probability": 0.6, "fallback": "un'sure", "temperature": 1.7}
KINDS = {kind: kind for kind in ["gaussian", "kernel", "bins", "poisson", "categorical"]}


def arrays(name, seed=0, n_columns=9, n_classes=3, **parameters):
    shape = {"n_columns": n_columns, "n_classes": n_classes, "missing": 0.1}
    X, y = sample(name, 4 * n_classes if parameters.get("alpha") == 0 else 400, seed=seed, **shape)
    rows = sample(name, seed=seed + 1, **shape)[0]
    rows[:5] *= 2  # unseen codes
    rows[5:30] *= np.random.default_rng(seed).random((25, n_columns)) < 0.3  # fewer vetoes
    if parameters.get("binarize", 0) is None:
        X, rows = np.sign(abs(X)), np.sign(abs(rows))
    labels = np.array(list("abc"))[y] if "costs" in parameters else y
    names = [f"x{j}" for j in range(n_columns)]
    return make(name, **parameters).fit(X, labels), pd.DataFrame(rows, columns=names)


def table(n_rows, seed, n_values=4):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, n_rows)
    X = pd.DataFrame(
        {
            "gaussian": random.normal(1e6 + y, 1 + y),
            "kernel": random.lognormal(y / 2),
            "bins": random.normal(-2 * y).round(1),
            "poisson": random.poisson(1 + 2 * y),
            "categorical": [f"v{at}" for at in random.integers(0, n_values, n_rows) + 2 * y],
            "code": random.integers(0, 4, n_rows) + y,
            "flag": random.random(n_rows) < 0.2 + 0.3 * y,
        }
    ).convert_dtypes()
    return X.mask(random.random(X.shape) < 0.1), np.array(list("abc"))[y]


def calibrated(name, **parameters):
    model, rows = arrays(name, **parameters)
    y = np.where(np.arange(len(rows)) % 3, model.predict(rows.to_numpy()), model.classes_[0])
    return model.calibrate(rows.to_numpy(), y), rows


def dependent(n_rows, seed):
    """The class follows two pairs of columns, and tells whether `u` and `colour` are missing."""
    random = np.random.default_rng(seed)
    u, v, w = random.normal(size=(3, n_rows))
    colour, code = random.choice(list("rgb"), n_rows), random.integers(0, 300, n_rows)
    y = (u * v > 0) * 1 + ((colour == "r") ^ (w > 0)) * (code % 5 > 0)
    X = pd.DataFrame({"u": u, "v": v, "w": w.round(1), "colour": colour, "code": code})
    for name in ("u", "colour"):
        X[name] = X[name].mask(random.random(n_rows) < 0.02 + 0.15 * y)
    return X, np.array(list("abc"))[y]


def default(**parameters):
    model = MixedNB(**parameters).fit(*dependent(5000, 0))
    assert ("u", "v") in model.calibration_.factors
    rows = dependent(200, 1)[0]
    rows.loc[:9, "colour"], rows.loc[5:14, ["v", "code"]] = "new", [np.nan, 1000]
    rows.loc[20:36, "v"] = np.arange(-8, 9) / 4  # which cuts lie next to
    return model, rows


def only_unseen(**parameters):
    random = np.random.default_rng(0)
    y = np.array(list("abc"))[random.choice(3, 400, p=[0.8, 0.15, 0.05])]
    X = pd.DataFrame({name: np.where(random.random(400) < 0.7, y, "a") for name in "pq"})
    rows = pd.DataFrame({"p": ["new", "new", None, "b"], "q": ["new", "c", "new", "new"]})
    return MixedNB(**parameters).fit(X, y), rows


def mixed(n_rows=600, n_values=4, textbook=True, **parameters):
    model = MixedNB(KINDS | {"code": "categorical"}, textbook=textbook, **parameters)
    model.fit(*table(n_rows, 0, n_values))
    rows = table(150, 1, n_values + 3)[0]
    rows.loc[:3, ["kernel", "bins", "code"]] = [[-50] * 3, [500] * 3, [0] * 3, [1] * 3]
    return model, rows


def odd_text():
    X = pd.DataFrame({name: np.roll(ODD, at) for at, name in enumerate([*ODD[:4], "best", "x0"])})
    return MixedNB(dict.fromkeys(X, "categorical")).fit(X, np.roll(ODD, 1).tolist()), X


def far_apart():
    X = pd.DataFrame({"near": [0, 0.001, 1000, 1000.002], "same": 7e9})
    return GaussianNB().fit(X, [False, False, True, True]), X.assign(same=7e9 + 1e-3)


def whole_numbers():
    X, y = sample("MultinomialNB", dtype="i4")
    X = pd.DataFrame(X).add_prefix("n")
    return MultinomialNB().fit(X, y * 2.0), X


def with_extremes(model, X, y, extremes):
    """A few rows, again for each extreme in each column."""
    rows = [X[::5].assign(**{name: value}) for name in X for value in extremes]
    return model.fit(X, y), pd.concat(rows, ignore_index=True)


def extreme_numbers(model, scale=1.0):
    """Class 0 has a mean of 0, and class 1 the widest spread. Every class has one in `same`."""
    y, steps = np.arange(12) // 4, np.tile([-1.0, 1, -2, 2], 3)
    X = pd.DataFrame(
        {"wide": y + steps * (1 + (y == 1)), "same": y + steps, "other": 3 * y + steps}
    )
    extremes = [0, 5e-324, 1e-170, -1e-170, 1e30, 1e120, 1e160, -1e160, 1.7e308]
    return with_extremes(model, X * scale, y, extremes)


def extreme_counts(model):
    X = pd.DataFrame(np.arange(24.0).reshape(12, 2) % 5, columns=["a", "b"]).assign(
        c=[0.0] * 11 + [1]
    )
    return with_extremes(model, X, np.arange(12) // 4, [5e-324, 1e-170, 1e160, 1e250])


CASES = {
    **{name: lambda name=name: arrays(name) for name in MODELS},
    **{f"{name}-rule": lambda name=name: arrays(name, 2, **RULE) for name in MODELS},
    **{
        f"{name}-alpha-0": lambda name=name: arrays(name, 4, alpha=0)
        for name in MODELS
        if name != "GaussianNB"
    },
    "complement-norm": lambda: arrays("ComplementNB", norm=True),
    "bernoulli-threshold": lambda: arrays("BernoulliNB", binarize=1.5),
    "bernoulli-as-given": lambda: arrays("BernoulliNB", binarize=None),
    "categorical-ignore": lambda: arrays("CategoricalNB", unseen="ignore"),
    "no-prior": lambda: arrays("MultinomialNB", class_prior=[0, 0.5, 0.5]),
    "one-class": lambda: arrays("GaussianNB", n_classes=1),
    "many-classes": lambda: arrays("MultinomialNB", n_columns=2, n_classes=130),
    "far-apart": far_apart,
    "whole-numbers": whole_numbers,
    "mixed": mixed,
    "mixed-rule": lambda: mixed(unseen="ignore", **RULE),
    "mixed-alpha-0": lambda: mixed(30, alpha=0),
    "mixed-many-values": lambda: mixed(n_values=90),
    "mixed-pairs": lambda: mixed(
        pairs=[("categorical", "flag"), ("bins", "code")],
        column_weights={"gaussian": 0.4, "kernel": 0, "flag": 1.5, ("bins", "code"): 0.7},
    ),
    "mixed-calibrated": lambda: mixed(textbook=False),
    "mixed-calibrated-alpha-0": lambda: mixed(30, textbook=False, alpha=0),
    **{f"{name}-calibrated": lambda name=name: calibrated(name) for name in MODELS},
    "default": default,
    "default-rule": lambda: default(column_weights={"w": 0.5}, **RULE),
    "only-unseen": only_unseen,
    "only-unseen-no-prior": lambda: only_unseen(class_prior=[0, 0.3, 0.7], temperature=2),
    "odd-text": odd_text,
}
EXTREMES = {
    "gaussian": lambda: extreme_numbers(GaussianNB()),
    "gaussian-small": lambda: extreme_numbers(GaussianNB(temperature=1e6), 1e-140),
    "gaussian-large": lambda: extreme_numbers(GaussianNB(), 1e140),
    "gaussian-no-prior": lambda: extreme_numbers(GaussianNB(priors=[0.5, 0, 0.5])),
    "table": lambda: extreme_numbers(MixedNB(numeric="gaussian", column_weights={"same": 0.3})),
    "kernel": lambda: extreme_numbers(MixedNB(numeric="kernel"), 1e9),
    "levels": lambda: extreme_numbers(MixedNB()),
    "bins": lambda: extreme_numbers(MixedNB(numeric="bins")),
    "multinomial": lambda: extreme_counts(MultinomialNB()),
    "multinomial-alpha-0": lambda: extreme_counts(MultinomialNB(alpha=0)),
    "complement": lambda: extreme_counts(ComplementNB(norm=True, temperature=1e30)),
}


@cache
def case(name):
    """The model, the rows as a frame, and the model's own labels and probabilities."""
    return answered(*CASES[name]())


def answered(model, rows):
    X = rows if hasattr(model, "feature_names_in_") else rows.to_numpy()
    with warnings.catch_warnings(action="ignore"):  # of rows that are unlike its training
        return model, rows, model.predict(X).tolist(), model.predict_proba(X)


def numbered(rows):
    table = pa.Table.from_pandas(rows, preserve_index=False)
    return table.append_column("row", [np.arange(len(rows))]).replace_schema_metadata()


def assert_same_labels(found, labels, probabilities):
    """But where the two best tie to rounding, as identical counts make them."""
    best = np.sort(probabilities, axis=1)[:, -2:]
    is_clear = (np.ptp(best, axis=1) > 1e-12) | (best.shape[1] == 1)
    assert is_clear.any()
    assert np.array(found, object)[is_clear].tolist() == np.array(labels, object)[is_clear].tolist()


def check_sql(run, dialect, model, rows, labels, probabilities, probas=(True, False), **types):
    """`run(table, query)` gives the rows of a query on the table, which is named `my table`."""
    for proba in probas:
        query = to_sql(model, "my table", dialect, proba, keep=["row"])
        numbers, found, *shares = zip(*sorted(run(numbered(rows), query, **types)), strict=True)
        assert numbers == tuple(range(len(rows)))
        assert_same_labels(found, labels, probabilities)
        if proba:
            assert_allclose(np.transpose(shares), probabilities, 0, 1e-9)
