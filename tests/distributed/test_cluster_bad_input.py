import pickle
import subprocess
import sys

import numpy as np
import pytest
from cluster_cases import NUMBERS, rows

from fastnb import CategoricalNB, GaussianNB, MixedNB, MultinomialNB, TextNB
from fastnb.distributed import fit, predict


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("b", -1, "(?i)negative"), ("label", None, "missing label"), ("weight", -1, "sample_weight")],
)
def test_a_bad_row_fails_the_job_and_changes_nothing(engine, column, value, message):
    table = rows()[[*NUMBERS, "label", "weight"]]
    model = MultinomialNB().fit(table[NUMBERS], table["label"])
    before = pickle.dumps(model)
    table.loc[12, column] = value
    with pytest.raises(ValueError, match=message) as caught:
        fit(model, engine.cut(table), label="label", sample_weight="weight")
    assert caught.match("^In partition 2: .*row 5")
    assert pickle.dumps(model) == before


def test_a_bad_row_fails_scoring(engine):
    table = rows()
    model = MixedNB({"body": "text"}).fit(table[["b", "body"]], table["label"])
    table.loc[12, "b"] = np.inf
    with pytest.raises(Exception, match=r"In partition 2: .*infinity.*row 5"):
        engine.labels(predict(model, engine.cut(table)))


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (MixedNB(), {"label": "nope"}, "no column 'nope' for label. It has 'a', 'b'"),
        (MixedNB(), {"label": "label", "sample_weight": "w"}, "no column 'w' for sample_weight"),
        (MixedNB(), {"label": "a", "sample_weight": "a"}, "both name 'a'"),
        (MixedNB(), {"label": "label", "sample_weight": [1]}, "sample_weight must name a column"),
        (MixedNB(), {}, "pass label"),
        (MixedNB(), {"y": [1]}, "pass label"),
        (MixedNB({"nope": "text"}), {"label": "label"}, "'nope', which is no column"),
        (MixedNB(numeric="nope"), {"label": "label"}, "numeric"),
        (TextNB(), {"label": "label"}, "one column of strings"),
        (TextNB(ngram_range=(2, 1)), {"label": "label"}, "ngram_range"),
        (MultinomialNB(alpha=-1), {"label": "label"}, "alpha"),
        (MultinomialNB(alpha=[1, -1]), {"label": "label"}, "alpha"),
        (CategoricalNB(min_categories=0), {"label": "label"}, "min_categories"),
        (GaussianNB(n_jobs="all"), {"label": "label"}, "n_jobs"),
        (GaussianNB(), {"label": "label"}, "'colour' holds strings"),
        ("GaussianNB", {"label": "label"}, "one of fastnb's, not a str"),
    ],
)
def test_fit_refuses_before_any_work(engine, model, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(model, engine.unreadable(rows()), **arguments)


def test_unreadable_data_does_fail_any_work(engine):
    with pytest.raises(Exception, match=r"it was read|division by zero"):
        fit(GaussianNB(), engine.unreadable(rows()[["a", "label"]]), label="label")


def test_predict_refuses_before_any_work(engine):
    table = rows()
    data = engine.unreadable(table.drop(columns="a"))
    with pytest.raises(ValueError, match="not fitted"):
        predict(GaussianNB(), data)
    with pytest.raises(ValueError, match="no column 'a' for the model"):
        predict(GaussianNB().fit(table[NUMBERS], table["label"]), data)
    with pytest.raises(ValueError, match="X has 8 features, but GaussianNB is expecting 4"):
        predict(GaussianNB().fit(table[NUMBERS].to_numpy(), table["label"]), data)


def test_what_is_wrong_only_with_all_the_rows(engine):
    table = rows()[["a", "label"]]
    with pytest.raises(ValueError, match="no rows"):
        fit(MixedNB(), engine.cut(table, (0, 0, 0)), label="label")
    with pytest.raises(ValueError, match="no column to learn from"):
        fit(GaussianNB(), engine.cut(table[["label"]]), label="label")
    with pytest.raises(ValueError, match="non-zero weight"):
        fit(GaussianNB(), engine.cut(table.assign(w=0), (0, 9)), label="label", sample_weight="w")
    with pytest.raises(ValueError, match="4 priors and 3 classes"):
        fit(GaussianNB(priors=[0.25] * 4), engine.cut(table, (0, 120)), label="label")


def test_local_data_is_refused():
    with pytest.raises(TypeError, match="For local data, call the model itself"):
        fit(MixedNB(), rows(), label="label")


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_importing_loads_no_engine():
    loaded = run("import sys, fastnb.distributed; print(*sys.modules)").stdout.split()
    assert "fastnb.distributed" in loaded
    assert not {"dask", "distributed", "pyspark", "pyarrow", "pandas"} & set(loaded)


@pytest.mark.parametrize(("package", "extra"), [("dask", "dask"), ("pyspark", "spark")])
def test_a_missing_extra_is_named(package, extra):
    done = run(f"""
import sys, fastnb.distributed
sys.modules["{package}"] = None
data = type("DataFrame", (), dict(__module__="{package}", shape=(), mapInArrow=None))()
fastnb.distributed.fit(fastnb.MixedNB(), data, label="label")""")
    assert f"fastnb[{extra}]" in done.stderr.splitlines()[-1]
