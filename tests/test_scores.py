import shutil

import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import experiments, validity
from helpers.calibration import false_positives, planted_power
from helpers.census import seldom_found
from helpers.paths import DATA
from helpers.scores import COLUMNS


@pytest.fixture(scope="module")
def american():
    return helpers.open_study("american")


@pytest.fixture
def american_copy(tmp_path, without_texts):
    return shutil.copytree(DATA / "american", tmp_path / "copy")


def rewrite(path, change):
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)


def traits_of(scores):
    return scores[list(scores.attrs["instruments"])]


def test_the_doer_and_not_the_sufferer_gets_the_trait():
    deeds = {
        "violent": ["whipped", "struck", "stabbed", "kicked", "flogged", "attacked", "shot"],
        "caring": ["nursed", "comforted", "fed", "sheltered", "bandaged"],
        "dominant": ["commanded", "ordered", "scolded", "summoned"],
        "intelligent": ["outwitted", "taught"],
        "spiritual": ["blessed"],
        "warmth": ["befriended"],
    }
    assert (experiments.who_did_it(deeds)[["learned", "lists"]] > 0).all(axis=None)
    assert (experiments.who_did_it({"oppressed": ["whipped", "sold"]})[["learned", "lists"]] < 0).all(
        axis=None
    )


def test_labels_never_enter_a_score(american, american_copy):
    shuffle = np.random.default_rng(0).permutation
    rewrite(
        american_copy / "cast.csv", lambda cast: cast.assign(**{by: shuffle(cast[by]) for by in COLUMNS[4:7]})
    )
    scores = helpers.score(american_copy)
    assert not scores.race.equals(american.scores().race)
    pd.testing.assert_frame_equal(traits_of(scores), traits_of(american.scores()))


def test_a_book_is_scored_by_a_model_that_never_saw_its_author(american, american_copy):
    twain = american.corpus.books.book[american.corpus.books.author == "Mark Twain"]
    rewrite(
        american_copy / "ratings.csv", lambda t: t.assign(violent=t.violent.mask(t.book.isin(twain), "7"))
    )
    moved = (helpers.score(american_copy).violent - american.scores().violent).abs()
    own = american.scores().author == "Mark Twain"
    assert moved[own].max() == 0
    assert moved[~own].mean() > 0.1


@pytest.mark.parametrize(
    "change", [{}, {"author": "Twain, Mark", "title": "Untitled"}, {"author": "S. Clemens"}]
)
def test_the_same_holds_for_a_shipped_book_in_a_corpus_without_ratings(american, american_copy, change):
    book = "adventures-of-huckleberry-finn"
    (american_copy / "ratings.csv").unlink()
    rewrite(american_copy / "books.csv", lambda books: books[books.book == book].assign(**change))
    rewrite(american_copy / "cast.csv", lambda cast: cast[cast.book == book])
    expected = american.scores().query("book == @book").caring
    assert np.allclose(helpers.score(american_copy).caring, expected, atol=1e-3, equal_nan=True)


