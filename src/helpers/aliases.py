"""Which names mean the same person."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import cache, partial

from helpers.names import Name, spelling, table, words
from helpers.sentences import Span

_FAMILIAR = {"", "Master", "Uncle", "Aunt", "Cousin", "Sister", "Brother", "Miss", "Lady"}
_RANKS = {"Doctor", "Professor", "Captain", "Colonel", "General", "Major", "Judge", "Governor", "Count"}
_OFFICES = {"Governor", "Count"}  # each stands for several titles: the Mayor is not the Senator
_CLAUSE_END = re.compile(r'(?<!Mr)(?<!Mrs)(?<!Dr)[.!?"“”(]|call|name|\n\n')
_Test = Callable[["Person", "Person"], bool]
_SCENE = 2000  # characters, about a page


class Person:
    """The names taken to mean one person. The first gives `title` and `parts`."""

    def __init__(self, *names: Name) -> None:
        self.title, self.parts = (names[0].title, names[0].parts) if names else ("", ())
        self.names, self.shared, self.starts = list[Name](), list[Name](), list[int]()
        self.titles, self.given, self.surnames, self.called = set[str](), set[str](), set[str](), set[str]()
        self.cues, self.says_i = Counter[str](), list[Span]()
        self.add(*names)

    def add(self, *names: Name) -> None:
        for name in names:
            self.names.append(name)
            self.starts = sorted(self.starts + [start for start, _ in name.spans])
            self.cues += name.cues + Counter({name.title_gender: 3 * len(name.spans)})
            self.titles |= {name.title} - {""}
            if len(name.parts) > 1:
                self.given.add(name.parts[0])
                self.surnames.add(name.parts[-1])
                if usual_gender(name.parts[-1]) and not usual_gender(name.parts[0]):  # Lanky Tom
                    self.called.add(name.parts[-1])
            if len(name.parts) > 1 or name.title in _FAMILIAR:
                self.called.update(name.parts[:1])

    def absorb(self, other: "Person") -> None:
        self.add(*other.names)
        self.shared += other.shared

    @property
    def count(self) -> int:
        return len(self.starts)

    @property
    def unnarrated(self) -> bool:
        return self.cues["narrated"] <= self.count / 4

    def gender(self, margin: int = 1, hints: Collection[str] = ()) -> str:
        """By titles and pronouns, a title counting for three; empty unless one side leads by `margin`."""
        votes = ((self.cues[gender] + 5 * (gender in hints), gender) for gender in ("Male", "Female"))
        (fewer, _), (more, gender) = sorted(votes)
        return gender if more - fewer >= margin and more >= (1.3 if margin == 1 else 2.5) * fewer else ""

    def seems(self, margin: int = 1) -> str:
        """`gender` helped by the given name, as few pronouns mislead. For joining only: never reported."""
        titled = any(name.title_gender for name in self.names)  # Mrs. John Bell needs no help
        return self.gender(margin, () if titled else set(map(usual_gender, self.called)))

    def neighbours(self, at: int) -> list[int]:
        index = bisect(self.starts, at)
        return self.starts[max(0, index - 1) : index + 1]

    def distance(self, at: int) -> int:
        return min(abs(start - at) for start in self.neighbours(at))

    def near(self, other: "Person", reach: int = _SCENE) -> float:
        """The share of the rarer one's mentions that lie within `reach` characters of the other's."""
        rarer, commoner = sorted((self, other), key=lambda person: person.count)
        return sum(commoner.distance(at) <= reach for at in rarer.starts) / rarer.count


@cache
def usual_gender(given: str) -> str:
    """Whose name this usually is; empty if it is not listed or, like Tony, can be either's."""
    full = formal_names().get(given, {given})
    found = {gender for name, gender in table("given") if spelling(name) in full}
    return found.pop() if len(found) == 1 else ""


@cache
def formal_names() -> dict[str, set[str]]:
    """The common given names, each with those it can stand for."""
    formal = defaultdict(set)
    for short, full in table("nickname"):
        for name in (short, full):
            formal[spelling(name)].add(spelling(full))
    return dict(formal)


def alike(one: str, other: str) -> bool:
    """Whether two given names can be one: Tom and Thomas, Roxy and Roxana, Dolph and Adolph."""
    short, long = sorted((one, other), key=len)
    if one == other or formal_names().get(one, set()) & formal_names().get(other, set()):
        return True
    stem = short.removesuffix("y")
    stem = stem[:-1] if stem != short and stem[-1:] == stem[-2:-1] else stem
    clipped = len(short) > 2 and long.startswith(stem if len(stem) > 2 else short)
    clipped |= len(short) > max(3, len(long) - 3) and long.endswith(short)
    return clipped and not long.endswith(("s", "son")) and short not in formal_names()  # Jane is no Janet


