"""Propose the cast of one book: which names are people's, and who tells the story."""

import re
from bisect import bisect
from collections import Counter
from itertools import pairwise

import pandas as pd

from helpers.aliases import join_addressed, join_by_story, join_names
from helpers.bearers import Person, alike, formal_names
from helpers.evidence import best_evidence
from helpers.names import Name, find_names, words
from helpers.sameness import compatible
from helpers.sentences import Span, paragraphs, quotations
from helpers.stories import is_heading, story_spans

COLUMNS = ["character", "aliases", "shared_aliases", "story", "narrator", "gender", "race", "class"]
COLUMNS += ["mentions", "race_evidence", "class_evidence"]
_NO_STORY = re.compile(r"(?i:part|book|preface|foreword|introduction)\b|[\dIVXLC.]+$")
_TAKE_THE = ("Reverend", "Governor", "Count", "Lady", "Mrs", "Miss")  # the Widow Bell
_Stories = dict[str, Span]
_I = re.compile(r"\bI\b(?!\.)")


def propose_cast(body: str, min_mentions: int = 5) -> pd.DataFrame:
    """A row for the narrator and for each person named `min_mentions` times, most mentioned first.

    Race and class are left Unknown, beside whatever the text says of them.
    """
    text, edges = _prose(body), [edge for span in quotations(body) for edge in span]
    names = _personal(find_names(text, edges))
    if stories := _stories(body, names):
        cuts = sorted({0, len(text), *(at for span in stories.values() for at in span)})
        people = join_by_story(text, names, list(pairwise(cuts)))
    else:
        people = join_names(text, names)
    narrators = _narrators(text, edges, people, stories)
    theirs = {name for narrator in narrators for name in narrator.names}
    people = [one for one in people if theirs.isdisjoint(one.names) and _takes_part(one, len(text))]
    # In the first person, whoever answers to the narrator's name goes unnamed, and another would get it.
    people = [*narrators, *people] if narrators else join_addressed(text, edges, people)
    people = [person for person in people if person.count >= min_mentions or person in narrators]
    story = {person: _story_of(person, stories) for person in people} | narrators
    bearers = Counter((story[person], text) for person in people for text in _written(person.names))
    people, rows = sorted(people, key=lambda person: -person.count), []
    for person in people:
        verbs = [name for name in person.names if name.cues["verb"] > len(name.spans) / 10]  # Will you come?
        written = _written(person.names)
        sure = [text for text in written if bearers[story[person], text] == 1 and text not in _written(verbs)]
        shared = [text for text in _written(person.shared) | written if text not in sure]
        row = [_fullest(person), "|".join(sure), "|".join(shared), story[person], int(person in narrators)]
        rows.append([*row, person.gender() or "Unknown", "Unknown", "Unknown", person.count])
    cast = pd.DataFrame(rows, columns=COLUMNS[:-2])
    mentions = [[span for name in person.names for span in name.spans] + person.says_i for person in people]
    for kind in ("race", "class"):
        cast[f"{kind}_evidence"] = best_evidence(body, mentions, kind)
    namesake = cast.groupby([name.casefold() for name in cast.character]).cumcount()  # LaRue and Larue
    return cast.assign(character=cast.character + [f" ({n + 1})" if n else "" for n in namesake])


def _written(names: list[Name]) -> dict[str, None]:
    return dict.fromkeys(name.text for name in sorted(names, key=lambda name: -len(name.spans)))


