"""Imports point one way, and the stubs describe the compiled modules."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import fastnb
from fastnb.models.protocol import Model

PACKAGE = Path(fastnb.__file__).parent
LAYERS = [
    "__main__",
    "cli",
    "distributed",
    "export",
    "plot",
    "core",
    "evaluation",
    "io",
    "models",
    "mixed",
    "sequences",
    "text",
    "estimator",
    "parameters",
    "display",
    "files",
    "engine",
    "extras",
    "kernels",
]
SOURCES = sorted(
    path.relative_to(PACKAGE)
    for path in PACKAGE.rglob("*")
    if path.suffix in (".py", ".pyx", ".pxd", ".pxi", ".pyi") and path != PACKAGE / "__init__.py"
)


# Within these, each folder imports only itself and those listed for it.
FOLDERS = {
    "engine": {
        "runtime": [],
        "inputs": ["runtime"],
        "weights": ["runtime", "inputs"],
        "statistics": ["runtime", "inputs", "weights"],
        "distributions": ["runtime", "inputs", "weights", "statistics"],
        "calibration": ["runtime", "inputs", "weights", "statistics", "scoring"],
        "scoring": ["runtime", "inputs", "weights"],  # back ends read weights and nothing else
    },
}
ABOVE_MODELS = LAYERS[: LAYERS.index("models")]
STANDARD = {"_asdict", "_exit", "_fields", "_replace"}  # public, in the standard library
PROTOCOL = {*vars(Model), *Model.__annotations__, "_encode"}


def imported_by(source, depth=1):
    text = (PACKAGE / source).read_text(encoding="utf-8")
    assert not re.search(r"^\s*from \.", text, re.MULTILINE), f"{source} has a relative import"
    pattern = r"^\s*(?:from|c?import) fastnb\b(?:\.| import )?(\w*)(?:\.| c?import )?(\w*)"
    return {found[0] if depth == 1 else found for found in re.findall(pattern, text, re.MULTILINE)}


def test_imports_point_down():
    assert SOURCES
    for source in SOURCES:
        layer, *inner = source.with_suffix("").parts
        if layer != "reference":
            public = {"", "__version__"} if layer == "cli" else set()
            assert imported_by(source) <= {*public, *LAYERS[LAYERS.index(layer) :]}, source
        if layer in FOLDERS and len(inner) > 1:
            folders = {folder for top, folder in imported_by(source, 2) if top == layer}
            assert folders <= {inner[0], *FOLDERS[layer][inner[0]]}, source


def test_the_reference_stands_alone():
    assert not imported_by("reference.py")


def private_members_in(text):
    """Those of other objects than `self`, unless the module itself defines them."""
    tree = ast.parse(text)
    defined = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") not in ("self", "cls"):
            found.add(node.attr)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "").endswith("attr"):
            found.add(str(getattr(node.args[1], "value", "")))
        elif isinstance(node, ast.ImportFrom):
            found.update(alias.name for alias in node.names)
    private = {name for name in found if re.fullmatch(r"_[a-z]\w*", name)}
    return private - defined - STANDARD - PROTOCOL


def test_the_layers_above_the_models_use_only_the_protocol():
    assert private_members_in("model._a; getattr(model, '_b'); model._kind") == {"_a", "_b"}
    for source in SOURCES:
        if source.with_suffix("").parts[0] in ABOVE_MODELS:
            assert not private_members_in((PACKAGE / source).read_text("utf-8")), source


@pytest.mark.slow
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
