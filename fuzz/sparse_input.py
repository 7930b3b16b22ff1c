"""Fuzz the CSR checks: any three arrays must act as their dense twin does, or raise ValueError.

python fuzz/sparse_input.py CORPUS_FOLDER -max_total_time=600 -len_control=0 -max_len=160
"""

import pickle
import sys
import warnings
from pathlib import Path

import atheris
import numpy as np
import scipy.sparse

with atheris.instrument_imports(include=["fastnb"]):
    from forms import FORMS, use_form

    import fastnb

MODELS = [
    (fastnb.MultinomialNB, {}),
    (fastnb.MultinomialNB, {"alpha": 0}),
    (fastnb.ComplementNB, {}),
    (fastnb.ComplementNB, {"norm": True}),
    (fastnb.BernoulliNB, {}),
    (fastnb.BernoulliNB, {"alpha": 0}),
    (fastnb.BernoulliNB, {"binarize": None}),
    (fastnb.BernoulliNB, {"binarize": 1.5}),
    (fastnb.GaussianNB, {}),
    (fastnb.CategoricalNB, {}),
]
TYPES = ["f8", "f4", "i8", "i4", "i2", "i1", "u8", "u1", "?"]
ODD_VALUES = [-1, 0.5, np.nan, np.inf, -np.inf, -0.0, 5e-324, 1e308, 2.0**63]
ODD_INDICES = [-1, 1000, 2**31 - 1, -(2**31), 2**31, 2**32, 2**32 + 1, 2**63 - 1, -(2**63)]


def draw_matrix(choices: atheris.FuzzedDataProvider) -> scipy.sparse.csr_array:
    """A valid matrix, unsorted and with duplicates, of which a few entries are then spoilt."""
    number, pick = choices.ConsumeIntInRange, choices.PickValueInList
    X = scipy.sparse.csr_array((number(2, 9), pick([1, 3, 8, 17, 300])))
    types = {"data": pick(TYPES), "indices": pick(["i4", "i8"]), "indptr": pick(["i4", "i8"])}
    indptr = np.cumsum([0] + [number(0, 5) for _ in range(X.shape[0])]).tolist()
    arrays = {
        "data": [float(number(0, 3)) for _ in range(indptr[-1])],
        "indices": [number(0, X.shape[1] - 1) for _ in range(indptr[-1])],
        "indptr": indptr,
    }
    for _ in range(number(0, 2)):
        name = pick(list(arrays))
        odd = ODD_VALUES if name == "data" else [*ODD_INDICES, X.shape[1], number(0, 40)]
        at = number(0, len(arrays[name]))
        arrays[name][at : at + 1] = [pick(odd)] * pick([1, 1, 1, 1, 0, 2])
    with np.errstate(all="ignore"):
        for name, values in arrays.items():
            setattr(X, name, np.array(values).astype(types[name]))
    return X


def dense_twin(X: scipy.sparse.csr_array) -> np.ndarray | None:
    """None if the matrix is malformed."""
    bounds, (n_rows, n_columns) = X.indptr.tolist(), X.shape
    if len(bounds) != n_rows + 1 or bounds[0] or bounds != sorted(bounds):
        return None
    columns = X.indices[: bounds[-1]]
    fits = bounds[-1] <= len(X.data) == len(X.indices)
    if not fits or ((columns < 0) | (columns >= n_columns)).any():
        return None
    dense, rows = np.zeros(X.shape), np.repeat(np.arange(n_rows), np.diff(bounds))
    with np.errstate(all="ignore"):
        np.add.at(dense, (rows, columns), X.data[: bounds[-1]].astype(float))
    return dense


def outcomes(model, X, y: np.ndarray) -> dict:
    """The scores after each call, or None where it is refused."""
    known = np.eye(*X.shape)
    model.fit(known, y)
    calls = {
        "predict": lambda: model.predict_joint_log_proba(X),
        "partial_fit": lambda: model.partial_fit(X, y).predict_joint_log_proba(known),
        "forget": lambda: model.forget(X, y).predict_joint_log_proba(known),
        "cross_validate": lambda: fastnb.cross_validate(model, X, y, np.arange(len(y)) % 2),
        "fit": lambda: model.fit(X, y).predict_joint_log_proba(known),
    }
    found = {}
    for name, call in calls.items():
        before = pickle.dumps(model)
        try:
            found[name] = call()
        except ValueError:
            found[name] = None
            assert pickle.dumps(model) == before, f"a refused {name} changed the model"
    return found


def compare(data: bytes) -> None:
    choices = atheris.FuzzedDataProvider(data)
    use_form(choices.PickValueInList(list(FORMS)))
    kind, parameters = choices.PickValueInList(MODELS)
    X = draw_matrix(choices)
    y = np.arange(X.shape[0]) // 2 % choices.ConsumeIntInRange(1, 5)
    found, dense = outcomes(kind(**parameters), X, y), dense_twin(X)
    case = (kind, parameters, X.shape, X.data, X.indices, X.indptr, y)
    if dense is None:
        assert all(outcome is None for outcome in found.values()), (case, found)
    elif np.isin(X.data, [0, 1, 2, 3]).all():  # odd values may cancel in the twin's sums
        for name, expected in outcomes(kind(**parameters), dense, y).items():
            assert (found[name] is None) == (expected is None), (name, case)
            # Forgetting leaves Gaussian rounding, which a variance near zero magnifies.
            if isinstance(expected, np.ndarray) and (kind, name) != (fastnb.GaussianNB, "forget"):
                np.testing.assert_allclose(found[name], expected, 1e-6, 1e-6, err_msg=str(case))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    warnings.filterwarnings("ignore", "The classes .* each lie in one fold")
    atheris.Setup(sys.argv, compare)
    atheris.Fuzz()
