"""LIBSVM's lines of `label index:value ...`, as lists that Arrow cuts."""

import re
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fastnb.engine.runtime.locks import cached_property
from fastnb.io.reader import BLOCK, FileError, Reader
from fastnb.io.source import Source

NUMBER = r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
LINE = rf"^({NUMBER}(,{NUMBER})*(\s+qid:\d+)?(\s+\d{{1,9}}:{NUMBER})*)?$"
START = re.compile(rf"({NUMBER}\n)*{NUMBER}(,{NUMBER})*( +qid:\d+)? +\d+:{NUMBER}(\s|$)")


class LibsvmReader(Reader):
    schema = pa.schema(
        {"indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64()), "label": pa.string()}
    )

    def __init__(self, source: Source) -> None:
        self.source = source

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
            lines = pa.array(block.removesuffix("\n").split("\n"))
            if "#" in block:
                lines = pc.replace_substring_regex(lines, "#.*", "")
            lines = pc.ascii_trim_whitespace(lines)
            if (at := pc.match_substring_regex(lines, LINE).index(False).as_py()) >= 0:
                problem = "it is not a number and then pairs of index:value, as LIBSVM's lines are."
                raise FileError(self.source.name, number + at, problem)
            number += len(lines)
            if "qid:" in block:
                lines = pc.replace_substring_regex(lines, r"\s+qid:\d+", "")
            yield self._table(pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, ""))))

    def _table(self, words: Any) -> Any:
        entries = pc.list_slice(words, 1)
        pairs = pc.split_pattern(entries.flatten(), ":")
        lists = [
            pa.ListArray.from_arrays(entries.offsets, pc.list_element(pairs, at).cast(kind))
            for at, kind in enumerate(("int32", "float64"))
        ]
        return pa.table(
            [*lists, pc.ascii_ltrim(pc.list_element(words, 0), "+")], schema=self.schema
        )
