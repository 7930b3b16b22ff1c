"""Writes reference.md from the docstrings. As a hook of MkDocs, it adds them whole to the site."""

import importlib
import inspect
from collections import defaultdict
from pathlib import Path

import fastnb

PAGE = Path(__file__).with_suffix(".md")
PARTS = "text", "plot", "export", "distributed", "reference"
MODULES = ["fastnb", *map("fastnb.{}".format, PARTS)]
INTRODUCTION = """# Reference

Everything public is here, and any other name may change in any release. `help()` and the site that
`make docs` builds add each one's parameters, shapes and examples, which assume `import fastnb` and
`import numpy as np`. `python docs/reference.py` writes this page from the docstrings.
"""


def exports(name):
    module = importlib.import_module(name)
    # A star import must work without extras, so read_table is not in __all__.
    names = [*module.__all__, "read_table"] if module is fastnb else module.__all__
    values = {name: getattr(module, name) for name in sorted(names)}
    return {name: value for name, value in values.items() if not inspect.ismodule(value)}


def members(cls):
    """The public methods and properties."""
    return {
        name: value
        for name, value in inspect.getmembers(cls)
        if not name.startswith("_") and (inspect.isroutine(value) or isinstance(value, property))
    }


def signature(name, value):
    if not callable(value):
        return name
    given = inspect.signature(value).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in given if one.name != "self"]
    return name + str(inspect.Signature(bare)).replace("'", '"')


def entries(module):
    """(signature, the classes that have it, docstring) of its names, and then of their members."""
    owners, classes = defaultdict(list), []
    for name, value in exports(module).items():
        yield signature(name, value), "", inspect.getdoc(value)
        if inspect.isclass(value):
            classes.append(name)
            for member, item in members(value).items():
                if not (member == "n_features_in_" and item.__doc__ is None):  # it only raises
                    owners[signature(member, item), inspect.getdoc(item)].append(name)
    models = [name for name in classes if name.endswith("NB")]
    for (call, text), names in sorted(owners.items(), key=lambda each: (-len(each[1]), each[1])):
        if models and set(models) <= set(names):
            names = ["every model", *(name for name in names if name not in models)]
        yield call, ", ".join(names), text


def page():
    lines = [INTRODUCTION]
    for module in MODULES:
        lines += [f"## {module}\n", "| Name | Of | Meaning |", "| --- | --- | --- |"]
        for call, owners, text in entries(module):
            summary = text.splitlines()[0].replace("|", "&#124;")
            lines.append(f"| `{call}` | {owners} | {summary} |")
        lines.append("")
    return "\n".join(lines)


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == PAGE.name:
        for module in MODULES:
            markdown += f"\n## {module} in full\n"
            for call, owners, text in entries(module):
                if "\n" in text:
                    title = call.partition("(")[0] + f" of {owners}" * bool(owners)
                    markdown += f"\n### {title}\n\n```text\n{call}\n\n{text}\n```\n"
    return markdown


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
