import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from helpers import folds as module
from helpers.berwsvm import BERWSVM
from helpers.folds import MODELS, beta_tradeoff, cramers_v, cross_predict, fold_metrics, make_folds, usable
from helpers.messages import Refusal
from helpers.paths import DATA


@pytest.fixture(scope="module")
def cast():
    cast, books = (
        pd.read_csv(DATA / "american" / f"{name}.csv", encoding="utf-8") for name in ("cast", "books")
    )
    return cast.merge(books, on="book")


def problem(n=200):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, n, p=[0.6, 0.25, 0.15])
    attribute = rng.random(n) < np.where(codes, 0.8, 0.2)
    counts = rng.poisson(1 + 4 * np.eye(8)[codes] + 4 * np.outer(attribute, np.eye(8)[5]))
    labels = np.array(["Working", "Middle", "Upper"])[codes]
    return counts.astype(float), labels, make_folds(labels), attribute


def test_folds_keep_an_author_together_and_spread_the_groups(cast):
    cast = cast[usable(cast["race"], cast["author"])[0]]
    folds = make_folds(cast["race"], cast["author"], seed=0)
    assert (pd.Series(folds).groupby(cast["author"].to_numpy()).nunique() == 1).all()
    counts = pd.crosstab(cast["race"].to_numpy(), folds)
    assert (counts.loc[["Black", "Indigenous", "Mixed", "White"]] > 0).all(axis=None)
    assert counts.sum().max() < 1.3 * counts.sum().min()
    assert np.array_equal(folds[::-1], make_folds(cast["race"][::-1], cast["author"][::-1], seed=0))


def test_random_folds_are_stratified_and_seeded(cast):
    folds = make_folds(cast["class"], None, seed=1)
    assert np.ptp(pd.crosstab(cast["class"], folds).to_numpy(), axis=1).max() <= 1
    assert np.array_equal(folds, make_folds(cast["class"], None, seed=1))
    assert not np.array_equal(folds, make_folds(cast["class"], None, seed=2))


def test_groups_too_small_for_the_folds_are_named():
    labels, authors = ["a"] * 5 + ["b"] * 6 + ["c"] * 2 + [None], [*"VWXYZ", *"VVVWWW", *"VW", "V"]
    mask, left_out = usable(labels, authors)
    assert mask.tolist() == [True] * 5 + [False] * 9
    assert left_out.to_numpy().tolist()[:2] == [
        ["b", 6, 2, "fewer than 5 authors"],
        ["c", 2, 2, "fewer than 5 characters"],
    ]
    assert usable(labels, None)[0].tolist() == [True] * 11 + [False] * 3
    with pytest.raises(Refusal, match="need 5 authors, not 2"):
        make_folds(labels[5:11], authors[5:11])


@pytest.mark.parametrize("model", MODELS)
def test_each_model_learns_a_planted_signal_and_never_sees_the_labels_of_its_fold(model):
    X, labels, folds, attribute = problem()
    X = sparse.csr_matrix(X) if model == "TF-IDF" else X
    predictions = cross_predict(X, labels, folds, model, attribute, beta=0.1)
    assert fold_metrics(labels, predictions, folds)["balanced_accuracy"].iloc[-1] > 65
    spoilt = cross_predict(X, np.where(folds == 0, "Upper", labels), folds, model, attribute, beta=0.1)
    assert np.array_equal(spoilt[folds == 0], predictions[folds == 0])


def test_shared_distances_predict_what_the_estimator_does(monkeypatch):
    X, labels, folds, attribute = problem()
    predictions, test = cross_predict(X + 1e4, labels, folds, attributes=attribute), folds == 2
    direct = BERWSVM().fit(X[~test], labels[~test], attribute[~test]).predict(X[test])
    assert np.array_equal(predictions[test], direct)
    monkeypatch.setattr(module, "MAX_ROWS", 10)
    assert np.array_equal(predictions, cross_predict(X, labels, folds, attributes=attribute))


def test_metrics_match_hand_worked_values_when_a_fold_lacks_a_group():
    table = fold_metrics([*"aaab", *"abc"], [*"aacb", *"aac"], [0, 0, 0, 0, 1, 1, 1]).set_index("fold")
    assert table.loc["K1"].tolist() == pytest.approx([75, 100, 250 / 3, 90, 250 / 3, 50])
    assert table.loc["K2"].tolist() == pytest.approx([200 / 3, 50, 200 / 3, 500 / 9, 200 / 3, 100 / 3])
    assert table.loc["Average", "precision"] == pytest.approx(75)


def test_beta_buys_independence_and_costs_accuracy():
    X, labels, folds, attribute = problem(500)
    none, strong = beta_tradeoff(X, labels, folds, attribute, betas=[0, 100]).itertuples()
    assert strong.dependence < 0.9 * none.dependence
    assert strong.balanced_accuracy < none.balanced_accuracy
    assert cramers_v([*"aabb"], [*"xyxy"]) == 0
    assert cramers_v([*"aabb"], [*"xxyy"]) == 1


def test_what_cannot_be_trained_is_refused():
    X, labels, folds, _ = problem()
    with pytest.raises(Refusal, match="Did you mean 'Random forest'"):
        cross_predict(X, labels, folds, "Random forrest")
    with pytest.raises(Refusal, match="not two groups"):
        cross_predict(X, ["Upper"] * len(X), folds)
