"""The tests of whether two sets of names can mean one person."""

import re
from bisect import bisect

from helpers.bearers import FAMILIAR, RANKS, Person, alike, any_alike, formal_names, usual_gender

_CLAUSE_END = re.compile(r'(?<!Mr)(?<!Mrs)(?<!Dr)[.!?"“”(]|call|name|\n\n')


def compatible(one: Person, other: Person, margin: int = 3) -> bool:
    """Whether gender allows the two to be one. Mr. and Mrs. never are, whatever the pronouns say."""
    if {"Mr", "Mrs"} <= one.titles | other.titles:
        return False
    return {one.seems(margin), other.seems(margin)} != {"Male", "Female"}


def apart(text: str, one: Person, other: Person) -> bool:
    """Whether the two are named in one clause more often than two names for one person would be."""
    rarer, commoner = sorted((one, other), key=lambda person: person.count)
    close = together = 0
    for at in rarer.starts:
        gaps = [text[min(at, to) : max(at, to)] for to in commoner.neighbours(at) if abs(to - at) < 600]
        close += bool(gaps)
        together += any(len(gap) < 80 and not _CLAUSE_END.search(gap) for gap in gaps)
    return together > 0.08 * close + 0.6 * (commoner.count >= 5)


def may_be_one(text: str, one: Person, other: Person) -> bool:
    return compatible(one, other) and not apart(text, one, other)


def same_full_name(form: Person, person: Person) -> bool:
    if "Mrs" in form.titles | person.titles and not form.seems(2) == person.seems(2) == "Female":
        return False  # Mrs. John Bell
    for short, long in (sorted((form.parts, name.parts), key=len) for name in person.names):
        clipped = short[0].startswith(long[0]) or long[0].startswith(short[0])  # J. Bell, Jeff Bell
        clipped &= min(len(short[0]), len(long[0])) > 2 or 1 in (len(form.parts[0]), len(person.parts[0]))
        if set(short) <= set(long) or (short[-1] == long[-1] and (clipped or alike(short[0], long[0]))):
            return True
    return False


def has_given_name(form: Person, person: Person) -> bool:
    if form.title == "Mrs" and person.seems() != "Female":
        return False
    bearing = [name for name in person.names if form.parts[0] in name.parts]
    if person.count > 5 and all(len(n.spans) == 1 and form.parts[0] in n.parts[1:-1] for n in bearing):
        return False  # a middle name that is given once is not what someone is called
    if form.title in ("Uncle", "Aunt") and form.count > 10 * person.count and form.title not in person.titles:
        return form.near(person, 600) > 0
    return form.title in ("", *person.titles) or person.count < 5 or form.near(person, 5000) >= 0.2


def has_surname(text: str, form: Person, person: Person) -> bool:
    titles = {name.title for name in person.names if name.parts[-1:] == form.parts}
    new_rank = form.title in RANKS - person.titles  # Judge Bell, beside a Tom Bell who is never Judge Tom
    others = [name for name in person.names if len(name.parts) == 1 or (new_rank and not name.title)]
    narrated = sum(name.cues["narrated"] for name in others if name.parts != form.parts)
    for name in person.names:  # Aunt Bell and Mrs. Bell, or Dr. and Mr., if the narration keeps to both
        pair = {name.title, form.title}
        rivals = name.parts == form.parts and pair & {"Mr", "Mrs"} and pair & {"Aunt", "Uncle", "Doctor"}
        if rivals and min(name.cues["narrated"], form.cues["narrated"]) >= 15:
            return False
    if not form.title and form.parts[0] in person.given:
        return compatible(form, person, margin=1)
    if form.title == "Mrs" and _before_the_wedding(form, person):
        return False
    if {"Mrs", "Miss"} <= {form.title, *titles}:
        return False
    if form.title and form.title in titles:
        return form.title != "Mr" or min(narrated, form.cues["narrated"]) < 30
    woman = person.seems() == "Female"
    if woman != (form.seems(2) == "Female") and (woman or form.title):
        return False
    if not form.title:
        return narrated < 5 or not apart(text, form, person)
    if form.title == "Mrs" and person.cues["child"] > person.cues["wed"] and narrated >= 5:
        return False
    # Narration that says both Tom and Mr. Bell means son and father; a woman often goes by both names.
    both = min(narrated, form.cues["narrated"]) >= 5 and form.cues["narrated"] > form.cues["spoken"]
    unmarried = form.title == "Mrs" and "Miss" in person.titles and len(person.surnames) == 1
    two = both and form.title != "Miss" and (form.seems() != "Female" or unmarried or form.near(person) < 0.3)
    return not (two or apart(text, form, person))


