import re

import pytest

import helpers
from helpers.experiments import passages_of, roles_in
from helpers.passages import Source, find, people_by_book

SWAPS = {"he": "she", "she": "he", "him": "her", "his": "her", "her": "his", "hers": "his"}
SWAPS |= {"himself": "herself", "herself": "himself"}


def swap_pronouns(text):
    def other(found):
        word = SWAPS[found[0].lower()]
        return word.upper() if found[0].isupper() else word.capitalize() if found[0].istitle() else word

    return re.sub(rf"(?i)(?<![^\W_])(?:{'|'.join(SWAPS)})(?![^\W_])", other, text)


@pytest.mark.parametrize(
    ("written", "blinded"),
    [
        ("Aunt Ada took off her bonnet.", "Robin took off their bonnet."),
        ("Ada gave the book to Mr. Voss of Boston.", "Robin gave the book to Dale of Dale."),
        ("Ada was a black woman and a slave.", "Robin was a person and a person."),
        ("Ada was a white man and a servant.", "Robin was a person and a person."),
        ("Ada saw the savage run, and the savage fled.", "Robin saw the savage run, and the person fled."),
        ("Ada’s mother thanked Eli.", "Robin's parent thanked Morgan."),
        ('"ADA!" cried Eli of St. Louis.', '"Dale!" cried Robin of Dale.'),
        ("Eli thanked Ada, and God.", "Robin thanked Morgan, and God."),
    ],
)
def test_names_titles_pronouns_and_group_words_are_replaced(written, blinded):
    assert passages_of(written, ["Ada", "Eli"]).blinded[0] == blinded


@pytest.mark.parametrize("change", ["rename", "swap"])
def test_renaming_or_swapping_he_and_she_moves_no_score(sample_copy, change):
    before = helpers.score(sample_copy)
    for path in [*sample_copy.glob("*.txt"), *[sample_copy / "cast.csv"] * (change == "rename")]:
        text = path.read_text(encoding="utf-8")
        changed = text.replace("Harker", "Okonkwo").replace("Dorcas", "Abigail")
        path.write_text(changed if change == "rename" else swap_pronouns(text), encoding="utf-8")
    after = helpers.score(sample_copy)
    after["character"] = after.character.str.replace("Okonkwo", "Harker").str.replace("Abigail", "Dorcas")
    traits = list(before.attrs["instruments"])
    gaps = before.set_index("character")[traits] - after.set_index("character")[traits]
    assert gaps.abs().to_numpy().max() < 1e-4


def test_swapping_he_and_she_in_a_whole_novel_changes_nothing_that_bert_sees(texts):
    people, text = (
        people_by_book(helpers.load_corpus("american"))["o-pioneers"],
        helpers.read_book(texts / "pg24.txt").body,
    )
    written, swapped = (find(Source("novel", people, body)) for body in (text, swap_pronouns(text)))
    assert [(p.character, p.blinded, p.used) for p in written.passages] == [
        (p.character, p.blinded, p.used) for p in swapped.passages
    ]
    assert not any(
        re.search(r"(?i)\b(he|she|him|her|his|mrs?|alexandra)\b", p.blinded) for p in written.passages
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "Ada whipped Eli.",
        "Eli was whipped by Ada.",
        "That night Eli had been cruelly whipped again by old Ada.",
        "Eli, who was whipped by Ada.",
        "When the bell rang, Ada whipped poor Eli in the yard.",
        "Ada came in and whipped Eli.",
        "Ada whipped Eli's back.",
        "They said that Ada had often whipped Eli.",
        "Eli was seized and whipped by Ada.",
        "Whipped by Ada, Eli wept.",
        "Ada had Eli whipped.",
        "In the yard Ada swears and has whipped Eli.",
    ],
)
def test_the_deed_is_the_doers_and_not_the_sufferers(sentence):
    roles = roles_in(sentence, ["Ada", "Eli"]).set_index("character").map(str.lower)
    assert "whipped" in roles.loc["Ada", "does"]
    assert "whipped" not in roles.loc["Eli", "does"]
    assert "whipped" in roles.loc["Eli", "has done to them"]
