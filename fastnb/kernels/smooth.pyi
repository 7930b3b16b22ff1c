from typing import Any

from numpy.typing import NDArray

from fastnb.kernels.count import ClassLists

_Array = NDArray[Any]

def blend_counts(
    counts: _Array,
    blend: dict[str, float],
    table: _Array,
    columns: _Array | None,
    start: int,
    stop: int,
) -> None: ...
def blend_listed_counts(
    counts: ClassLists,
    blend: dict[str, float],
    heads: _Array,
    classes: _Array,
    values: _Array,
    shared: _Array,
    columns: _Array | None,
    start: int,
    stop: int,
) -> None: ...
def score_views(
    counts: ClassLists,
    alpha: float,
    rest_alpha: float,
    skips_unseen: bool,
    x: _Array,
    columns: _Array,
    starts: _Array,
    truth: _Array,
    taken: _Array,
    views: _Array,
    lengths: _Array,
    start: int,
    stop: int,
) -> None: ...
def smooth_counts(
    counts: _Array,
    alpha: _Array,
    complement: bool,
    vetoes: bool,
    table: _Array,
    places: _Array | None,
    start: int,
    stop: int,
) -> None: ...
def sum_weights(table: _Array, slope: _Array, start: int, stop: int) -> Any: ...
def scale_weights(table: _Array, slope: _Array, scale: _Array, start: int, stop: int) -> None: ...
def smooth_presence(
    counts: _Array,
    alpha: _Array,
    class_weights: _Array,
    missing_offset: int,
    classes: _Array,
    vetoes: bool,
    table: _Array,
    start: int,
    stop: int,
) -> _Array: ...
def smooth_categories(
    counts: _Array,
    count_slots: _Array,
    counted: _Array,
    table_slots: _Array,
    widths: _Array,
    alpha: float,
    smooth_unseen: bool,
    classes: _Array,
    vetoes: bool,
    table: _Array,
    start: int,
    stop: int,
) -> None: ...
def sum_kernels(
    centres: _Array, weights: _Array, bandwidth: float, knots: _Array, sums: _Array
) -> None: ...
def smooth_listed_counts(
    counts: ClassLists,
    alpha: _Array,
    complement: bool,
    heads: _Array,
    classes: _Array,
    values: _Array,
    shared: _Array,
    columns: _Array | None,
    start: int,
    stop: int,
) -> None: ...
def smooth_listed_presence(
    counts: ClassLists,
    missing: _Array | None,
    alpha: float,
    class_weights: _Array,
    heads: _Array,
    classes: _Array,
    values: _Array,
    shared: _Array,
    slope: _Array,
    base: _Array,
) -> None: ...
