"""The code in the README, the manual, the docstrings and the examples runs as written."""

import doctest
import importlib
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import fastnb
from fastnb.mixed.columns.registry import LIKELIHOODS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES.remove(ROOT / "docs/clusters.md")  # tests/distributed runs it, on its clusters
EXAMPLES = sorted(set(ROOT.glob("examples/*.py")) - {ROOT / "examples/demo.py"})
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SHELL = re.compile(r"^```(sh|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def commands_on(page):
    """Each one's words, and what it is shown to print. Those that install or build are left out."""
    found = []
    for language, code in SHELL.findall(page.read_text("utf-8")):
        first, _, shown = code.removeprefix("$ ").partition("\n")
        pairs = (
            [(first, shown)] if language == "console" else [(one, "") for one in code.split("\n")]
        )
        found += [
            (shlex.split(line, comments=True), shown)
            for line, shown in pairs
            if line.startswith(("fastnb ", "python examples/"))
        ]
    return found


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(LIKELIHOODS):  # a page adds a kind of column
        yield


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_a_page_runs_from_top_to_bottom(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), names)
        else:
            test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            assert (
                not doctest.DocTestRunner(optionflags=OPTIONS).run(test, clear_globs=False).failed
            )
            names.update(test.globs)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands_on(page)], ids=lambda page: page.name
)
def test_a_pages_commands_run_as_printed(page):
    Path("examples").symlink_to(ROOT / "examples")
    for words, shown in commands_on(page):
        command = [sys.executable, *(["-m", *words] if words[0] == "fastnb" else words[1:])]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert done.returncode == 0, done.stdout
        assert doctest.OutputChecker().check_output(shown or "...", done.stdout, OPTIONS), (
            done.stdout
        )


def test_docstring_examples():
    names = {"fastnb": fastnb, "np": np}
    results = [
        doctest.testmod(importlib.import_module(module.name), extraglobs=names, optionflags=OPTIONS)
        for module in pkgutil.walk_packages(fastnb.__path__, "fastnb.")
    ]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_source_files_that_the_manual_names_exist():
    sources = [path.as_posix() + "/" * path.is_dir() for path in ROOT.glob("[fbet]*/**/*")]
    for page in ("architecture", "contributing"):
        text = (ROOT / f"docs/{page}.md").read_text("utf-8")
        for name in re.findall(r"`([\w/]+(?:\.pyx?|\.px[di]|/))`", text):
            assert name == "build/" or any(f"/{name}" in source for source in sources), name


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
@pytest.mark.slow
def test_an_example_runs(script):
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
