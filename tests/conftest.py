import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fastnb.engine.runtime import pool
from fastnb.engine.statistics import forms
from fastnb.kernels.system import cpu

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("FASTNB_DATA"):
        pytest.skip("FASTNB_DATA doesn't name the folder of real data sets")
    return Path(os.environ["FASTNB_DATA"])


@pytest.fixture(params=cpu.levels())
def cpu_level(request):
    before = cpu.level()
    cpu.set_level(request.param)
    yield request.param
    cpu.set_level(before)


@pytest.fixture(params=[1, 3], ids="{}-threads".format)
def n_jobs(request, monkeypatch):
    """A thread count that even a small input gets in full."""
    if request.param > 1:
        monkeypatch.setattr(pool, "WORK_PER_THREAD", 1)
    return request.param


@pytest.fixture
def use_form(monkeypatch):
    """Gives even small tables a form: "dense", "sparse", or "changing" as they grow and fill."""

    def use(form):
        cells, fill = {"dense": (1 << 62, 0), "sparse": (0, 1e9), "changing": (8, 0.03)}[form]
        monkeypatch.setattr(forms, "DENSE_CELLS", cells)
        monkeypatch.setattr(forms, "DENSE_CELLS_OF_FEW", cells)
        monkeypatch.setattr(forms, "SPARSE_FILL", fill)

    return use


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Clusters go last: their threads live on, and would show in the tests that trace memory."""
    items.sort(key=lambda item: item.path.parent.name == "distributed")