def any_alike(some: set[str], others: set[str]) -> bool:
    return any(alike(one, other) for one in some for other in others)


def join_names(text: str, names: list[Name]) -> list[Person]:
    """Full names make people; each shorter form then goes to the person it keeps company with."""
    plain = {parts for name in names if not name.title for parts in (name.parts, name.parts[:1])}
    groups = defaultdict(list)
    wives = [name for name in names if name.title == "Mrs" and name.parts[1:]]
    wives = [name for name in wives if usual_gender(name.parts[0]) == "Male" or name.parts[:1] not in plain]
    husbands = {name.parts for name in wives}
    for name in wives:  # Mrs. John Bell is Mrs. Bell, unless there is also a Mrs. Hugh Bell
        if all(alike(name.parts[0], first) for first, *_, last in husbands if last == name.parts[-1]):
            name.parts = name.parts[-1:]
    for name in names:
        # Old Tom is Tom, but Little Wolf is not Wolf.
        while name.parts[1:] in plain and name.parts[0].title() in words("epithet"):
            name.parts = name.parts[1:]
        title = name.title if name.parts or name.title in _RANKS - _OFFICES else name.text
        groups[title, name.parts].append(name)
    forms = {key: Person(*group) for key, group in groups.items()}
    married = {parts[-1] for title, parts in forms if title == "Mrs" and parts}
    uses = Counter(part for _, parts in forms for part in parts)

    def is_stray(form: Person) -> bool:
        """A full name seen once may be a chance capital or two names side by side: it leads no others."""
        first, last = forms.get(("", form.parts[:1])), forms.get(("", form.parts[-1:]))
        if form.count > 1 or form.parts[-1] in married or uses[form.parts[0]] == 1 == uses[form.parts[-1]]:
            return False
        return uses[form.parts[-1]] == 1 or bool(
            first and (form.parts[2:] or (last and _apart(text, first, last)))
        )

    kinds, as_surname = defaultdict(list), Counter[str]()
    for form in sorted(forms.values(), key=lambda form: -form.count):
        if len(form.parts) > 1:
            kinds[kind := "stray" if is_stray(form) else "full"].append(form)
            as_surname[form.parts[0]] -= form.count
            as_surname[form.parts[-1]] += form.count * (kind == "full")
        elif form.parts and form.title not in _FAMILIAR:
            as_surname[form.parts[0]] += form.count
    for form in sorted(forms.values(), key=lambda form: (not form.title, -form.count)):
        if len(form.parts) < 2:
            kind = "title" if not form.parts else "surname" if as_surname[form.parts[0]] > 0 else "given"
            kinds[kind].append(form)

    people = _attach([], kinds["full"], _same_full_name)
    same = partial(_same_person, text, married)
    people = _merge(_attach(people, kinds["given"], _has_given_name), same)
    people = _merge(_attach(people, kinds["surname"], partial(_has_surname, text)), same)
    people = _attach(_attach(people, kinds["stray"], _completes), kinds["title"], _holds_title)
    sharers = Counter(name for person in people for name in set(person.shared))
    for person in people:  # those who shared a name may since have proved to be one
        person.add(*(name for name in dict.fromkeys(person.shared) if sharers[name] == 1))
        person.shared = [name for name in dict.fromkeys(person.shared) if sharers[name] > 1]
    return people


def _attach(people: list[Person], forms: list[Person], fits: _Test) -> list[Person]:
    """Give each form to the one person it fits, share it between several, or make it a new person."""
    index: dict[str, dict[Person, None]] = defaultdict(dict)
    for person in people:
        for key in (key for name in person.names for key in (*name.parts, name.title)):
            index[key][person] = None
    for form in forms:
        keys = form.parts or (form.title,)
        known = [*index[keys[0]] | index[keys[-1]]][:50]
        owners = _owners(form, [one for one in known if _compatible(form, one) and fits(form, one)])
        if len(owners) > 1:
            for person in owners:
                person.shared += form.names
            continue
        if owners:
            owners[0].absorb(form)
        else:
            people.append(form)
        for key in keys:
            index[key][owners[0] if owners else form] = None
    return people


