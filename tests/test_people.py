import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.evidence import WEAKER
from helpers.people import COLUMNS, propose_cast
from helpers.text import read_book


def people(text, least=1):
    return {frozenset(aliases.split("|")) for aliases in propose_cast(text, least).aliases}


def each(*groups):
    return {frozenset(group.split("|")) for group in groups}


def column(text, name):
    return propose_cast(text, 1).set_index("character")[name].to_dict()


def test_husband_and_wife_are_two_people():
    assert column("Mr. Bell wept. Mrs. Bell did not.", "gender") == {
        "Mr. Bell": "Male",
        "Mrs. Bell": "Female",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada mended the sail.", ["Ada"]),
        ("Ada gave Eli the rope.", ["Ada", "Eli"]),
        ("Ada and Eli mended the sail.", ["Ada", "Eli"]),
        ('Ada shut the gate. "Eli is lazy," she said.', ["Ada", "Eli"]),
        ("“Adieu,” said Zoë. Émile bowed.", ["Zoë", "Émile"]),
        ("Mrs. O’Dell wasn’t proud—not she!", ["Mrs. O'Dell"]),
        ("Presently Ada laughed. _Eli_ frowned, and Eli's dog barked.", ["Ada", "Eli"]),
        ("Mr. Bell wept. Mrs. Bell did not. Miss Bell laughed.", ["Mr. Bell", "Mrs. Bell", "Miss Bell"]),
        ("Mr. John Bell wept. Mrs. John Bell did not.", ["Mr. John Bell", "Mrs. John Bell"]),
        ("Tom Reed came in. Tom smiled. Then Uncle Tom spoke.", ["Tom Reed|Tom|Uncle Tom"]),
        ("Elizabeth Reed came in. Lizzie smiled.", ["Elizabeth Reed|Lizzie"]),
        ("Elizabeth Reed looked at Lizzie, and Lizzie smiled.", ["Elizabeth Reed", "Lizzie"]),
        ('Hugh Reed rode up. "Yes, Marse Hugh. Yes, Mas\'r Hugh."', ["Hugh Reed|Marse Hugh|Mas'r Hugh"]),
        ("Mr. St. Ives bowed. Pierre de la Tour bowed too.", ["Mr. St. Ives", "Pierre de la Tour"]),
        ("Jane smiled. Janet wept.", ["Jane", "Janet"]),
        ("Jeff Reed smiled. Jefferson Reed wept.", ["Jeff Reed|Jefferson Reed"]),
        ("Eli Reed smiled. Then Old Eli wept.", ["Eli Reed|Old Eli"]),
        (
            "Sam Reed shut his eyes. Sam Reed wept. Mrs. Samuel Reed smiled.",
            ["Sam Reed", "Mrs. Samuel Reed"],
        ),
        ("Judge Reed smiled. Then Percy Reed wept. " * 5, ["Judge Reed", "Percy Reed"]),
        ("Mr. Eli Reed wept. " + "Mr. Reed smiled. Eli wept. " * 30, ["Mr. Reed", "Eli|Mr. Eli Reed"]),
        ('"Gosh me," said Ada. ' * 5, ["Ada"]),
        ("Mrs. Bellamy rose. Mrs. B. frowned.", ["Mrs. Bellamy|Mrs. B"]),
        (
            "Ada sailed in the Petrel from Salem on Monday. God knew the French waited in Water Street.",
            ["Ada"],
        ),
        ("CHAPTER I\n\nThe Storm Breaks\n\nAda mended the sail.", ["Ada"]),
        pytest.param("Ada" + " " * 200_000 + "wept.", ["Ada"], id="a long gap"),
        ("the rain fell.", []),
        ("", []),
    ],
)
def test_names_are_found_and_joined(text, expected):
    assert people(text) == each(*expected)


@pytest.mark.parametrize("sentence", ["Ada mended the sail. ", "Ada was tired. "])
def test_a_name_that_only_opens_sentences_counts_from_the_threshold(sentence):
    assert people(sentence * 5, 5) == each("Ada")
    assert people(sentence * 4, 5) == set()


