"""The manual's examples run as written, on the session's clusters."""

import re
from pathlib import Path

import pytest
from cluster_cases import on_dask, on_spark

PAGE = Path(__file__).parents[2] / "docs/clusters.md"
BLOCK = re.compile(r"^```(?:python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    ("cluster", "package"),
    [
        pytest.param("client", "dask", marks=on_dask),
        pytest.param("spark", "pyspark", marks=on_spark),
    ],
)
def test_the_examples_run(cluster, package, request, tmp_path, monkeypatch):
    request.getfixturevalue(cluster)
    monkeypatch.chdir(tmp_path)
    setup, *blocks = BLOCK.findall(PAGE.read_text("utf-8"))
    examples = [code for code in blocks if ("spark" in code) == (package == "pyspark")]
    assert examples
    exec("\n".join([setup, *examples]), {})
    assert list(tmp_path.glob("scored/*.parquet"))
