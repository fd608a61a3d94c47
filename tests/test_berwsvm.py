import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers.berwsvm import BERWSVM, BERWSVR, one_hot
from helpers.messages import Refusal


@parametrize_with_checks([BERWSVM(), BERWSVR(), BERWSVR(kernel="precomputed")])
def test_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def entangled(n, seed=0):
    """Vectors that show both a label and an attribute that goes with it."""
    rng = np.random.default_rng(seed)
    attribute = rng.random(n) < 0.4
    y = (rng.random(n) < np.where(attribute, 0.6, 0.2)).astype(int)
    return (
        rng.normal(size=(n, 4)) + np.outer(y, [1.5, 0, 0, 0]) + np.outer(attribute, [0, 2, 0, 0]),
        y,
        attribute,
    )


def primal(X, gamma):
    """Explicit features of the kernel, so that a problem can be solved without any kernel algebra."""
    values, vectors = np.linalg.eigh(rbf_kernel(X, gamma=gamma))
    return vectors * np.sqrt(values.clip(0))


def quadratic_programme(P, q, A, b):
    """The v that minimises v P v / 2 + q v subject to A v >= b."""
    solved = minimize(
        lambda v: v @ P @ v / 2 + q @ v,
        np.zeros(len(q)),
        jac=lambda v: P @ v + q,
        constraints={"type": "ineq", "fun": lambda v: A @ v - b, "jac": lambda v: A},
        method="SLSQP",
        options={"ftol": 1e-12, "maxiter": 1000},
    )
    assert (A @ solved.x - b).min() > -1e-6
    return solved.x


@pytest.mark.parametrize("beta", [0, 1, 20])
def test_classifier_solves_equation_2(beta):
    n, C = 40, 2.0
    X, y, attribute = entangled(n)
    F, H, sign = primal(X[:n], 0.3), one_hot(attribute), 2.0 * y - 1
    covariance = (H - H.mean(0)).T @ F / n
    P = np.zeros((2 * n + 1, 2 * n + 1))  # The variables are w, the intercept and the slacks.
    P[:n, :n] = np.eye(n) / (C * n) + 2 * beta * covariance.T @ covariance
    q = np.r_[np.zeros(n + 1), n / (2 * np.bincount(y)[y]) / n]
    A = np.block([[sign[:, None] * F, sign[:, None], np.eye(n)], [np.zeros((n, n + 1)), np.eye(n)]])
    v = quadratic_programme(P * n, q * n, A, np.r_[np.ones(n), np.zeros(n)])
    model = BERWSVM(beta=beta, C=C, gamma=0.3, tol=1e-5).fit(X, y, attribute)
    assert model.decision_function(X) == pytest.approx(F @ v[:n] + v[n], abs=1e-3)


def test_regressor_solves_equation_6():
    n, C, epsilon, rng = 30, 1.5, 0.2, np.random.default_rng(1)
    X, terms, weights = rng.normal(size=(n, 3)), rng.normal(size=(n, 2)), rng.uniform(0.5, 2, n)
    y = np.sin(X[:, 0]) + terms @ [3, -1] + rng.normal(0, 0.4, n)
    F = np.column_stack([primal(X, 0.3), terms, np.ones(n)])
    P = np.diag(np.r_[np.ones(n), np.zeros(n + 3)])  # Neither the terms nor the slacks are squared.
    A = np.block([[F, np.eye(n)], [-F, np.eye(n)], [0 * F, np.eye(n)]])
    b = np.r_[y - epsilon, -y - epsilon, np.zeros(n)]
    v = quadratic_programme(P, np.r_[np.zeros(n + 3), C * weights], A, b)
    model = BERWSVR(C=C, epsilon=epsilon, gamma=0.3, tol=1e-5).fit(X, y, terms, weights)
    assert model.predict(X, terms) == pytest.approx(F @ v[: n + 3], abs=1e-3)
    assert model.coef_ == pytest.approx(v[n : n + 2], abs=1e-3)


def test_without_attributes_it_is_a_weighted_svm():
    X, y, _ = entangled(200)
    plain = SVC(gamma=0.2, class_weight="balanced").fit(X, y)
    ours = BERWSVM(gamma=0.2).fit(X, y)
    assert ours.decision_function(X + 0.5) == pytest.approx(plain.decision_function(X + 0.5), abs=5e-3)


@pytest.mark.parametrize("n", [200, 1500])
def test_beta_loosens_the_tie_to_the_attribute_alike_at_any_size(n):
    X, y, attribute = entangled(n)
    unseen, _, its_attribute = entangled(1200, seed=1)
    none, moderate, strong = (
        np.cov(BERWSVM(beta=beta).fit(X, y, attribute).decision_function(unseen), its_attribute)[0, 1]
        for beta in (0, 1, 100)
    )
    assert 0.3 * none < moderate < 0.8 * none
    assert abs(strong) < 0.3 * none


def test_columns_that_share_a_kernel_match_separate_svrs_and_leave_it_unchanged():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 20))
    Y, K = X[:, :3] + rng.normal(size=(150, 3)), rbf_kernel(X)
    train = K[:100, :100].copy()
    ours = BERWSVR(kernel="precomputed").fit(train, Y[:100]).predict(K[100:, :100])
    for column in range(3):
        svr = SVR(kernel="precomputed", tol=1e-6).fit(K[:100, :100], Y[:100, column])
        assert ours[:, column] == pytest.approx(svr.predict(K[100:, :100]), abs=1e-3)
    assert np.array_equal(train, K[:100, :100])


def test_with_labels_as_terms_nothing_is_learnt_from_group_differences():
    X, _, attribute = entangled(200)
    terms = one_hot(attribute)  # Collinear with the intercept, as one-hot labels always are.
    level, raised = (BERWSVR().fit(X, X[:, 0] + gap * attribute, terms).predict(X) for gap in (0, 5))
    assert raised - raised.mean() == pytest.approx(level - level.mean(), abs=5e-3)


def test_past_the_limit_it_trains_on_a_seeded_stratified_sample_and_says_so(caplog):
    X, y, attribute = entangled(1000)
    y[7] = 2
    y[y == 1] = 3
    first, again, other = (BERWSVM(max_rows=100, random_state=s).fit(X, y, attribute) for s in (0, 0, 1))
    assert "stratified 100 of 1,000" in caplog.text
    assert np.bincount(y[first.rows_]) == pytest.approx(np.bincount(y) / 10, abs=2)
    assert 7 in first.rows_
    assert first.rows_.tolist() == again.rows_.tolist() != other.rows_.tolist()
    regressor = BERWSVR(kernel="precomputed", max_rows=100).fit(rbf_kernel(X, gamma=0.05), X[:, 0])
    assert len(regressor.rows_) == 100
    assert regressor.score(rbf_kernel(X, gamma=0.05), X[:, 0]) > 0.9


def test_bad_settings_and_mismatched_rows_are_refused():
    X, y, attribute = entangled(30)
    with pytest.raises(Refusal, match="beta is -1"):
        BERWSVM(beta=-1).fit(X, y)
    with pytest.raises(Refusal, match="29 rows of attributes"):
        BERWSVM().fit(X, y, attribute[1:])
    with pytest.raises(Refusal, match="29 rows of terms"):
        BERWSVR().fit(X, y, attribute[1:])
    with pytest.raises(Refusal, match="Did you mean 'rbf'"):
        BERWSVR(kernel="rfb").fit(X, y)
