import re

import pandas as pd
import pytest

from helpers.paths import DATA
from helpers.sentences import paragraphs, sentences

SAMPLE = DATA / "sample"
BOOKS = pd.read_csv(SAMPLE / "books.csv", encoding="utf-8")
CAST = pd.read_csv(SAMPLE / "cast.csv", encoding="utf-8")


@pytest.mark.parametrize(("book", "file"), BOOKS[["book", "file"]].to_numpy().tolist())
def test_every_character_is_named_in_six_sentences_and_has_cues_in_the_text(book, file):
    text = (SAMPLE / file).read_text(encoding="utf-8")
    said = [" ".join(text[a:b].split()) for span in paragraphs(text) for a, b in sentences(text, span)]
    for character in CAST[CAST.book == book].itertuples():
        name = re.compile(rf"\b({'|'.join(map(re.escape, character.aliases.split('|')))})\b")
        assert sum(bool(name.search(sentence)) for sentence in said) >= 6, character.character
        assert character.race_cue in " ".join(said)
        assert character.class_cue in " ".join(said)


def test_groups_are_balanced_in_every_story_and_crossed():
    for label in ("gender", "race", "class"):
        assert pd.crosstab(CAST.book, CAST[label]).to_numpy().tolist() == [[3, 3]] * 6
    assert sorted(CAST.value_counts(["gender", "race", "class"])) == [4] * 4 + [5] * 4
