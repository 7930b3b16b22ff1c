"""Imports point one way, and the stubs describe the compiled modules."""

import re
import subprocess
import sys
from pathlib import Path

import fastnb

PACKAGE = Path(fastnb.__file__).parent
LAYERS = [
    "__main__",
    "cli",
    "distributed",
    "plot",
    "core",
    "evaluation",
    "io",
    "models",
    "mixed",
    "text",
    "watching",
    "estimator",
    "parameters",
    "extras",
    "display",
    "files",
    "engine",
    "kernels",
]
SOURCES = sorted(
    path.relative_to(PACKAGE)
    for path in PACKAGE.rglob("*")
    if path.suffix in (".py", ".pyx", ".pxd", ".pyi") and path != PACKAGE / "__init__.py"
)


def layers_imported_by(source):
    text = (PACKAGE / source).read_text(encoding="utf-8")
    assert not re.search(r"^\s*from \.", text, re.MULTILINE), f"{source} has a relative import"
    return set(
        re.findall(r"^\s*(?:from|c?import) fastnb\b(?:\.| import )?(\w*)", text, re.MULTILINE)
    )


def test_imports_point_down():
    assert SOURCES
    for source in SOURCES:
        layer = source.with_suffix("").parts[0]
        if layer != "reference":
            public = {"", "__version__"} if layer == "cli" else set()
            assert layers_imported_by(source) <= {*public, *LAYERS[LAYERS.index(layer) :]}, source


def test_the_reference_stands_alone():
    assert not layers_imported_by("reference.py")


def test_stubs_match_the_compiled_modules(tmp_path):
    compiled = [source for source in SOURCES if source.suffix == ".pyx"]
    assert {source.with_suffix(".pyi") for source in compiled} <= set(SOURCES)
    allowed = tmp_path / "allowed.txt"
    allowed.write_text(r".*\.__(test|pyx_capi)__")  # Cython's own
    options = ["--concise", "--ignore-disjoint-bases", "--allowlist", allowed]
    config = tmp_path / "mypy.ini"
    config.write_text("[mypy]\nignore_missing_imports = true\nfollow_imports = silent\n")
    options += ["--mypy-config-file", config]
    command = [sys.executable, "-m", "mypy.stubtest", *options, "fastnb.kernels"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent)
    assert done.returncode == 0, done.stdout + done.stderr
