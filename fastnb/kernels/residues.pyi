from typing import Any

DEFICIT: float
settle: Any  # a ufunc of (after, before, peak)
