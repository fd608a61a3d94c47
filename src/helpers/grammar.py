"""Who does what to whom: the words of a sentence that tell of one character, sorted by the character's role."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from helpers.sentences import SPEECH_VERBS, Span

ACTS, UNDERGOES = "acts", "undergoes"

TOKEN = re.compile(r"['’]s\b|[^\W_]+(?:(?:-|['’](?!s\b))[^\W_]+)*|--+|[^\w\s]")


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


PREPOSITIONS = _words(
    """about above across after against along among around at before behind below beneath beside between beyond
    by down for from in inside into like near of off on onto out over past round through to toward towards
    under unto up upon with within without wid ter"""
)
_BE = _words("am is are was were be been being wasn't weren't isn't ain't warn't wuz got get gets getting")
AUXILIARIES = _BE | _words(
    """has have had having do does did will would shall should can could may might must ought hadn't hasn't
    didn't doesn't don't won't wouldn't couldn't can't shouldn't"""
)
_CONJUNCTIONS = _words(
    "and but or nor so yet that when whenever while whilst where because although though if unless until till"
    " since as than whether which whom what how why then dat"
)
_ADVERBS = _words(
    """not never ever always often once twice again also already still just now then soon thus even almost quite
    very much too well so long here there away back home sometimes seldom ill all both rather indeed alone"""
)
DETERMINERS = _words("a an the this that these those some any no every each my your our their his her its de")
_PRONOUNS = _words("i you he she it we they me him us them who something nothing anything everything")
FUNCTION_WORDS = PREPOSITIONS | AUXILIARIES | _CONJUNCTIONS | _ADVERBS | DETERMINERS | _PRONOUNS
_PARTICIPLES = _words(
    """beaten beat bitten blown borne born bought bound broken brought built burnt cast caught chosen cut dealt
    done drawn driven eaten fed felt flung forbidden forgiven forgotten forsaken fought found given heard held
    hidden hit hung hurt kept known laid led left made met overcome paid put read ridden said seen sent set
    shaken shot shown shut slain smitten sold sought spoken stolen stricken struck stung sworn swept taken
    taught thrown thrust told torn trodden understood upheld won woken worn written bidden overthrown spat"""
)
_PASTS = _words(
    """ate became began bent bit blew bore broke came chose crept drank drew drove fell fled flew forgot gave
    got grew hid knelt knew lay lost meant ran rang rode rose sang sank sat saw shook slept slew smote spoke
    sprang stole stood strode swore thought threw took tore went wept woke wore wrote bade"""
)
# "Was delighted" and "was educated" say what someone is like, not what was done to them.
STATES = _words(
    """accomplished accustomed agitated amazed amused ashamed astonished bored composed contented cultivated
    cultured delighted determined devoted disposed dressed educated enraged excited gifted inclined interested
    learned pleased polished prepared privileged refined reserved resolved satisfied seated skilled spirited
    surprised talented tired used"""
)
_SUBJECT_PRONOUNS = _words("i he she they we")
_STOPS = _words('. ; : ! ? " “ ” ( ) — --')
_QUOTES = _words("\" ” '")
_NEW_CLAUSE = _words("but when whenever while whilst where because although though unless until whereupon")
_REACH = 14  # words; a predicate seldom runs further


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and len(word) > 5 and word != "family")


def _is_participle(word: str) -> bool:
    return word in _PARTICIPLES or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed"))


def is_verb(word: str) -> bool:
    return word in AUXILIARIES or word in _PASTS or word in SPEECH_VERBS or _is_participle(word)


class Sentence:
    """A sentence as words, with the places where people are mentioned."""

    def __init__(self, text: str, people: Sequence[Span]) -> None:
        found = list(TOKEN.finditer(text))
        self.words = [token[0].lower().replace("’", "'") for token in found]
        self.starts = [token.start() for token in found]
        self.ends = [token.end() for token in found]
        self.people = {self._place(span)[0] for span in people}

    def _place(self, span: Span) -> Span:

        return bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1])

    def _word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else "."

    def _past_adverbs(self, at: int, step: int = 1) -> int:
        while is_adverb(self._word(at)):
            at += step
        return at

    def told(self, mentions: Sequence[Span]) -> dict[str, list[Span]]:
        """The stretches of the sentence that tell what one person does or is, and what is done to them."""
        role_of: dict[int, str] = {}
        for mention in mentions:
            for role, first, end in self._roles(mention):
                places = range(max(first, 0), min(end, len(self.words)))
                role_of |= {at: role for at in places if role_of.get(at) != ACTS}
        told: dict[str, list[Span]] = {ACTS: [], UNDERGOES: []}
        for at, role in sorted(role_of.items()):
            start = told[role].pop()[0] if role_of.get(at - 1) == role else self.starts[at]
            told[role].append((start, self.ends[at]))
        return told

    def _roles(self, mention: Span) -> list[tuple[str, int, int]]:
        """(role, first word, last word + 1) for what the person mentioned here does and has done to them."""
        first, after = self._place(mention)
        if self._word(first).endswith(("self", "selves")):
            return []
        if self._word(after) == "'s" or self._word(first) in ("their", "his", "my"):
            return self._owned(first, after)
        lead = self._before_epithets(first)
        opener, before = self._word(lead - 2), self._word(lead - 1)
        following = self._word(self._past_adverbs(after))
        if before == "by" and (verb := self._passive_before(lead - 1)) is not None:
            return [(ACTS, verb, lead - 1)]
        if (before in SPEECH_VERBS and opener == ",") or (is_verb(before) and opener in _QUOTES):  # said Ada
            return [(ACTS, lead - 1, lead), *self._predicates(after)]
        if before == "," and lead < _REACH and _is_participle(self.words[0]):  # Whipped by Ada, Eli wept
            return [(self._voice(0, passive=True), 0, lead - 1), *self._predicates(after)]
        if self._word(first) in _SUBJECT_PRONOUNS:
            return self._predicates(after)
        has_subject = opener[0].isalpha() and opener not in _CONJUNCTIONS
        if (
            before in ("had", "have", "saw", "see") and has_subject and _is_participle(following)
        ):  # had Eli sold
            return [(UNDERGOES, after, self._past_adverbs(after) + 1)]
        if before in ("and", "or") and lead - 2 in self.people and not is_verb(following):
            is_object = self._governed(lead - 2)  # the second of two shares the role of the first
        else:
            present = following.endswith("s") and following not in FUNCTION_WORDS and not is_verb(before)
            has_verb = following in AUXILIARIES or (
                (is_verb(following) or present) and before not in PREPOSITIONS
            )
            is_object = self._governed(first) and not has_verb
        return self._object(first, after) if is_object else self._predicates(after)

    def _before_epithets(self, first: int) -> int:
        while self._word(first - 1) in ("old", "young", "little", "poor", "dear", "the"):
            first -= 1
        return first

    def _governed(self, first: int) -> bool:
        """Whether a verb or preposition stands before this person, who is then its object."""
        before = self._word(self._before_epithets(first) - 1)
        return before[0].isalpha() and not (
            before in _CONJUNCTIONS or before in AUXILIARIES or is_adverb(before)
        )

    def _owned(self, first: int, after: int) -> list[tuple[str, int, int]]:
        """ "Ada's eyes flashed" is Ada's doing; "broke Ada's arm" is done to her."""
        start = after + (self._word(after) == "'s")
        if not self._governed(first):
            return self._predicates(start)
        end = start
        while end < start + 3 and self._word(end)[0].isalpha() and self._word(end) not in FUNCTION_WORDS:
            end += 1
        if self._word(first) in ("their", "his", "my"):  # mostly the subject's own: "took off their hat"
            return [(ACTS, start, end)]
        return [(UNDERGOES, self._object(first, after)[0][1], end)]

    def _passive_before(self, by: int) -> int | None:
        for at in range(by - 1, max(by - 7, -1), -1):
            if self.words[at] in _STOPS:
                break
            if _is_participle(self.words[at]):
                while is_adverb(self._word(at - 1)):
                    at -= 1
                return at
        return None

    def _object(self, first: int, after: int) -> list[tuple[str, int, int]]:
        start = first
        while first - start < 7 and self._word(start - 1)[0].isalpha() and start - 1 not in self.people:
            start -= 1
            if is_verb(self.words[start]):
                break
        end = after
        while end < after + 5 and self._word(end)[0].isalpha() and not self._ends_clause(end):
            if self.words[end] == "and":
                break
            end += 1
        return [(UNDERGOES, start, first), (UNDERGOES, after, end)]

    def _ends_clause(self, at: int) -> bool:
        word = self._word(at)
        if word in _STOPS or word in _NEW_CLAUSE or word in _SUBJECT_PRONOUNS:
            return True
        verb = self._word(self._past_adverbs(at + 1))
        if at in self.people:
            return is_verb(verb) and self._word(at - 1) not in PREPOSITIONS | {"had", "have"}
        return word in ("and", "that") and verb in DETERMINERS and self._word(at - 1) in (",", "that")

    def _predicates(self, start: int) -> list[tuple[str, int, int]]:
        """What follows a subject, cut at each new verb: "was seized, and fought back" has both roles."""
        if self._word(start) == "and" and start + 1 in self.people:
            start += 2
        parts, role, begun, at = [], self._voice(start, False), start, start
        while at < start + _REACH and not self._ends_clause(at):
            verb = self._word(self._past_adverbs(at + 1))
            if self.words[at] in ("and", ",", "who") and is_verb(verb):
                parts.append((role, begun, at))
                role, begun = self._voice(at + 1, role == UNDERGOES), at + 1
            at += 1
        return [*parts, (role, begun, at)]

    def _voice(self, at: int, passive: bool) -> str:
        while (
            self._word(at) in AUXILIARIES or is_adverb(self._word(at)) or self._word(at) in ("to", ",", "who")
        ):
            passive = self._word(at) in _BE or (passive and self._word(at) not in AUXILIARIES)
            at += 1
        verb = self._word(at)
        if not _is_participle(verb):
            return ACTS
        by_someone = self._word(self._past_adverbs(at + 1)) == "by"
        return UNDERGOES if by_someone or (passive and verb not in STATES) else ACTS