RAIN = "it rained on. " * 200


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(
            "Percy Reed bowed to her aunt. Mrs. Percy Reed smiled. Mrs. Reed wept.",
            ["Percy Reed", "Mrs. Percy Reed|Mrs. Reed"],
            id="a stray pronoun makes no wife of a husband",
        ),
        pytest.param(
            "Mr. Vane bowed. " + "Vane saw her smile. " * 7 + "Vane shut his eyes. " * 3,
            ["Mr. Vane|Vane"],
            id="mixed pronouns part nobody",
        ),
        pytest.param(
            "Mrs. Hugh Reed smiled. Mrs. Hugh Reed sat. Edith Reed wept. Mrs. Reed rose.",
            ["Mrs. Hugh Reed|Edith Reed|Mrs. Reed"],
            id="a wife under her husband's name",
        ),
        pytest.param(
            "Mrs. Hugh Reed smiled. Mrs. Eli Reed wept. Mr. Reed sat.",
            ["Mrs. Hugh Reed", "Mrs. Eli Reed", "Mr. Reed"],
            id="two wives",
        ),
        pytest.param(
            "Edith Reed sat. Miss Edith sang. " + "Edith smiled. Mrs. Reed wept. " * 6,
            ["Edith Reed|Miss Edith|Edith", "Mrs. Reed"],
            id="a Miss is not her mother",
        ),
        pytest.param(
            "Edith Reed sat. " + "Edith smiled. " * 6 + RAIN + "Miss Reed wept. " * 6,
            ["Edith Reed|Edith|Miss Reed"],
            id="a Miss in another scene",
        ),
        pytest.param("Mrs. Reed smiled. Aunt Reed wept. " * 15, ["Mrs. Reed", "Aunt Reed"], id="an aunt"),
        pytest.param(
            "John Reed sat. " * 2 + "Mr. Reed smiled. " * 9 + RAIN + "Eli Reed sat. Reed wept. Eli rose. " * 9
            + "Mr. Reed smiled. Reed wept. " * 9,
            ["John Reed|Mr. Reed", "Eli Reed|Eli|Reed"],
            id="a bare surname is the son's",
        ),
        pytest.param(
            "Lanky Tom sat. Lanky Tom rose. Tom Reed smiled. Tom Reed wept.",
            ["Lanky Tom|Tom Reed"],
            id="an epithet",
        ),
        pytest.param("Edith Reed sat. " * 3, ["Edith Reed"], id="a full name that only opens sentences"),
        pytest.param("Rayburn smiled. Ray wept.", ["Rayburn|Ray"], id="a clipping in y"),
        pytest.param("Edith Kemp sat. Mrs. Kemp rose. Mrs. K. wept.", ["Edith Kemp|Mrs. Kemp|Mrs. K"], id="K"),
        pytest.param('Ottoline smiled. "Sit down, Oty." ' * 6, ["Ottoline|Oty"], id="a pet name"),
        pytest.param(
            '"Come here, Nell."\n\nEdith turned away.\n\n' * 6, ["Nell", "Edith"], id="two common names"
        ),
        pytest.param(
            "M. Roux bowed. Monsieur Roux wept. John M. Reed sat.",
            ["M. Roux|Monsieur Roux", "John M. Reed"],
            id="M as title and initial",
        ),
        pytest.param("Silas wept. Then Silas' Edith smiled.", ["Silas", "Edith"], id="a possessive in s"),
        pytest.param("so the Widow Reed wept.", ["Widow Reed"], id="a title that takes the"),
        pytest.param('"No," said Texas. ' * 4, ["Texas"], id="a listed word that speaks"),
    ],
)  # fmt: skip
def test_families_titles_and_pet_names(text, expected):
    assert people(text) == each(*expected)


def test_someone_with_a_title_takes_part_whichever_name_leads():
    assert people("it was for Edith Reed. " + "it was for Miss Reed. " * 5, 5) == each("Edith Reed|Miss Reed")


def test_a_narrator_is_addressed_by_given_name_and_by_surname():
    cast = propose_cast('"Sit, Eli." I sat. "Rise, Eli." I rose. "Good day, Mr. Reed." I bowed.\n\n' * 4, 1)
    assert list(zip(cast.aliases, cast.narrator, strict=True)) == [("Eli|Mr. Reed", 1)]


def test_a_name_of_two_people_is_shared():
    scene = "George {} came in. George {} sat down. George smiled. George spoke. " + "it rained on. " * 200
    cast = propose_cast(scene.format("Reed", "Reed") + scene.format("Hale", "Hale"), 1)
    assert dict(zip(cast.aliases, cast.shared_aliases, strict=True)) == {
        "George Reed": "George",
        "George Hale": "George",
    }


