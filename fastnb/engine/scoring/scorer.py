"""Scores rows with a model's weights at one moment."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastnb.engine.inputs.frames import Header
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.statistics.likelihood import Part
from fastnb.kernels.read.matrix import Matrix
from fastnb.kernels.score.answer import Answer, Classes, Output
from fastnb.kernels.score.driver import Scoring, Weights

RANGES_PER_THREAD = 8  # so that a thread that is held up leaves its share to the others


class Scorer:
    """All that a prediction reads. It never changes; an update makes a new one."""

    def __init__(
        self,
        classes: Array,
        header: Header,
        parts: Sequence[Part],
        log_prior: Floats,
        start: Floats,
        temperature: float,
        n_jobs: int | None,
    ) -> None:
        self.classes, self.header, self.parts = classes, header, parts
        self.log_prior, self.temperature, self.n_jobs = log_prior, temperature, n_jobs
        self.start = start  # the scores before any column
        self.weights = tuple(part.weights for part in parts)
        self.n_columns = sum(weights.n_columns for weights in self.weights)
        self._by_number = classes.dtype.hasobject
        labels = np.arange(len(classes), dtype=np.int32) if self._by_number else classes
        self._classes = Classes(labels, self.start, log_prior, temperature)
        self._work_per_cell = 1 + len(classes) // 8

    def score(self, matrices: tuple[Matrix, ...], output: Output, k: int = 1) -> tuple[Any, int]:
        """Labels, an array of rows by classes, or for TOP both. Part i reads `matrices[i]`.

        With it comes a row in which every class was ruled out, or -1.
        """
        n_rows = matrices[0].n_rows
        work = n_rows * len(self.classes)
        if work > pool.WORK_PER_THREAD and output not in (Output.LABELS, Output.TOP):
            require_memory(
                8 * work,
                f"A result of {n_rows:,} rows by {len(self.classes):,} classes",
                "Call predict or predict_top instead, or pass fewer rows at a time.",
            )
        for matrix in matrices:
            work += matrix.n_stored * self._work_per_cell
        answer = Answer(self._classes, output, n_rows, k)
        # A small job is done in one step, without the pool's bookkeeping.
        if (
            work > pool.WORK_PER_THREAD
            or Scoring(self.weights, matrices, answer).run(0, n_rows) < n_rows
        ):
            self._score_in_pool(matrices, answer, pool.count_threads(self.n_jobs, work))
        return self._unpacked(answer), answer.ruled_out

    def no_answers(self, output: Output, k: int) -> Any:
        return self._unpacked(Answer(self._classes, output, 0, k))

    def _unpacked(self, answer: Answer) -> Any:
        if answer.labels is None:
            return answer.values
        labels = self.classes[answer.labels] if self._by_number else answer.labels
        return labels if answer.values is None else (labels, answer.values)

    def _score_in_pool(self, matrices: tuple[Matrix, ...], answer: Answer, n_threads: int) -> None:
        weights = list(self.weights)
        while not _fill(answer, tuple(weights), matrices, n_threads):
            for i, (part, matrix) in enumerate(zip(self.parts, matrices, strict=True)):
                if len(weights) == 1 or not _fill(answer, (weights[i],), (matrix,), n_threads):
                    weights[i] = part.recover(matrix, weights[i])


def _fill(
    answer: Answer, weights: tuple[Weights, ...], matrices: tuple[Matrix, ...], n_threads: int
) -> bool:
    def make_step() -> pool.Step:
        return Scoring(weights, matrices, answer).run

    ranges = pool.split(answer.n_rows, RANGES_PER_THREAD * n_threads if n_threads > 1 else 1)
    return pool.run([(make_step, start, stop) for start, stop in ranges], n_threads)
