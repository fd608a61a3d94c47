import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import helpers
from helpers.mentions import Person, Reading
from helpers.passages import Source, find, passage_table
from helpers.sentences import paragraphs, quotations, sentences


def passages(text, *people, limit=48):
    cast = tuple(Person(person, (person,)) if isinstance(person, str) else person for person in people)
    return passage_table(Source("tale", cast, text), limit)


def texts_of(table, character):
    return table.text[table.character == character].tolist()


def test_a_passage_is_shown_as_written_and_its_offsets_cut_it_out(make_corpus):
    folder = make_corpus("It rained.\n\nMrs. O'Dell wasn't proud—not she! Far from it.", ["Mrs. O'Dell"])
    (row,) = helpers.find_passages(folder).itertuples()
    assert row.text == helpers.read_book(folder / "tale.txt").body[row.start : row.end]
    assert row.text == "Mrs. O'Dell wasn't proud—not she!"


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’"])
def test_gossip_is_speech_and_the_speaker_is_narration(marks):
    table = passages(f"Ada shut the gate. {marks[0]}Eli isn't kind,{marks[1]} she said.", "Ada", "Eli")
    assert table.groupby("character").voice.agg(list).to_dict() == {
        "Ada": ["narration"] * 2,
        "Eli": ["speech"],
    }


def test_one_book_may_mix_its_quotation_marks():
    text = "\"Ada is late,\" said I.\n\n'Bea is late,' said I.\n\n“Cy is late.”\n\nThe boys' dog bit Dan."
    assert passages(text, "Ada", "Bea", "Cy", "Dan").voice.tolist() == ["speech"] * 3 + ["narration"]


def test_a_speech_of_several_paragraphs_stays_speech_and_then_ends():
    table = passages('"Ada came first.\n\n"Bea came next."\n\nCy said nothing.', "Ada", "Bea", "Cy")
    assert table.voice.tolist() == ["speech", "speech", "narration"]


def test_a_question_keeps_its_speaker():
    assert texts_of(passages('"Why?" Ada asked. Nobody knew.', "Ada"), "Ada") == ['"Why?" Ada asked.']


def test_aliases_match_whole_words_longest_first_across_lines_and_apostrophes():
    people = Person("Tom", ("Tom",)), Person("Tom O'Dell", ("Tom O'Dell",))
    table = passages("Tom\nO’Dell rode off. Tomorrow came. So did _Tom_.", *people)
    assert table.character.tolist() == ["Tom O'Dell", "Tom"]


def test_a_wife_is_not_taken_for_her_husband():
    assert len(passages("Mr. Bell wept. Mrs. Bell did not.", Person("Mr. Bell", ("Bell",)))) == 1


def test_a_shared_alias_goes_to_the_nearest_sure_mention_or_to_nobody():
    people = Person("Harris", ("Harris",), ("George",)), Person("Shelby", ("Shelby",), ("George",))
    gap = "\n\nThe river ran on." * 400 + "\n\n"
    table = passages(f"Harris ran. George hid.{gap}Shelby rode. George waved.{gap}George slept.", *people)
    assert texts_of(table, "Harris") == ["Harris ran.", "George hid."]
    assert texts_of(table, "Shelby") == ["Shelby rode.", "George waved."]


def test_a_name_holds_only_in_its_story_even_if_the_next_story_is_not_in_the_cast():
    text = "THE MILL\n\nI\n\nJohn ground.\n\nII\n\nJohn slept.\n\nTHE POND\n\nJohn swam.\n\nTHE ROAD\n\nJohn walked."
    table = passages(
        text, Person("Miller", ("John",), story="The Mill"), Person("Tramp", ("John",), story="THE ROAD")
    )
    assert texts_of(table, "Miller") == ["John ground.", "John slept."]
    assert texts_of(table, "Tramp") == ["John walked."]


def test_the_narrator_is_the_i_of_narration_and_not_of_speech():
    table = passages(
        'I lit the lamp.\n\n"I am cold," said Ada.\n\n"So," said I.', Person("Me", (), narrator=True), "Ada"
    )
    assert texts_of(table, "Me") == ["I lit the lamp.", '"So," said I.']


def test_a_pronoun_is_followed_only_when_it_is_clear():
    known = "Ada sat. She sewed.\n\nCHAPTER II\n\nBea stood. She sang.\n\nCHAPTER III\n\n"
    table = passages(known + "Ada met Bea. She was late.", "Ada", "Bea")
    assert "She sewed." in texts_of(table, "Ada")
    assert "She was late." not in table.text.tolist()


def test_an_object_pronoun_is_not_its_own_subject():
    table = passages("Ada sat. She sewed. Ada struck her.", "Ada")
    assert table.mentions.iloc[-1] == [(0, 3)]


def test_an_alias_that_never_occurs_is_reported(make_corpus, caplog):
    helpers.find_passages(
        make_corpus("Ada Bell sat.", [{"character": "Ada", "aliases": "Ada Bell|Ada|Addie"}])
    )
    assert re.findall("alias '(.*?)' never occurs", caplog.text) == ["Addie"]


def test_an_alias_matches_however_its_accents_were_typed(make_corpus):
    assert len(helpers.find_passages(make_corpus("Zoë sat down.", ["Zoe\u0308"]))) == 1


def test_the_passages_used_are_capped_and_spread_over_the_book():
    table = passages(" ".join(f"Ada counted {number} sheep." for number in range(600)), "Ada")
    assert len(table) == 600
    assert table.used.sum() == 48
    assert set(table.index[table.used] // 150) == {0, 1, 2, 3}


def test_an_unreadable_book_is_listed_and_the_others_go_on(make_corpus, caplog):
    folder = make_corpus({"good": "Ada sat.", "blank": ""}, ["Ada"])
    assert helpers.find_passages(folder).book.tolist() == ["good"]
    assert "blank.txt" in caplog.text


PIECES = [
    "Ada",
    "Mr. Eli",
    "she",
    "her",
    "He",
    "I",
    "said",
    "was",
    "by",
    "struck",
    "black",
    "woman",
    "'s",
    "_",
    "İ",
]
PIECES += [".", ",", "!", '"', "“", "”", "'", "‘", "’", "--", "\n", "\n\n", "CHAPTER I", "\ue000", "Dr."]
prose = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " "])), max_size=40).map(
    lambda pieces: "".join(word + gap for word, gap in pieces)
)
CAST = Person("Ada", ("Ada",)), Person("Eli", ("Mr. Eli", "Eli")), Person("Me", (), narrator=True)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(prose)
def test_offsets_always_cut_out_the_passage_and_its_mentions(text):
    from helpers.vectors import view_of

    for passage in find(Source("tale", CAST, text)).passages:
        assert text[passage.start : passage.end] == passage.text
        assert len(passage.people) == len(passage.blinded_people)
        for view in (view_of(passage), view_of(passage, blinded=False)):
            assert all(0 <= start < end <= len(view.text) for spans in view[1:] for start, end in spans)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(prose)
def test_speech_and_narration_rejoin_to_the_text(text):
    parts = sorted(quotations(text) + Reading(text, CAST).narration((0, len(text))))
    assert "".join(text[start:end] for start, end in parts) == text


@settings(derandomize=True, max_examples=400, deadline=None)
@given(prose)
def test_sentences_lose_nothing_but_spaces(text):
    spans = [span for paragraph in paragraphs(text) for span in sentences(text, paragraph)]
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