def test_a_name_that_is_also_a_verb_is_never_sure():
    text = 'Will Reed came in. "Will you sit?" said Ada to Will. "Will it rain?" said Will. Then Will smiled.'
    assert column(text, "shared_aliases")["Will Reed"] == "Will"


def test_a_name_heard_only_in_speech_goes_to_whoever_answers():
    assert people('"Come here, Olivia."\n\nMrs. Bell turned away.\n\n' * 6) == each("Mrs. Bell|Olivia")


def test_gender_comes_from_pronouns_and_never_from_the_name():
    text = "Mary mended his sail. John shut her door. Alice waited."
    assert column(text, "gender") == {"Mary": "Male", "John": "Female", "Alice": "Unknown"}


def test_the_kin_of_a_speaker_are_not_those_of_whoever_is_addressed():
    text = "Edith Reed sat. " + 'Edith wept. "Come, Edith," he said to his mother. ' * 5 + "Mrs. Reed rose."
    assert people(text) == each("Edith Reed|Edith|Mrs. Reed")


def test_an_object_takes_no_gender_from_the_subject():
    assert column("She handed Eli her coat.", "gender") == {"Eli": "Unknown"}


@pytest.mark.parametrize(
    ("text", "narrators"),
    [
        ("I mended the sail. Eli watched.", ["Narrator"]),
        ("My name is Ada Reed. I mended the sail. Eli watched.", ["Ada Reed"]),
        ('"Sit down, Ada," said Eli. I sat.\n\n' * 4, ["Ada"]),
        ('"I mended the sail," said Ada.', []),
    ],
)
def test_the_narrator_is_whoever_says_i_outside_speech(text, narrators):
    cast = propose_cast(text, 1)
    assert list(cast.character[cast.narrator == 1]) == narrators


def test_race_and_class_stay_unknown_beside_the_evidence():
    text = (
        "Ada, a young\nmulatto woman, smiled. Eli was a blacksmith. Tom watched the cook and a white horse."
    )
    assert column(text, "race_evidence") == {
        "Ada": "Ada, a young mulatto woman, smiled",
        "Eli": "",
        "Tom": "",
    }
    assert column(text, "class_evidence") == {
        "Ada": "",
        "Eli": "Eli was a blacksmith",
        "Tom": WEAKER + "Tom watched the cook and a white horse",
    }
    assert {*column(text, "race").values(), *column(text, "class").values()} == {"Unknown"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada watched the cook. Then Ada, a teacher, wept.", "Then Ada, a teacher, wept"),
        ("Ada wept. Eli watched the cook.", ""),
        ("Ada wept. " + "it rained on. " * 20 + "the cook left.", ""),
        ("To the cook, Ada said nothing.", WEAKER + "To the cook, Ada said nothing"),
        ("it rained. Ada feared her mistress. it froze.", WEAKER + "Ada feared her mistress"),
        ("My name is Ada. it rained. I was a slave.", "I was a slave"),
    ],
)
def test_evidence_is_about_the_nearest_person_and_marked_unless_said_of_them(text, expected):
    assert column(text, "class_evidence")["Ada"] == expected


def collection(*tales, heading="{}"):
    titles = ["THE MILL", "THE FERRY", "THE STORM", "THE FAIR", "THE WELL", "THE LAMP"]
    return "".join(
        f"{heading.format(title)}\n\n{'it rained on. ' * 200}{tale * 6}{'it rained on. ' * 20}\n\n"
        for title, tale in zip(titles, tales, strict=True)
    )


TALES = [f"{name} smiled. " for name in ("Ada", "Eli", "Zoë", "Ada", "Hugh", "Olive")]


def test_namesakes_in_a_collection_are_two_people_and_a_story_has_its_own_narrator():
    cast = propose_cast(collection(*TALES[:-1], "I wept and I slept and I woke. "))
    assert set(cast.story[cast.aliases == "Ada"]) == {"THE MILL", "THE FAIR"}
    assert list(cast.story[cast.narrator == 1]) == ["THE LAMP"]


@pytest.mark.parametrize(("name", "rows"), [("Mr. Bell", 1), ("Tom Bell", 1), ("Swift Heron", 2)])
def test_only_someone_with_a_title_or_a_surname_comes_back_in_another_story(name, rows):
    cast = propose_cast(collection(f"so {name} smiled. ", *TALES[1:-1], f"so {name} wept. "))
    assert list(cast.aliases).count(name) == rows


