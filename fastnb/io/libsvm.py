"""LIBSVM's lines of `label index:value ...`, as lists that Arrow cuts."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.engine.runtime.locks import cached_property
from fastnb.io.reader import BLOCK, FileError, Reader
from fastnb.io.source import Source

FLOAT = r"(?i:[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity))"  # what Arrow can cast
PAIR, QUERY = rf"\d{{1,9}}:{FLOAT}", r"qid:-?\d+"
LINE = rf"^(({FLOAT}(,{FLOAT})*(\s+{QUERY})?|{QUERY}|{PAIR})(\s+{PAIR})*)?$"
NO_LABEL = "?"


def is_libsvm(lines: list[str]) -> bool:
    """Whether the first line starts as LIBSVM's do, and so do most."""
    starts = [" ".join(line.partition("#")[0].split(maxsplit=3)[:3]) for line in lines]
    fitting = [start for start in starts if re.match(LINE, start)]
    return ":" in "".join(fitting) and fitting[0] == starts[0] and 2 * len(fitting) >= len(starts)


class LibsvmReader(Reader):
    """A row has a label, several that commas part, or none."""

    schema = pa.schema(
        {"indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64()), "label": pa.string()}
    )

    def __init__(self, source: Source) -> None:
        self.source = source

    @cached_property
    def label_sep(self) -> str | None:
        blocks = (block for block in self.source.blocks(BLOCK) if "," in block)
        return "," if any(re.search(r"(?m)^[^#,\n]*,", block) for block in blocks) else None

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first index, which is 1 unless the file has a 0, and the last."""
        first = last = 1
        for batch in self.batches():
            found = pc.min_max(pc.list_flatten(batch["indices"])).as_py()
            first, last = min(first, int(found["min"] != 0)), max(last, found["max"] or 0)
        return first, last

    def batches(self) -> Iterator[Any]:
        number = 1
        for block in self.source.blocks(BLOCK):
            lines = pa.array(block.encode().splitlines(), "string")  # bytes part only at CR and LF
            lines = pc.replace_substring_regex(lines, "#.*", "")
            lines = pc.ascii_trim_whitespace(lines)
            if (at := pc.match_substring_regex(lines, LINE).index(False).as_py()) >= 0:
                problem = "it is not labels and then pairs of index:value, as LIBSVM's lines are."
                raise FileError(problem, number + at)
            number += len(lines)
            lines = lines.filter(pc.not_equal(lines, ""))
            lines = pc.replace_substring_regex(lines, r"^\w+:", rf"{NO_LABEL} \0")
            lines = pc.replace_substring_regex(lines, rf"\s+{QUERY}", "")
            yield self._table(pc.ascii_split_whitespace(lines))

    def _table(self, words: Any) -> Any:
        entries = pc.list_slice(words, 1)
        pairs = pc.split_pattern(entries.flatten(), ":")
        lists = [
            pa.ListArray.from_arrays(entries.offsets, pc.list_element(pairs, at).cast(kind))
            for at, kind in enumerate(("int32", "float64"))
        ]
        labels = pc.replace_substring_regex(pc.list_element(words, 0), r"(^|,)\+", r"\1")
        labels = pc.if_else(pc.equal(labels, NO_LABEL), None, labels)
        return pa.table([*lists, labels], schema=self.schema)
