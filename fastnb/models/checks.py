"""Checks that X, y and the weights fit each other and the model."""

from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import Header, factorized
from fastnb.engine.inputs.labels import Labels, as_label_array, encode, encode_factorized
from fastnb.engine.inputs.matrices import as_weights
from fastnb.engine.runtime.arrays import Array
from fastnb.engine.runtime.warn import a_few, type_name, warn
from fastnb.engine.statistics.learnt import Statistics
from fastnb.estimator import DataConversionWarning, as_scikit_learn_has_it
from fastnb.parameters import given, is_integer


def label_vector(owner: str, y: Any, n_rows: int) -> Array:
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    labels = as_label_array(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warn(
            "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead.",
            category=as_scikit_learn_has_it(DataConversionWarning),
        )
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array, one label a row, and has shape {labels.shape}.")
    same_length(n_rows, len(labels))
    return labels


def same_length(n_rows: Any, n_values: int, name: str = "labels") -> None:
    if n_rows != n_values:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {n_values} {name}."
        )


def labels_of(owner: str, y: Any, sample_weight: Any, n_rows: int) -> Labels:
    found = None if type(y) is np.ndarray else factorized(y)
    if found and len(found[0]) == n_rows and all(isinstance(value, str) for value in found[1]):
        labels = encode_factorized(*found, as_weights(sample_weight, n_rows))
    else:
        labels = encode(label_vector(owner, y, n_rows), as_weights(sample_weight, n_rows))
    if sample_weight is not None and not labels.class_weights.max() <= 1e290:
        raise ValueError("The sum of sample_weight is too large for float64.")
    return labels


def declared_classes(classes: Any, name: str = "classes") -> Array:
    labels = as_label_array(list(classes) if isinstance(classes, set | frozenset) else classes)
    if labels.ndim != 1 or not len(labels):
        raise ValueError(f"{name} must be a list of one label or more, not {classes!r}.")
    return encode(labels).classes


def count(name: str, value: Any) -> None:
    if not is_integer(value) or value < 0:
        raise ValueError(f"{name} must be an integer, 0 or more, not {value!r}.")


def mergeable(model: Any, other: Any) -> None:
    if getattr(other, "_kind", None) != model._kind:
        raise ValueError(
            f"A {model._kind} can't be merged with a {type_name(other)}, only with another of "
            f"fastnb's {model._kind} models."
        )
    if model._is_multi_label:
        return mergeable(model._inner, other._inner)
    if model._kind == "BernoulliNB" and given(model, "binarize") != given(other, "binarize"):
        raise ValueError(
            "Models that count differently can't be merged: binarize is "
            f"{model.binarize!r} here and {other.binarize!r} there."
        )


def same_shape(owner: str, learnt: Statistics, header: Header, n_columns: int) -> None:
    """A mixed table compares named columns itself, in any order."""
    is_mixed = learnt.likelihood.layout is not None
    if not (is_mixed and header.names and learnt.header.names):
        same_columns(learnt.header, header, learnt.likelihood.n_columns)
    if not is_mixed:
        same_width(owner, learnt.likelihood.n_columns, n_columns)


def same_width(owner: str, expected: int, found: int) -> None:
    if found != expected:
        raise ValueError(
            f"X has {found} features, but {owner} is expecting {expected} features as input."
        )


def same_columns(learnt: Header, other: Header, n_columns: int) -> None:
    """Columns are read by position, so names that disagree would give wrong answers."""
    expected, found = learnt.names, other.names
    if expected is None or found is None:
        if (order := learnt.names or learnt.labels) and learnt.order_in(other, n_columns):
            raise ValueError(
                "X has the model's columns in another order, and columns are read by position "
                f"unless their labels are strings. Put them in the order {a_few(order)}."
            )
        return
    if expected == found:
        return
    message = "The feature names should match those that were passed during fit.\n"
    unseen, missing = set(found) - set(expected), set(expected) - set(found)
    for heading, names in (
        ("Feature names unseen at fit time:", sorted(unseen)),
        ("Feature names seen at fit time, yet now missing:", sorted(missing)),
    ):
        if names:
            shown = names if len(names) <= 5 else [*names[:5], "..."]
            message += heading + "\n" + "".join(f"- {name}\n" for name in shown)
    if not unseen and not missing:
        message += "Feature names must be in the same order as they were in fit.\n"
    raise ValueError(message)
