"""The kinds of column, by the names that `MixedNB(columns=...)` and the model file use."""

from fastnb.mixed.columns.base import ColumnLikelihood
from fastnb.mixed.columns.categories import CategoryLikelihood
from fastnb.mixed.columns.levels import LevelsLikelihood
from fastnb.mixed.columns.numbers import BinsLikelihood, DensityLikelihood, NormalLikelihood
from fastnb.mixed.columns.parts import CodeLikelihood, DateLikelihood
from fastnb.mixed.columns.poisson import PoissonLikelihood
from fastnb.mixed.columns.words import WordsLikelihood

LIKELIHOODS: dict[str, type[ColumnLikelihood]] = {
    "levels": LevelsLikelihood,
    "gaussian": NormalLikelihood,
    "kernel": DensityLikelihood,
    "bins": BinsLikelihood,
    "poisson": PoissonLikelihood,
    "categorical": CategoryLikelihood,
    "code": CodeLikelihood,
    "date": DateLikelihood,
    "text": WordsLikelihood,
}


def all_kinds() -> tuple[str, ...]:
    return (*LIKELIHOODS, "ignore")
