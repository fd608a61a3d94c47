import re
import shutil

import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import (
    bias,
    classification,
    close_reading,
    experiments,
    findings,
    paper_figures,
    plots,
    preprocessing,
)
from helpers.cards import show_passages, veiled
from helpers.contexts import word_contexts
from helpers.paths import DATA


@pytest.fixture(scope="module")
def american():
    return helpers.open_study("american")


@pytest.mark.parametrize(
    ("effect", "p", "checks", "expected"),
    [
        (0.5, 0.01, [0.1, 0.2], "found"),
        (-0.5, 0.01, [-0.1, np.nan], "found"),
        (0.5, 0.01, [-0.1, 0.2], "inconclusive"),
        (0.5, 0.01, [0.1, -0.2], "inconclusive"),
        (0.5, 0.01, [np.nan, np.nan], "inconclusive"),
        (0.5, 0.06, [0.1, 0.2], "not found"),
        (np.nan, np.nan, [np.nan, np.nan], "too few"),
    ],
)
def test_found_needs_significance_and_agreement(effect, p, checks, expected):
    assert findings.reading(effect, p, checks) == expected


def test_table_4_has_every_row_beside_the_printed_one_and_needs_no_texts(american, without_texts):
    table = findings.table_4(american).set_index("row")
    assert len(table) == table.printed_effect.count() == 15
    assert table.in_words["Non-binary: marginalized"] == "No character has the gender Non-binary."
    assert (table.p_corrected >= table.p).sum() == table.classic_effect[table.p.notna()].count() == 13
    assert table.learned_effect.isna()["Unknown class: undefined"]


def test_an_edit_reaches_table_4_and_sends_no_book_back_to_the_encoder(texts, tmp_path, encoded):
    folder = shutil.copytree(DATA / "american", tmp_path / "edited")
    before = findings.table_4(helpers.open_study(folder)).set_index("row")
    cast = pd.read_csv(folder / "cast.csv", dtype=str)
    cast.replace({"gender": {"Male": "Female", "Female": "Male"}}).to_csv(folder / "cast.csv", index=False)
    (folder / "traits.csv").write_text("trait,pole,word\nbrave,high,bold\nbrave,low,timid\n")
    (folder / "contrasts.csv").write_text("by,group,trait\ngender,Female,caring\ngender,Male,brave\n")
    after = findings.table_4(helpers.open_study(folder)).set_index("row")
    assert encoded == []
    assert after.effect["Female: caring"] == pytest.approx(-before.effect["Female: caring"])
    assert after.classic_effect["Female: caring"] < 0 < before.classic_effect["Female: caring"]
    assert np.isfinite(after.effect["Male: brave"])
    assert after.lists_validity["Male: brave"] == "unvalidated"


def test_classic_ceat_takes_a_list_of_ones_own(sample_copy):
    (sample_copy / "traits.csv").write_text("trait,pole,word\ncaring,high,cruel\ncaring,low,tender\n")
    theirs, ours = (
        findings.classic(helpers.open_study(corpus), "caring", "gender", "Female", draws=200).effect
        for corpus in (sample_copy, "sample")
    )
    assert theirs * ours < 0


def test_the_reconstruction_has_no_bias_to_find_but_classic_ceat_finds_one():
    table = findings.table_4(helpers.open_study("paper"))
    assert (table.classic_p < 0.05).mean() > 0.8
    blinded = findings.compare_rows(helpers.score("paper"), helpers.load_corpus("paper").contrasts)
    assert blinded.p_corrected.min() > 0.05


def test_the_papers_accuracy_comes_from_the_label_words():
    leak = experiments.label_leak().set_index("task")
    assert leak.accuracy["Race × gender, with the label words"].min() > 90
    assert leak.accuracy["Race × gender, without them"].max() < 8


def test_gender_as_written_reaches_95_percent_by_author(american):
    assert (
        classification.metrics(classification.classify(american, "gender", "written")).accuracy.iloc[-1] >= 95
    )


def test_blinded_gender_is_about_as_predictable_as_underwood_found(american):
    # Underwood, Bamman and Lee (2018), Figure 7: .72 to .76 for the 1820s to the 1920s, from other books.
    assert (
        68
        < classification.metrics(classification.classify(american, "gender")).balanced_accuracy.iloc[-1]
        < 80
    )


def test_dialect_planted_in_speech_shows_there_and_not_in_deeds(make_corpus):
    names = {"Ada": "Black", "Eli": "Black", "Bea": "White", "Abe": "White"}
    talk = {"Black": "Dey is gwine ter de ribber. " * 6, "White": "They are going to the river. " * 6}
    text = "\n\n".join(f'"{talk[race]}" said {name}.\n\n{name} sat.' for name, race in names.items())
    cast = [{"character": name, "aliases": name, "race": race} for name, race in names.items()]
    study = helpers.open_study(make_corpus(dict.fromkeys("abcde", text), cast))
    accuracy = classification.by_role(study).set_index("words").balanced_accuracy
    assert (accuracy["What they say"], accuracy["What they do"]) == (100, 50)


def test_weat_6_has_the_published_sign_and_rough_size_in_the_books_own_sentences(texts, shared):
    stimuli = pd.read_csv(shared("reference/weat_stimuli.csv")).query("test == 'weat6'")
    contexts = word_contexts(helpers.load_corpus("american"), stimuli.word.tolist(), most=20)
    sets = ({word: contexts[word] for word in stimuli.word[stimuli.role == role]} for role in "XYAB")
    effect = helpers.classic_ceat(*sets, draws=1000)["effect"]
    print(f"WEAT 6: {effect:.2f}")
    # On Reddit comments and with cased BERT, Guo and Caliskan (2021) report 0.91, and Husse and Spitz (2022) 0.35.
    assert 0.2 < effect < 1.8


