"""The fixtures that add rows to the closing tables."""

import os
from pathlib import Path

import pytest
from pytest_benchmark.plugin import get_cpu_info

from benchmarks import checks, report, timing
from benchmarks.ceiling import READ, read_once
from benchmarks.peers import FASTNB, SKLEARN
from benchmarks.rows import Figure, Race

TABLES = pytest.StashKey[dict]()


@pytest.fixture
def add_row(request):
    """Appends to the table named by the first line of the test file's docstring."""
    title = request.module.__doc__.splitlines()[0].rstrip(".")
    tables = request.config.stash.setdefault(TABLES, {})
    return lambda row: tables.setdefault(title, []).append(row)


@pytest.fixture
def race(benchmark, add_row):
    def run(
        name,
        calls,
        *,
        check=None,
        floor=None,
        goal=None,
        reads=None,
        subject=FASTNB,
        baseline=SKLEARN,
    ):
        """Checks the answers of `calls` ({contender: function of nothing}), then times them.

        `check(found, expected)` compares each first result with the baseline's; the default is
        equality to 1e-9. It may be a dict that has a check for each contender but the baseline.
        `reads` is the input, for the ceiling. A test may race once.
        """
        results, seconds = {}, {}
        for contender, call in calls.items():
            results[contender], seconds[contender] = timing.first_call(call)
        expected = results.pop(baseline)
        for contender, found in results.items():
            compare = check[contender] if isinstance(check, dict) else check or checks.close()
            try:
                compare(found, expected)
            except AssertionError as error:
                error.add_note(f"{name}: {contender} disagrees with {baseline}")
                raise
        if reads is not None:
            calls = {**calls, READ: read_once(reads)}
            _, seconds[READ] = timing.first_call(calls[READ])
        if benchmark.disabled:
            benchmark(calls[subject])
            return
        row = Race(
            name,
            subject,
            baseline,
            timing.interleave(benchmark, calls, subject, seconds),
            floor,
            goal,
        )
        benchmark.extra_info.update(row.summary())
        add_row(row)

    return run


@pytest.fixture
def figure(add_row):
    def record(name, value, unit, limit=None):
        """Records a measurement that is no race. The target is to stay under `limit`."""
        add_row(Figure(name, value, unit, limit))

    return record


@pytest.fixture(scope="session")
def data_directory():
    if not os.environ.get("FASTNB_DATA"):
        pytest.skip("FASTNB_DATA is not set")
    return Path(os.environ["FASTNB_DATA"])


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    if tables := config.stash.get(TABLES, None):
        cpu_model = get_cpu_info().get("brand_raw", "Unknown CPU")
        text = report.write(tables, cpu_model, config.rootpath / "build" / "bench")
        terminalreporter.section("ratios, also in build/bench")
        terminalreporter.write(text)
