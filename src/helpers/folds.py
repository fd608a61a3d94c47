"""Cross-validation of BERWSVM and its baselines, all in the same folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from helpers.berwsvm import BERWSVM, MAX_ROWS
from helpers.messages import Refusal, unknown

MODELS = ["BERWSVM", "Unweighted SVM", "Softmax head", "Random forest", "TF-IDF"]
_C = 5.0  # with so wide a kernel, 1 cannot even fit labels that a sentence states outright


def usable(
    labels: ArrayLike, authors: ArrayLike | None = None, n: int = 5
) -> tuple[np.ndarray, pd.DataFrame]:
    """Which rows are in a group that can reach all n folds, and a table of the groups that cannot."""
    table = pd.DataFrame(
        {"group": np.asarray(labels), "author": None if authors is None else np.asarray(authors)}
    )
    groups = (
        table.groupby("group", dropna=False)["author"].agg(characters="size", authors="nunique").reset_index()
    )
    if authors is None:
        groups["authors"] = pd.NA
    reasons = {
        "no label": groups["group"].isna(),
        f"fewer than {n} characters": groups["characters"] < n,
        f"fewer than {n} authors": groups["authors"] < n,
    }
    groups["reason"] = np.select(list(reasons.values()), list(reasons), "")
    left_out = groups[groups["reason"] != ""].reset_index(drop=True)
    return ~table["group"].isin(left_out["group"]).to_numpy() & table["group"].notna().to_numpy(), left_out


def make_folds(labels: ArrayLike, authors: ArrayLike | None = None, seed: int = 0, n: int = 5) -> np.ndarray:
    """A fold from 0 to n - 1 for each row, stratified by label: by author, or without authors at random."""
    codes = pd.factorize(np.asarray(labels), sort=True)[0]
    groups = None if authors is None else pd.factorize(np.asarray(authors), sort=True)[0]
    if groups is not None and len(set(groups)) < n:
        raise Refusal(f"{n} folds by author need {n} authors, not {len(set(groups))}. Use random folds.")
    if np.unique(codes, return_counts=True)[1].max(initial=0) < n:
        raise Refusal(f"{n} folds need a group of {n} characters or more. Add books, or merge groups.")
    splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(
        n, shuffle=True, random_state=seed
    )
    folds = np.empty(len(codes), int)
    for fold, (_, test) in enumerate(splitter.split(codes, codes, groups)):
        folds[test] = fold
    return folds


def _classifier(model: str, beta: float, seed: int, rows: int) -> Any:
    """Baselines get class weights too, so that only the unweighted SVM shows what the weights do."""
    match model:
        case "BERWSVM":
            return BERWSVM(beta=beta, C=_C, random_state=seed)
        case "Unweighted SVM":
            return BERWSVM(beta=0, C=_C, class_weight=None, random_state=seed)
        case "Softmax head":
            softmax = LogisticRegression(C=0.01, class_weight="balanced", tol=3e-3, max_iter=1_000)
            return make_pipeline(StandardScaler(), softmax)
        case "Random forest":
            return RandomForestClassifier(
                60, min_samples_leaf=5, max_samples=min(rows, 600), class_weight="balanced", random_state=seed
            )
        case "TF-IDF":
            # The dual solver shares one random generator among threads, so it would not repeat.
            svm = LinearSVC(C=0.3, class_weight="balanced", dual=False, tol=1e-2)
            return make_pipeline(TfidfTransformer(sublinear_tf=True), svm)
    raise unknown("model", model, MODELS)


def _squared_distances(vectors: np.ndarray) -> np.ndarray:
    centred = (vectors - np.mean(vectors, axis=0)).astype(np.float32)  # Centring keeps float32 accurate.
    products = centred @ centred.T
    return products.diagonal()[:, None] + products.diagonal() - 2 * products


def cross_predict(
    features: Any,
    labels: ArrayLike,
    folds: ArrayLike,
    model: str = "BERWSVM",
    attributes: Any = None,
    beta: float = 1.0,
    seed: int = 0,
) -> np.ndarray:
    """Each row's label, as predicted by one of MODELS trained on the other folds.

    "Softmax head" (Equation 3) is meant for [CLS] vectors and "TF-IDF" for sparse word counts. Only BERWSVM
    uses `attributes` and `beta`. Scaling, word weights and the kernel's width come from the training folds.
    """
    names, y = np.unique(np.asarray(labels), return_inverse=True)
    features, folds = (
        features.tocsr() if hasattr(features, "tocsr") else np.asarray(features),
        np.asarray(folds),
    )
    if not features.shape[0] == len(y) == len(folds):
        raise Refusal(f"Give a label and a fold for each of the {features.shape[0]} rows of features.")
    is_svm = isinstance(_classifier(model, beta, seed, len(y)), BERWSVM)
    distances = _squared_distances(features) if is_svm and len(y) <= MAX_ROWS else None
    predictions = np.empty_like(y)

    def predict(fold: int) -> None:
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(np.unique(y[train])) < 2:
            raise Refusal(f"Outside fold K{fold + 1} there are not two groups to tell apart. Add books.")
        classifier, X = _classifier(model, beta, seed, len(train)), features
        if distances is not None:
            X = distances.take(train, axis=1)
            X /= -2 * (X.mean(axis=1)[train].mean() or 1)  # Equation 7, with BERWSVM's default σ.
            np.exp(X, out=X)
            classifier.set_params(kernel="precomputed")
        extra = {"attributes": np.asarray(attributes)[train]} if is_svm and attributes is not None else {}
        predictions[test] = classifier.fit(X[train], y[train], **extra).predict(X[test])

    # Two at a time: each holds its own kernel in memory.
    Parallel(n_jobs=2, require="sharedmem")(map(delayed(predict), np.unique(folds)))
    return names[predictions]


def fold_metrics(labels: ArrayLike, predictions: ArrayLike, folds: ArrayLike) -> pd.DataFrame:
    """Table 3 in percent: a row for each fold, and their average.

    Precision, recall and F1 are means over the groups present in the fold, which makes recall the balanced
    accuracy. `chance` is the balanced accuracy of always guessing one of those groups.
    """
    truth, guess = pd.factorize(np.concatenate([labels, predictions]))[0].reshape(2, -1)
    rows = {}
    for fold in np.unique(folds):
        y, guessed = truth[np.equal(folds, fold)], guess[np.equal(folds, fold)]
        precision, recall, f1, _ = precision_recall_fscore_support(
            y, guessed, labels=np.unique(y), average="macro", zero_division=0
        )
        rows[f"K{fold + 1}"] = [(y == guessed).mean(), precision, recall, f1, recall, 1 / len(np.unique(y))]
    columns = ["accuracy", "precision", "recall", "f1", "balanced_accuracy", "chance"]
    table = 100 * pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    table.loc["Average"] = table.mean()
    return table.reset_index(names="fold")


def cramers_v(a: ArrayLike, b: ArrayLike) -> float:
    """How far two sets of labels go together: 0 for independent, 1 when one gives the other away."""
    counts = pd.crosstab(np.asarray(a), np.asarray(b)).to_numpy()
    phi2 = (counts**2 / np.outer(counts.sum(1), counts.sum(0))).sum() - 1
    return float(np.sqrt(max(phi2, 0) / max(min(counts.shape) - 1, 1)))


def beta_tradeoff(
    features: Any,
    labels: ArrayLike,
    folds: ArrayLike,
    attributes: Any,
    betas: Sequence[float] = (0, 0.1, 1, 10, 100),
) -> pd.DataFrame:
    """What each beta costs in out-of-fold `balanced_accuracy` (percent), and buys in `dependence`.

    That is Cramér's V between the predictions and the other attributes, averaged over them.
    `dependence_of_labels` is the same for the true labels: below it, accuracy must suffer.
    """

    def dependence(of: ArrayLike) -> float:
        return float(np.mean([cramers_v(of, column) for _, column in pd.DataFrame(attributes).items()]))

    rows = []
    for beta in betas:
        predictions = cross_predict(features, labels, folds, attributes=attributes, beta=beta)
        accuracy = fold_metrics(labels, predictions, folds)["balanced_accuracy"].iloc[-1]
        rows.append([beta, accuracy, dependence(predictions), dependence(labels)])
    return pd.DataFrame(rows, columns=["beta", "balanced_accuracy", "dependence", "dependence_of_labels"])
