"""The streaming example shows what it says it does."""

import re
import runpy
from pathlib import Path


def test_decay_follows_the_drift_and_a_restart_loses_nothing(capsys):
    runpy.run_path(Path(__file__).parents[1] / "examples/drifting_stream.py", run_name="__main__")
    plain, decayed, restarted = map(float, re.findall(r"([\d.]+)%", capsys.readouterr().out))
    assert restarted == decayed > plain + 5
