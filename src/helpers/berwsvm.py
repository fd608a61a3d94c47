"""The paper's classifier (Equation 2) and regressor (Equations 4-11) as scikit-learn estimators."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_array, check_is_fitted, validate_data

from helpers.messages import Refusal, log, unknown

MAX_ROWS = 5_000  # The kernel is quadratic: 200 MB at this size, and a fit holds up to five of them.
CHUNK = 1_000
MAX_STEPS = 10_000


def training_rows(strata: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Every row or, past `most`, a seeded sample spread evenly over the sorted strata."""
    if len(strata) <= most:
        return np.arange(len(strata))
    log.warning(f"Too many rows for the kernel: training on a stratified {most:,} of {len(strata):,}.")
    order = np.lexsort((np.random.default_rng(seed).random(len(strata)), strata))
    return np.sort(order[np.linspace(0, len(strata) - 1, most).round().astype(int)])


def one_hot(attributes: Any) -> np.ndarray:
    """H: a column of noughts and ones for each label of each attribute."""
    return pd.get_dummies(pd.DataFrame(attributes).astype(str)).to_numpy(float)


class _KernelMachine(BaseEstimator):
    kernel: str
    gamma: float | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _training_kernel(
        self, X: np.ndarray, rows: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """Equation 7, where gamma is 1 / 2σ²: by default σ² is the mean squared distance between rows."""
        self.rows_ = rows
        if self.kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise Refusal(f"A precomputed kernel must be square, not {X.shape[0]} by {X.shape[1]}.")
            return X if len(rows) == len(X) else X[np.ix_(rows, rows)]
        if self.kernel != "rbf":
            raise unknown("kernel", self.kernel, ["rbf", "precomputed"])
        self.vectors_ = X[rows].astype(float)
        centred = self.vectors_ - np.average(self.vectors_, axis=0, weights=weights)
        self.gamma_ = self.gamma or 0.25 / (np.average(centred**2, axis=0, weights=weights).sum() or 1)
        return rbf_kernel(self.vectors_, gamma=self.gamma_)

    def _kernel_chunks(self, X: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        for chunk in gen_batches(len(X), CHUNK):
            if self.kernel == "precomputed":
                yield X[chunk] if len(self.rows_) == X.shape[1] else X[chunk][:, self.rows_]
            else:
                yield rbf_kernel(X[chunk], self.vectors_, gamma=self.gamma_)


class BERWSVM(ClassifierMixin, _KernelMachine):
    """A support vector classifier with class weights n / (k n_c) and the hybrid loss of Equation 2.

    For each pair of classes the decision function f minimises

        ‖w‖² / 2Cn  +  Σ weight · hinge / n  +  beta · Σ cov(f, H)²

    where H is the one-hot form of the other group attributes. The paper leaves this last term open. Both
    losses are means, so a beta means the same at any n: 0 is a plain weighted SVM, 1 is moderate, and past
    100 little more changes. Prediction needs no attributes.
    """

    def __init__(
        self,
        beta: float = 1.0,
        C: float = 1.0,
        gamma: float | None = None,
        class_weight: str | dict | None = "balanced",
        kernel: str = "rbf",
        tol: float = 1e-3,
        max_rows: int = MAX_ROWS,
        random_state: int = 0,
    ) -> None:
        self.beta = beta
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.kernel = kernel
        self.tol = tol
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, attributes: Any = None) -> Self:
        """Train on vectors X and labels y; `attributes` has a column of labels for each other grouping."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        if not self.beta >= 0:
            raise Refusal(f"beta is {self.beta}. Give 0 (no bias loss) or more.")
        self.classes_, first, codes = np.unique(y, return_index=True, return_inverse=True)
        # A sample must not lose the rarest class.
        rows = np.union1d(training_rows(codes, self.max_rows, self.random_state), first)
        kernel, n = self._training_kernel(X, rows).astype(float, copy=False), len(rows)
        H = one_hot(attributes) if attributes is not None and self.beta else np.empty((len(y), 0))
        if len(H) != len(y):
            raise Refusal(f"There are {len(y)} labels but {len(H)} rows of attributes. Give a row for each.")
        # With beta folded into Z, Equation 2 is an ordinary SVM on K - K Z (I + Zᵀ K Z)⁻¹ Zᵀ K.
        self.Z_ = (H[rows] - H[rows].mean(axis=0)) / n * np.sqrt(2 * self.beta * self.C * n)
        ZK = self.Z_.T @ kernel
        self.correction_ = np.linalg.solve(np.eye(len(ZK)) + ZK @ self.Z_, ZK)
        self.svm_ = SVC(kernel="precomputed", C=self.C, class_weight=self.class_weight, tol=self.tol)
        self.svm_.set_params(break_ties=True).fit(self._hybrid(kernel), y[rows])
        return self

    def _hybrid(self, kernel: np.ndarray) -> np.ndarray:
        return kernel - kernel @ self.Z_ @ self.correction_ if self.Z_.size else kernel

    def decision_function(self, X: Any) -> np.ndarray:
        return np.concatenate([self.svm_.decision_function(self._hybrid(k)) for k in self._kernel_chunks(X)])

    def predict(self, X: Any) -> np.ndarray:
        return np.concatenate([self.svm_.predict(self._hybrid(k)) for k in self._kernel_chunks(X)])


class BERWSVR(MultiOutputMixin, RegressorMixin, _KernelMachine):
    """Semiparametric ε-insensitive support vector regression: Equations 4-11, with C for D / K.

    This is SVR on the kernel K + λ ΦΦᵀ in the limit of large λ, where the parametric terms Φ go
    unpenalised. Several columns of y share one factorised kernel, so sixteen cost little more than one.
    """

    def __init__(
        self,
        C: float = 1.0,
        epsilon: float = 0.1,
        gamma: float | None = None,
        kernel: str = "rbf",
        tol: float = 1e-4,
        max_rows: int = MAX_ROWS,
        random_state: int = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.gamma = gamma
        self.kernel = kernel
        self.tol = tol
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, terms: Any = None, sample_weight: Any = None) -> Self:
        """Train on vectors X and targets y; `terms` is Φ, a column of numbers for each parametric term."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], multi_output=True, y_numeric=True)
        weights = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        targets = y.reshape(len(y), -1).astype(float)
        rows = np.flatnonzero(weights)
        rows = rows[training_rows(targets[rows].mean(axis=1), self.max_rows, self.random_state)]
        kernel = self._training_kernel(X, rows, weights[rows]).astype(float)  # A copy, for _solve to spoil.
        terms = np.empty((len(y), 0)) if terms is None else _terms(terms, len(y))
        # Centred, so that a prediction without terms is that for a row with average ones.
        self.terms_mean_ = np.average(terms[rows], axis=0, weights=weights[rows])
        basis = np.column_stack([np.ones(len(rows)), terms[rows] - self.terms_mean_])
        dual, coef = self._solve(kernel, targets[rows], basis, weights[rows])
        if y.ndim == 1:
            dual, coef = dual[:, 0], coef[:, 0]
        self.dual_coef_, self.intercept_, self.coef_ = dual, coef[0], coef[1:]
        return self

    def _solve(
        self, kernel: np.ndarray, y: np.ndarray, basis: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Equation 8 by ADMM: alternate a ridge fit that keeps Φᵀα = 0 with a clip to ±C.

        libsvm takes one column at a time, and crawls when λ is large.
        """
        share = weights / weights.sum()
        scale = np.sqrt(share @ (y - share @ y) ** 2).mean() or 1.0
        variance = share @ kernel.diagonal() - share @ kernel @ share
        rho = 0.6 * np.sqrt(max(variance, 1e-6) * scale / self.C)  # Sets the speed, never the answer.
        ridge, bound = (rho / weights)[:, None], (self.C * weights)[:, None]
        kernel[np.diag_indices_from(kernel)] += ridge[:, 0]
        inverse = np.linalg.inv(kernel)
        leverage = inverse @ basis
        to_coef = np.linalg.pinv(basis.T @ leverage, rtol=1e-10, hermitian=True) @ leverage.T
        inverse -= leverage @ to_coef
        clipped, excess, tube = np.zeros_like(y), np.zeros_like(y), self.epsilon / ridge
        for _ in range(MAX_STEPS):
            target = y + ridge * (clipped - excess)
            dual = inverse @ target
            if np.abs(ridge * (dual - clipped)).max() < self.tol * scale:
                break
            excess += 1.7 * dual - 0.7 * clipped  # Over-relaxation nearly halves the steps.
            clipped = np.clip(excess - np.clip(excess, -tube, tube), -bound, bound)
            excess -= clipped
        else:
            log.warning(f"The regressor had not settled after {MAX_STEPS:,} steps. Lower C or raise tol.")
        return dual, to_coef @ target

    def predict(self, X: Any, terms: Any = None) -> np.ndarray:
        """Equation 9. Without `terms` the parametric part is left out."""
        fitted = np.concatenate([k @ self.dual_coef_ for k in self._kernel_chunks(X)]) + self.intercept_
        if terms is None:
            return fitted
        return fitted + (_terms(terms, len(fitted)) - self.terms_mean_) @ self.coef_


def _terms(terms: Any, rows: int) -> np.ndarray:
    terms = check_array(terms, dtype=float, ensure_2d=False, input_name="terms")
    if len(terms) != rows:
        raise Refusal(f"There are {rows} vectors but {len(terms)} rows of terms. Give a row for each.")
    return terms.reshape(rows, -1)
