"""What each release saved still opens, and answers as it did."""

import datetime
import io
import json
import pickle
import re
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from write_fixtures import TEXTS, X, Y, answers_of, command, others, said_by

import fastnb
from fastnb.models import archive

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("v*/*.fastnb"))
MODELS = [name for name in fastnb.__all__ if name.endswith("NB")]
# An old model still has these, and they are now printed since they are no longer the defaults.
RELEASED_DEFAULTS = (
    r"(, )?\b(textbook=True|numeric='gaussian'|unseen='smooth'|alpha=1\.0|kind='multinomial'"
    r"|weighting='count'|normalize='nfc'|ngram_range=\(1, 1\))"
)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def named(path):
    return path.relative_to(HERE).with_suffix("").as_posix()


def opened(path):
    return fastnb.load(path) if path.suffix == ".fastnb" else pickle.loads(path.read_bytes())


def assert_like(found, expected):
    """Numbers to rounding. A later release may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_like(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_like(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, 1e-9, 1e-12)
    else:
        assert found == expected


def test_each_model_and_each_format_version_has_a_file():
    assert set(MODELS) <= {path.stem for path in FILES}
    assert {path.parent.name for path in FILES} == {f"v{n + 1}" for n in range(archive.VERSION)}


def assert_answers_and_learns(model, path):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert type(model).__name__.lower().startswith(path.stem.partition("-")[0].lower())
    probe, more = expected["probe"], expected["more"]
    if "said" in expected:
        assert_like(said_by(model, probe), expected["said"])
        assert_like(said_by(model.partial_fit(**more), probe), expected["said_after_more"])
        return
    assert model.classes_.tolist() == expected["classes"]
    assert_allclose(model.predict_log_proba(probe), expected["log_proba"], 1e-9, 1e-12)
    found = model.partial_fit(**more).predict_log_proba(probe)
    assert_allclose(found, expected["log_proba_after_more"], 1e-9, 1e-12)


@pytest.mark.parametrize("suffix", [".fastnb", ".pickle"])
@pytest.mark.parametrize("path", FILES, ids=named)
def test_a_model_opens_and_learns(path, suffix):
    assert_answers_and_learns(opened(path.with_suffix(suffix)), path)


@pytest.mark.parametrize("path", FILES, ids=named)
def test_a_model_that_is_saved_again_keeps_its_answers(path):
    opened(path).save(file := io.BytesIO())
    assert_answers_and_learns(fastnb.load(io.BytesIO(file.getvalue())), path)


@pytest.mark.parametrize("path", sorted(HERE.glob("v*/*-mapped.fastnb")), ids=named)
def test_a_mapped_model_opens_and_learns(path):
    assert_answers_and_learns(fastnb.load(path, mmap=True), path)


@pytest.mark.parametrize("path", sorted(HERE.glob("v*/commands/*.fastnb")), ids=named)
def test_a_model_of_the_command_line_reads_files_as_it_did(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    (data := tmp_path / path.stem).write_text(expected["probe"], "utf-8")
    printed = command("predict", path, data, "--proba"), expected["printed"]
    assert_like(*(pd.read_csv(io.StringIO(text)).to_dict() for text in printed))


def test_the_other_pickles_answer_as_they_did():
    for name, _ in others():
        paths = list(HERE.glob(f"v*/{name}.pickle"))
        assert paths, name
        for path in paths:
            expected = json.loads(path.with_suffix(".json").read_text())
            found = answers_of(name, opened(path))
            if name.startswith("unfitted") and path.parent.name in ("v1", "v2"):
                assert "textbook=True" in found
                found = re.sub(RELEASED_DEFAULTS, "", found).replace("(, ", "(")
            assert_like(found, expected)


@pytest.mark.parametrize("suffix", [".fastnb", ".pickle"])
def test_what_format_1_got_wrong_is_corrected(suffix):
    numbers = dict(zip("abcde", zip(*X, strict=True), strict=True))
    times = [datetime.datetime(2020, 1, day, tzinfo=datetime.UTC) for day in (1, 1, 2, 2, 1)]
    for name, model, rows in [
        ("numpy-option", fastnb.TextNB(weighting="binary"), TEXTS),
        ("numpy-names", fastnb.MixedNB(numeric="kernel"), numbers),
        (
            "spellings",
            fastnb.MixedNB({"time": "categorical"}),
            {"time": times, "flag": [True, True, False, False, True]},
        ),
    ]:
        found = opened(HERE / f"v1/corrected/{name}{suffix}").predict_proba(rows)
        expected = model.set_params(textbook=True).fit(rows, Y).predict_proba(rows)
        assert_allclose(found, expected, 1e-9)
