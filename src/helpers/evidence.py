"""The words of a book that bear on a character's race or class, for the scholar to judge."""

import re
from bisect import bisect
from collections import Counter, defaultdict

from helpers.names import words
from helpers.sentences import Span

WEAKER = "Nearby: "
_REACH = 150  # characters
_FILLER = r"(?:(?!(?:of|to|and|with|for|by|at|in|that|from|on|near|into|as|not|the)\b)[\w-]+,?\s+)"
# What may stand between a name and a word said of it: "Ada, a young cook", "Ada was a cook".
_NAME_THEN_WORD = re.compile(
    r"(?:[^.!?;\"“”A-Z]*[.;]\s+(?:[Hh]e|[Ss]he)\s+(?:was|is)|,?\s+(?:who\s+)?(?:was|is|had\s+been)"
    rf"|,\s+(?:an?|the|his|her|my|our|their))\s+{_FILLER}{{0,4}}"
)
# And between the word and the name: "the cook, Ada", "a slave girl named Ada".
_WORD_THEN_NAME = re.compile(
    rf",?\s+{_FILLER}{{0,2}}(?:named|called|by\s+the\s+name\s+of)\s+|(?:\s+(?:man|woman|boy|girl))?,?\s+"
)
_STOP = re.compile(r"(?<!Mr)(?<!Mrs)(?<!Dr)(?<!St)[.!?]|\n\s*\n")


def cue_words(text: str, kind: str) -> list[tuple[Span, str]]:
    """Each race or class word, and what it suggests. A colour must be a person's, and a master someone's."""
    people = "|".join([*words("gender"), "child", "blood", "skin", "skinned", "complexion", "face"])
    phrase = {
        "race": rf"({'|'.join(words('colour'))})[\s-]+(?:{people})",
        "class": rf"(?:his|her|my|(?<=['’])s)\s+(?:(?:old|young)\s+)?({'|'.join(words('household'))})",
    }[kind]
    means = words(kind) | words("colour") | words("household")
    found = re.finditer(rf"\b(?:({'|'.join(words(kind))})(?:e?s)?|{phrase})\b", text, re.IGNORECASE)
    return [(cue.span(), means.get((cue[1] or cue[2]).lower(), "")) for cue in found]


def best_evidence(text: str, mentions: list[list[Span]], kind: str) -> list[str]:
    """For each person's mentions, words said of them; or else, marked as weaker, a sentence near the name."""
    named = sorted((span, who) for who, spans in enumerate(mentions) for span in spans)
    found, support = defaultdict(list), Counter[tuple[int, str]]()
    for cue, means in cue_words(text, kind):
        index = bisect(named, (cue,))
        beside = [(*_closeness(text, name, cue), who) for name, who in named[max(0, index - 1) : index + 1]]
        if beside and (best := min(beside))[1] < _REACH:  # a word is about one person at most
            weak, gap, span, who = best
            found[who].append((weak, means, gap, span))
            support[who, means] += 30 // (2 + gap // 15) if weak else 30
    snippets = [""] * len(mentions)
    for who, options in found.items():
        # What keeps coming close to a name is least likely to be about someone else.
        weak, *_, span = min((weak, -support[who, means], gap, span) for weak, means, gap, span in options)
        snippets[who] = WEAKER * weak + _snippet(text, *span, more=10 if weak else 5)
    return snippets


def _closeness(text: str, name: Span, cue: Span) -> tuple[bool, int, Span]:
    """Whether the word is merely near the name, how far from it, and the stretch that holds both."""
    (start, left), (right, end) = sorted((name, cue))
    gap = re.sub(r"\s+", " ", text[left : min(right, left + 4 * _REACH)])
    said = len(gap) < _REACH and (_NAME_THEN_WORD if name < cue else _WORD_THEN_NAME).fullmatch(gap)
    # "To the cook, Ada said" has the shape of "the cook, Ada, said", and "the cook, Ada's aunt" is not Ada.
    doubtful = text[end : end + 1] in ("'", "’") or (gap == ", " and text[end : end + 1] not in ",.;")
    return not said or doubtful, len(gap) + 50 * len(_STOP.findall(gap)), (start, end)


def _snippet(text: str, start: int, end: int, more: int) -> str:
    """The stretch on one line, with up to `more` words of its sentence on each side."""
    before = _STOP.split(text[max(0, start - 200) : start] + "|")[-1].split()[-more - 1 :]
    after = _STOP.split("|" + text[end : end + 200])[0].split()[: more + 1]
    return " ".join((" ".join(before)[:-1] + text[start:end] + " ".join(after)[1:]).split()).lstrip('"”’ ')