def _stories(body: str, names: list[Name]) -> _Stories:
    """The titled sections, unless they are chapters, few have their own people or someone is in most."""
    every = paragraphs(body)
    headings = [" ".join(body[start:end].split()) for start, end in every if is_heading(body[start:end])]
    if len(headings) > 300 or sum(heading.lower().startswith("chapter") for heading in headings) > 2:
        return {}
    spans = story_spans(body, every, [heading for heading in headings if not _NO_STORY.match(heading)])
    stories = {span: title for title, span in spans.items() if span[1] - span[0] > 2000}
    people = [Person(name) for name in names if name.parts]  # unjoined, so that no wrong join decides this
    own, appearances = 0, Counter[Person]()
    for start, end in stories:
        here = +Counter({one: bisect(one.starts, end) - bisect(one.starts, start) for one in people})
        own += sum(count for one, count in here.items() if count >= max(5, one.count / 2)) > here.total() / 2
        appearances.update(one for one, count in here.items() if count > 1)
    disjoint = own >= max(4, len(stories) / 3) and max(appearances.values()) <= len(stories) / 2
    return {title: span for span, title in stories.items()} if disjoint else {}


def _story_of(person: Person, stories: _Stories) -> str:
    first, last = person.starts[0], person.starts[-1]
    return next((title for title, (start, end) in stories.items() if start <= first and last < end), "")


def _prose(body: str) -> str:
    """The text with straight apostrophes and blanks for headings, whose capitals mean nothing."""
    pieces, done = [], 0
    for start, end in paragraphs(body):
        if is_heading(body[start:end]):
            pieces += [body[done:start], " " * (end - start)]
            done = end
    return "".join([*pieces, body[done:]]).replace("’", "'")


def _fullest(person: Person) -> str:
    """A full name if it is not a rarity, or else a titled one, or else the commonest."""
    names = sorted(person.names, key=lambda name: -len(name.spans))

    def merit(name: Name) -> int:
        if len(name.parts) > 1 and (len(name.spans) > 1 or len(names[0].spans) <= 10):
            return 12 * len(name.spans)
        usual = name.title and name.parts and 30 * len(name.spans) >= len(names[0].spans)
        return len(name.spans) * (3 if name.title in ("Uncle", "Aunt") else 1) if usual else 0

    return max(names, key=merit).text if names else "Narrator"


def _personal(names: list[Name]) -> list[Name]:
    """The names that behave as people's do, or that are made of parts of such names."""
    names = [name for name in names if not _impersonal(name)]
    sure = {name for name in names if name.parts and _acts(name)}
    known = {
        part for name in sure if name.title or name.cues["maybe"] < len(name.spans) for part in name.parts
    } | set(formal_names())
    often = {part for name in sure if len(name.spans) >= 10 for part in name.parts}
    titled = {name.parts for name in sure if name.title}

    def related(name: Name) -> bool:
        first, last = name.parts[0], name.parts[-1]
        elsewhere = (name.cues["thing"] + name.cues["place"]) / len(name.spans)
        like = known & {first, last} or (name.cues["addressed"] and any(alike(first, one) for one in often))
        return bool(like) and elsewhere <= (0.5 if first != last or name.parts in titled else 0.25)

    return [name for name in names if name in sure or not name.parts or related(name)]


def _impersonal(name: Name) -> bool:
    tokens, cues = name.text.split(), name.cues
    if name.title:
        return len(name.parts) > 0 and tokens[-1] in ("God", "Jesus", "Christ", "Almighty")
    if cues["speaks"] >= max(4, len(name.spans) / 10) > cues["thing"] + cues["place"]:  # said Texas
        return False
    return (
        all(word in words("thing") or word in words("epithet") or word.endswith("days") for word in tokens)
        or any(tokens[-1].removesuffix(plural) in words("nation") for plural in ("", "s", "es"))
        or (len(tokens) > 1 and (tokens[-1] in words("place") or tokens[0] in words("place opener")))
        or all(len(part) == 1 for part in name.parts)
    )


