"""Fast, exact Naive Bayes.

Public are the exports of this module, `text`, `plot`, `export`, `distributed` and `reference`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fastnb.extras import require

if TYPE_CHECKING:
    from fastnb import distributed as distributed
    from fastnb import export as export
    from fastnb import plot as plot
    from fastnb import reference as reference
    from fastnb import text
    from fastnb.core import *  # noqa: F403
    from fastnb.io.table import read_table as read_table

__version__ = "0.1.0"

# ruff: noqa: F405
__all__ = [
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "Explanation",
    "GaussianNB",
    "MixedNB",
    "MultiLabel",
    "MultiLabelReport",
    "MultinomialNB",
    "Report",
    "SequenceNB",
    "TextNB",
    "cross_validate",
    "doubtful",
    "evaluate",
    "from_sklearn",
    "load",
    "self_train",
    "stratified_folds",
    "text",
    "tune",
]


def __getattr__(name: str) -> Any:
    """Names are loaded on first use: some need an extra, and `fastnb --help` needs none."""
    if name in ("distributed", "export", "plot", "reference", "text"):
        return importlib.import_module(f"fastnb.{name}")
    if name == "read_table":
        value = require("fastnb.io.table", "cli", "read_table").read_table
    elif name in __all__:
        value = getattr(importlib.import_module("fastnb.core"), name)
    else:
        raise AttributeError(f"module 'fastnb' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