def _owners(form: Person, candidates: list[Person]) -> list[Person]:
    """The candidate nearest to most mentions of the form, or several if it is divided between them."""
    if len(candidates) < 2:
        return candidates
    weight = dict.fromkeys(candidates, 0.1)
    for person in candidates:
        for name in (name for name in person.names if set(form.parts) <= set(name.parts)):
            titled = name.title and form.title in ("", name.title)
            # A man narrated as Mr. Bell is seldom also Bell; one who is only addressed so often is.
            formal = name.title not in (form.title, *_FAMILIAR) and name.parts == form.parts
            formal &= name.cues["narrated"] > 2 * name.cues["spoken"]
            weight[person] += len(name.spans) * (1 if not titled else 0.1 if formal else 3)
    votes = Counter(min(weight, key=lambda one: (one.distance(at) + 300) / weight[one]) for at in form.starts)
    ranked = [person for person, count in votes.most_common() if count >= form.count / 10]
    # A form far commoner than its candidates is somebody's usual name: shared, it would leave them nothing.
    total = sum(person.count for person in candidates)
    enough = 0.7 if form.count <= 2 * total else 0.6 if total >= max(10, form.count / 10) else 0
    return ranked[:1] if max(votes.values()) >= enough * form.count else ranked


def _merge(people: list[Person], same: _Test) -> list[Person]:
    kept: list[Person] = []
    for person in sorted(people, key=lambda person: -person.count):
        if match := next((other for other in kept[:100] if same(person, other)), None):
            match.absorb(person)
        else:
            kept.append(person)
    return kept


def _compatible(one: Person, other: Person) -> bool:
    return {one.seems(3), other.seems(3)} != {"Male", "Female"}


def _apart(text: str, one: Person, other: Person) -> bool:
    """Whether the two are named in one clause more often than two names for one person would be."""
    rarer, commoner = sorted((one, other), key=lambda person: person.count)
    close = together = 0
    for at in rarer.starts:
        gaps = [text[min(at, to) : max(at, to)] for to in commoner.neighbours(at) if abs(to - at) < 600]
        close += bool(gaps)
        together += any(len(gap) < 80 and not _CLAUSE_END.search(gap) for gap in gaps)
    return together > 0.08 * close + 0.6 * (commoner.count >= 5)


def _may_be_one(text: str, one: Person, other: Person) -> bool:
    return _compatible(one, other) and not _apart(text, one, other)


def _same_full_name(form: Person, person: Person) -> bool:
    if "Mrs" in form.titles | person.titles and not form.seems(2) == person.seems(2) == "Female":
        return False  # Mrs. John Bell
    for short, long in (sorted((form.parts, name.parts), key=len) for name in person.names):
        clipped = short[0].startswith(long[0]) or long[0].startswith(short[0])  # J. Bell, Jeff Bell
        clipped &= min(len(short[0]), len(long[0])) > 2 or 1 in (len(form.parts[0]), len(person.parts[0]))
        if set(short) <= set(long) or (short[-1] == long[-1] and (clipped or alike(short[0], long[0]))):
            return True
    return False


def _has_given_name(form: Person, person: Person) -> bool:
    if form.title == "Mrs" and person.seems() != "Female":
        return False
    if form.title in ("Uncle", "Aunt") and form.count > 10 * person.count and form.title not in person.titles:
        return form.near(person, 600) > 0
    return form.title in ("", *person.titles) or person.count < 5 or form.near(person, 5000) >= 0.2


def _has_surname(text: str, form: Person, person: Person) -> bool:
    titles = {name.title for name in person.names if name.parts[-1:] == form.parts}
    new_rank = form.title in _RANKS - person.titles  # Judge Bell, beside a Tom Bell who is never Judge Tom
    others = [name for name in person.names if len(name.parts) == 1 or (new_rank and not name.title)]
    narrated = sum(name.cues["narrated"] for name in others if name.parts != form.parts)
    for name in person.names:  # Aunt Bell and Mrs. Bell, or Dr. and Mr., if the narration keeps to both
        pair = {name.title, form.title}
        rivals = name.parts == form.parts and pair & {"Mr", "Mrs"} and pair & {"Aunt", "Uncle", "Doctor"}
        if rivals and min(name.cues["narrated"], form.cues["narrated"]) >= 15:
            return False
    if not form.title and form.parts[0] in person.given:
        return True
    if {"Mrs", "Miss"} <= {form.title, *titles}:
        return False
    if form.title and form.title in titles:
        return form.title != "Mr" or min(narrated, form.cues["narrated"]) < 30
    woman = person.seems() == "Female"
    if woman != (form.seems(2) == "Female") and (woman or form.title):
        return False
    if not form.title:
        return narrated < 5 or not _apart(text, form, person)
    if form.title == "Mrs" and person.cues["child"] > person.cues["wed"] and narrated >= 5:
        return False
    # Narration that says both Tom and Mr. Bell means son and father; a woman often goes by both names.
    both = min(narrated, form.cues["narrated"]) >= 5 and form.cues["narrated"] > form.cues["spoken"]
    unmarried = form.title == "Mrs" and "Miss" in person.titles and len(person.surnames) == 1
    two = both and form.title != "Miss" and (form.seems() != "Female" or unmarried or form.near(person) < 0.3)
    return not (two or _apart(text, form, person))


