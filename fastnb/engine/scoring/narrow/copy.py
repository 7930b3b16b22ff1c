"""What every narrow copy has, and the rounding that the proofs rest on.

With n products summed, float32 errs by under (n + 3) * FLOAT32 times their magnitudes, which covers
rounding x, the weights, the products and the sums. The exact kernel, and the float64 arithmetic
that makes a copy, err by under (n + 16) * FLOAT64 times the magnitudes that they meet.
"""

import math
from typing import Any, NamedTuple

from fastnb.engine.runtime.arrays import Array, Floats, huge_page_zeros
from fastnb.kernels.score import Screening

FLOAT32 = 1.01 * 2.0**-24  # the hundredth covers second-order terms while n < 100,000
FLOAT64 = 2.0**-50
UNDERFLOW = 1e-20  # far more than all the values and products too small for float32 can add up to
STEPS = 32766  # on either side of zero, in 16 bits


class Narrow(NamedTuple):
    """A kernel, and the arguments that `Screening` describes."""

    kernel: type[Screening]
    offsets: Floats
    least_error: float
    own: tuple[Any, ...]  # the kernel's further arguments


def rounding(half_step: float, reach: float, size: float) -> dict[str, float]:
    """The kernels' `Rounding`, for narrow weights within `reach` and exact ones within `size`."""
    # One entry more adds one rounding more. A row may have any number, hence the doubling.
    each = 2 * FLOAT32 * reach + FLOAT64 * size
    return {"error": 1.002 * half_step + 16 * each, "each": each}


def zeros(dtype: type, *shape: int) -> Array:
    size = math.prod(shape)
    return huge_page_zeros(-(-size // 2)).view(dtype)[:size].reshape(shape)
