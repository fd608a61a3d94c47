import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from helpers.comparisons import (
    author_effects,
    books_left_out,
    compare,
    corrected,
    intersections,
    leave_one_author_out,
)
from helpers.messages import Refusal

NUMBERS = ["effect", "low", "high", "p"]
WOMEN = ("warmth", "gender", "Female", "Male")


def corpus(authors=8, size=30, seed=0):
    """Two books an author, whose means differ, and no difference between any groups."""
    rng, n = np.random.default_rng(seed), authors * 2 * size
    book = np.arange(n) // size
    return pd.DataFrame(
        {
            "book": [f"book {b}" for b in book],
            "author": [f"Author {b // 2}" for b in book],
            "period": np.where(book // 2 % 2, 1900, 1850),
            "gender": rng.choice(["Female", "Male", "Unknown"], n, p=[0.4, 0.55, 0.05]),
            "race": rng.choice(["Black", "White", "Mixed"], n),
            "warmth": rng.normal(size=n) + rng.normal(0, 0.5, authors * 2)[book],
        }
    )


def numbers(result):
    return result[NUMBERS].tolist()


def test_equal_casts_give_a_t_test_over_the_authors():
    scores = corpus().assign(gender=["Female", "Male", "Male"] * 160)
    means = scores.pivot_table("warmth", "author", "gender") / scores["warmth"].std()
    gaps = means["Female"] - means["Male"]
    test = stats.ttest_1samp(gaps, 0)
    assert numbers(compare(scores, *WOMEN)) == pytest.approx(
        [gaps.mean(), *test.confidence_interval(), test.pvalue]
    )


def test_an_authors_effect_is_that_of_a_regression_with_a_mean_for_each_book():
    scores = corpus()
    scores["woman"], known = (scores["gender"] == "Female") * 1.0, scores["gender"] != "Unknown"
    forest = author_effects(scores, *WOMEN)
    fit = smf.ols("warmth ~ woman + book", scores[known & (scores["author"] == "Author 3")]).fit()
    assert forest["effect"][3] == pytest.approx(fit.params["woman"] / scores["warmth"].std())
    result = compare(scores, *WOMEN)
    assert forest["effect"] @ forest["weight"] == pytest.approx(result["effect"])
    assert forest["characters_group"].sum() == result["characters_group"] == scores["woman"].sum()


def test_a_difference_between_books_is_not_taken_for_one_between_groups():
    scores, rng = corpus(20), np.random.default_rng(1)
    late = scores["period"] == 1900
    scores["gender"] = np.where(rng.random(len(scores)) < np.where(late, 0.8, 0.2), "Female", "Male")
    scores["warmth"] += 3 * late
    assert abs(compare(scores, *WOMEN)["effect"]) < 0.1


def test_tau_shows_how_much_authors_differ():
    scores = corpus(30)
    gap = np.where(scores["period"] == 1900, 0.8, -0.8) * (scores["gender"] == "Female")
    varied = scores.assign(warmth=scores["warmth"] + gap)
    assert compare(scores, *WOMEN)["tau"] < 0.2
    assert compare(varied, *WOMEN)["tau"] == pytest.approx(0.8 / varied["warmth"].std(), abs=0.15)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 10**6), st.sampled_from([2, 7]), st.sampled_from([WOMEN[1:], ("period", "1850", "1900")])
)
def test_swapping_sides_flips_the_sign_and_neither_row_order_nor_scale_matters(seed, authors, contrast):
    scores, (by, group, against) = corpus(authors, seed=seed), contrast
    effect, low, high, p = numbers(compare(scores, "warmth", by, group, against))
    assert low < effect < high
    assert numbers(compare(scores, "warmth", by, against, group)) == [-effect, -high, -low, p]
    moved = scores.assign(warmth=scores["warmth"] * 0.01 + 7).sample(frac=1, random_state=seed)
    assert numbers(compare(moved, "warmth", by, group, against)) == pytest.approx([effect, low, high, p])


