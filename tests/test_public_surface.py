"""docs/reference.md lists exactly what is public, and the docstrings say how to call it."""

import importlib
import inspect
import re
import runpy
from pathlib import Path

import pytest

import fastnb

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = runpy.run_path(str(DOCS / "reference.py"))
exports, members = REFERENCE["exports"], REFERENCE["members"]
each_module = pytest.mark.parametrize("module", REFERENCE["MODULES"])


def public(module):
    found = exports(module)
    for name, value in exports(module).items():
        if inspect.isclass(value):
            found |= {f"{name}.{member}": item for member, item in members(value).items()}
    return found


def test_the_reference_page_is_that_of_the_docstrings():
    page = (DOCS / "reference.md").read_text("utf-8")
    assert page == REFERENCE["page"](), "Run python docs/reference.py"


@each_module
def test_a_module_defines_no_other_public_name(module):
    defined = {
        name
        for name, value in vars(importlib.import_module(module)).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module
    }
    assert defined <= set(exports(module))


@each_module
def test_everything_public_has_a_docstring(module):
    docstrings = {
        name: value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
        for name, value in public(module).items()
    }
    # A dataclass without a docstring is given its signature as one.
    bare = [name for name, text in docstrings.items() if not text or text.startswith(f"{name}(")]
    assert bare == []


@pytest.mark.parametrize("module", sorted(set(REFERENCE["MODULES"]) - {"fastnb.reference"}))
def test_every_parameter_is_in_its_docstring(module):
    results = fastnb.Report, fastnb.MultiLabelReport, fastnb.Explanation  # users make none
    missing = [
        f"{name}: {parameter.name}"
        for name, value in public(module).items()
        if callable(value) and value not in results
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self" and parameter.kind != parameter.VAR_KEYWORD
        if not re.search(rf"^(\w+, )*{parameter.name}(,| :|$)", inspect.getdoc(value), re.MULTILINE)
    ]
    assert missing == []


@pytest.mark.parametrize(
    "make",
    [
        lambda model: fastnb.evaluate(model, [[1]], [0]),
        lambda model: model.explain([[1]])[0],
        lambda model: fastnb.evaluate(fastnb.MultiLabel(model).fit([[1]], [["a"]]), [[1]], [["a"]]),
    ],
)
def test_every_field_of_a_result_is_in_its_docstring(make):
    result = make(fastnb.MultinomialNB().fit([[1], [2]], [0, 1]))
    fields = {name for name in vars(result) if not name.startswith("_")}
    assert fields - set(re.findall(r"\w+", type(result).__doc__)) == set()
