import os
from collections import defaultdict
from pathlib import Path

import pytest
from covering import covering
from hypothesis import HealthCheck, settings

from fastnb.engine.runtime import pool
from fastnb.engine.statistics import forms
from fastnb.kernels.read import cpu_level as level_in_use
from fastnb.kernels.read import cpu_levels, set_cpu_level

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


@pytest.fixture(params=cpu_levels())
def cpu_level(request):
    before = level_in_use()
    set_cpu_level(request.param)
    yield request.param
    set_cpu_level(before)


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


@pytest.fixture
def no_calibration(monkeypatch):
    """A default `fit` only counts, as `partial_fit` does, so that the two can be compared."""
    monkeypatch.setattr("fastnb.models.text.WordModel._new_sample", lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no slow tests, and each value once")


def pytest_configure(config):
    if config.getoption("quick"):
        settings.register_profile("quick", settings.get_profile("seeded"), max_examples=8)
        settings.load_profile("quick")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    is_quick, cases, dropped = config.getoption("quick"), defaultdict(list), set()
    for item in items:
        if is_quick and (item.get_closest_marker("slow") or is_on_a_cluster(item)):
            dropped.add(item)
        elif hasattr(item, "callspec") and (is_quick or item.get_closest_marker("covering")):
            cases[item.parent, item.originalname].append(item)
    for own in cases.values():
        strength = 1 if is_quick else own[0].get_closest_marker("covering").args[0]
        dropped |= set(own) - covering(own, strength)
    config.hook.pytest_deselected(items=list(dropped))
    # Clusters go last: their threads live on, and would show in the tests that trace memory.
    items[:] = sorted((item for item in items if item not in dropped), key=is_on_a_cluster)


def is_on_a_cluster(item):
    return item.path.parent.name == "distributed"
