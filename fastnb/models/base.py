"""What all models have in common."""

from fastnb import parameters
from fastnb.engine.runtime.arrays import Floats, log
from fastnb.models.explaining import Explaining
from fastnb.models.saving import Saving
from fastnb.models.state import Prior


class NaiveBayes(Explaining, Saving):
    """A model names its block of statistics and checks its own parameters; the rest is here."""


class DiscreteNaiveBayes(NaiveBayes):
    """The four models with scikit-learn's `fit_prior` and `class_prior`."""

    def _prior(self) -> Prior:
        return Prior(parameters.prior(self, "class_prior"), parameters.flag(self, "fit_prior"))

    @property
    def class_log_prior_(self) -> Floats:
        """log P(class)."""
        return self._attribute("class_log_prior", lambda _: log(self._class_prior()))