def _completes(form: Person, person: Person) -> bool:
    """Whether a full name that is seen once belongs to someone known by a part of it."""
    first = not person.surnames and person.near(form, 5000) > 0
    return (first or form.parts[-1] in person.surnames) and _same_full_name(form, person)


def _holds_title(form: Person, person: Person) -> bool:
    """Whether "the Colonel" can be this person."""
    rank, word = form.title in _RANKS, form.names[0].text + " "
    bearing = [n for n in person.names if (n.title == form.title if rank else n.text.startswith(word))]
    ranked = sum(len(n.spans) for n in bearing)
    close = sum(person.distance(at) < 5000 for at in form.starts)
    return (rank or form.cues["narrated"] > form.count / 2) and ranked >= 5 and close > form.count / 5


def _same_person(text: str, married: set[str], one: Person, other: Person) -> bool:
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
        like = any_alike(one.called - surnames, other.called) and one.near(other) >= 0.5
    if one.titles & other.titles and one.parts and other.parts:
        like |= one.parts == (other.parts[-1][0],) or other.parts == (one.parts[-1][0],)
    return (like or _echoes(one, other)) and _may_be_one(text, one, other)


def _echoes(heard: Person, person: Person) -> bool:
    """Whether a name heard only in speech, in the person's company, is theirs clipped or mispronounced."""
    if heard.count < 5 or not heard.unnarrated or person.unnarrated or _named_apart(heard, person):
        return False
    if heard.surnames:
        like = any(a != b and a[:4] == b[:4] for a in heard.surnames for b in person.surnames)
    else:
        theirs = {part for name in person.names for part in name.parts}
        like = any(a[:2] == b[:2] or a[:3] in b for name in heard.names for a in name.parts for b in theirs)
    return like and heard.near(person, 500) >= 0.6


def _named_apart(one: Person, other: Person) -> bool:
    """Two common given names are two people: Ellen is no pet name for Edith."""
    common = all(any(map(usual_gender, person.called)) for person in (one, other))
    return common and not any_alike(one.called, other.called)


def join_addressed(text: str, edges: list[int], people: list[Person]) -> list[Person]:
    """A name heard only in speech belongs to whoever keeps answering to it: "Olivia!" Mrs. Bell turned."""
    narrated = {at: person for person in people for at in person.starts if not bisect(edges, at) % 2}
    places, kept = sorted(narrated), dict.fromkeys(people)

    def named(start: int, end: int) -> list[Person]:
        return [narrated[at] for at in places[bisect(places, start) : bisect(places, end)]]

    for person in people:
        if not person.unnarrated or person.cues["addressed"] < person.count / 4:
            continue
        votes = Counter[Person]()
        for at in person.starts:
            reply = text.find("\n\n", at, at + _SCENE)
            speakers = named(max(text.rfind("\n\n", max(0, at - _SCENE), at), at - _SCENE), reply)
            hearers = [one for one in named(reply, reply + 300) if one not in speakers and reply > 0]
            possible = [one for one in hearers if _compatible(person, one) and not _named_apart(person, one)]
            votes.update(possible[:1])
        for other, count in votes.most_common(1):
            answers = count >= max(4, 0.6 * votes.total(), person.count / 5) and other in kept
            if answers and other is not person and _may_be_one(text, person, other):
                other.absorb(person)
                del kept[person]
    return list(kept)


def join_by_story(text: str, names: list[Name], stories: list[Span]) -> list[Person]:
    """Each story has its own people, but a Mr. Bell or a Tom Bell in another is the same one come back."""
    told = ([part for name in names if (part := name.within(*story)).spans] for story in stories)
    return _merge([person for here in told for person in join_names(text, here)], _comes_back)


def _comes_back(one: Person, other: Person) -> bool:
    """A bare name is a namesake, unless it is a passing mention or the two stories run on."""
    known = {name.text for name in other.names}
    both = [name for name in one.names if name.text in known and name.parts]
    formal = any(
        name.title not in _FAMILIAR or (name.parts[1:] and usual_gender(name.parts[0])) for name in both
    )
    return bool(both) and (formal or one.count < 5 or one.near(other) > 0)
