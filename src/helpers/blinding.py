"""Blinding: a sentence with its names, titles, gendered pronouns and group words replaced.

The result depends on where a name or pronoun stands and never on which one it is, so renaming a character
or swapping he and she changes nothing.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from helpers.grammar import DETERMINERS, FUNCTION_WORDS, is_adverb, is_verb
from helpers.paths import DATA
from helpers.sentences import Span

# Names borne by women and men, each one word piece. People get them in the order they enter a sentence.
STAND_INS = ("Robin", "Morgan", "Casey", "Jamie", "Leslie", "Avery")
OTHER_NAME = "Dale"  # serves for a place as well as a person
_KEPT = frozenset(
    """I O God Lord Lawd Christ Jesus Heaven Providence Almighty Bible Christian Christians Christmas Sabbath
    Spirit Sunday Monday Tuesday Wednesday Thursday Friday Saturday January February September October
    November December""".split()
)
_THEY = {
    "he": "they",
    "she": "they",
    "himself": "themselves",
    "herself": "themselves",
    "hisself": "themselves",
}
_OBLIQUE = ("him", "his", "her", "hers")
_FIRST_PERSON = {"i": "they", "me": "them", "my": "their", "myself": "themselves"}
# Dropped before a word for a person. The first three are what "black", "Chinese" and "slave" have become.
_ATTRIBUTES = frozenset("grey local person red yellow yaller brown dusky".split())
_PEOPLE = frozenset(
    "person people youngster youngsters child children parent spouse sibling relative survivor folks folk race".split()
)
_GROUP_NOUNS = ("savage", "native")  # as adjectives they stay
_MARK = "\ue000"  # a private-use character holds the place of each mention while the other words change
_LETTERS = r"[^\W\d_]+"
_PIECE = re.compile(rf"{_MARK}|{_LETTERS}(?:(?:-|'(?!(?:s|d|ll|m|ve)\b)){_LETTERS})*")
_NEXT_WORD = re.compile(rf"\s+({_LETTERS}|{_MARK})")
_CAPITALISED = re.compile(rf"(?<=[a-z,;])\s+([^\W\d_a-z]{_LETTERS})|\b(?:Mrs?|Dr)\.\s+({_LETTERS})")
_PLAIN = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "_": None, _MARK: None})


@cache
def group_words() -> dict[str, str]:
    """Each word that states a gender, race or class, and its replacement."""
    return {row["word"]: row["replacement"] for row in _listed() if row["kind"] != "title"}


@cache
def titles() -> frozenset[str]:
    return frozenset(row["word"] for row in _listed() if row["kind"] == "title")


def _listed() -> list[dict[str, str]]:
    return list(csv.DictReader((DATA / "blinding.csv").read_text(encoding="utf-8").splitlines()))


def proper_names(text: str) -> frozenset[str]:
    """The words that this text capitalises inside sentences more often than it leaves them in lower case."""
    inside = Counter(a or b for a, b in _CAPITALISED.findall(text))
    words = Counter(re.findall(_LETTERS, text))
    names = {word for word, count in inside.items() if word[0].isupper() and count > words[word.lower()]}
    names = {word for word in names if word.lower() not in FUNCTION_WORDS and not word.isupper()} - _KEPT
    return frozenset(names | {name.upper() for name in names})


@dataclass(slots=True)
class _Word:
    gap: str  # the spaces and punctuation before it
    text: str
    is_mention: bool = False
    is_name: bool = False
    is_title: bool = False


def blind(
    sentence: str, mentions: Sequence[tuple[int, int, int]] = (), names: frozenset[str] = frozenset()
) -> tuple[str, list[Span]]:
    """The blinded sentence and the new span of each mention.

    A mention is (start, end, person), in order; a negative person is a name that is nobody's for sure.
    `names` are further words to hide, from `proper_names`.
    """
    edges = [0, *(at for start, end, _ in mentions for at in (start, end)), len(sentence)]
    between = (
        sentence[start:end].translate(_PLAIN) for start, end in zip(edges[::2], edges[1::2], strict=True)
    )
    marked, waiting = " ".join(_MARK.join(between).replace("--", "—").split()), iter(mentions)

    words: list[_Word] = []
    stand_ins: dict[int, str] = {}
    at = 0
    for piece in _PIECE.finditer(marked):
        gap, word, at = marked[at : piece.start()], piece[0], piece.end()
        if word == _MARK:
            start, end, person = next(waiting)
            lower = sentence[start:end].lower()
            pronoun = _FIRST_PERSON.get(lower) or neutral_pronoun(lower, marked, at)
            if pronoun and (person in stand_ins or pronoun == "themselves"):
                _append(words, _Word(gap, pronoun, is_mention=True))
                continue
            name = stand_ins.setdefault(person, STAND_INS[len(stand_ins) % 6]) if person >= 0 else OTHER_NAME
            _append(
                words, _Word(gap, name + "'s" * (pronoun == "their"), is_mention=True, is_name=not pronoun)
            )
        elif word in _GROUP_NOUNS and _is_noun(words, marked, at):
            _append(words, _Word(gap, "person"))
        elif word[0].isupper() and word.lower() in titles():
            _append(words, _Word(gap, group_words().get(word.lower(), "person"), is_title=True))
        else:
            titled = (
                bool(words) and words[-1].is_title and gap in (" ", ". ") and word.istitle() and word != "I"
            )
            new = neutral_pronoun(word.lower(), marked, at) or (
                OTHER_NAME if titled else _replace(word, names)
            )
            _append(words, _Word(gap, new, is_name=new == OTHER_NAME))

    blinded, spans = "", []
    for kept in words:
        blinded += kept.gap
        if kept.is_mention:
            spans.append((len(blinded), len(blinded) + len(kept.text.removesuffix("'s"))))
        blinded += kept.text
    return blinded + marked[at:], spans


def _append(words: list[_Word], word: _Word) -> None:
    """Add a word, so that "Mrs. Ada Voss" ends as one name and "black woman" as one noun."""
    while words and word.gap in (" ", ". "):
        last = words[-1]
        if last.is_mention:
            if last.is_name and word.is_name and not word.is_mention:
                return
            break
        describes = last.text in _ATTRIBUTES and (word.is_name or word.text in _PEOPLE)
        if not (describes or (word.is_name and (last.is_name or last.is_title))):
            break
        word.gap = words.pop().gap
    words.append(word)


def neutral_pronoun(word: str, text: str, after: int) -> str | None:
    """The neutral form of a gendered pronoun. "Her" is "him" or "his", so the next word decides for all three."""
    if word not in _OBLIQUE:
        return _THEY.get(word)
    following = _NEXT_WORD.match(text, after)
    word = following[1].lower() if following else "the"
    return "them" if word in FUNCTION_WORDS or is_adverb(word) else "their"


def _is_noun(before: list[_Word], text: str, after: int) -> bool:
    following = _NEXT_WORD.match(text, after)
    ends_phrase = not following or following[1] in FUNCTION_WORDS or is_verb(following[1])
    return ends_phrase and any(word.text.lower() in DETERMINERS for word in before[-2:])


def _replace(word: str, names: frozenset[str]) -> str:
    if word in names and word.islower():
        return OTHER_NAME
    if known := group_words().get(word.lower()):
        return known
    if word in names:
        return OTHER_NAME
    if "-" in word or "'" in word:
        parts = [_replace(part, names) for part in re.split("[-']", word)]
        if OTHER_NAME in parts and word[0].isupper():
            return OTHER_NAME
        return "".join(part + mark for part, mark in zip(parts, [*re.findall("[-']", word), ""], strict=True))
    return word
