"""Join a book's names into people."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from helpers.bearers import FAMILIAR, RANKS, SCENE, Person, alike, usual_gender
from helpers.names import Name, words
from helpers.sameness import (
    apart,
    comes_back,
    compatible,
    completes,
    has_given_name,
    has_surname,
    holds_title,
    may_be_one,
    named_apart,
    same_full_name,
    same_person,
)
from helpers.sentences import Span

_OFFICES = {"Governor", "Count"}  # each stands for several titles: the Mayor is not the Senator
_Test = Callable[[Person, Person], bool]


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
        title = name.title if name.parts or name.title in RANKS - _OFFICES else name.text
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
            first and (form.parts[2:] or (last and apart(text, first, last)))
        )

    kinds, as_surname = defaultdict(list), Counter[str]()
    for form in sorted(forms.values(), key=lambda form: -form.count):
        if len(form.parts) > 1:
            kinds[kind := "stray" if is_stray(form) else "full"].append(form)
            as_surname[form.parts[0]] -= form.count
            as_surname[form.parts[-1]] += form.count * (kind == "full")
        elif form.parts and form.title not in FAMILIAR:
            as_surname[form.parts[0]] += form.count
    for form in sorted(forms.values(), key=lambda form: (not form.title, -form.count)):
        if len(form.parts) < 2:
            kind = "title" if not form.parts else "surname" if as_surname[form.parts[0]] > 0 else "given"
            kinds[kind].append(form)

    people = _attach([], kinds["full"], same_full_name)
    same = partial(same_person, text, married)
    people = _merge(_attach(people, kinds["given"], has_given_name), same)
    people = _merge(_attach(people, kinds["surname"], partial(has_surname, text)), same)
    people = _attach(_attach(people, kinds["stray"], completes), kinds["title"], holds_title)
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
        owners = _owners(form, [one for one in known if compatible(form, one) and fits(form, one)])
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
            formal = name.title not in (form.title, *FAMILIAR) and name.parts == form.parts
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
            reply = text.find("\n\n", at, at + SCENE)
            speakers = named(max(text.rfind("\n\n", max(0, at - SCENE), at), at - SCENE), reply)
            hearers = [one for one in named(reply, reply + 300) if one not in speakers and reply > 0]
            possible = [one for one in hearers if compatible(person, one) and not named_apart(person, one)]
            votes.update(possible[:1])
        for other, count in votes.most_common(1):
            answers = count >= max(4, 0.6 * votes.total(), person.count / 5) and other in kept
            if answers and other is not person and may_be_one(text, person, other):
                other.absorb(person)
                del kept[person]
    return list(kept)


def join_by_story(text: str, names: list[Name], stories: list[Span]) -> list[Person]:
    """Each story has its own people, but a Mr. Bell or a Tom Bell in another is the same one come back."""
    told = ([part for name in names if (part := name.within(*story)).spans] for story in stories)
    return _merge([person for here in told for person in join_names(text, here)], comes_back)