def test_a_given_name_takes_no_surname_from_another_story():
    assert each("Eli", "Eli Reed") <= people(collection("Eli Reed wept. ", *TALES[1:]), 5)


@pytest.mark.parametrize(
    "text",
    [collection(*TALES, heading="CHAPTER I\n\n{}"), collection(*(t * 3 + "Mr. Bell wept. " for t in TALES))],
    ids=["chapters", "one person throughout"],
)
def test_a_novel_in_episodes_is_no_collection(text):
    cast = propose_cast(text)
    assert set(cast.story) == {""}
    assert list(cast.aliases).count("Ada") == 1


def test_the_subject_of_a_preface_is_no_character():
    preface, story = "Mr. Bell wrote well. " * 6, ("Ada smiled. " + "it rained on. " * 800) * 6
    assert people(preface + story, 5) == each("Ada")
    assert people(story + preface, 5) == each("Ada", "Mr. Bell")


def test_a_common_name_is_not_lost_between_two_rare_full_names():
    scene = "Eli {0} came in. Eli {0} sat. " + "Eli smiled. " * 6 + "it rained on. " * 200
    assert any("Eli" in names for names in people(scene.format("Reed") + scene.format("Hale"), 5))


PIECES = ["Mr. Bell", "Mrs. Bell", "Ada", "Ada Bell", "Zoë", "Old Tom", "Tom", "Tommy", "Colonel", "Mas'r"]
PIECES += ["Captain Judge", "St.", "J.", "de", "I", "Will", "Miss", "the", "said", "wept", "a slave", "was"]
PIECES += ["his", "she", "and", ".", ",", '"', "?"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40), st.integers(15, 60))
def test_any_text_gives_distinct_people_verbatim_and_wrapping_changes_nothing(pieces, width):
    text = re.sub(r" (?=[.,?])", "", "so " + " ".join(pieces))
    cast = propose_cast(text, 1)
    aliases = [alias for row in cast.aliases for alias in row.split("|") if alias]
    assert list(cast) == COLUMNS
    assert cast.character.is_unique and len(aliases) == len(set(aliases))
    assert all(
        found.removeprefix(WEAKER) in text for found in [*aliases, *cast.race_evidence, *cast.class_evidence]
    )
    assert propose_cast(textwrap.fill(text, width), 1).equals(cast)


def test_two_formats_of_a_work_give_the_same_main_cast(texts, shared):
    plain, page = (read_book(path).body for path in (texts / "pg62940.txt", shared("formats/62940-h.htm")))
    main = set(propose_cast(plain, 25).character)
    assert len(main) > 15
    assert len(main - set(propose_cast(page).character)) <= 1


def together(text, one, other):
    return any({one, other} <= aliases for aliases in people(text))


def test_a_husband_known_by_his_surname_is_not_joined_to_his_wife():
    text = "To Mrs. Reed Ada owed much. Ada sighed. " + "Mrs. Reed wept. Reed smiled. " * 3
    assert people(text + "Reed hid his face. Mr. Reed bowed.") >= each("Reed|Mr. Reed")


def test_a_bride_is_not_the_mrs_who_was_there_before_the_wedding():
    elder, bride = "Mrs. Reed shut her eyes. " * 6, "Ada Voss took her hat. " * 4
    wed = "Ada Reed took her seat. " * 2
    assert not together(elder + bride + wed + elder, "Ada Reed", "Mrs. Reed")
    assert together(bride + wed + elder, "Ada Voss", "Mrs. Reed")


def test_a_middle_name_given_once_does_not_claim_its_namesake():
    text = "Ada Voss took her hat. " * 6 + "Ada Martha Voss wept. " + "Aunt Martha shut her eyes. " * 6
    assert together(text, "Ada Voss", "Ada Martha Voss")
    assert not together(text, "Ada Voss", "Aunt Martha")


def test_a_pet_name_does_not_echo_a_surname():
    text = 'Ada Bunce took her hat. "Come in, Bunny." ' * 6
    assert people(text) == each("Ada Bunce", "Bunny")


def test_an_aunt_under_two_spellings_is_one_however_far_apart():
    text = "Aunt Selina shut her eyes. " + "The rain fell. " * 400 + "Aunt Seliny took her hat."
    assert together(text, "Aunt Selina", "Aunt Seliny")


def test_a_noble_known_only_by_the_title_is_a_character():
    assert people("Then the Duchess frowned. It rained, and the Duchess said so. " * 5) == each("Duchess")
