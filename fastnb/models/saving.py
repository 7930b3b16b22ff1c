"""A model as a versioned record, for the model file, pickle and copies."""

import io
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import as_array
from fastnb.engine.statistics.record import Record
from fastnb.estimator import defaults_of
from fastnb.models import archive, mapping
from fastnb.models.footprint import least_file_size, memory_of
from fastnb.models.migrations import migrate_attributes, migrated
from fastnb.models.state import State
from fastnb.parameters import plain

MAKERS: Any = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict, "array": np.array}
KINDS: dict[str, Any] = {}  # the public classes: the only ones that a file can name


def save(model: Any, path: archive.File, mmap: bool) -> None:
    for name in model._overridden("predict", "predict_proba")[:1]:
        raise TypeError(
            f"A model file can't hold {type(model).__name__}'s own {name}, so the loaded "
            f"{model._kind} would answer differently. Pickle it instead."
        )
    record = Record({"model": model._kind, "parameters": _parameters_of(model)}, {})
    if reading := model._reading:
        record.put(reading=reading)
    with model._state.lock:
        _write_state(model._state, record)
        if mmap and model._kind in mapping.KINDS:
            mapping.write_weights(model._scorer(), record)
    archive.write(record, path, least_file_size(memory_of(record, model)))


def largest_within(max_bytes: float, make: Callable[[int], Any]) -> Any:
    """`make(n)` for nearly the largest n whose file fits. Each of n takes a byte or more."""
    best, fits, too_many, n = None, 0, int(min(max_bytes, 1 << 31)) + 2, 1
    while too_many - fits > max(1, fits // 100):
        (model := make(n)).save(file := io.BytesIO())
        if (size := file.tell()) <= max_bytes:
            best, fits = model, n
        elif best is None:
            raise ValueError(f"The model takes {size:,} bytes with one term: over {max_bytes:,}.")
        else:
            too_many = n
        n = min(16 * fits, (fits + too_many) // 2)
    return best


def pickled(model: Any) -> dict[str, Any]:
    _write_state(model._state, record := Record({}, {}))
    return {
        "version": archive.VERSION,
        "attributes": {k: v for k, v in vars(model).copy().items() if k != "_state"},
        "values": record.values,
        "arrays": record.arrays,
    }


def unpickle(model: Any, state: dict[str, Any]) -> None:
    archive.check_version(state.get("version"))
    vars(model).update(state["attributes"])  # a newer parameter has its class's default
    migrate_attributes(model, state["version"])
    _read_state(model, migrated(Record(state["values"], state["arrays"]), state["version"]))


def load(path: archive.File, *, max_memory: float | None = None, mmap: bool = False) -> Any:
    """Open a model that `save` wrote, from a path or a binary file object. It can go on learning.

    Nothing in the file is run or unpickled. A file that is not a whole, unaltered model of a known
    format version raises ValueError. So does one whose tables would take over `max_memory` bytes,
    which by default is 1 GiB or 1,000 times the file's size, whichever is more.

    With `mmap`, the weights of a file saved that way are read in place, and shared by processes.

    Parameters
    ----------
    path : path or binary file object
    max_memory : float, optional
    mmap : bool, default False

    Returns
    -------
    a fitted model

    Examples
    --------
    >>> fastnb.GaussianNB().fit([[1], [2]], ["a", "b"]).save("model.fastnb")
    >>> load("model.fastnb").classes_.tolist()
    ['a', 'b']
    """
    if max_memory is not None and not (isinstance(max_memory, Real) and max_memory > 0):
        raise ValueError(f"max_memory must be None or a number of bytes, not {max_memory!r}.")
    contents = archive.contents_of(path, mmap)
    record = archive.record_of(contents, max_memory)
    if not (is_mapped := mmap and mapping.is_mapped(record)):
        archive.check_whole(contents)  # now, so that a newer format or a false size is named first
    model = _made(record.value("model", str), record.value("parameters", dict))
    if "reading" in record.values:
        model._reading = record.value("reading", dict)
    with _blaming_the_file(TypeError):
        memory = memory_of(record, model)
    if least_file_size(memory) > len(contents) if max_memory is None else memory > max_memory:
        raise archive.ModelFileError(
            f"The model file has {len(contents):,} bytes, and its tables would take "
            f"{memory / 1e9:,.2f} GB of memory, which is past the limit. If you trust it, use "
            f"fastnb.load(path, max_memory={memory:.0f}); saved again, it opens without that."
        )
    if is_mapped:
        mapping.adopt_weights(model, record, contents)
        return model
    _read_state(model, record)
    state = model._fitted_state()
    with _blaming_the_file(TypeError, ValueError, OverflowError):
        state.checked(model._settings)
    return model


@contextmanager
def _blaming_the_file(*faults: type[Exception]) -> Iterator[None]:
    try:
        yield
    except faults as error:
        raise archive.ModelFileError(f"The saved model is invalid: {error}") from error


def _write_state(state: State | None, record: Record) -> None:
    record.put(is_fitted=state is not None)
    if state is not None:
        with state.lock:
            state.statistics.write(record.section("statistics"))


def _read_state(model: Any, record: Record) -> None:
    if record.value("is_fitted", bool):
        kind, inner = model._statistics_type, model._inner
        model._state = State(kind.read(record.section("statistics"), inner._likelihood_type))
        for name in ("costs", "class_prior", "priors"):  # a stream's labels may have yet to come
            if isinstance(named := getattr(inner, name, None), Mapping):
                model._state.excused.update(map(plain, named))


def _parameters_of(model: Any) -> dict[str, Any]:
    """Every one, so that a stored model keeps its answers when a default changes."""
    saved = {name: _to_json(getattr(model, name), name) for name in defaults_of(KINDS[model._kind])}
    for name in {"class_prior", "priors"} & saved.keys():  # a Series's index won't be saved
        if hasattr(getattr(model, name), "iloc") and hasattr(model, "classes_"):
            saved[name] = _to_json(model._prior().for_classes(model.classes_).given, name)
    return saved


def _made(kind: str, parameters: dict[str, Any]) -> Any:
    try:
        return KINDS[kind](**{name: _from_json(value) for name, value in parameters.items()})
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise archive.ModelFileError(
            f"The saved model is invalid, or newer than this fastnb: {kind!r} with the "
            f"parameters {sorted(parameters)} can't be made ({error!r})."
        ) from error


def _to_json(value: Any, name: str) -> Any:
    """JSON's own values stand for themselves; any other is {its type: its contents}."""
    value = plain(value)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, tuple):
        return {"tuple": _to_json(list(value), name)}
    if isinstance(value, set | frozenset):
        members = sorted(map(plain, value))
        return {"set" if isinstance(value, set) else "frozenset": _to_json(members, name)}
    if isinstance(value, Mapping):
        return {"dict": _to_json([list(pair) for pair in value.items()], name)}
    if getattr(value, "_kind", None) in KINDS:
        return {"model": [value._kind, _parameters_of(value)]}
    if hasattr(value, "__array__"):
        return {"array": _to_json(as_array(value).tolist(), name)}
    if isinstance(value, Collection) and not isinstance(value, bytes):
        return [_to_json(item, name) for item in value]
    raise ValueError(
        f"save can't store the {'callable' if callable(value) else type(value).__name__} given as "
        f"{name}: a model file holds only data. Use pickle for this model."
    )


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return [_from_json(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, contents),) = value.items()
    if kind == "model":
        return _made(*contents)
    return MAKERS[kind](_from_json(contents))
