"""Feather, and Arrow's IPC stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow import feather

from fastnb.display import shown
from fastnb.engine.inputs.frames import index_columns
from fastnb.io.reader import FileError, Reader, gathered, repeated, require_narrow
from fastnb.io.source import Source

OPENERS = {
    "Feather": pa.ipc.open_file,
    "Feather 1": lambda file: feather.read_table(file).to_reader(),
    "Arrow stream": pa.ipc.open_stream,
}


class ArrowReader(Reader):
    """Categories come as plain values, as they do from Parquet."""

    def __init__(self, source: Source, form: str) -> None:
        self.source, self._form, self._path = source, form, str(source.unpacked())
        with self._reading() as file:
            written = file.schema
        require_narrow(len(written))
        if (name := repeated(written.names)) is not None:
            raise FileError(f"two columns have the same name, '{shown(name)}'.")
        self.index = index_columns(written)
        self._coded = plain(written, keeps_codes=True)
        self.schema = plain(written) if self.index else plain(written).remove_metadata()

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        try:
            with pa.OSFile(self._path) as file:
                yield OPENERS[self._form](file)
        except (OSError, pa.ArrowException) as error:
            problem = f"it is damaged, or this Arrow can't read it: {shown(error, 300)}"
            raise FileError(f"as {self._form}, {problem}") from None

    def batches(self) -> Iterator[Any]:
        return gathered(self._pieces(self.batch_rows()), self.batch_rows())

    def _pieces(self, n_rows: int) -> Iterator[Any]:
        with self._reading() as file:
            if self._form == "Feather":  # which is read by index, not as a stream
                file = map(file.get_batch, range(file.num_record_batches))
            for batch in file:
                batch.validate(full=True)
                for start in range(0, len(batch), n_rows):
                    # In two steps, since Arrow can't look up codes among Polars' string views.
                    yield pa.table(batch.slice(start, n_rows)).cast(self._coded).cast(self.schema)


def plain(schema: Any, keeps_codes: bool = False) -> Any:
    """With one type for all text, and values in the place of categories, at any depth."""

    def plain_type(kind: Any) -> Any:
        if pa.types.is_dictionary(kind):
            values = plain_type(kind.value_type)
            return pa.dictionary(kind.index_type, values) if keeps_codes else values
        if pa.types.is_struct(kind):
            return pa.struct(plain(pa.schema(kind), keeps_codes))
        if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            return pa.list_(plain_type(kind.value_type))
        if kind in (pa.large_string(), pa.string_view()):
            return pa.string()
        return pa.binary() if kind in (pa.large_binary(), pa.binary_view()) else kind

    return pa.schema([(field.name, plain_type(field.type)) for field in schema], schema.metadata)
