"""The model file, pickles and copies."""

import copy
import hashlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from stream_cases import MODELS, assert_same_model, opened, saved

import fastnb
from fastnb import GaussianNB, MultinomialNB
from fastnb.engine.statistics.record import Record
from fastnb.models import archive

X, Y = [[3, 0, 1], [2, 1, 0], [0, 2, 2]], [0, 0, 1]
WEIGHTS = "statistics/class_weights.npy"
every_model = pytest.mark.parametrize("kind", MODELS)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes and links")


@pytest.fixture
def contents():
    return saved(MultinomialNB().fit(X, Y))


def members_of(contents):
    with zipfile.ZipFile(io.BytesIO(contents)) as file:
        return {name: file.read(name) for name in file.namelist()}


def packed(members, compression=zipfile.ZIP_STORED):
    """A file with a right checksum, made as docs/model-file.md describes."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as file:
        file.comment = bytes(64)
        for name, member in members.items():
            file.writestr(name, member)
    body = stream.getvalue()[:-64]
    return body + hashlib.sha256(body).hexdigest().encode()


def with_manifest(contents, values=(), **entries):
    members = members_of(contents)
    manifest = json.loads(members["model.json"]) | entries
    manifest["values"].update(values)
    return packed(members | {"model.json": json.dumps(manifest)})


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def through_joblib(model):
    stream = io.BytesIO()
    joblib.dump(model, stream)
    return joblib.load(io.BytesIO(stream.getvalue()))


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


def through_file(model):
    return opened(saved(model))


@every_model
@pytest.mark.parametrize("duplicate", [through_file, through_pickle, through_joblib, copy.deepcopy])
def test_a_duplicate_is_the_same_and_learns_apart(kind, duplicate):
    model = kind(temperature=3.0).partial_fit(pd.DataFrame(X, columns=list("abc")), Y, [0, 1, 2])
    contents, twin = saved(model), duplicate(model)
    assert saved(twin) == contents
    assert twin.feature_names_in_.tolist() == list("abc")
    twin.partial_fit(X, Y)
    assert saved(model) == contents
    assert_same_model(twin, model.partial_fit(X, Y))
    with pytest.raises(ValueError, match="initial classes"):
        twin.partial_fit(X, [0, 1, 3])


@pytest.mark.parametrize(
    "labels",
    [
        np.array([True, False]),
        np.array([2**63 + 1, 3], np.uint64),
        np.array([1, -2], np.float32),
        np.array(["猫", ""]),
        np.array(["a\0", "\ud800"], object),
        np.array([b"x", b"\xff"]),
    ],
)
def test_labels_keep_their_type(labels):
    found = through_file(MultinomialNB().fit(np.eye(2), labels)).predict(np.eye(2))
    assert (found.tolist(), found.dtype) == (labels.tolist(), labels.dtype)


def test_parameters_keep_their_type():
    model = MultinomialNB(alpha=np.array([0.1, 1, 2]), class_prior=(0.25, 0.75), n_jobs=np.int8(1))
    loaded = through_file(model.fit(X, Y))
    assert (loaded.alpha.tolist(), loaded.class_prior, loaded.n_jobs) == (
        [0.1, 1, 2],
        (0.25, 0.75),
        1,
    )


def test_a_subclass_is_saved_as_the_model_it_extends():
    class Mine(GaussianNB):
        pass

    assert type(through_file(Mine().fit(X, Y))) is GaussianNB


def test_an_unfitted_model_is_pickled_but_not_saved(tmp_path):
    assert through_pickle(MultinomialNB(alpha=3)).alpha == 3
    with pytest.raises(ValueError, match="not fitted"):
        MultinomialNB().save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_stream_that_takes_a_little_at_a_time_gets_the_whole_file(contents):
    class Trickle(io.BytesIO):
        def write(self, data):
            return super().write(data[:100])

    opened(contents).save(stream := Trickle())
    assert stream.getvalue() == contents


def test_a_text_stream_is_refused(contents):
    for call in (fastnb.load, opened(contents).save):
        with pytest.raises(TypeError, match="binary file object"):
            call(io.StringIO())


def test_a_file_cut_anywhere_is_refused(contents):
    for length in range(1, len(contents)):
        with pytest.raises(ValueError, match="truncated"):
            opened(contents[:length])


def test_a_file_altered_in_any_byte_is_refused(contents):
    for place in range(len(contents)):
        altered = bytearray(contents)
        altered[place] ^= 1 << place % 8
        with pytest.raises(ValueError, match=r"altered|damaged|not a fastnb model"):
            opened(altered)
    with pytest.raises(ValueError, match="checksum"):
        opened(contents + b"\n")


@pytest.mark.parametrize(
    "foreign",
    [
        b"",
        b"a,b\n1,2\n",
        pickle.dumps({}),
        npy([1]),
        packed({"x.npy": npy([1])}),
        packed({"model.json": "{}"}),
    ],
    ids=["empty", "csv", "pickle", "npy", "npz", "another manifest"],
)
def test_a_foreign_file_is_refused(foreign):
    with pytest.raises(ValueError, match="not a fastnb model"):
        opened(foreign)


def test_a_newer_version_is_refused(contents):
    newer = archive.VERSION + 1
    with pytest.raises(ValueError, match=f"version {newer}, which is newer"):
        opened(with_manifest(contents, version=newer))
    with pytest.raises(ValueError, match=f"version {newer}, which is newer"):
        MultinomialNB().__setstate__(opened(contents).__getstate__() | {"version": newer})


def test_sizes_past_the_contents_or_a_limit_are_refused(contents, monkeypatch):
    members, header = members_of(contents), io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    size = contents.rindex(b"PK\x01\x02") + 24  # the last member's, in the zip's directory
    for oversized, message in [
        (packed(members | {WEIGHTS: header.getvalue()}), "stated size"),
        (contents[:size] + b"\xff\xff\xff\x7f" + contents[size + 4 :], "stated sizes exceed"),
        (with_manifest(contents, {"statistics/block/table/n_columns": 10**12}), "past the limit"),
        (packed(members, zipfile.ZIP_BZIP2), "compress"),
    ]:
        with pytest.raises(ValueError, match=message):
            opened(oversized)
    monkeypatch.setattr(archive, "MOST_MANIFEST_BYTES", 100)
    with pytest.raises(ValueError, match="past the limit"):
        opened(contents)


def test_a_file_can_name_no_code_and_hold_no_pickle(contents):
    with pytest.raises(ValueError, match="can't be made"):
        opened(with_manifest(contents, {"model": "collections.Counter"}))
    with pytest.raises(ValueError, match="no plain array"):
        opened(packed(members_of(contents) | {WEIGHTS: npy(np.array([2, 1], object))}))


@every_model
def test_wrong_statistics_under_a_right_checksum_are_refused(kind):
    contents = saved(kind().fit(X, Y))
    members = members_of(contents)
    assert saved(opened(packed(members))) == contents
    for name in list(members)[1:]:
        array = np.load(io.BytesIO(members[name]))
        for wrong in (np.concatenate([array, array]), array[None], np.full(array.shape, np.nan)):
            with pytest.raises(ValueError, match="invalid"):
                opened(packed(members | {name: npy(wrong)}))
    for name in json.loads(members["model.json"])["values"]:
        with pytest.raises(ValueError, match="invalid"):
            opened(with_manifest(contents, {name: -1}))


@pytest.mark.parametrize(
    "labels",
    [np.array([97, 0x110000], "u4").view("U1"), np.array([0, 2], "u1").view(bool)],
    ids=["characters", "truth values"],
)
def test_labels_of_impossible_bytes_are_refused(contents, labels):
    with pytest.raises(ValueError, match="classes is no valid"):
        opened(packed(members_of(contents) | {"statistics/classes.npy": npy(labels)}))


@pytest.mark.parametrize("name", ["BernoulliNB", "CategoricalNB", "TextNB", "MixedNB"])
def test_a_false_width_is_refused_before_memory_is_taken(name):
    contents = (Path(__file__).parents[1] / f"released/v1/{name}.fastnb").read_bytes()
    values = json.loads(members_of(contents)["model.json"])["values"]
    widths = [key for key in values if key.endswith("table/n_columns")]
    assert widths
    tracemalloc.start()
    try:
        for key in widths:
            with pytest.raises(ValueError, match="doesn't match the model"):
                opened(with_manifest(contents, {key: 10**7}))
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("parameters", [{"stop_words": {"array": 1}}, {"min_df": 10**400}])
def test_parameters_that_trip_their_checks_are_refused(parameters):
    contents = saved(fastnb.TextNB().fit(["a", "b"], [0, 1]))
    with pytest.raises(ValueError, match="invalid"):
        opened(with_manifest(contents, {"parameters": parameters}))


SAVE_PAST_A_SIZE_LIMIT = """
import resource, signal, sys, numpy, fastnb
model = fastnb.MultinomialNB().fit(numpy.random.default_rng(0).random((2, 10_000)), [0, 1])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))
model.save(sys.argv[1])
"""


def save_halfway(path, at_the_limit):
    command = [sys.executable, "-c", SAVE_PAST_A_SIZE_LIMIT, path, at_the_limit]
    return subprocess.run(command, capture_output=True, text=True)


@posix_only
def test_a_save_killed_halfway_leaves_the_old_file(contents, tmp_path):
    (path := tmp_path / "model").write_bytes(contents)
    assert save_halfway(path, "SIG_DFL").returncode == -signal.SIGXFSZ
    assert path.read_bytes() == contents
    assert [draft.stat().st_size for draft in tmp_path.glob(".model.*.tmp")] == [80_000]


@posix_only
def test_a_save_that_runs_out_of_room_leaves_only_the_old_file(contents, tmp_path):
    (path := tmp_path / "model").write_bytes(contents)
    assert "OSError" in save_halfway(path, "SIG_IGN").stderr
    assert path.read_bytes() == contents
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_a_save_keeps_the_mode_and_follows_a_link(contents, tmp_path):
    (path := tmp_path / "model").touch(0o600)
    (link := tmp_path / "latest").symlink_to(path)
    opened(contents).save(link)
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (contents, 0o600)


def test_an_error_names_the_path_that_was_given(contents, tmp_path):
    with pytest.raises(FileNotFoundError) as error:
        opened(contents).save(tmp_path / "absent" / "model")
    assert error.value.filename == str(tmp_path / "absent" / "model")


def test_no_integer_is_too_large_to_be_refused():
    model = fastnb.MixedNB(numeric="kernel").fit([[1, "a"], [2, "b"]], [0, 1])
    record = archive.record_of(saved(model))
    integers = [name for name, value in record.values.items() if type(value) is int]
    assert any(name.endswith("exponent") for name in integers)
    for name in integers:
        archive.write(Record(record.values | {name: 10**400}, record.arrays), file := io.BytesIO())
        with pytest.raises(ValueError, match="past the limit"):
            opened(file.getvalue())


def test_loading_needs_no_python_parser(contents, monkeypatch):
    """CPython 3.11's parser can fail when two threads use it at once."""
    with monkeypatch.context() as patch:
        patch.delattr("ast.parse")
        model = opened(contents)
    assert saved(model) == contents
