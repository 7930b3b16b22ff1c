import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import assert_close, make, sample

import fastnb
from fastnb import TextNB
from fastnb.engine.statistics.learnt import Statistics
from fastnb.models import archive, mapping

TEXTS = [f"w{i % 7} w{i % 11} a-long-word-number-{i % 5} é{i}" for i in range(59)] + ["new"]
CASES = {
    "multinomial": lambda: make("MultinomialNB", temperature=2, costs={1: 3}),
    "vetoes": lambda: make("MultinomialNB", alpha=0),
    "complement": lambda: make("ComplementNB", norm=True),
    "bernoulli": lambda: make("BernoulliNB", binarize=1.5),
    "multinomial-calibrated": lambda: make("MultinomialNB"),
    "bernoulli-calibrated": lambda: make("BernoulliNB"),
    "text": TextNB,
    "text-textbook": lambda: TextNB(textbook=True),
    "text-selected": lambda: TextNB("complement", 0.1, "log-l2", ngram_range=(1, 2), min_df=2),
    "text-bernoulli": lambda: TextNB("bernoulli", unseen="ignore"),
}


@pytest.fixture(params=["dense", "sparse"])
def form(request, use_form):
    use_form(request.param)


@pytest.fixture(params=CASES)
def saved(request, form, tmp_path):
    model = CASES[request.param]()
    X, y = (TEXTS, np.arange(60) % 3) if isinstance(model, TextNB) else sample("MultinomialNB", 60)
    model.fit(X[:40], y[:40])
    if request.param.endswith("calibrated"):
        model.calibrate(X[40:], y[40:])
    model.save(tmp_path / "model", mmap=True)
    return model, tmp_path / "model", X, y


def test_it_answers_without_reading_its_counts(saved, monkeypatch):
    model, path, X, _ = saved
    assert_close(fastnb.load(path).predict_proba(X), model.predict_proba(X))
    monkeypatch.delattr(Statistics, "read")
    mapped = fastnb.load(path, mmap=True)
    assert_array_equal(mapped.predict(X), model.predict(X))
    assert_array_equal(mapped.predict_proba(X), model.predict_proba(X))
    assert_array_equal(mapped.predict_top(X, 2), model.predict_top(X, 2))
    assert list(map(str, mapped.explain(X[:3]))) == list(map(str, model.explain(X[:3])))


@pytest.mark.parametrize("change", ["partial_fit", "merge", "decay", "alpha", "pickle"])
def test_a_change_takes_a_private_copy(saved, change):
    model, path, X, y = saved
    before, plain = path.read_bytes(), fastnb.load(path)
    changed = {
        "partial_fit": lambda own: own.partial_fit(X[40:], y[40:]),
        "merge": lambda own: own.merge(fastnb.load(path, mmap=True)),
        "decay": lambda own: own.decay(0.5),
        "alpha": lambda own: own.set_params(alpha=3),
        "pickle": lambda own: pickle.loads(pickle.dumps(own)),
    }[change]
    found = changed(fastnb.load(path, mmap=True)).predict_proba(X)
    assert_array_equal(found, changed(plain).predict_proba(X))
    assert path.read_bytes() == before
    assert_array_equal(fastnb.load(path, mmap=True).predict_proba(X), model.predict_proba(X))


def test_saving_over_the_file_leaves_its_readers_alone(saved):
    model, path, X, _ = saved
    mapped = fastnb.load(path, mmap=True)
    fastnb.MultinomialNB().fit([[1]], [0]).save(path, mmap=True)
    assert_array_equal(mapped.predict_proba(X), model.predict_proba(X))
    assert_array_equal(mapped.feature_count_, model.feature_count_)


