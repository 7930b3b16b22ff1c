"""Imports what an optional feature needs, or says how to get it."""

import importlib
from typing import Any


def require(module: str, extra: str, feature: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{feature} needs {error.name}, which comes with the '{extra}' extra, fastnb[{extra}]. "
            f'In fastnb\'s folder, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
