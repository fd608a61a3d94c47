"""Simulated scores on the real design: who is in which book, by which author, with which labels."""

import numpy as np
import pandas as pd
import pytest

from helpers.calibration import false_positives, planted_power
from helpers.comparisons import compare, estimate, make_plan
from helpers.paths import DATA

CONTRASTS = pd.read_csv(DATA / "contrasts.csv", encoding="utf-8").assign(trait="score")


@pytest.fixture(scope="module")
def scores():
    cast, books = (
        pd.read_csv(DATA / "american" / f"{name}.csv", encoding="utf-8") for name in ("cast", "books")
    )
    table, rng = cast.merge(books, on="book"), np.random.default_rng(0)
    book = pd.factorize(table["book"], sort=True)[0]
    passages = rng.lognormal(3, 1, len(table)).clip(1, 48)
    skewed = rng.gamma(6, size=len(table)) - 6
    spread = np.sqrt(0.7 + 2 / passages) * rng.lognormal(0, 0.15, len(books))[book]
    return table.assign(
        score=skewed * spread + rng.normal(size=len(books))[book], period=table["year"] // 50 * 50
    )


@pytest.mark.parametrize("author_sd", [0, 0.25])
def test_false_positives_stay_near_five_percent_in_every_row_that_has_the_evidence(scores, author_sd):
    table = false_positives(scores, CONTRASTS, shuffles=2000, author_sd=author_sd)
    supported = table["status"] == "ok"
    assert table["rate"][table["authors"] >= 10].between(0.03, 0.07).all(), table
    # Under ten authors, the skew and spread of the particular books still show in the rate.
    assert table["rate"][supported].between(0.025, 0.08).all(), table
    assert table["group"][~supported].tolist() == ["Unknown", "Non-binary"]
    assert table["rate"][~supported].isna().all()


@pytest.mark.parametrize(
    "contrast", [("gender", "Female", "Male"), ("race", "Black", "White"), ("class", "Working", "Upper")]
)
def test_a_planted_effect_is_found_and_covered(scores, contrast):
    result = planted_power(scores, "score", *contrast, shuffles=2000)
    assert result["power"] >= 0.9
    assert 0.93 <= result["coverage"] <= 0.97


def test_comparisons_between_authors_are_calibrated_too(scores):
    periods = pd.DataFrame({"by": ["period"], "group": [1850], "against": [1900], "trait": ["score"]})
    assert 0.03 <= false_positives(scores, periods)["rate"][0] <= 0.07


def test_a_test_that_ignores_authors_is_caught_when_they_differ(scores):
    two = scores[scores["author"].isin(scores["author"].value_counts().index[:2])]
    calm, varied = (false_positives(two, CONTRASTS[2:3], author_sd=sd)["rate"].item() for sd in (0, 0.6))
    assert calm < 0.08 < 0.3 < varied


def test_a_real_effect_is_shuffled_away(scores):
    planted = scores.assign(score=scores["score"] + 5 * (scores["gender"] == "Female"))
    assert false_positives(planted, CONTRASTS[2:3])["rate"].item() < 0.08


@pytest.mark.parametrize(("by", "group"), [("race", "Indigenous"), ("period", "1900")])
def test_a_batch_is_the_arithmetic_of_compare(scores, by, group):
    batch = np.random.default_rng(0).normal(size=(3, len(scores)))
    one_by_one = [compare(scores.assign(score=row), "score", by, group)["p"] for row in batch]
    assert estimate(make_plan(scores, "score", by, group), batch).p == pytest.approx(one_by_one)


def test_rates_depend_on_the_seed_and_not_on_row_order(scores):
    first, turned, other = (
        false_positives(table, CONTRASTS[4:8], shuffles=200, seed=seed)
        for table, seed in [(scores, 0), (scores[::-1], 0), (scores, 1)]
    )
    assert first.equals(turned)
    assert not first.equals(other)


def test_a_trait_without_scores_says_so(scores):
    assert set(false_positives(scores, CONTRASTS.assign(trait="undefined"))["status"]) == {"no score"}
