"""The manual's examples run as written, on the session's clusters."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/clusters.md"
BLOCK = re.compile(r"^```(?:python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(("cluster", "package"), [("client", "dask"), ("spark", "pyspark")])
def test_the_examples_run(cluster, package, request, tmp_path, monkeypatch):
    request.getfixturevalue(cluster)
    monkeypatch.chdir(tmp_path)
    setup, *blocks = BLOCK.findall(PAGE.read_text("utf-8"))
    own = [code for code in blocks if ("spark" in code) == (package == "pyspark")]
    assert own
    exec("\n".join([setup, *own]), {})
    assert list(tmp_path.glob("scored/*.parquet"))
