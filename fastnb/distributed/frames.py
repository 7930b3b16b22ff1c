"""Which of a DataFrame's columns a model reads, and as what."""

from collections.abc import Callable, Sequence
from typing import Any

from fastnb.models import checks, internals
from fastnb.models.mixed import MixedNB
from fastnb.models.multi_label.model import MultiLabel
from fastnb.models.text import TextNB

# The first SAMPLE_ROWS rows of these columns: of all rows, or of those where none is missing.
Sample = Callable[[list[Any], bool], Any]


def reads(model: Any, kind: Any) -> bool:
    """Whether it is such a model, or a MultiLabel of one."""
    return isinstance(model.model if isinstance(model, MultiLabel) else model, kind)


def _require(columns: Sequence[Any], name: Any, role: str) -> None:
    if not isinstance(name, str | int):
        raise TypeError(
            f"For a DataFrame, {role} must name a column, not be a {type(name).__name__}."
        )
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
    model = internals.reader_of(model)
    checks.same_width(type(model).__name__, model.n_features_in_, n_columns)


def _refuse_strings(model: Any, features: list[Any], strings: list[Any]) -> None:
    found = [name for name in strings if name in features]
    if found and not isinstance(model, MixedNB):
        raise ValueError(
            f"{type(model).__name__} reads numbers, and {found[0]!r} holds strings. Leave it out, "
            "or use MixedNB."
        )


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
    model = internals.reader_of(model)
    if isinstance(model, TextNB):
        return _text_column([name for name in strings if name not in answers])
    features = [name for name in columns if name not in answers]
    if not features:
        raise ValueError("The data has no column to learn from, besides the label and the weights.")
    _refuse_strings(model, features, strings)
    if isinstance(model, MixedNB):  # its `columns` can be checked on the names alone
        internals.named_kinds(model, features)
    return features


def features_to_score(model: Any, columns: list[Any], strings: list[Any]) -> list[Any]:
    names = internals.weights_of(model := internals.reader_of(model)).header.names
    if isinstance(model, TextNB) and (names is None or names[0] not in columns):
        return _text_column(strings)
    if names is None:
        check_width(model, len(columns))
        return columns
    kinds = getattr(model, "columns_", {})
    features = [name for name in names if kinds.get(name) != "ignore"]
    for name in features:
        _require(columns, name, "the model")
    return features


def name_column(model: Any, features: list[Any]) -> Any:
    """A TextNB remembers its column, to tell it later from other strings, such as the label."""
    if isinstance(model, TextNB) and hasattr(model, "classes_") and isinstance(features[0], str):
        model.feature_names_in_ = features[:1]
    return model


def settled(model: Any, features: list[Any], sample: Sample) -> Any:
    """The model with one kind for each column, which every partition then keeps to."""
    if isinstance(model, MultiLabel):
        return MultiLabel(settled(model.model, features, sample))
    if not isinstance(model, MixedNB):
        return model
    first = sample(features, False)
    if not len(first):
        return model
    model = internals.settled(model, first)
    kinds = dict(internals.named_kinds(model))
    for key, name in zip(internals.rows_of(model, first).keys(), features, strict=True):
        if key not in kinds and len(values := sample([name], True)):
            alone = MixedNB(numeric=model.numeric)
            (kinds[key],) = internals.named_kinds(internals.settled(alone, values)).values() or [
                None
            ]
    return internals.blank(model, columns={key: kind for key, kind in kinds.items() if kind})
