"""The model of DNA and RNA."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from fastnb import parameters
from fastnb.engine.calibration.sample import Sample, drawn, keys_of
from fastnb.engine.inputs.batch import Batch
from fastnb.engine.inputs.frames import NO_HEADER, Header
from fastnb.engine.statistics.calibration import Calibration
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.matches import FORWARD, REVERSE
from fastnb.models.base import DiscreteNaiveBayes
from fastnb.models.protocol import Counting
from fastnb.models.settings import Prior, Settings
from fastnb.models.state import State
from fastnb.sequences.calibrating import MOST_READS, PRIOR_VIEW, calibration_of, windows_of
from fastnb.sequences.likelihood import LENGTHS, SequenceLikelihood, SequenceSettings, WordNames
from fastnb.text.corpus import Corpus, chunks, whole

STRANDS = {"both": FORWARD | REVERSE, "forward": FORWARD, "reverse": REVERSE}
SHORTEST, LONGEST = 4, 12  # words
FULL = 0.95  # of all words, in one class


class SequenceNB(DiscreteNaiveBayes, public=True, kw_only=False):
    """Names DNA or RNA by the words of `k` bases that it holds, with a confidence at every rank.

    Case doesn't matter, U is T, and an alignment's gaps are skipped. A word with an ambiguous base
    is left out. A read that is too short, or like nothing known, gets `fallback`.

    Parameters
    ----------
    k : int, default 8
        From 4 to 12.
    strand : "both", "forward" or "reverse", default "both"
        How reads lie, beside the training sequences.
    lineage : str or None, default ";"
    min_probability : float, default 0.8
    fallback : default "Unassigned"
        `predict` gives the deepest rank that holds so much probability, or else this.
    n_jobs, temperature, class_prior, costs
        As in `MultinomialNB`.

    Attributes
    ----------
    classes_, class_count_ : arrays of shape (n_classes,)

    Examples
    --------
    >>> import numpy as np
    >>> genes = ["".join(gene) for gene in np.random.default_rng(0).choice(list("ACGT"), (2, 300))]
    >>> model = SequenceNB().fit(genes, ["Bacteria;Bacillota", "Archaea;Thermoproteota"])
    >>> model.predict([genes[0][50:200], "ACGT"]).tolist()
    ['Bacteria;Bacillota', 'Unassigned']
    """

    k: int = 8
    _: KW_ONLY
    strand: str = "both"
    lineage: str | None = ";"
    min_probability: float = 0.8
    fallback: Any = "Unassigned"

    _likelihood_type = SequenceLikelihood
    _reads = "text"
    _input_tags = ("string",)

    def _likelihood_settings(self, n_columns: int) -> SequenceSettings:
        if not (
            parameters.is_integer(k := parameters.given(self, "k")) and SHORTEST <= k <= LONGEST
        ):
            parameters.refuse(self, "k", f"an integer from {SHORTEST} to {LONGEST}")
        strands = STRANDS[parameters.choice(self, "strand", STRANDS)]
        return SequenceSettings(int(k), strands, parameters.n_jobs(self))

    def _prior(self) -> Prior:
        return Prior.of(self, "class_prior")._replace(power=PRIOR_VIEW.fixed)

    def _counting(self) -> Counting:
        return Counting(self.k, subtracts_exactly=True, calibrates=True)

    def _read(self, X: Any, scorer: Any = None) -> Corpus:
        return whole(X)

    def _read_to_count(self, X: Any, onto: State | None) -> tuple[Corpus, Header]:
        return whole(X), NO_HEADER

    def _batches(self, X: Any, scorer: Any) -> Iterable[Corpus]:
        return chunks(X, are_small=True)

    def _names(self, header: Header, n_columns: int) -> WordNames:
        return WordNames(self.k)

    def _new_sample(self, first_row: int = 0) -> Sample:
        return Sample(first_row)

    def _cells(self, rows: Corpus, likelihood: Any) -> Any:
        return rows.cells

    def _calibrate(self, statistics: Any, settings: Settings, sample: Sample, recount: Any) -> None:
        """On stretches of its own sequences, each left out in turn."""
        if sample.drawn is not None and len(statistics.classes) > 1:
            sequences, labels, _ = sample.drawn
            n_each = int(np.clip(MOST_READS // len(sequences), 1, 3 * len(LENGTHS)))
            labels = labels.among(statistics.classes).take(np.arange(len(sequences)).repeat(n_each))
            (term,) = statistics.likelihood.terms(settings.likelihood, statistics.class_weights)
            if np.median(term.table.chance) > FULL:
                raise ValueError(
                    f"Most classes have nearly every word of {self.k} bases, so no read could be "
                    "named. Use a larger k, or sequences of one gene."
                )
            given = windows_of(sequences, n_each), labels, labels.row_weights()
            statistics.calibration = calibration_of(term, *given, statistics.class_weights)

    def _calibration_on(
        self, learnt: Statistics, settings: Settings, batch: Batch[Corpus]
    ) -> Calibration:
        batch = batch.take(drawn(batch.labels, keys_of(0, batch.rows.size), MOST_READS))
        term: Any = learnt.likelihood.terms(settings.likelihood, learnt.class_weights)[0]
        if len(learnt.classes) < 2:
            return Calibration({}, {})
        return calibration_of(
            term, batch.rows, batch.labels, np.zeros(batch.rows.size), learnt.class_weights
        )

    @property
    def n_features_in_(self) -> int:
        raise AttributeError("A SequenceNB reads strings, not columns.")