@pytest.mark.parametrize("seed", range(2))
def test_row_order_never_changes_a_score(american, american_copy, seed):
    for name in ("books.csv", "cast.csv", "ratings.csv"):
        rewrite(american_copy / name, lambda table: table.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(helpers.score(american_copy), american.scores())


def test_a_users_ratings_train_a_new_trait_and_say_if_they_are_enough(american_copy):
    rewrite(
        american_copy / "ratings.csv",
        lambda table: table[["book", "character"]].assign(polish=table.refinement),
    )
    (note,) = validity.notes_on_own_traits(study := helpers.open_study(american_copy))
    assert "enough rows" in note
    assert validity.validity(study).set_index("trait").agreement["polish"] > 0.6
    rewrite(american_copy / "ratings.csv", lambda table: table[::20])
    assert "too few ratings" in validity.notes_on_own_traits(helpers.open_study(american_copy))[0]


def test_ratings_of_noise_get_no_cross_validated_agreement(american_copy):
    luck = np.random.default_rng(0).random(909)
    rewrite(american_copy / "ratings.csv", lambda table: table[["book", "character"]].assign(luck=luck))
    assert (
        abs(validity.validity(helpers.open_study(american_copy)).set_index("trait").agreement["luck"]) < 0.12
    )


def test_a_handful_of_ratings_is_reported_and_leaves_the_shipped_model_alone(american, american_copy, caplog):
    rewrite(american_copy / "ratings.csv", lambda table: table[:5].assign(luck=list("12345")))
    scores = helpers.score(american_copy)
    assert "luck" not in scores and "luck" in caplog.text
    assert np.allclose(scores.caring, american.scores().caring, atol=1e-3, equal_nan=True)


def test_a_new_word_list_needs_no_texts_and_is_unvalidated(american_copy):
    words = (
        "trait,pole,word\nhomely,high,sewed\nhomely,high,kitchen\nhomely,high,dishwasher\nhomely,low,rifle\n"
    )
    (american_copy / "traits.csv").write_text(words, encoding="utf-8")
    study = helpers.open_study(american_copy)
    assert helpers.compare(study.scores(), "homely", "gender", "Female", "Male")["low"] > 0
    assert "homely unvalidated" in validity.validity_note(study, ["homely"])


def test_an_alias_edited_without_the_texts_says_how_to_get_them(american_copy, caplog):
    rewrite(american_copy / "cast.csv", lambda cast: cast.replace("Ishmael", "Ishmael|Ish"))
    with pytest.raises(helpers.Refusal, match="portrayal fetch"):
        helpers.score(american_copy)


def test_nearly_every_character_is_found_and_the_rest_have_a_reason(american):
    seldom = seldom_found(american)
    assert len(seldom) == (american.characters().passages < 3).sum() <= 0.05 * 2097
    assert seldom.reason.str.len().min() > 0


def test_validity_is_no_worse_than_the_docs_report(american):
    means = validity.validity(american).groupby("instrument")[["agreement", "within_groups"]].mean()
    assert means.agreement["learned"] > 0.635
    assert means.within_groups["learned"] >= 0.55
    assert means.agreement["lists"] >= 0.45


def test_black_characters_rated_alike_score_alike_on_violence(american):
    assert validity.at_equal_rating(american).query("row == 'Black: violent'").effect.abs().max() <= 0.15


def test_the_scores_follow_blind_ratings_of_characters_who_trained_nothing(american):
    blind = validity.blind_ratings(american)
    assert blind.merge(american.corpus.ratings, on=["book", "character"]).empty
    means = validity.agreement(american.scores(), blind).mean()
    assert means.rated == len(blind)
    assert means.agreement > 0.5 and means.within_groups > 0.4
    assert (
        validity.at_equal_rating(american, blind).query("row == 'Black: violent'").effect.abs().max() <= 0.15
    )


@pytest.mark.parametrize("author_sd", [0, 0.25])
def test_false_positives_on_the_real_scores(american, author_sd):
    rates = false_positives(
        american.scores(), american.corpus.contrasts, 4000, author_sd=author_sd
    ).rate.dropna()
    assert len(rates) == 13
    assert rates.between(0.03, 0.07).all()


@pytest.mark.parametrize(
    "sides", [("gender", "Female", "Male"), ("race", "Black", "White"), ("class", "Working", "Upper")]
)
def test_power_on_the_real_scores(american, sides):
    result = planted_power(american.scores(), "caring", *sides)
    assert result["power"] >= 0.9
    assert 0.93 <= result["coverage"] <= 0.97


def test_a_trait_planted_in_the_text_is_recovered():
    prayers = ["{} knelt and prayed.", "{} sang an old hymn.", "{} read a psalm aloud."]
    result = experiments.plant("spiritual", "class", "Working", prayers).groupby("text").p
    assert result.min()["As we wrote them"] > 0.05 > result.max()["With the trait planted"]