def test_labels_are_text_however_they_were_typed_or_saved():
    scores = corpus()
    messy = scores.astype({"period": float})
    messy.loc[::2, "gender"] = " " + messy["gender"].str.upper()
    messy.loc[scores["gender"] == "Unknown", "gender"] = ""
    messy = pd.read_csv(io.StringIO(messy.to_csv(index=False)))
    assert numbers(compare(messy, "Warmth", "Gender ", "female", np.nan)) == pytest.approx(
        numbers(compare(scores, *WOMEN))
    )
    assert numbers(compare(messy, "warmth", "period", "1850")) == pytest.approx(
        numbers(compare(scores, "warmth", "period", 1850, 1900))
    )


def test_a_side_may_be_several_labels_and_unknown_only_when_asked_for():
    scores = corpus()
    joined = numbers(compare(scores, "warmth", "race", "Black | Mixed"))
    assert joined == numbers(compare(scores, "warmth", "race", ["Mixed", "Black"], "White"))
    unknown = compare(scores, "warmth", "gender", "Unknown")
    assert unknown["characters_group"] == (scores["gender"] == "Unknown").sum()


def test_characters_without_a_score_are_dropped():
    scores = corpus()
    gaps = scores.assign(warmth=scores["warmth"].where(scores.index % 3 > 0))
    assert compare(gaps, *WOMEN).equals(compare(gaps.dropna(), *WOMEN))


def test_books_that_lack_a_side_are_named():
    scores = corpus()
    scores.loc[scores["book"] == "book 5", "gender"] = "Male"
    assert "left out for lacking a side: book 5." in compare(scores, *WOMEN)["note"]
    assert books_left_out(scores, *WOMEN) == ["book 5"]


@pytest.mark.parametrize(
    ("women", "reason"), [(range(0, 480, 55), "needs 10 characters"), (range(0, 120, 2), "needs 3 authors")]
)
def test_too_little_evidence_gives_the_counts_and_no_effect(women, reason):
    scores = corpus().assign(gender="Male")
    scores.loc[women, "gender"] = "Female"
    result = compare(scores, *WOMEN)
    assert (result["status"], result["characters_group"]) == ("too few", len(women))
    assert np.isnan(numbers(result)).all()
    assert reason in result["note"]


@pytest.mark.parametrize(
    "scores", [corpus()[:0], corpus().assign(warmth=np.nan), corpus().assign(warmth=0.1)]
)
def test_a_table_with_nothing_to_compare_says_too_few_everywhere(scores):
    assert compare(scores, *WOMEN)["status"] == "too few"
    assert author_effects(scores, *WOMEN).empty
    assert "ok" not in leave_one_author_out(scores, *WOMEN)["status"].tolist()
    assert "ok" not in intersections(scores, "warmth")["status"].tolist()


