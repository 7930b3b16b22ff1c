"""All that evaluation, clusters, plots and the command line may know of a model's inside.

They use the public API and these functions, and no member whose name starts with an underscore.
"""

from typing import Any, TypeVar

import numpy as np

from fastnb import parameters
from fastnb.engine.distributions.bernoulli import BernoulliLikelihood
from fastnb.engine.distributions.gaussian import GaussianLikelihood
from fastnb.engine.distributions.multinomial import MultinomialLikelihood
from fastnb.engine.inputs.frames import Header
from fastnb.engine.runtime.arrays import Array, Floats
from fastnb.engine.runtime.warn import type_name
from fastnb.engine.scoring.scorer import Scorer
from fastnb.engine.statistics.learnt import Statistics
from fastnb.engine.weights.decision import Decision
from fastnb.engine.weights.terms import Weights
from fastnb.kernels.score import Output
from fastnb.mixed.columns.categories import CategoryLikelihood
from fastnb.mixed.frames.column import ArrayColumn, Key
from fastnb.mixed.frames.frame import Frame
from fastnb.mixed.layout import Layout
from fastnb.models import answering
from fastnb.models.base import NaiveBayes
from fastnb.models.mixed import MixedNB
from fastnb.models.multi_label.model import MultiLabel
from fastnb.models.multi_label.odds import LabelOdds
from fastnb.models.multi_label.targets import LISTS, in_form
from fastnb.models.rules import Rule
from fastnb.models.settings import Settings
from fastnb.models.state import State
from fastnb.models.text import TextNB
from fastnb.watching import detached

Model = TypeVar("Model", bound=NaiveBayes | MultiLabel)


# Parameters


def kind_of(model: Any) -> str:
    """The name of the public class that it is or extends. Anything else is refused."""
    if not isinstance(model, NaiveBayes):
        raise TypeError(f"model must be one of fastnb's, not a {type_name(model)}.")
    return model._kind


def overridden(model: Any, *names: str) -> list[str]:
    return model._overridden(*names)


def blank(model: Model, **changes: Any) -> Model:
    """An unfitted model with the same parameters, but for these."""
    if isinstance(model, MultiLabel):
        return type(model)(blank(model._inner, **changes))
    return detached(model).set_params(**changes)


def settings_of(model: NaiveBayes, n_columns: int = 1) -> Settings:
    """Its parameters, checked for so many columns. They derive weights from any statistics."""
    return model._settings(n_columns)


def n_jobs_of(model: NaiveBayes) -> int | None:
    """That parameter, checked."""
    return parameters.n_jobs(model)


def decision_of(model: NaiveBayes, classes: Array) -> Decision:
    """Its rule, if it had these classes."""
    return Rule.of(model).for_classes(classes)


def reading_of(model: Any) -> dict[str, Any]:
    """What the command line has noted of its files. It is saved with it, as JSON."""
    return getattr(model, "_reading", None) or {}


def set_reading(model: Model, reading: dict[str, Any]) -> Model:
    vars(model)["_reading"] = reading
    return model


# Counting


def rows_of(model: NaiveBayes, X: Any) -> Any:
    """X, read once for many uses. It has `n_rows`, and `take(rows)` gives its like."""
    return model._read(X)


def rows_for(model: NaiveBayes, X: Any) -> Any:
    """As `rows_of`, checked against a fitted model's columns."""
    return model._read(X, model._scorer())


def settled(model: Any, X: Any) -> Any:
    """An unfitted model whose counts of any subsets of these rows can be merged."""
    return model._settled(X)


def way_of_counting(model: NaiveBayes) -> Any:
    """Equal for two settled models if either can score with the other's statistics."""
    if isinstance(model, MixedNB):
        kinds = named_kinds(model).items()
        ways = {key: way_of_counting(k) if isinstance(k, TextNB) else k for key, k in kinds}
        return ways, model._pairs()
    if isinstance(model, TextNB):
        return settings_of(model).likelihood.counting, model.stem, model.lemmatize, model.tokenizer
    return [parameters.given(model, name) for name in model._counting_parameters]


def forgets_exactly(model: NaiveBayes) -> bool:
    """Whether subtracting rows leaves no trace of them."""
    return model._counting().subtracts_exactly


def is_bounded(model: NaiveBayes) -> bool:
    """Whether learning may drop statistics, so that they don't add up."""
    return model._counting().is_bounded


def counts_a_matrix(model: NaiveBayes) -> bool:
    """Whether its statistics are each class's sums of the columns of X."""
    return model._likelihood_type in (MultinomialLikelihood, BernoulliLikelihood)


def is_gaussian(model: NaiveBayes) -> bool:
    """Whether its statistics are each class's moments of the columns of X."""
    return model._likelihood_type is GaussianLikelihood


def count(model: NaiveBayes, X: Any, y: Any, weights: Any, onto: State | None = None) -> State:
    """These rows alone. If they are to be added to or taken from `onto`, that may be cheaper."""
    return State(*model._count(X, y, weights, onto))


