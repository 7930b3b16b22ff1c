"""Scores rows on the pool: with the exact kernels or, for labels, behind a screen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastnb.engine.inputs import faults
from fastnb.engine.runtime import pool
from fastnb.engine.runtime.machine import require_memory
from fastnb.engine.scoring.exact import faults_of, kernel_for
from fastnb.engine.scoring.screen import Screen, Screens
from fastnb.engine.scoring.stacking import Stacking
from fastnb.engine.weights.decision import LIKELIEST, Decision
from fastnb.engine.weights.terms import Linear, Weights
from fastnb.kernels.read import Matrix, take_objects
from fastnb.kernels.score import Answer, Classes, Output, Scoring, TermKernel

DECIDED = Output.LABELS, Output.LINEAGE
RANGES_PER_THREAD = 8  # so that a thread that is held up leaves its share to the others


class _Labelling:
    """How the kernels end a row. They can't copy objects, so those come back as numbers."""

    def __init__(self, weights: Weights, decision: Decision) -> None:
        labels = decision.labels(weights.classes)
        self._objects = labels.tolist() if labels.dtype.hasobject else None
        leanings = decision.leanings(len(weights.classes), weights.temperature)
        self.classes = Classes(
            np.arange(len(labels), dtype=np.int32) if labels.dtype.hasobject else labels,
            weights.start,
            weights.log_prior,
            weights.temperature,
            leanings if leanings.any() else None,
            decision.min_probability,
            weights.blank,
            decision.tree and decision.tree.paths.T.copy(),
        )

    def unpacked(self, answer: Answer) -> Any:
        if answer.labels is None:
            return answer.values
        labels = answer.labels
        if self._objects is not None:
            labels = take_objects(self._objects, labels)
        return labels if answer.values is None else (labels, answer.values)


class Scorer:
    """All that a prediction reads. An update makes a new one. `owner` names the model in errors."""

    def __init__(self, weights: Weights, owner: str, n_jobs: int | None) -> None:
        self.weights, self.owner, self.n_jobs = weights, owner, n_jobs
        classes, terms = weights.classes, weights.terms
        is_one = len(terms) == 1 and terms[0].factor
        self._stacking = None if is_one else Stacking(terms, len(classes))
        self._terms = self._stacking.terms if self._stacking else terms
        self._kernels = tuple(map(kernel_for, self._terms))
        self._screens = Screens(weights._replace(terms=self._terms), n_jobs)
        self.n_columns = terms[0].n_columns  # of a model with one term
        self._taking_missing: dict[int, TermKernel] = {}
        self._deciding = _Labelling(weights, weights.decision)
        is_plain = weights.decision.is_plain and not weights.decision.tree
        self._likeliest = self._deciding if is_plain else _Labelling(weights, LIKELIEST)
        self._work_per_cell = 1 + len(classes) // 8

    def score(self, matrices: Sequence[Matrix], output: Output, k: int = 1) -> tuple[Any, int]:
        """Labels, an array of rows by classes, or for TOP and LINEAGE both.

        Term i reads `matrices[i]`. With that comes a row in which every class was ruled out, or -1.
        """
        n_rows, n_classes = matrices[0].n_rows, len(self.weights.classes)
        work = n_rows * n_classes
        if work > pool.WORK_PER_THREAD and output not in (*DECIDED, Output.TOP):
            require_memory(
                8 * work,
                f"A result of {n_rows:,} rows by {n_classes:,} classes",
                "Call predict or predict_top instead, or pass fewer rows at a time.",
            )
        inputs = self._stacking.inputs(matrices) if self._stacking else tuple(matrices)
        for matrix in inputs:
            each = self._work_per_cell * (pool.SCATTERED_WORK if matrix.is_sparse else 1)
            work += matrix.n_stored * each
        labelling = self._deciding if output in DECIDED else self._likeliest
        answer = Answer(labelling.classes, output, n_rows, k)
        # A small job is done in one step, without the pool's bookkeeping.
        if (
            work > pool.WORK_PER_THREAD
            or Scoring(self._kernels, inputs, answer).run(0, n_rows) < n_rows
        ):
            may_screen = output == Output.LABELS and self.weights.blank is None
            screen = self._screens.for_labels(inputs) if may_screen else None
            self._score_in_pool(inputs, answer, pool.count_threads(self.n_jobs, work), screen)
        return labelling.unpacked(answer), answer.ruled_out

    def no_answers(self, output: Output, k: int) -> Any:
        labelling = self._deciding if output in DECIDED else self._likeliest
        return labelling.unpacked(Answer(labelling.classes, output, 0, k))

    def _score_in_pool(
        self, matrices: tuple[Matrix, ...], answer: Answer, n_threads: int, screen: Screen | None
    ) -> None:
        kernels = list(self._kernels)
        while not _fill(answer, tuple(kernels), matrices, n_threads, screen):
            screen = None
            for i, matrix in enumerate(matrices):
                if len(kernels) == 1 or not _fill(answer, (kernels[i],), (matrix,), n_threads):
                    kernels[i] = self._instead_of(kernels[i], i, matrix)

    def _instead_of(self, kernel: TermKernel, i: int, matrix: Matrix) -> TermKernel:
        """The kernel refused a cell: give one that takes it, or raise the error."""
        term = self._terms[i]
        if not (
            isinstance(term, Linear) and term.reads == "presence" and kernel is self._kernels[i]
        ):
            faults.refuse(matrix, self.owner, *faults_of(term))
        if i not in self._taking_missing:
            self._taking_missing[i] = kernel_for(term, takes_missing=True)
        return self._taking_missing[i]


def _fill(
    answer: Answer,
    kernels: tuple[TermKernel, ...],
    matrices: tuple[Matrix, ...],
    n_threads: int,
    screen: Screen | None = None,
) -> bool:
    def make_step() -> pool.Step:
        exact = Scoring(kernels, matrices, answer)
        return exact.run if screen is None else screen(exact).run

    ranges = pool.split(answer.n_rows, RANGES_PER_THREAD * n_threads if n_threads > 1 else 1)
    return pool.run([(make_step, start, stop) for start, stop in ranges], n_threads)