def test_a_label_that_nobody_has_is_answered_with_those_there_are():
    result = compare(corpus(), "warmth", "gender", "Non-binary")
    assert result["status"] == "too few"
    assert "the labels are: Female, Male, Unknown" in result["note"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("wramth", "gender", "Male"), "Did you mean 'warmth'"),
        (("warmth", "gendre", "Male"), "Did you mean 'gender'"),
        (("race", "gender", "Male"), "must hold numbers"),
        (("warmth", "race", "Black|Mixed", "mixed"), "Mixed is on both sides"),
        (("warmth", "race", " "), "No group"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(Refusal, match=message):
        compare(corpus(), *arguments)


def test_one_book_gets_a_t_test_that_claims_nothing_more():
    scores = corpus(size=60)[:60]
    result = compare(scores, *WOMEN)
    test = stats.ttest_ind(*(scores["warmth"][scores["gender"] == side] for side in WOMEN[2:]))
    assert (result["design"], result["p"]) == ("these characters only", pytest.approx(test.pvalue))
    assert "claims nothing more" in result["note"]


def test_periods_are_compared_as_a_t_test_between_authors():
    scores = corpus()
    result = compare(scores, "warmth", "period", "1900")
    means = scores.groupby(["period", "author"])["warmth"].mean() / scores["warmth"].std()
    test = stats.ttest_ind(means[1900], means[1850])
    assert result["design"] == "between authors"
    assert numbers(result)[1:] == pytest.approx([*test.confidence_interval(), test.pvalue])
    assert author_effects(scores, "warmth", "period", "1900").empty


def test_authors_with_a_book_in_each_period_are_their_own_controls():
    scores = corpus().assign(period=np.tile(np.repeat([1850, 1900], 30), 8))
    means = scores.pivot_table("warmth", "author", "period")
    paired = stats.ttest_rel(means[1900], means[1850])
    assert compare(scores, "warmth", "period", "1900")["p"] == pytest.approx(paired.pvalue)


@pytest.mark.parametrize("authors", [2, 20])
@pytest.mark.parametrize(("by", "group"), [("gender", "Female"), ("period", "1900")])
@pytest.mark.parametrize("option", [{"holding": "wealth"}, {"adjusting": "wealth"}])
def test_a_gap_that_comes_from_another_column_goes_when_that_is_fixed(authors, by, group, option):
    scores, rng = corpus(authors, size=100), np.random.default_rng(2)
    scores["wealth"] = rng.binomial(2, np.where(scores[by].astype(str) == group, 0.7, 0.3))
    scores["warmth"] = 2 * scores["wealth"] + rng.normal(size=len(scores))
    assert compare(scores, "warmth", by, group)["low"] > 0.6
    assert abs(compare(scores, "warmth", by, group, **option)["effect"]) < 0.15


def test_adjusting_one_book_is_an_analysis_of_covariance():
    scores = corpus(size=60)[:60].query("gender != 'Unknown'")
    scores["rating"] = np.random.default_rng(3).normal(size=len(scores)) + (scores["gender"] == "Male")
    fit = smf.ols("warmth ~ gender + rating", scores).fit()
    assert compare(scores, *WOMEN, adjusting="rating")["p"] == pytest.approx(fit.pvalues["gender[T.Male]"])


@pytest.mark.parametrize(("by", "group"), [("gender", "Female"), ("period", "1900")])
def test_adjusting_for_the_grouping_itself_is_refused(by, group):
    scores = corpus()
    with pytest.raises(Refusal, match="repeats the grouping"):
        compare(scores.assign(same=scores[by].astype(str) == group), "warmth", by, group, adjusting="same")


def test_leaving_out_authors_shows_the_one_who_carries_an_effect():
    scores = corpus()
    scores["warmth"] += 4 * ((scores["author"] == "Author 2") & (scores["gender"] == "Female"))
    table = leave_one_author_out(scores, *WOMEN).set_index("left_out")
    assert table["effect"].idxmin() == "Author 2"
    assert table["authors"].tolist() == [7] * 8
    assert set(leave_one_author_out(corpus(3), *WOMEN)["status"]) == {"too few"}


def test_holm_counts_only_the_tests_that_were_made():
    assert corrected([0.01, np.nan, 0.04, 0.03]) == pytest.approx([0.03, np.nan, 0.06, 0.06], nan_ok=True)
    assert np.isnan(corrected([np.nan])).all()


@pytest.mark.parametrize("extra", [0, 1])
def test_an_intersection_is_more_than_its_parts_only_when_planted_so(extra):
    scores = corpus(30)
    scores.loc[:3, ["race", "gender"]] = ["Asian", "Female"]
    black, women = scores["race"] == "Black", scores["gender"] == "Female"
    scores["warmth"] += 1.0 * black + women + extra * (black & women)
    table = intersections(scores, "warmth").set_index(["race", "gender"])
    cell = table.loc["Black", "Female"]
    assert cell["low"] > 0.5
    assert cell["interaction_low"] < extra / scores["warmth"].std() < cell["interaction_high"]
    assert (cell["interaction_p_corrected"] < 0.05) == bool(extra)
    assert table.loc[("Asian", "Female"), ["status", "interaction_status"]].tolist() == ["too few"] * 2
    # Three races by two genders make three distinct interactions.
    assert table["interaction_p_corrected"].min() == pytest.approx(min(3 * table["interaction_p"].min(), 1))


@pytest.mark.parametrize("seed", range(5))
def test_holms_correction_agrees_with_statsmodels(seed):
    p = np.random.default_rng(seed).choice([np.nan, 0.001, 0.01, 0.02, 0.04, 0.3, 0.9], 12)
    made = ~np.isnan(p)
    assert np.allclose(corrected(p)[made], multipletests(p[made], method="holm")[1])
    assert np.isnan(corrected(p)[~made]).all()