def fitted_with(model: NaiveBayes, statistics: Statistics) -> NaiveBayes:
    """This unfitted model, having learnt statistics that were counted elsewhere."""
    state = State(statistics)
    state.checked(model._settings).check_classes(statistics.classes)
    model._state = state
    return model


def statistics_of(model: NaiveBayes) -> Statistics | None:
    """What it has learnt, if anything. The caller must not change it."""
    return None if model._state is None else model._state.statistics


# Scoring


def weights_of(model: NaiveBayes) -> Weights:
    """What a back end reads. They stay as they are while the model goes on learning."""
    return model._scorer().weights


def answer(model: NaiveBayes, scorer: Scorer, X: Any, output: Output) -> Any:
    """As the model would answer, with these weights instead of its own."""
    return answering.answer(model, scorer, X, output)


def term_scores(model: NaiveBayes, scorer: Scorer, X: Any) -> Floats:
    """(n_terms, n_rows, n_classes): what each term of these weights adds to the scores."""
    weights = scorer.weights._replace(start=np.zeros(len(scorer.weights.start)))

    def scores(term: Any, source: Any, _: Any) -> Floats:
        alone = Scorer(weights._replace(terms=[term]), scorer.owner, 1)
        return alone.score([term.encoder.encode(source)], Output.JOINT)[0]

    return np.array(model._each_term(model._read(X, scorer), scorer, scores))


def possible_answers(model: NaiveBayes) -> Array:
    """The classes, then any fallback, in the type of `predict`'s array."""
    weights = weights_of(model)
    return weights.decision.labels(weights.classes)


def answers_as_column(model: NaiveBayes, labels: Array) -> Array:
    """For a column of one type: text, if the fallback is not of the classes' sort."""
    if not labels.dtype.hasobject or not model.min_probability or model.fallback is None:
        return labels
    return np.array(list(map(str, labels.tolist())), object)


def positions(model: NaiveBayes, classes: Array, predicted: Array) -> Array:
    """Of `predict`'s answers among some sorted classes; -1 for a fallback or a stranger."""
    return answering.positions(model, classes, predicted)


def encoded(model: NaiveBayes, X: Any) -> list[Any]:
    """The matrix that each term of its weights reads."""
    return model._encode(X, model._scorer())


# Several labels a row


def reader_of(model: Any) -> Any:
    """A model of one label a row that reads X as this one does, and is fitted if this one is."""
    if not isinstance(model, MultiLabel):
        return model
    if model._state is None:
        return model._inner
    reader, learnt = detached(model.model), model._state.statistics
    reader.costs = None
    reader._state = State(
        Statistics(learnt.classes, learnt.class_weights, learnt.likelihood, learnt.header)
    )
    return reader


def label_lists(model: MultiLabel, X: Any) -> list[list[Any]]:
    """What `predict` gives, as lists also if the model learnt from a matrix."""
    odds = model._scorer()
    return in_form(odds.of(X) > odds.bars, odds.classes, LISTS)


def label_odds(model: MultiLabel) -> LabelOdds:
    return model._scorer()


# The columns of a MixedNB


def named_kinds(model: MixedNB, columns: list[Any] | None = None) -> dict[Key, Any]:
    """Its `columns` parameter, checked: alone, or against a table's labels."""
    if columns is None:
        return dict(model._named_kinds())
    return model._named_by_key(
        Frame((1, len(columns)), Header.of_keys(columns), columns.__getitem__)
    )


def layout_of(model: MixedNB, frame: Frame) -> Layout:
    """The kinds and the pairs that a fit on these rows would have."""
    return model._layout(frame, None)


def column_sorts(model: MixedNB) -> dict[Key, str | None]:
    """What each column must hold; None if it is ignored."""
    likelihood: Any = model._fitted_state().statistics.likelihood
    sorts = {key: column.sort() for key, column in likelihood.columns.items()}
    return {key: sorts.get(key) for key in likelihood.layout.kinds}


def column_values(model: MixedNB) -> dict[Key, tuple[str, dict[str, Any]]]:
    """For each column of categories: what it holds, and each key's value."""
    with (state := model._fitted_state()).lock:
        likelihood: Any = state.statistics.likelihood
        columns = likelihood.columns.items()
        return {
            k: (own.sort(), own.values())
            for k, own in columns
            if isinstance(own, CategoryLikelihood)
        }


def column_log_likelihood(model: MixedNB, key: Key, values: Any) -> Floats:
    """(len(values), n_classes): what one column adds to the scores, at a weight of 1."""
    weights = weights_of(model)
    term = weights.terms[weights.layout.used().index(key)]._replace(factor=1.0)
    alone = Scorer(weights._replace(terms=[term], start=np.zeros(len(weights.classes))), "", 1)
    return alone.score([term.encoder.encode(ArrayColumn(np.asarray(values)))], Output.JOINT)[0]
