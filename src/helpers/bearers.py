"""The bearer of a set of names, and what is known of given names."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache

from helpers.names import Name, spelling, table
from helpers.sentences import Span

FAMILIAR = {"", "Master", "Uncle", "Aunt", "Cousin", "Sister", "Brother", "Miss", "Lady"}
RANKS = {"Doctor", "Professor", "Captain", "Colonel", "General", "Major", "Judge", "Governor", "Count"}
SCENE = 2000  # characters, about a page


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
            if len(name.parts) > 1 or name.title in FAMILIAR:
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

    def near(self, other: "Person", reach: int = SCENE) -> float:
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
