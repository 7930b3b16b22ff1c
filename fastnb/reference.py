"""The five models in plain NumPy and SciPy: the tests' oracle and the benchmarks' baseline.

They take valid input on trust, and share no code with the rest of the package.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]

Array = NDArray[Any]


def _log(values: Any) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _ratio(part: Any, whole: Any, otherwise: Any) -> Array:
    """part / whole, and `otherwise` where the whole is zero."""
    return np.where(whole == 0, otherwise, part / np.where(whole == 0, 1, whole))


def _dense(X: Any) -> Array:
    return X.toarray() if scipy.sparse.issparse(X) else X


def _product(X: Any, weights: Array) -> Array:
    """X @ weights.T, in which 0 * infinity is 0. The infinite weights share one sign."""
    infinite = np.isinf(weights)
    if not infinite.any():
        return X @ weights.T
    scores = X @ np.where(infinite, 0, weights).T
    scores[X @ infinite.T.astype(np.float64) > 0] = weights[infinite][0]
    return scores


@dataclass(kw_only=True, eq=False)
class _Model(ABC):
    temperature: float = 1.0
    costs: Any = None
    min_probability: float = 0.0
    fallback: Any = None

    @abstractmethod
    def _learn(self, X: Any, codes: Array, weights: Array) -> None:
        """Set the fitted attributes from each row's class number and weight."""

    @abstractmethod
    def _prior(self) -> Array:
        """P(class)."""

    @abstractmethod
    def _joint(self, X: Any) -> Array:
        """log P(row, class)."""

    def _matrix(self, X: Any) -> Any:
        return scipy.sparse.csr_array(X) if scipy.sparse.issparse(X) else np.asarray(X)

    def _class_sums(self, X: Any, codes: Array, weights: Array) -> Array:
        """The weighted sum of each class's rows."""
        n_rows, n_classes = len(codes), len(self.classes_)
        members = scipy.sparse.csc_array(
            (weights, codes, np.arange(n_rows + 1)), shape=(n_classes, n_rows)
        )
        if scipy.sparse.issparse(X):
            return (members.tocsr() @ X).toarray()
        return members @ X

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone."""
        self.classes_: Array
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, float)
        self.class_count_ = np.bincount(codes, weights)
        if weights.all():
            self._learn(self._matrix(X), codes, weights)
        else:  # a row without weight is no row
            rows, X = np.flatnonzero(weights), _Model._matrix(self, X)
            self._learn(self._matrix(X[rows]), codes[rows], weights[rows])
        return self

    def predict_joint_log_proba(self, X: Any) -> Array:
        """log P(row, class), rows by classes."""
        return self._joint(self._matrix(X))

    def _scores(self, X: Any) -> Array:
        """The joint scores, but the prior decides among classes that tie at an infinity."""
        scores = self.predict_joint_log_proba(X)
        if not np.isfinite(scores).all():
            best = scores.max(axis=1)
            rows = np.isinf(best)
            tied = scores[rows] == best[rows, None]
            shares = tied * self._prior()
            scores[rows] = _log(np.where(shares.any(axis=1, keepdims=True), shares, tied))
        return scores

    def _below_best(self, X: Any) -> Array:
        scores = self._scores(X)
        scores -= scores.max(axis=1, keepdims=True)
        scores /= self.temperature
        return scores

    def predict(self, X: Any) -> Array:
        """Each row's label of greatest cost times probability, or the fallback if unsure."""
        if not (self.costs or self.min_probability):
            return self.classes_[self._scores(X).argmax(axis=1)]
        costs = [(self.costs or {}).get(label, 1) for label in self.classes_.tolist()]
        chosen = ((probabilities := self.predict_proba(X)) * costs).argmax(axis=1)
        is_unsure = probabilities[np.arange(len(chosen)), chosen] < self.min_probability
        return np.where(is_unsure, self.fallback, self.classes_[chosen].astype(object))

    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, rows by classes."""
        odds = np.exp(self._below_best(X))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        scores = self._below_best(X)
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
        return scores


@dataclass(kw_only=True, eq=False)
class _Discrete(_Model):
    alpha: Any = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: Any = None

    def _alpha(self) -> Array:
        return np.maximum(self.alpha, 0.0 if self.force_alpha else 1e-10)

    def _prior(self) -> Array:
        if self.class_prior is not None:
            return np.asarray(self.class_prior, float)
        counts = self.class_count_ if self.fit_prior else np.ones(len(self.classes_))
        return counts / counts.sum()

    def _log_shares(self, counts: Array) -> Array:
        smoothed = counts + self._alpha()
        totals = smoothed.sum(axis=1, keepdims=True)
        smoothed /= np.where(totals == 0, 1, totals)
        return _log(smoothed)


class MultinomialNB(_Discrete):
    """P(feature | class) = (count + alpha) / (the class's total of those)."""

    def _learn(self, X: Any, codes: Array, weights: Array) -> None:
        self.feature_count_ = self._class_sums(X, codes, weights)
        self.feature_log_prob_ = self._log_shares(self.feature_count_)

    def _joint(self, X: Any) -> Array:
        return _product(X, self.feature_log_prob_) + _log(self._prior())


@dataclass(kw_only=True, eq=False)
class ComplementNB(_Discrete):
    """A feature weighs -log P(feature | every other class)."""

    norm: bool = False

    def _learn(self, X: Any, codes: Array, weights: Array) -> None:
        self.feature_count_ = self._class_sums(X, codes, weights)
        self.feature_all_ = self.feature_count_.sum(axis=0)
        self.feature_log_prob_ = -self._log_shares(self.feature_all_ - self.feature_count_)
        if self.norm:
            # As alpha falls to 0, a class's infinite weights come to share the whole sum.
            infinite = np.isinf(self.feature_log_prob_)
            sizes = np.where(infinite.any(axis=1, keepdims=True), infinite, self.feature_log_prob_)
            lone = float(X.shape[1] == 1)  # one feature has the whole sum, though that is 0
            self.feature_log_prob_ = _ratio(sizes, sizes.sum(axis=1, keepdims=True), lone)

    def _joint(self, X: Any) -> Array:
        scores = _product(X, self.feature_log_prob_)
        scores[:, self.class_count_ == 0] = -np.inf
        return scores + _log(self._prior()) if len(self.classes_) == 1 else scores


@dataclass(kw_only=True, eq=False)
class BernoulliNB(_Discrete):
    """P(present | class) = (count + alpha) / (rows that have the feature observed + 2 alpha)."""

    binarize: float | None = 0.0

    def _present_and_missing(self, X: Any) -> tuple[Any, Any]:
        """Two matrices laid out like X; the second is None if no cell is missing."""
        is_sparse = scipy.sparse.issparse(X)
        if is_sparse and not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()

        def like_x(cells: Array) -> Any:
            cells = cells.astype(np.float64)
            return type(X)((cells, X.indices, X.indptr), shape=X.shape) if is_sparse else cells

        values = X.data if is_sparse else X
        missing = np.isnan(values)
        if self.binarize is None:
            present = np.where(missing, 0, values)
        else:
            present = values > np.float64(self.binarize)
        return like_x(present), like_x(missing) if missing.any() else None

    def _learn(self, X: Any, codes: Array, weights: Array) -> None:
        present, missing = self._present_and_missing(X)
        self.feature_count_ = self._class_sums(present, codes, weights)
        observed = self.class_count_[:, None]
        if missing is not None:
            observed = observed - self._class_sums(missing, codes, weights)
        alpha = self._alpha()
        shares = _ratio(self.feature_count_ + alpha, observed + 2 * alpha, 0.5)
        self.feature_log_prob_, self._log_absent = _log(shares), _log(np.maximum(1 - shares, 0))

    def _joint(self, X: Any) -> Array:
        present, missing = self._present_and_missing(X)
        # Start from a row with every feature absent, so that sparse rows stay sparse.
        certain = np.isinf(self._log_absent)
        log_absent = np.where(certain, 0, self._log_absent)
        scores = _product(present, self.feature_log_prob_ - log_absent)
        scores += log_absent.sum(axis=1) + _log(self._prior())
        if missing is not None:
            scores -= missing @ log_absent.T
        if certain.any():
            not_absent = present if missing is None else present + missing
            scores[not_absent @ certain.T.astype(np.float64) < certain.sum(axis=1)] = -np.inf
        return scores


@dataclass(kw_only=True, eq=False)
class CategoricalNB(_Discrete):
    """P(code | class) = (count + alpha) / (the column's observed total + alpha * categories)."""

    min_categories: Any = None
    unseen: str = "smooth"

    def _matrix(self, X: Any) -> Array:
        """One row for each column, holding code + 1, or 0 for a missing cell."""
        X = np.asarray(_dense(X))
        if X.dtype.kind == "f":
            X = np.nan_to_num(X, nan=-1)
        slots = X.T.astype(np.intp, order="C")
        slots += 1
        return slots

    def _learn(self, X: Array, codes: Array, weights: Array) -> None:
        least = 1 if self.min_categories is None else self.min_categories
        self.n_categories_ = np.maximum(X.max(axis=1), least)
        n_classes, alpha = len(self.classes_), self._alpha()
        self.category_count_, self.feature_log_prob_, self._tables = [], [], []
        for slots, width in zip(X, self.n_categories_, strict=True):
            cells = np.bincount(slots * n_classes + codes, weights, (width + 1) * n_classes)
            counts = cells.reshape(-1, n_classes)[1:]
            totals = counts.sum(axis=0) + alpha * width
            seen = _log(_ratio(counts + alpha, totals, 1 / width))
            skipped = np.zeros(n_classes)
            unseen = _log(_ratio(alpha, totals, 1 / width)) if self.unseen == "smooth" else skipped
            self.category_count_.append(counts.T)
            self.feature_log_prob_.append(seen.T)
            self._tables.append(np.vstack([skipped, seen, unseen]))

    def _joint(self, X: Array) -> Array:
        if self.unseen == "error" and (X.max(axis=1) > self.n_categories_).any():
            raise ValueError("X has an unseen category.")
        scores = np.tile(_log(self._prior()), (X.shape[1], 1))
        for slots, table in zip(X, self._tables, strict=True):
            scores += table.take(slots, axis=0, mode="clip")
        return scores


@dataclass(kw_only=True, eq=False)
class GaussianNB(_Model):
    """Each feature is normal within a class."""

    priors: Any = None
    var_smoothing: float = 1e-9

    def _matrix(self, X: Any) -> Array:
        return np.asarray(_dense(X), np.float64)

    def _prior(self) -> Array:
        if self.priors is not None:
            return np.asarray(self.priors, float)
        return self.class_count_ / self.class_count_.sum()

    def _learn(self, X: Array, codes: Array, weights: Array) -> None:
        missing = np.isnan(X)
        if missing.any():
            X = np.where(missing, 0, X)
            observed = self._class_sums(~missing, codes, weights)
            spread = np.ma.array(X, mask=missing).var(axis=0).filled(0)
        else:
            observed, spread = self.class_count_[:, None], X.var(axis=0)
        mean = _ratio(self._class_sums(X, codes, weights), observed, 0.0)
        squares = X - mean[codes]
        squares *= squares
        squares[missing] = 0
        variance = _ratio(self._class_sums(squares, codes, weights), observed, 0.0)
        self.epsilon_ = self.var_smoothing * spread.max()
        self.theta_, self.var_ = mean, variance + self.epsilon_

        # A class with no value for a column borrows the moments of all classes together.
        shares = _ratio(observed, observed.sum(axis=0), 0.0)
        pooled_mean = (shares * mean).sum(axis=0)
        pooled_variance = (shares * (variance + (mean - pooled_mean) ** 2)).sum(axis=0)
        self._mean = np.where(observed > 0, mean, pooled_mean)
        variance = np.where(observed > 0, variance, pooled_variance) + self.epsilon_
        # A point mass is scored as a very narrow bell.
        self._variance = np.where(variance == 0, 1e-30 * (spread.max() or 1), variance)
        self._ignored = observed.sum(axis=0) == 0

    def _joint(self, X: Array) -> Array:
        skipped = np.isnan(X) | self._ignored
        log_scales = np.log(2 * np.pi * self._variance)
        has_skipped = skipped.any()
        sums = np.empty((len(X), len(self.classes_)))
        sums[:] = ~skipped @ log_scales.T if has_skipped else log_scales.sum(axis=1)
        squares = np.empty_like(X)
        # Expanding the square would give one matrix product, but loses the digits of a large mean.
        for at, (mean, variance) in enumerate(zip(self._mean, self._variance, strict=True)):
            np.square(np.subtract(X, mean, out=squares), out=squares)
            if has_skipped:
                squares[skipped] = 0
            sums[:, at] += squares @ (1 / variance)
        return _log(self._prior() * (self.class_count_ > 0)) - 0.5 * sums
