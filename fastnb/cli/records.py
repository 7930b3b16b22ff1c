"""Explanations and models as rows or JSON, for other programs."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from fastnb.models.explanation import Explanation, favoured

EXPLAINED = ("label", "favoured", "rival", "log_odds", "feature", "value", "evidence")
SHOWN = ("table", "feature", "value", "class", "number")


def print_json(record: Any) -> None:
    print(json.dumps(_plain(record), allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no infinity, which becomes the string that `float` reads."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, str | int | float | None) else str(value)


def explanation_record(why: Explanation) -> dict[str, Any]:
    terms = [
        {"feature": feature, "value": why.cells.get(feature), "evidence": evidence}
        for feature, evidence in why.contributions
    ]
    record = asdict(why) | {"contributions": terms}
    del record["cells"]
    return record


def explanation_rows(why: Explanation) -> Iterator[tuple[Any, ...]]:
    """With the columns EXPLAINED. The evidence adds up to the log odds."""
    common = why.label, favoured(why), why.rival, why.log_odds
    yield *common, "(prior)", None, why.prior
    for feature, evidence in why.contributions:
        yield *common, feature, why.cells.get(feature), evidence
    yield *common, "(the rest)", None, why.rest


def model_record(model: Any, top: int) -> dict[str, Any]:
    sizes = dict(zip(model.classes_.tolist(), model.class_count_.tolist(), strict=True))
    return {
        "model": type(model).__name__,
        "parameters": {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in model._inner.get_params().items()
        },
        "columns": getattr(model, "columns_", None),
        "class_count": sizes,
        **(vars(model.tables()) if hasattr(model, "tables") else {}),
        "top_features": {label: dict(pairs) for label, pairs in model.top_features(top).items()},
    }


def model_rows(record: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """With the columns SHOWN."""
    for table in ("class_count", "prior"):
        yield from ((table, None, None, *pair) for pair in record.get(table, {}).items())
    for table in ("frequency", "likelihood"):
        for column, lines in record.get(table, {}).items():
            for value, by_label in lines.items():
                yield from ((table, column, value, *pair) for pair in by_label.items())
    for label, features in record["top_features"].items():
        yield from (("top_features", name, None, label, ratio) for name, ratio in features.items())
