"""docs/reference.md lists exactly what is public, and all of that has a docstring."""

import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import fastnb

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "reference.md").read_text("utf-8")
MODULES = [
    "fastnb",
    *map("fastnb.{}".format, ["text", "plot", "export", "distributed", "reference"]),
]
MODELS = ["Bernoulli", "Categorical", "Complement", "Gaussian", "Mixed", "Multinomial", "Text"]
MODELS += ["Sequence"]
each_module = pytest.mark.parametrize("module", MODULES)


def section(title):
    """{name: its parameters, or "" for an attribute} from the first cells under a heading."""
    text = re.search(rf"^#+ {re.escape(title)}\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL)[1]
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    return dict(re.findall(r"`([\w.]+)(\(.*?\))?`", " ".join(cells)))


def parameters(function):
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(bare)).replace("'", '"')


def exports(name):
    module = importlib.import_module(name)
    # A star import must work without extras, so read_table is not in __all__.
    names = [*module.__all__, "read_table"] if module is fastnb else module.__all__
    values = {name: getattr(module, name) for name in names}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


def members(cls):
    """The public methods and properties."""
    return {
        name: value
        for name, value in inspect.getmembers(cls)
        if not name.startswith("_")
        and (inspect.isroutine(value) or isinstance(value, property | cached_property))
    }


def described(values):
    return {name: parameters(value) if callable(value) else "" for name, value in values.items()}


@each_module
def test_every_public_name_is_listed_with_its_signature(module):
    assert section(module) == described(exports(module))


@each_module
def test_a_module_defines_no_other_public_name(module):
    defined = {
        name
        for name, value in vars(importlib.import_module(module)).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module
    }
    assert defined <= set(exports(module))


@pytest.mark.parametrize("name", [f"{model}NB" for model in MODELS])
def test_a_model_has_the_listed_members(name):
    rows = re.findall(r"^\| `(\w+)(\(.*?\))?` \| (.*?) \|", PAGE.split("### Some models")[1], re.M)
    own = {member: call for member, call, models in rows if name.removesuffix("NB") in models}
    assert section("Every model") | own == described(members(getattr(fastnb, name)))


@pytest.mark.parametrize(
    ("title", "make"),
    [
        ("Report", lambda model: fastnb.evaluate(model, [[1]], [0])),
        ("Explanation", lambda model: model.explain([[1]])[0]),
        ("MultiLabel", fastnb.MultiLabel),
        (
            "MultiLabelReport",
            lambda model: fastnb.evaluate(
                fastnb.MultiLabel(model).fit([[1]], [["a"]]), [[1]], [["a"]]
            ),
        ),
        ("Vectorizer", lambda _: fastnb.text.Vectorizer()),
    ],
)
def test_another_class_has_the_listed_members(title, make):
    instance = make(fastnb.MultinomialNB().fit([[1], [2]], [0, 1]))
    given = instance.get_params() if hasattr(instance, "get_params") else {}
    fields = {name: "" for name in vars(instance) if name[0] != "_" and name not in given}
    assert section(title) == fields | described(members(type(instance)))


@each_module
def test_everything_public_has_a_docstring(module):
    public = {module: importlib.import_module(module), **exports(module)}
    for name, value in exports(module).items():
        if inspect.isclass(value):
            public |= {f"{name}.{member}": item for member, item in members(value).items()}
    docstrings = {
        name: value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
        for name, value in public.items()
    }
    # A dataclass without a docstring is given its signature as one.
    bare = [name for name, text in docstrings.items() if not text or text.startswith(f"{name}(")]
    assert bare == []
