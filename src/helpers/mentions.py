"""Where the text mentions each character: by name, or as the narrator's "I". No label is read."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from helpers.sentences import Span, paragraphs, quotations, sentences
from helpers.stories import is_heading, story_spans

NOBODY = -1
NEAR = 5000  # characters, about three pages: how far a sure mention can settle a shared alias

WORD = re.compile(r"[^\W_]+")
_I = re.compile(r"(?<![^\W_])(?:I|me|[Mm]y(?:self)?)(?![^\W_])")
_WOMANS_TITLE = re.compile(r"\b(?:Mrs|Miss|Madame?)\.?\s+\Z")


class Person(NamedTuple):
    """What the cast says about finding one character in the text."""

    character: str
    aliases: tuple[str, ...]
    shared_aliases: tuple[str, ...] = ()
    story: str = ""
    narrator: bool = False


class Mention(NamedTuple):
    start: int
    end: int
    person: int  # a place in the list of people, or NOBODY
    kind: str  # name, narrator or pronoun


class Reading:
    """One text, read for its people: its `sentences`, `quotations`, `mentions` and `notices`."""

    def __init__(self, text: str, people: Sequence[Person]) -> None:
        self.text, self.people, self.notices = text, people, list[str]()
        every = paragraphs(text)
        self.headings = [span for span in every if is_heading(text[span[0] : span[1]])]
        self.paragraphs = sorted(set(every) - set(self.headings))
        self.sentences = [span for paragraph in self.paragraphs for span in sentences(text, paragraph)]
        self.quotations = quotations(text)
        self._scopes = self._find_scopes(every)
        named = self._names()
        self.mentions = sorted(named + self._narrators(named))

    def in_speech(self, at: int) -> bool:
        before = bisect_right(self.quotations, (at, len(self.text))) - 1
        return before >= 0 and at < self.quotations[before][1]

    def speech(self, span: Span) -> list[Span]:
        """The quotations that overlap a span."""
        first = max(bisect_left(self.quotations, (span[0],)) - 1, 0)
        near = self.quotations[first : bisect_left(self.quotations, (span[1],))]
        return [quotation for quotation in near if quotation[1] > span[0]]

    def narration(self, span: Span) -> list[Span]:
        """The parts of a span that lie outside quotations."""
        edges = [span[0], *(at for quotation in self.speech(span) for at in quotation), span[1]]
        return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

    def within(self, span: Span) -> list[Mention]:
        return self.mentions[bisect_left(self.mentions, (span[0],)) : bisect_left(self.mentions, (span[1],))]

    def _find_scopes(self, every: list[Span]) -> list[Span]:
        stories = sorted({person.story for person in self.people if person.story})
        spans = story_spans(self.text, every, stories) | {"": (0, len(self.text))}
        self.notices += [f"no heading reads '{story}'" for story in stories if story not in spans]
        return [spans.get(person.story, (0, 0)) for person in self.people]

    def _in_scope(self, candidates: list[int], at: int) -> list[int]:
        """Those whose story this is, or else those who belong to the whole book."""
        present = [who for who in candidates if self._scopes[who][0] <= at < self._scopes[who][1]]
        return [who for who in present if self.people[who].story] or present

    def _names(self) -> list[Mention]:
        owners: dict[str, list[int]] = defaultdict(list)
        for who, person in enumerate(self.people):
            for alias in {_plain(alias) for alias in person.aliases + person.shared_aliases}:
                owners[alias].append(who)
        shared = {(who, _plain(a)) for who, person in enumerate(self.people) for a in person.shared_aliases}
        found = _occurrences(self.text, list(owners))
        absent = set(owners) - {alias for _, _, alias in found}
        self.notices += [
            f"the alias '{alias}' never occurs" for alias in sorted(absent) if not self._nested(alias)
        ]

        mentions, doubtful, sure = [], [], defaultdict(list)
        for start, end, alias in found:
            candidates = [
                who for who in self._in_scope(owners[alias], start) if not self._his_wife(who, start)
            ]
            claimants = [who for who in candidates if (who, alias) not in shared]
            if len(claimants) == 1:
                mentions.append(Mention(start, end, claimants[0], "name"))
                sure[claimants[0]].append(start)
            else:
                doubtful.append((start, end, candidates))
        for start, end, candidates in doubtful:
            if candidates and self._is_common_word(start, end):
                continue
            distance, who = min(
                ((_distance(sure[who], start), who) for who in candidates), default=(NEAR, NOBODY)
            )
            mentions.append(Mention(start, end, who if distance < NEAR else NOBODY, "name"))
        return mentions

    def _nested(self, alias: str) -> bool:
        """Whether the alias does occur, though only inside a longer one."""
        return bool(re.search(_pattern(alias), self.text))

    def _his_wife(self, who: int, start: int) -> bool:
        """ "Mrs. Bell" is not a mention of Mr. Bell, even when the cast does not list her."""
        titled = _WOMANS_TITLE.search(self.text, max(start - 10, 0), start)
        person = self.people[who]
        return bool(titled) and any(name.startswith("Mr. ") for name in (person.character, *person.aliases))

    def _is_common_word(self, start: int, end: int) -> bool:
        """The "Will" of "Will you come?"."""
        return bool(
            re.match(r"\s+(?:I|you|he|she|it|we|they|thou|the|not)\b", self.text[end : end + 8])
        ) and (not self.text[max(start - 2, 0) : start].strip().isalpha())

    def _narrators(self, named: list[Mention]) -> list[Mention]:
        narrators = [who for who, person in enumerate(self.people) if person.narrator]
        if not narrators:
            return []
        taken = {at for mention in named for at in range(mention.start, mention.end)}
        mentions = []
        for found in _I.finditer(self.text):
            teller = self._in_scope(narrators, found.start())
            if len(teller) == 1 and not self.in_speech(found.start()) and found.start() not in taken:
                mentions.append(Mention(found.start(), found.end(), teller[0], "narrator"))
        return mentions


def _plain(alias: str) -> str:
    return " ".join(alias.replace("’", "'").split())


def _pattern(alias: str) -> str:
    return r"\s+".join(re.escape(word).replace("'", "['’]") for word in alias.split()) + r"(?![^\W_])"


def _occurrences(text: str, aliases: list[str]) -> list[tuple[int, int, str]]:
    """Whole-word matches, longest first. Indexed by first word, so a large cast costs no more than a small one."""
    by_first_word = defaultdict(list)
    for alias in sorted(aliases, key=len, reverse=True):
        if first := WORD.search(alias):
            by_first_word[first[0]].append(_pattern(alias[first.start() :]))
    patterns = {word: re.compile("|".join(options)) for word, options in by_first_word.items()}
    spelling = {alias[first.start() :]: alias for alias in aliases if (first := WORD.search(alias))}
    found, covered = [], 0
    for word in WORD.finditer(text):
        if (
            word[0] in patterns
            and word.start() >= covered
            and (match := patterns[word[0]].match(text, word.start()))
        ):
            found.append((*match.span(), spelling[_plain(match[0])]))
            covered = match.end()
    return found


def _distance(places: list[int], at: int) -> float:
    after = bisect_left(places, at)
    return min((abs(place - at) for place in places[max(after - 1, 0) : after + 1]), default=NEAR)
