"""Propose the cast of one book: which names are people's, and who tells the story."""

import re

import pandas as pd

from helpers.aliases import Person, alike, formal_names, join_addressed, join_names
from helpers.evidence import best_evidence, cue_words
from helpers.names import Name, find_names, words
from helpers.sentences import paragraphs, quotations
from helpers.stories import is_heading

COLUMNS = ["character", "aliases", "shared_aliases", "story", "narrator", "gender", "race", "class"]
COLUMNS += ["mentions", "race_evidence", "class_evidence"]


def propose_cast(body: str, min_mentions: int = 5) -> pd.DataFrame:
    """A row for the narrator and for each person named `min_mentions` times, most mentioned first.

    Race and class are left Unknown, beside whatever the text says of them.
    """
    text, edges = _prose(body), [edge for span in quotations(body) for edge in span]
    people = join_names(text, _personal(find_names(text, edges)))
    narrator = _narrator(text, edges, people)
    people = [person for person in people if person is not narrator and _takes_part(person)]
    # In the first person, whoever answers to the narrator's name goes unnamed, and another would get it.
    people = [narrator, *people] if narrator else join_addressed(text, edges, people)
    cues, rows = [cue_words(body, kind) for kind in ("race", "class")], []
    for person in sorted(people, key=lambda person: -person.count):
        if person.count >= min_mentions or person is narrator:
            names = sorted(person.names, key=lambda name: -len(name.spans))
            verbs = [name for name in names if name.cues["verb"] > len(name.spans) / 10]  # Will you come?
            sure = "|".join(name.text for name in names if name not in verbs)
            shared = "|".join(name.text for name in person.shared + verbs)
            labels = [int(person is narrator), person.gender() or "Unknown", "Unknown", "Unknown"]
            evidence = [best_evidence(body, [at for name in names for at in name.spans], cue) for cue in cues]
            rows.append([_fullest(names), sure, shared, "", *labels, person.count, *evidence])
    cast = pd.DataFrame(rows, columns=COLUMNS)
    namesake = cast.groupby([name.casefold() for name in cast.character]).cumcount()  # LaRue and Larue
    return cast.assign(
        character=[
            f"{name} ({n + 1})" if n else name for name, n in zip(cast.character, namesake, strict=True)
        ]
    )


def _prose(body: str) -> str:
    """The text with straight apostrophes and blanks for headings, whose capitals mean nothing."""
    pieces, done = [], 0
    for start, end in paragraphs(body):
        if is_heading(body[start:end]):
            pieces += [body[done:start], " " * (end - start)]
            done = end
    return "".join([*pieces, body[done:]]).replace("’", "'")


def _fullest(names: list[Name]) -> str:
    """A full name if it is not a rarity, or else a titled one, or else the commonest."""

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
    frequent = {part for name in sure if len(name.spans) >= 10 for part in name.parts}
    titled = {name.parts for name in sure if name.title}

    def related(name: Name) -> bool:
        first, last = name.parts[0], name.parts[-1]
        elsewhere = (name.cues["thing"] + name.cues["place"]) / len(name.spans)
        like = known & {first, last} or (
            name.cues["addressed"] and any(alike(first, part) for part in frequent)
        )
        return bool(like) and elsewhere <= (0.5 if first != last or name.parts in titled else 0.25)

    return [name for name in names if name in sure or not name.parts or related(name)]


def _impersonal(name: Name) -> bool:
    tokens = name.text.split()
    if name.title:
        return len(name.parts) > 0 and tokens[-1] in ("God", "Jesus", "Christ", "Almighty")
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
        return cues["thing"] <= count / 2 or cues["speaks"] > 0
    if cues["thing"] > 0.3 * count or (name.text in words("opener") and not cues["speaks"]):
        return cues["speaks"] >= max(3, count / 10)
    elsewhere, weak = cues["thing"] + cues["place"], cues["opens"] + cues["maybe"] * (count < 5)
    active = 2 * cues["speaks"] + cues["acts"] + cues["addressed"] + (weak / 4 if not elsewhere else 0)
    return active >= max(cues["place"], count * (0.04 if count >= 15 and elsewhere <= count / 15 else 0.12))


def _takes_part(person: Person) -> bool:
    """Unlike the poets and presidents whom a book only refers to."""
    cues, count = person.cues, person.count
    present = cues["speaks"] + cues["addressed"]
    if not person.parts:  # a title that serves as a name: Mammy
        return (
            cues["thing"] < count / 10 and cues["narrated"] > count / 4 and cues["speaks"] + cues["acts"] > 4
        )
    if count < 5 or person.title in ("Mrs", "Miss", "Mr"):
        return True
    if person.names[0].text.split()[-1] in words("famous"):
        return present + cues["acts"] / 3 >= count / 10
    pronouns = sum(name.cues["Male"] + name.cues["Female"] for name in person.names)
    return present + cues["acts"] + pronouns / 2 + 0.4 * cues["opens"] >= max(2, count / 15)


def _narrator(text: str, edges: list[int], people: list[Person]) -> Person | None:
    """Who says "I" outside quotations: one who gives their name, or is addressed but hardly narrated."""
    bounds = [0, *edges, len(text)]
    narration = " ".join(text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    own = [found.start() for found in re.finditer(r"\bI\b(?!\.)", narration)]
    if len(own) <= len(narration.split()) / 170:
        return None

    def claim(person: Person) -> int:
        cues, count = person.cues, person.count
        throughout = person.starts[-1] - person.starts[0] > len(text) / 4
        unnarrated = throughout and cues["narrated"] <= count / 3 and cues["speaks"] <= count / 20
        return cues["addressed"] * unnarrated + 20 * bool(cues["introduced"] and cues["narrated"] <= 20)

    best = max(people, key=claim, default=None)
    if best is None or claim(best) < 3:
        best = Person()
        best.starts = own
    return best
