"""A model as a versioned record, for the model file, pickle and copies."""

from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from fastnb.engine.inputs.frames import as_array
from fastnb.engine.runtime.warn import warn
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.statistics.record import Record
from fastnb.estimator import defaults_of
from fastnb.models import archive
from fastnb.models.footprint import least_file_size, memory_of
from fastnb.models.learning import Learning
from fastnb.models.state import State
from fastnb.parameters import plain

MAKERS: dict[str, Any] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "array": np.array,
}


class Saving(Learning):
    def __init_subclass__(cls, public: bool = False, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if public:
            cls._kind = cls.__name__
            cls._kinds[cls._kind] = cls

    def save(self, path: archive.File) -> None:
        """Write the parameters and statistics to a path, atomically, or to a binary file object.

        `fastnb.load` opens the file. A subclass is saved as the fastnb model that it extends.
        """
        self._settings(self._fitted_state())  # a file with bad parameters wouldn't load
        if overridden := self._overridden("predict", "predict_proba", "fit"):
            warn(
                f"{type(self).__name__} is saved as a {self._kind}, without its own "
                f"{overridden[0]}, so the loaded model may answer differently. Pickle keeps it."
            )
        record = Record({}, {})
        record.put(model=self._kind, parameters=self._plain_parameters())
        self._write_learnt(record)
        archive.write(record, path, least_file_size(memory_of(record, self)))

    def _plain_parameters(self) -> dict[str, Any]:
        names = defaults_of(self._kinds[self._kind])
        return {name: _to_json(getattr(self, name), name) for name in names}

    def _write_learnt(self, record: Record) -> None:
        state = self._state
        record.put(is_fitted=state is not None)
        if state is not None:
            state.notice_changes(in_large_ones=True)
            with state.lock:
                state.statistics.write(record.section("statistics"))

    def _read_learnt(self, record: Record) -> None:
        if record.value("is_fitted", bool):
            self._state = State(Statistics.read(record.section("statistics"), self._block_type))

    def __getstate__(self) -> dict[str, Any]:
        record = Record({}, {})
        self._write_learnt(record)
        return {
            "version": archive.VERSION,
            "attributes": {name: value for name, value in vars(self).items() if name != "_state"},
            "values": record.values,
            "arrays": record.arrays,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        archive.check_version(state.get("version"))
        # A parameter that is newer than the pickle takes its default.
        vars(self).update(defaults_of(self._kinds[self._kind]), **state["attributes"])
        self._read_learnt(Record(state["values"], state["arrays"]))

    @classmethod
    def _from_json(cls, kind: str, parameters: dict[str, Any]) -> Self:
        try:
            arguments = {name: _from_json(value) for name, value in parameters.items()}
            return cls._kinds[kind](**arguments)
        except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise archive.ModelFileError(
                f"The saved model is invalid, or newer than this fastnb: {kind!r} with the "
                f"parameters {sorted(parameters)} can't be made ({error!r})."
            ) from error


def load(path: archive.File, *, max_memory: float | None = None) -> Any:
    """Open a model that `save` wrote, from a path or a binary file object. It can go on learning.

    Nothing in the file is run or unpickled. A file that is not a whole, unaltered model of a known
    format version raises ValueError. So does one whose tables would take over `max_memory` bytes,
    which by default is 1 GiB or 1,000 times the file's size, whichever is more.
    """
    if max_memory is not None and not (isinstance(max_memory, Real) and max_memory > 0):
        raise ValueError(f"max_memory must be None or a number of bytes, not {max_memory!r}.")
    record, file_size = archive.read_sized(path)
    model = Saving._from_json(record.value("model", str), record.value("parameters", dict))
    memory = memory_of(record, model)
    if least_file_size(memory) > file_size if max_memory is None else memory > max_memory:
        raise archive.ModelFileError(
            f"The model file has {file_size:,} bytes, and its tables would take "
            f"{memory / 1e9:,.2f} GB of memory, which is past the limit. If you trust it, use "
            f"fastnb.load(path, max_memory={memory:.0f}); saved again, it opens without that."
        )
    model._read_learnt(record)
    state = model._fitted_state()
    try:
        model._settings(state)
    except (TypeError, ValueError, OverflowError) as error:
        raise archive.ModelFileError(f"The saved model is invalid: {error}") from error
    return model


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
    if isinstance(value, Saving):
        return {"model": [value._kind, value._plain_parameters()]}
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
        return Saving._from_json(*contents)
    return MAKERS[kind](_from_json(contents))
