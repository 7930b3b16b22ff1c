"""Feather, Arrow's IPC stream, and a folder of Parquet parts."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.dataset as datasets

from fastnb.display import shown
from fastnb.engine.inputs.frames import index_columns
from fastnb.io.reader import BATCH_CELLS, FileError, Reader, gathered, require_narrow
from fastnb.io.source import Source

FILE_MAGIC, STREAM_MAGIC = b"ARROW1", b"\xff\xff\xff\xff"


class ArrowReader(Reader):
    """Categories come as plain values, as they do from one Parquet file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with self._wording():
            written = self._written_schema()
        require_narrow(len(written), source.name)
        self.index = index_columns(written)
        fields = [field.with_type(_plain(field.type)) for field in written]
        self.schema = pa.schema(fields, written.metadata if self.index else None)
        self.n_rows = max(1, BATCH_CELLS // max(1, len(fields)))

    @abstractmethod
    def _written_schema(self) -> Any: ...

    @abstractmethod
    def _written_batches(self) -> Iterator[Any]: ...

    @contextmanager
    def _wording(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            problem = f"it is damaged, or its parts don't agree: {shown(error, 300)}"
            raise FileError(self.source.name, None, problem) from None

    def batches(self) -> Iterator[Any]:
        return gathered(self._pieces(), self.n_rows)

    def _pieces(self) -> Iterator[Any]:
        with self._wording():
            for batch in self._written_batches():
                batch.validate(full=True)
                for start in range(0, len(batch), self.n_rows):
                    yield pa.table(batch.slice(start, self.n_rows)).cast(self.schema)


def _plain(kind: Any) -> Any:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind


class IpcReader(ArrowReader):
    def __init__(self, source: Source, is_stream: bool) -> None:
        self._path = str(source.unpacked())
        self._open = pa.ipc.open_stream if is_stream else pa.ipc.open_file
        super().__init__(source)

    def _written_schema(self) -> Any:
        with pa.OSFile(self._path) as file:
            return self._open(file).schema

    def _written_batches(self) -> Iterator[Any]:
        with pa.OSFile(self._path) as file:
            own = self._open(file)
            is_file = hasattr(own, "get_batch")
            yield from map(own.get_batch, range(own.num_record_batches)) if is_file else own


class PartsReader(ArrowReader):
    """A subfolder named column=value gives its rows that column."""

    def _written_schema(self) -> Any:
        found = datasets.dataset(self.source.path, format="parquet", partitioning="hive")
        self._parts = list(found.get_fragments())
        own = [part.physical_schema for part in self._parts]
        keys = [field for field in found.schema if field.name not in own[0].names]
        self._schema = pa.unify_schemas([*own, pa.schema(keys)], promote_options="permissive")
        return self._schema

    def _written_batches(self) -> Iterator[Any]:
        for part in self._parts:
            yield from part.to_batches(self._schema, batch_size=self.n_rows, batch_readahead=1)
