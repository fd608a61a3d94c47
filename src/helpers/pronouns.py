"""Pronouns and speakers that the text makes clear. Who is "he" or "she" is learnt from the text, not the cast."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from helpers.blinding import group_words, neutral_pronoun, titles
from helpers.grammar import DETERMINERS
from helpers.mentions import NOBODY, WORD, Mention, Reading
from helpers.sentences import SPEECH_VERBS, Span

_PRONOUNS = dict.fromkeys(("he", "him", "his", "himself"), "he") | dict.fromkeys(
    ("she", "her", "hers", "herself"), "she"
)
_UNNAMED = frozenset("stranger friend companion doctor officer child baby visitor fellow creature".split())
_ONE_PERSON = frozenset(
    "person youngster parent grandparent child sibling relative spouse survivor ruler".split()
)
_PLACE_WORDS = ("in", "at", "from", "the")
_MODIFIERS = (DETERMINERS | {"old", "young", "little", "poor"}) - {"that"}
_LEADS = SPEECH_VERBS | {
    "and",
    "but",
    "when",
    "as",
    "that",
    "while",
    "then",
    "if",
    "so",
    "which",
}  # before a subject


class _Event(NamedTuple):
    """A person or a pronoun in the narration."""

    sentence: int  # counts sentences with narration only, so a pronoun can reach across dialogue
    start: int
    end: int
    person: int | str = NOBODY  # one of the cast, or the word for somebody outside it
    pronoun: str = ""
    is_object: bool = False


def clear_pronouns(reading: Reading, names: frozenset[str]) -> list[Mention]:
    """Pronouns of the narration that only one person of this sentence or the last could answer to."""
    events = _events(reading, names)
    pronoun_of = _pronoun_of(events)
    mentions = []
    recent: dict[int | str, _Event] = {}  # each person's last mention
    for event in events:
        if not event.pronoun:
            recent[event.person] = event
            continue
        recent = {who: last for who, last in recent.items() if event.sentence - last.sentence <= 1}
        fitting = [who for who in recent if pronoun_of.get(who, event.pronoun) == event.pronoun]
        here = [who for who in fitting if recent[who].sentence == event.sentence]
        if any(not recent[who].is_object for who in here):  # a sentence's own subject outranks the last one's
            fitting = here
        if len(fitting) != 1 or fitting[0] not in pronoun_of:
            continue
        who = fitting[0]
        if not (event.is_object and here):  # "Ada struck her" is somebody else
            recent[who] = event
            if isinstance(who, int):
                mentions.append(Mention(event.start, event.end, who, "pronoun"))
    return mentions


def _pronoun_of(events: list[_Event]) -> dict[int | str, str]:
    """The pronoun that mostly comes next after each person's name."""
    votes: dict[int | str, Counter[str]] = defaultdict(Counter)
    for first, second in pairwise(events):
        near = second.sentence - first.sentence <= 1
        if first.person != NOBODY and second.pronoun and near and not (first.is_object or second.is_object):
            votes[first.person][second.pronoun] += 1
    return {who: word for who, cast in votes.items() for word in cast if cast[word] >= 0.6 * cast.total()}


def _events(reading: Reading, names: frozenset[str]) -> list[_Event]:
    text = reading.text
    unnamed = _UNNAMED | {word for word, new in group_words().items() if new in _ONE_PERSON}
    named = {mention.start: mention for mention in reading.mentions}
    events: list[_Event] = []
    number = chapter = 0
    for start, end in reading.sentences:
        headings, narration = bisect_right(reading.headings, (start,)), reading.narration((start, end))
        number += bool(narration) + 2 * (headings != chapter)
        chapter, covered, governed, previous = headings, 0, False, ""
        for word in (word for span in narration for word in WORD.finditer(text, *span)):
            at, lower = word.start(), word[0].lower()
            governed = governed and text[at - 2].isalpha()
            is_name = word[0] in names and previous not in _PLACE_WORDS
            if at in named:
                covered = named[at].end
                if named[at].kind == "name":
                    events.append(_Event(number, at, covered, named[at].person, is_object=governed))
            elif at < covered:
                continue
            elif lower in _PRONOUNS:
                is_object = neutral_pronoun(lower, text, word.end()) == "them"
                events.append(_Event(number, at, word.end(), pronoun=_PRONOUNS[lower], is_object=is_object))
            elif (is_name or lower in unnamed) and not (word[0].istitle() and word.end() + 1 in named):
                events.append(_Event(number, at, word.end(), lower, is_object=governed))
            elif lower not in _MODIFIERS and lower not in titles():
                governed = lower not in _LEADS
            governed |= at in named or lower in ("he", "she")
            previous = lower
    return events


def speakers(reading: Reading) -> dict[Span, int]:
    """The speaker of each quotation whose paragraph says, of one character only, that they spoke."""
    found = {}
    for paragraph in reading.paragraphs:
        first, last = (bisect_left(reading.quotations, (at,)) for at in paragraph)
        if first < last:
            tagged = {mention.person for mention in reading.within(paragraph) if _spoke(reading, mention)}
            if len(tagged) == 1 and NOBODY not in tagged:
                found.update(dict.fromkeys(reading.quotations[first:last], tagged.pop()))
    return found


def _spoke(reading: Reading, mention: Mention) -> bool:
    if reading.in_speech(mention.start):
        return False
    before = reading.text[max(mention.start - 30, 0) : mention.start].split()[-2:]
    after = re.match(r"\s+(\w+)", reading.text[mention.end : mention.end + 20])
    inverted = len(before) == 2 and before[1] in SPEECH_VERBS and not before[0][-1].isalpha()
    return inverted or bool(after and after[1] in SPEECH_VERBS)
