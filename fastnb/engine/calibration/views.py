"""The scores that a calibration is fitted on. No row's come from statistics that it is part of."""

from typing import Any

import numpy as np

from fastnb.engine.calibration.fitting import Scores
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.frames import NO_HEADER
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.calibration import WHOLE
from fastnb.engine.statistics.likelihood import Judged
from fastnb.engine.weights.terms import Weights
from fastnb.kernels.score import Output

FOLDS = 5


def scores_of(likelihood: Any, settings: Any, judged: Judged) -> Scores:
    """In closed form or, for a likelihood that has none, by counting other folds of these rows."""
    if (scores := likelihood.view_scores(settings, judged)) is not None:
        return scores
    batch, class_weights, taken = judged
    if not taken.any():
        return {WHOLE: _whole(likelihood, settings, class_weights, batch)}
    folds = np.empty(len(taken), np.intp)
    folds[np.argsort(batch.labels.codes, kind="stable")] = np.arange(len(taken)) % FOLDS
    whole = np.zeros((batch.n_classes, len(taken)))
    for fold in range(min(FOLDS, len(taken)) if len(taken) > 1 else 0):
        others, rows = batch.take(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
        counted = likelihood.count(others, settings)
        whole[:, rows] = _whole(counted, settings, others.labels.class_weights, batch.take(rows))
    return {WHOLE: whole}


def _whole(likelihood: Any, settings: Any, class_weights: Floats, batch: Batch[Any]) -> Array:
    (term,), zeros = likelihood.terms(settings, class_weights), np.zeros(batch.n_classes)
    weights = Weights(np.arange(batch.n_classes), [term], zeros, zeros, 1.0, NO_HEADER)
    scorer = Scorer(weights, batch.owner, batch.n_jobs)
    return scorer.score([term.encoder.encode(batch.rows)], Output.JOINT)[0].T
