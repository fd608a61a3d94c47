"""The capitalised names in a text, and what the words around each say: is it a person, and he or she?"""

import csv
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import zip_longest

from helpers.paths import DATA
from helpers.sentences import SPEECH_VERBS, Span

_CAPITALS = "".join(letter for letter in map(chr, range(0x1F00)) if letter.isupper())
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f])"
_ENDING = rf"'(?:s|ll|d|ve|re|m|t|se)(?!{_LETTER})"
_WORD = rf"(?:d')?[{_CAPITALS}]{_LETTER}*(?:(?!(?<!Cap){_ENDING})['-]{_LETTER}+)*"
_GAP = r"(?=\s)[^\S\n]*+\n?+[^\S\n]*+"
_OPENING = re.compile(r"""(?:\A\s*|[.!?:][\W_]*|\n\s*\n[\W_]*|["“‘(\[]_?|\s'|(?:--|—)\s*)\Z""")
_BEFORE = re.compile(r"""(?:([a-z]+)\s+)?(?:([A-Za-z]+)[\s_]+|([,"“])\s*)\Z""")
_AFTER = re.compile(r"_?('s)?(,?)\s+(?:[a-z]+ly\s+)?([a-z]+)")
# "Her" counts only before a noun, and "him" never: as objects they mean someone other than the subject.
_PRONOUN = re.compile(
    r"""["“”]|\n\s*\n|\b(?:(he|his|himself)|(she|herself|her(?=\s+(?!(?:to|and|in|with|as|a|the|that|for|at"""
    r"""|on|from|up|into|by|so|if)\b)[a-z])))\b""",
    re.IGNORECASE,
)
_KIN = re.compile(r"\b(?:his|her)\s+(?:(wife|husband|son|daughter|children)|father|mother|mamma|papa)\b")
_INTRODUCTION = re.compile(r"\b(?:[Cc]all\s+me|[Mm]y\s+name\s+(?:is|was))\s+\Z")
_NO_SUBJECT = ("he", "she", "they", "we", "you", "it", "that", "his", "her", "of", "on", "to", "in", "over")
_SOMEONE_ELSE = re.compile(r"\b(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er)\b[^.!?\"“”]*\Z")