def _before_the_wedding(form: Person, person: Person) -> bool:
    """Whether there is a Mrs. Bell while the future Ada Bell is still Ada Voss: that is her mother-in-law."""
    full = [name for name in person.names if name.parts[1:]]
    maiden = sorted(at for name in full if name.parts[-1:] != form.parts for at, _ in name.spans)
    wedding = min((name.spans[0][0] for name in full if name.parts[-1:] == form.parts), default=0)
    early = min(maiden[len(maiden) // 2], wedding) if len(maiden) >= 3 else 0
    return bisect(form.starts, early) > max(2, form.count / 5)


def completes(form: Person, person: Person) -> bool:
    """Whether a full name that is seen once belongs to someone known by a part of it."""
    first = not person.surnames and person.near(form, 5000) > 0
    return (first or form.parts[-1] in person.surnames) and same_full_name(form, person)


def holds_title(form: Person, person: Person) -> bool:
    """Whether "the Colonel" can be this person."""
    rank, word = form.title in RANKS, form.names[0].text + " "
    bearing = [n for n in person.names if (n.title == form.title if rank else n.text.startswith(word))]
    ranked = sum(len(n.spans) for n in bearing)
    close = sum(person.distance(at) < 5000 for at in form.starts)
    return (rank or form.cues["narrated"] > form.count / 2) and ranked >= 5 and close > form.count / 5


def same_person(text: str, married: set[str], one: Person, other: Person) -> bool:
    """A name and its nickname, a woman's maiden and married names, or Mrs. B. and Mrs. Bell."""
    # The Tom of Lanky Tom is no surname.
    surnames = {name for name in one.surnames | other.surnames if name in married or not usual_gender(name)}
    if one.surnames & surnames and other.surnames & surnames:
        wed = surnames & married and {one.seems(), other.seems()} - {""} == {"Female"}
        both = one.given & other.given
        maiden, wife = sorted((one, other), key=lambda person: person.starts[0])
        later = "Mrs" in wife.titles - maiden.titles and wife.starts[0] > maiden.starts[maiden.count // 2]
        like = bool(both and wed and (both - formal_names().keys() or one.near(other) >= 0.4 or later))
        if one.surnames & other.surnames and "Mrs" not in one.titles ^ other.titles:
            like |= any_alike(one.given, other.given)
    else:
        kin = bool(one.titles & other.titles & {"Aunt", "Uncle"})  # Aunt Sarah and Aunt Sary
        like = any_alike(one.called - surnames, other.called) and (kin or one.near(other) >= 0.5)
    if one.titles & other.titles and one.parts and other.parts:
        like |= one.parts == (other.parts[-1][0],) or other.parts == (one.parts[-1][0],)
    return (like or _echoes(one, other)) and may_be_one(text, one, other)


def _echoes(heard: Person, person: Person) -> bool:
    """Whether a name heard only in speech, in the person's company, is theirs clipped or mispronounced."""
    if heard.count < 5 or not heard.unnarrated or person.unnarrated or named_apart(heard, person):
        return False
    if heard.surnames:
        like = any(a != b and a[:4] == b[:4] for a in heard.surnames for b in person.surnames)
    else:
        theirs = {part for name in person.names for part in name.parts}
        theirs -= set() if heard.titles else person.surnames  # a pet name is made from a given name
        like = any(a[:2] == b[:2] or a[:3] in b for name in heard.names for a in name.parts for b in theirs)
    return like and heard.near(person, 500) >= 0.6


def named_apart(one: Person, other: Person) -> bool:
    """Two common given names are two people: Ellen is no pet name for Edith."""
    common = all(any(map(usual_gender, person.called)) for person in (one, other))
    return common and not any_alike(one.called, other.called)


def comes_back(one: Person, other: Person) -> bool:
    """A bare name is a namesake, unless it is a passing mention or the two stories run on."""
    known = {name.text for name in other.names}
    both = [name for name in one.names if name.text in known and name.parts]
    formal = any(
        name.title not in FAMILIAR or (name.parts[1:] and usual_gender(name.parts[0])) for name in both
    )
    return bool(both) and (formal or one.count < 5 or one.near(other) > 0)
