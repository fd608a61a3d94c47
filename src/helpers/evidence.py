"""The words of a book that bear on a character's race or class, for the scholar to judge."""

import re
from bisect import bisect_left

from helpers.names import words
from helpers.sentences import Span

_REACH = 120  # characters
_FILLER = r"(?:(?!(?:of|to|and|with|for|by|at|in|that|from|on|near|into|as|not|the)\b)[\w-]+,?\s+)"
# What may stand between a name and a word said of it: "Ada, a young cook", "Ada was a cook", "Ada's wages".
_NAME_THEN_WORD = re.compile(
    r"['’]s\s+|"
    rf"(?:[^.!?;\"“”A-Z]*[.;]\s+(?:[Hh]e|[Ss]he)\s+(?:was|is)|,\s+(?:who\s+(?:was|is)\s+)?(?:an?|the|his|her|my|our|their)|,?\s+(?:who\s+)?(?:was|is|had\s+been))\s+{_FILLER}{{0,4}}"
)
# And between the word and the name: "the cook, Ada", "a slave girl named Ada".
_WORD_THEN_NAME = re.compile(
    rf",?\s+{_FILLER}{{0,2}}(?:named|called|by\s+the\s+name\s+of)\s+|(?:\s+(?:man|woman|boy|girl))?,?\s+"
)


def cue_words(text: str, kind: str) -> list[Span]:
    """Where the text has a word of `kind`, race or class. A colour counts only when said of a person."""
    pattern = rf"(?:{'|'.join(words(kind))})s?"
    if kind == "race":
        people = "|".join([*words("gender"), "child", "blood", "skin", "skinned", "complexion", "face"])
        pattern += rf"|(?:{'|'.join(words('colour'))})[\s-]+(?:{people})"
    return [found.span() for found in re.finditer(rf"\b(?:{pattern})\b", text, re.IGNORECASE)]


def best_evidence(text: str, mentions: list[Span], cues: list[Span]) -> str:
    """The first snippet, on one line, in which a cue word is said of one of `mentions`; or nothing."""
    found = []
    for start, end in mentions:
        for cue_start, cue_end in cues[
            bisect_left(cues, (start - _REACH, 0)) : bisect_left(cues, (end + _REACH, 0))
        ]:
            if cue_start >= end and _NAME_THEN_WORD.fullmatch(text, end, cue_start):
                found.append((text[end] in "'’", start, cue_end))
            elif cue_end <= start and _WORD_THEN_NAME.fullmatch(text, cue_end, start):
                # "To the cook, Ada said" has the same shape as "the cook, Ada, said", so it is a last resort.
                doubtful = text[cue_end:start].strip().endswith(",") and text[end : end + 1] not in ",.;"
                found.append((doubtful, cue_start, end))
    if not found:
        return ""
    _, start, end = min(found)
    before = re.search(r"(?<!\S)(?:\w[\w'’,-]*\s){0,3}\Z", text[max(0, start - 80) : start])
    after = re.match(r"[^\s.!?]*(?:\s[^\s.!?]+){0,4}", text[end : end + 80])
    return " ".join(((before[0] if before else "") + text[start:end] + (after[0] if after else "")).split())
