import os
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest


@pytest.mark.platform
@pytest.mark.usefixtures("java")
def test_another_kind_of_session():
    """Spark Connect, or under `make floors` PySpark 3.5, whose wheel has no server for that."""
    kind = "classic" if pyspark.__version__.startswith("3.") else "connect"
    local = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = [sys.executable, Path(__file__).with_name("any_session.py"), kind]
    done = subprocess.run(command, env=os.environ | local, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert "In partition" in done.stdout
    assert "negative" in done.stdout.lower()
