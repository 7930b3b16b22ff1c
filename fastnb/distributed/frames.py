"""Which of a DataFrame's columns a model reads, and as what."""

from collections.abc import Callable, Sequence
from typing import Any

from fastnb.models import checks

# The first SAMPLE_ROWS rows of these columns: of all rows, or of those where that one has a value.
Sample = Callable[[list[Any], Any], Any]


def _require(columns: Sequence[Any], name: Any, role: str) -> None:
    if not isinstance(name, str | int):
        given = type(name).__name__
        raise TypeError(f"For a DataFrame, {role} must name a column, not be a {given}.")
    if name not in columns:
        shown = ", ".join(map(repr, columns[:20])) + ", ..." * (len(columns) > 20)
        raise ValueError(f"The data has no column {name!r} for {role}. It has {shown}.")


def _text_column(strings: Sequence[Any]) -> list[Any]:
    if len(strings) != 1 and "text" not in strings:
        raise ValueError(
            f"TextNB reads one column of strings, and the data has {list(strings)}. Select one, "
            "name it 'text', or use MixedNB."
        )
    return ["text"] if "text" in strings else list(strings)


def check_width(model: Any, n_columns: int) -> None:
    checks.same_width(type(model._inner).__name__, model.n_features_in_, n_columns)


def answer_columns(columns: list[Any], y: Any, label: Any, weight: Any) -> list[Any]:
    """The label's column, and the weights' if there is one."""
    if y is not None or label is None:
        raise ValueError("With a DataFrame, pass label, the name of a column, and not y.")
    _require(columns, label, "label")
    if weight is None:
        return [label]
    _require(columns, weight, "sample_weight")
    if weight == label:
        raise ValueError(f"label and sample_weight both name {label!r}.")
    return [label, weight]


def features_to_learn(
    model: Any, columns: list[Any], strings: list[Any], answers: list[Any]
) -> list[Any]:
    if model._reads == "text":
        return _text_column([name for name in strings if name not in answers])
    features = [name for name in columns if name not in answers]
    if not features:
        raise ValueError("The data has no column to learn from, besides the label and the weights.")
    if model._reads == "matrix" and (found := [name for name in strings if name in features]):
        raise ValueError(
            f"{type(model._inner).__name__} reads numbers, and {found[0]!r} holds strings. Leave "
            "it out, or use MixedNB."
        )
    model._named_kinds(features)  # a table's `columns` can be checked on the names alone
    return features


def features_to_score(model: Any, columns: list[Any], strings: list[Any]) -> list[Any]:
    statistics = model._fitted_state().statistics
    names = statistics.header.names
    if model._reads == "text" and (names is None or names[0] not in columns):
        return _text_column(strings)
    if names is None:
        check_width(model, len(columns))
        return columns
    features = statistics.likelihood.layout.used() if model._reads == "table" else list(names)
    for name in features:
        _require(columns, name, "the model")
    return features


def name_column(model: Any, features: list[Any]) -> Any:
    """A TextNB remembers its column, to tell it later from other strings, such as the label."""
    if model._kind == "TextNB" and hasattr(model, "classes_") and isinstance(features[0], str):
        model.feature_names_in_ = features[:1]
    return model


def settled(model: Any, features: list[Any], sample: Sample) -> Any:
    """The model with one kind and form for each column, which every partition then keeps to."""
    if model._reads != "table" or not len(first := sample(features, None)):
        return model
    model = model._settled(first)
    for key, name in zip(model._read(first).keys(), features, strict=True):
        if key not in model._named_kinds() and len(rows := sample(features, name)):
            model = model._settled(rows)
    return model