def test_a_damaged_or_cut_file_is_refused(saved):
    model, path, X, _ = saved
    whole, n_refused = path.read_bytes(), 0
    for at in range(0, len(whole), len(whole) // 60):
        path.write_bytes(whole[:at])
        with pytest.raises(ValueError, match=r"truncated|not a fastnb model"):
            fastnb.load(path, mmap=True)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :])
        try:
            mapped = fastnb.load(path, mmap=True)
        except ValueError:
            n_refused += 1
            continue
        assert_array_equal(mapped.predict_proba(X), model.predict_proba(X))  # it hit padding
        with pytest.raises(ValueError, match="checksum"):
            mapped.decay(0.5)
        del mapped
    assert n_refused > 30


def test_large_weights_have_a_checksum_of_their_own(tmp_path):
    model = fastnb.MultinomialNB().fit(np.ones((2, 200_000)), [0, 1])
    model.save(path := tmp_path / "model", mmap=True)
    whole = bytearray(path.read_bytes())
    whole[whole.rindex(b"weights/dense.npy", 0, -5000) + 100_000] ^= 1
    path.write_bytes(whole)
    with pytest.raises(ValueError, match="weights fail their checksum"):
        fastnb.load(path, mmap=True)


def test_forged_weights_keep_the_kernels_in_bounds(saved):
    """It has most to find under `make sanitize`."""
    _, path, X, _ = saved
    record, random, n_refused = archive.record_of(path.read_bytes()), np.random.default_rng(0), 0
    for name in [name for name in record.arrays if name.startswith(archive.MAPPED)]:
        true = record.arrays[name]
        forgeries = [true[:-1], true[:0], true.astype(np.int8, casting="unsafe") * 0]
        for value in (-1, 1, 5, 2**31 - 1) if true.dtype.kind in "iu" else ():
            forgeries += [np.full(true.shape, value).astype(true.dtype), true.copy()]
            forgeries[-1].flat[random.integers(true.size)] = forgeries[-2].flat[0]
        for forged in forgeries:
            record.arrays[name] = forged
            record.values["weights/checksum"] = mapping._checksum(record)
            archive.write(record, path)
            try:
                mapped = fastnb.load(path, mmap=True)
                mapped.predict(X), mapped.predict_proba(X), mapped.predict_top(X, 2)
            except ValueError:
                n_refused += 1
        record.arrays[name] = true
    assert n_refused


def test_keys_of_another_layout_are_made_again(tmp_path):
    texts, path = ["incomprehensible cats", "twelve bytes, extraordinarily"], tmp_path / "model"
    (model := fastnb.TextNB().fit(texts, [0, 1])).save(path, mmap=True)
    record = archive.record_of(path.read_bytes())
    record.arrays["weights/terms/keys"] = 0 * record.arrays.pop("weights/terms/keys16")
    record.values["weights/checksum"] = mapping._checksum(record)
    archive.write(record, path)
    found = fastnb.load(path, mmap=True).predict_proba(texts)
    assert_array_equal(found, model.predict_proba(texts))


def test_what_cannot_be_mapped(tmp_path):
    X, y = sample("MultinomialNB")
    fastnb.MultinomialNB().fit(X, y).save(path := tmp_path / "model")
    with pytest.raises(ValueError, match="Save the model with mmap=True"):
        fastnb.load(path, mmap=True)
    with path.open("rb") as file, pytest.raises(TypeError, match="Only a path"):
        fastnb.load(file, mmap=True)
    (model := fastnb.GaussianNB().fit(X, y)).save(path, mmap=True)
    assert_array_equal(fastnb.load(path, mmap=True).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("name", ["MultinomialNB", "ComplementNB", "BernoulliNB"])
def test_a_class_without_rows_or_smoothing(name, form, tmp_path):
    X, y = sample(name, 60)
    model = make(name, alpha=0).partial_fit(X, y, classes=range(4))
    model.save(tmp_path / "model", mmap=True)
    mapped = fastnb.load(tmp_path / "model", mmap=True)
    assert_array_equal(mapped.predict_joint_log_proba(X), model.predict_joint_log_proba(X))