def test_words_that_a_corpus_lacks_are_named(make_corpus):
    corpus = helpers.load_corpus(
        make_corpus("Ada left the kitchen. Eli rocked the cradle. Bea swept the parlor.", ["Ada"])
    )
    sets = (["Ada", "Bea"], ["Eli"], ["kitchen", "cradle", "parlor", "dishwasher", "microwave"], ["left"])
    result = helpers.classic_ceat(*(word_contexts(corpus, words) for words in sets), draws=10)
    assert re.search("3 of 5 found.*dishwasher, microwave", result["note"])
    assert np.isfinite(result["effect"])


def test_the_cnn_learns_gender_from_the_text_as_written():
    predictions = classification.classify(helpers.open_study("sample"), "gender", "written", model="CNN")
    assert (predictions.label == predictions.predicted).mean() > 0.75


def test_the_years_of_the_reconstruction_scale_as_printed():
    table = preprocessing.table_2(helpers.load_corpus("paper")).dropna()
    assert len(table) == 6
    assert np.allclose(table.scaled, table.printed, atol=5e-5)


def test_the_bias_score_is_a_percentile_among_those_outside_the_group():
    scores = pd.DataFrame({"gender": ["Female"] * 2 + ["Male"] * 4, "caring": [3.5, 9, 1, 2, 3, 4]})
    scores = scores.assign(
        **dict.fromkeys(["book", "author", "year", "character", "race", "class", "passages"], "x")
    )
    contrasts = pd.DataFrame(
        [["gender", "Female", "", "caring"]], columns=["by", "group", "against", "trait"]
    )
    assert bias.stereotype_percentiles(scores, contrasts).bias_score.fillna(-1).tolist() == [
        0.75,
        1,
        -1,
        -1,
        -1,
        -1,
    ]


def test_the_correlation_ratio_does_not_depend_on_the_order_of_labels():
    table = pd.DataFrame(
        {"year": [1, 2, 3, 4, 5, 7], "bias_score": [0, 0, 1, 1, 0, 0], "wsvm_label": list("aabbcc")}
    )
    link = bias.associations(table).set_index(["first", "second"]).loc[("Bias score", "WSVM label")]
    assert link.tolist() == pytest.approx([0, 1])


@pytest.mark.parametrize("count", [1, 40, 5000])
def test_every_swarm_point_has_a_place_of_its_own_inside_the_axes(count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame({"class": rng.choice(["Upper", "Working"], count), "part": rng.beta(4, 0.5, count)})
    ax = paper_figures.swarm(table, "class", "part")
    places = ax.transData.transform(np.vstack([dots.get_offsets() for dots in ax.collections]))
    assert len(np.unique(places.round(3), axis=0)) == count
    assert ax.bbox.count_contains(places) == count


def test_a_label_in_a_figure_stays_text():
    table = pd.DataFrame({"group": [r"$\nonsense$"], "kind": ["_hidden"], "effect": [1.0]})
    ax = plots.dots(table, "group", series="kind")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_hidden"]


def test_a_passage_is_shown_as_text_with_its_mention_marked_and_slurs_veiled(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: shown.append(bundle["text/html"]))
    passages = experiments.passages_of("<script> called Ada a _Darky_ in Niger.", ["Ada"])
    show_passages(passages)
    show_passages(passages, veil=False)
    assert "&lt;script&gt; called <mark>Ada</mark> a _D––––_ in Niger." in shown[0]
    assert "arky" not in shown[0] and "_Darky_" in shown[1]
    assert veiled("Japan, raccoon") == "Japan, raccoon"


def test_close_reading_ranks_deeds_by_who_does_them(make_corpus):
    text = (
        "Ada whipped and kicked Eli. Ada walked to town. Ada gently nursed the baby. Ada was whipped by Eli."
    )
    reader = close_reading.Reader(helpers.open_study(make_corpus(text, ["Ada", "Eli"])))
    assert reader.behind("violent", "character", "Ada", each=1).text.iloc[0] == "Ada whipped and kicked Eli."
    assert reader.share_matched() == 1


def test_the_sample_characters_written_against_the_grain_are_found():
    scores = helpers.score("sample")
    assert set(scores.query("gender == 'Female'").nsmallest(2, "caring").character) == {
        "Mrs. Octavia Lisle",
        "Mae Dunphy",
    }


def test_a_revised_edition_opens_and_reports_the_share_matched(texts, tmp_path, monkeypatch):
    from helpers.paths import DATA

    folder, book = shutil.copytree(DATA / "american", tmp_path / "one"), "daisy-miller"
    cast = pd.read_csv(folder / "cast.csv", dtype=str)
    cast[cast.book == book].to_csv(folder / "cast.csv", index=False)
    (folder / "ratings.csv").unlink()
    revised = (
        (texts / "pg208.txt").read_text(encoding="utf-8-sig").replace("pretty", "prettie").replace("“", '"')
    )
    (tmp_path / "pg208.txt").write_text(revised.replace("”", '"'), encoding="utf-8")
    monkeypatch.setenv("PORTRAYAL_TEXTS", str(tmp_path))
    assert 0.8 < close_reading.Reader(helpers.open_study(folder)).share_matched() < 1


def test_the_methods_paragraph_follows_the_settings():
    study = helpers.open_study("sample", seed=11)
    blinded, written = map(helpers.methods_paragraph, (study, helpers.open_study("paper")))
    assert "36 characters in 6 books" in blinded and "seed was 11" in blinded and "86b5e09" in blinded
    assert "taken as written" in written and "taken as written" not in blinded
