from functools import partial
from typing import Any

from fastnb.engine.inputs.batch import Batch as Batch  # SHIM
from fastnb.kernels.count import count_rows
from fastnb.kernels.read import Reader


def counter(batch: Any, accumulator: Any, rule: Any, targets: Any, order: Any) -> Any:
    labels, reader = batch.labels, Reader(batch.matrix, rule, 0, accumulator.takes_columns)
    return partial(count_rows, accumulator, reader, labels.codes, labels.weights, targets, order)