@cache
def table(kind: str) -> tuple[tuple[str, str], ...]:
    """The words of one kind in `data/name_words.csv`, each with what it means."""
    with (DATA / "name_words.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == kind]
    return tuple((word, row["means"]) for row in rows for word in row["words"].split())


@cache
def words(kind: str) -> dict[str, str]:
    """`table` for looking up."""
    return dict(table(kind))


@cache
def spelling(word: str) -> str:
    """What Charley and Charlie, or Zoë and Zoe, have in common."""
    plain = re.sub(r"[\u0300-\u036f'-]", "", unicodedata.normalize("NFD", word.lower()))
    return re.sub(r"(?<=..)(?:ie|ey)$", "y", plain)


@dataclass(eq=False)
class Name:
    """One way of writing a name, such as `Mr. Bell`, with the cues counted over all its mentions."""

    text: str
    title: str  # in its standard form: Master for Marse
    title_gender: str
    parts: tuple[str, ...]
    spans: list[Span] = field(default_factory=list)
    seen: list[list[str]] = field(default_factory=list)  # the cues of each span

    @cached_property
    def cues(self) -> Counter[str]:
        return Counter(cue for cues in self.seen for cue in cues)

    def within(self, start: int, end: int) -> "Name":
        part = slice(bisect(self.spans, (start,)), bisect(self.spans, (end,)))
        return replace(self, spans=self.spans[part], seen=self.seen[part])


def find_names(text: str, edges: list[int]) -> list[Name]:
    """Every name, of a person or not. `text` has straight apostrophes; its quotations lie between `edges`."""
    names: dict[str, Name] = {}
    mentions = list(_mentions(text))
    for index, (start, end, tokens) in enumerate(mentions):
        written = " ".join(text[start:end].split())
        if written not in names:
            names[written] = _parse(written, tokens)
        name = names[written]
        name.spans.append((start, end))
        following = mentions[index + 1][0] if index + 1 < len(mentions) else len(text)
        name.seen.append(list(_cues(text, start, end, following, spoken=bisect(edges, start) % 2 == 1)))
    return list(names.values())


def _parse(written: str, tokens: list[str]) -> Name:
    titles: list[tuple[str, str, str]] = []
    while tokens and tokens[0] in words("title") and not (titles and len(tokens) == 1):
        titles.append(words("title")[tokens[0]].partition(" "))
        tokens = tokens[1:]
    gender = next((gender for _, _, gender in titles if gender), "")
    # A particle belongs to the word after it: St. Clare and De Vere are one part each.
    joined = re.sub(rf"(?i)\b(st|{'|'.join(words('particle'))}) ", r"\1", " ".join(tokens))
    return Name(written, titles[0][0] if titles else "", gender, tuple(map(spelling, joined.split())))


def _mentions(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Runs of capitalised words, less those that owe their capital to opening a sentence."""
    stop = "|".join(rf"(?<=\b{word})" for word in [*words("abbreviation"), "[A-HJ-Z]"])
    elided = r"(?<=[ncl])'|(?<=\bM.s)'|(?<=\bM..s)'"  # Laughin' Eli, Mis' Bell, but not Silas' Ada
    link = rf"(?:(?:{stop})\.|{elided})?{_GAP}(?:(?:{'|'.join(words('particle'))}){_GAP})*"
    word = re.compile(_WORD)
    runs = [
        (list(word.finditer(text, *run.span())), _OPENING.search(text, max(0, run.start() - 12), run.start()))
        for run in re.finditer(rf"(?<![^\W_])(?<!\w['-]){_WORD}(?:{link}{_WORD})*", text)
    ]
    lower = Counter(re.findall(r"[^\W\d_]+(?:['-][^\W\d_]+)*", text))
    lower.update(dict.fromkeys(map(str.lower, words("opener")), 20))
    inside = Counter(found[0] for run, opens in runs for found in run[bool(opens) :])
    pairs = {(run[0][0], run[1][0]) for run, opens in runs if len(run) > 1 and not opens}
    for run, opens in runs:
        first = run[0][0]
        if opens and first not in words("title") and (len(run) == 1 or (first, run[1][0]) not in pairs):
            common = lower[first.lower()] > (1 if run[1:] else 5) * inside[first]
            given = first in words("given") or first in words("nickname")
            stray = run[1:] and inside[run[1][0]] > 2 and not given
            adverb = run[1:] and re.search(r"...(?:[^l]ly|ally|ing)$", first)
            if common or (not inside[first] and (adverb or stray)):
                run = run[1:]
        for piece in _pieces(run):
            start, end = piece[0].start(), piece[-1].end()
            yield start, end, re.findall(r"[^\s.]*[^\s.']", text[start:end])


def _pieces(run: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """A run cut at words that are in no name, and where a title begins the next: `told Ada Mr. Bell left`."""
    piece: list[re.Match[str]] = []
    for found, following in zip_longest(run, run[1:]):
        word, last = found[0], following is None
        initial = len(word) == 1 and found.string[found.end() : found.end() + 1] == "." and word != "I"
        named = bool(piece) and piece[-1][0] not in words("title")
        skip = not initial and (word in words("grammar") or word.isupper())
        skip |= not piece and not last and word in words("epithet") and following[0] in words("title")
        if piece and (skip or (named and not (last or initial) and word in words("title"))):
            yield piece
            piece = []
        if not skip:
            piece.append(found)
    if piece:
        yield piece


def _cues(text: str, start: int, end: int, following: int, spoken: bool) -> Iterator[str]:
    """What the neighbours of one mention suggest. `following` is where the next name starts."""
    before, after = _BEFORE.search(text, max(0, start - 30), start), _AFTER.match(text, end)
    earlier, previous, mark = (part.lower() for part in before.groups("")) if before else ("", "", "")
    owner, comma, next_word = after.groups("") if after else ("", "", "")
    verb = "" if owner or comma else next_word
    acts = previous not in ("of", "to") and (verb in words("acts") or verb.endswith("ed"))
    cued = text[start - 1 : start] == "\n" and text[end : end + 1] == ":"  # as in a play
    yield "spoken" if spoken else "narrated"
    if previous in ("the", "a", "an", "these", "those", "de"):
        yield "thing"
        if earlier in SPEECH_VERBS or next_word in SPEECH_VERBS:
            yield "speaks"
    elif previous in ("in", "at", "into", "near", "from", "through") and not owner:
        if earlier not in ("look", "looked", "looking", "glanced", "stared", "smiled", "letter"):
            yield "place"
    elif previous in SPEECH_VERBS or verb in SPEECH_VERBS or cued:
        yield "speaks"
    elif acts or (next_word in words("owns") if owner else next_word in ("who", "whom", "whose")):
        yield "acts"
    elif not (owner or previous) and next_word:
        if next_word not in _NO_SUBJECT and (not comma or next_word in ("a", "an", "the")):
            yield "opens"
    elif owner or previous not in ("", "of", "to", "for", "on"):
        yield "maybe"
    if not spoken and _INTRODUCTION.search(text, max(0, start - 20), start):
        yield "introduced"
    if spoken and mark == "," and text[end : end + 1] in ",.!?":
        yield "addressed"
    if text[start:end] in ("Will", "May") and next_word in ("you", "we", "he", "she", "they", "it"):
        yield "verb"
    if previous in words("gender"):
        yield words("gender")[previous]
    if spoken and mark:  # what follows is about the speaker: "Ada," he told his wife
        return
    if kin := _KIN.search(text, end, min(following, end + 120)):
        yield "wed" if kin[1] else "child"
    pronoun = _PRONOUN.search(text, end, min(following, end + 160))
    rival = _SOMEONE_ELSE.search(text, max(0, start - 80), start)
    if pronoun and pronoun.lastindex and not rival:
        yield "Male" if pronoun[1] else "Female"