def _acts(name: Name) -> bool:
    """Whether it speaks, acts and is spoken to more than it follows "the" or "in", as ships and towns do."""
    cues, count = name.cues, len(name.spans)
    if name.title or cues["introduced"]:
        return cues["thing"] <= count / 2 or cues["speaks"] > 0 or name.title in _TAKE_THE
    if cues["thing"] > 0.3 * count or (name.text in words("opener") | words("place") and not cues["speaks"]):
        return cues["speaks"] >= max(3, count / 10)
    elsewhere, weak = cues["thing"] + cues["place"], cues["opens"] + cues["maybe"] * (count < 5)
    active = 2 * cues["speaks"] + cues["acts"] + cues["addressed"] + (weak / 4 if not elsewhere else 0)
    return active >= max(cues["place"], count * (0.04 if count >= 15 and elsewhere <= count / 15 else 0.12))


def _takes_part(person: Person, length: int) -> bool:
    """Unlike the poets and presidents whom a book only refers to, or the author in an editor's preface."""
    cues, count = person.cues, person.count
    present = cues["speaks"] + cues["addressed"]
    if not person.parts:  # a title that serves as a name: Mammy
        active = cues["speaks"] + cues["acts"] > 4
        noble = person.title in ("Count", "Lady")  # the Duchess
        return active and (noble or cues["thing"] < count / 10) and cues["narrated"] > count / 4
    prefaced = person.starts[-1] < 0.06 * length and length > 50_000
    exclaimed = not cues["narrated"] and cues["opens"] >= 0.6 * count  # Gosh!
    titled = person.titles & {"Mrs", "Miss", "Mr", "Doctor"}
    place = cues["place"] > cues["acts"] + 2 and not titled
    if count >= 5 and not present and (prefaced or exclaimed or place):
        return False
    if count < 5 or titled:
        return True
    if person.names[0].text.split()[-1] in words("famous"):
        return present + cues["acts"] / 3 >= count / 10
    pronouns = sum(name.cues["Male"] + name.cues["Female"] for name in person.names)
    return present + cues["acts"] + pronouns / 2 + 0.4 * cues["opens"] >= max(2, count / 15)


def _narrators(text: str, edges: list[int], people: list[Person], stories: _Stories) -> dict[Person, str]:
    """Who says "I" outside quotations, each with their story. One voice in most stories is the book's.

    A narrator takes in the names of anyone who proves to be the same person.
    """
    bounds = [0, *edges, len(text)]
    narration = "".join(" " * (b - a) if n % 2 else text[a:b] for n, (a, b) in enumerate(pairwise(bounds)))

    def is_told(span: Span, rarest: int) -> bool:
        return len(_I.findall(narration, *span)) > len(narration[slice(*span)].split()) / rarest

    told, narrators = {story: span for story, span in stories.items() if is_told(span, 70)}, {}
    if len(told) >= 0.7 * len(stories):
        told = {"": (0, len(text))} if is_told((0, len(text)), 170) else {}
    for story, (start, end) in told.items():
        local = [person for person in people if not story or _story_of(person, stories) == story]
        claims = Counter({person: _claim(person, end - start) for person in local})
        best, *rest = [person for person, claim in claims.most_common(2) if claim > 0] or [Person()]
        if claims[best] <= 2:
            best = Person()
        elif rest and _halves(best, rest[0]):
            best.absorb(rest[0])
        best.says_i = [found.span() for found in _I.finditer(narration, start, end)]
        best.starts, narrators[best] = best.starts or [at for at, _ in best.says_i], story
    return narrators


def _halves(one: Person, other: Person) -> bool:
    """Whether the narrator's name came in two pieces, as it may never be given whole: Eli and Mr. Bell."""
    pieces = not (one.surnames or other.surnames) and bool(one.titles) != bool(other.titles)
    return pieces and other.count > 2 and compatible(one, other, margin=1)


def _claim(person: Person, length: int) -> int:
    """A narrator gives their name, or is addressed throughout but hardly narrated."""
    cues, throughout = person.cues, person.starts[-1] - person.starts[0] > length / 4
    unnarrated = throughout and cues["narrated"] <= person.count / 3 and cues["speaks"] <= person.count / 20
    return cues["addressed"] * unnarrated + 20 * bool(cues["introduced"] and cues["narrated"] <= 20)
