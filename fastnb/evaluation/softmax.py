"""Probabilities from scores that are at hand, by the kernel that a prediction ends with."""

from functools import partial
from typing import Any

import numpy as np

from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Floats
from fastnb.kernels.score import Answer, Classes, Output, answer_scores


def softmax(scores: Floats, output: Output, temperature: float, n_jobs: int | None) -> Any:
    """Probabilities or their logarithms, from rows whose largest score is finite."""
    n_rows, n_classes = scores.shape
    level = np.zeros(n_classes)
    answer = Answer(Classes(np.arange(n_classes), level, level, temperature), output, n_rows, 1)
    pool.for_ranges(partial(answer_scores, answer, scores), n_rows, n_classes, n_jobs)
    return answer.values
