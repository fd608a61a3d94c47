"""Passages: the sentences that mention each character, with their offsets, voice and blinded form."""

import hashlib
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import pandas as pd

from helpers.blinding import blind, proper_names
from helpers.corpus import Corpus, load_corpus
from helpers.grammar import FUNCTION_WORDS
from helpers.mentions import NOBODY, Mention, Person, Reading
from helpers.messages import Refusal, log, some
from helpers.pronouns import clear_pronouns, speakers
from helpers.sentences import Span
from helpers.text import read_book

COLUMNS = ["book", "character", "start", "end", "voice", "text", "blinded", "used"]
LIMIT = 48  # passages encoded for a character; the words of all the others are still counted
# A table of passages may state its labels outright, some in words that a novel uses otherwise.
_LABEL_WORDS = frozenset("unknown male female non-binary asian black indigenous latino mixed white".split())


@dataclass(slots=True)
class Passage:
    """One sentence, for one character. Spans are within `text`, or within `blinded`, in the same order."""

    character: str
    start: int
    end: int
    voice: str
    text: str
    blinded: str
    people: list[Span]
    blinded_people: list[Span]
    own: list[int]  # which of those people are this character
    chapter: str = ""
    used: bool = False


@dataclass(frozen=True)
class Source:
    """All that is needed to find one book's passages, and none of its labels: a text, or rows of a table."""

    book: str
    people: tuple[Person, ...]
    text: str = ""
    rows: tuple[tuple[str, str], ...] = ()


@dataclass
class Found:
    passages: list[Passage]
    speech: list[tuple[str, str, str]]  # character, their words, and the same blinded
    notices: list[str]


def people_by_book(corpus: Corpus) -> dict[str, tuple[Person, ...]]:
    """Each book's cast as the search needs it. Someone with no alias at all is sought by their name."""
    people = defaultdict(list)
    columns = corpus.cast[["book", "character", "aliases", "shared_aliases", "story", "narrator"]]
    for book, character, aliases, shared, story, narrator in columns.to_numpy().tolist():
        sure = aliases or ("" if shared or narrator else character)
        names = (tuple(sorted(set(filter(None, listed.split("|"))))) for listed in (sure, shared))
        people[book].append(Person(character, next(names), next(names), story, bool(narrator)))
    return {book: tuple(cast) for book, cast in people.items()}


def missing_text(corpus: Corpus, book: str) -> Refusal:
    file = corpus.books.set_index("book").file[book]
    if "gutenberg_id" in corpus.books:
        name = corpus.name if corpus.shipped else f'"{corpus.folder}"'
        return Refusal(f"The text of {book} ({file}) is not here. Get the books with: portrayal fetch {name}")
    return Refusal(f"{corpus.folder} has no file '{file}' for {book}. Put it there, or mend books.csv.")


def read_source(corpus: Corpus, book: str, people: tuple[Person, ...]) -> Source:
    if corpus.rows is not None:
        rows = corpus.rows[corpus.rows.book == book]
        return Source(book, people, rows=tuple(zip(rows.character, rows.text, strict=True)))
    path = corpus.text_path(book)
    if path is None:
        raise missing_text(corpus, book)
    return Source(book, people, read_book(path).body)


def sources(corpus: Corpus, books: Sequence[str] | None = None) -> Iterator[Source]:
    """Each book that can be read. The others are listed at the end; if there is none, that is a refusal."""
    cast, refused = people_by_book(corpus), []
    wanted = [book for book in cast if books is None or book in books]
    for book in wanted:
        try:
            yield read_source(corpus, book, cast[book])
        except Refusal as refusal:
            refused.append(refusal)
    report_left_out(refused, len(wanted))


def report_left_out(refused: list[Refusal], books: int) -> None:
    if refused and len(refused) == books:
        raise refused[0]
    for refusal in refused:
        log.warning("Left out: %s", refusal)


def find(source: Source, limit: int = LIMIT) -> Found:
    """The passages of one book, in order, with at most `limit` of each character's marked as used."""
    found = _in_rows(source) if source.rows else _in_text(source)
    by_character = defaultdict(list)
    for passage in found.passages:
        by_character[passage.character].append(passage)
    for passages in by_character.values():
        # Drawn by a hash of the blinded words: spread over the book as the mentions are, untouched by a
        # renaming, and mostly the same after an edit to the cast or in another edition.
        for passage in sorted(passages, key=lambda passage: sentence_key(passage.blinded))[:limit]:
            passage.used = True
    return found


def sentence_key(sentence: str) -> int:
    """A hash of a sentence's letters, which outlasts changes of wrapping, case and punctuation."""
    letters = re.sub(r"[\W_]+", "", sentence.lower())
    return int.from_bytes(hashlib.blake2b(letters.encode(), digest_size=6).digest())


def _read(text: str, people: Sequence[Person], names: frozenset[str]) -> Reading:
    reading = Reading(text, people)
    reading.mentions = sorted(reading.mentions + clear_pronouns(reading, names))
    return reading


def _passages(reading: Reading, span: Span, mentions: list[Mention], names: frozenset[str]) -> list[Passage]:
    """A passage for each character in a sentence. One with no mention stands for a row that names nobody."""
    start, end = span
    text, people = reading.text[start:end], [(m.start - start, m.end - start) for m in mentions]
    blinded, blinded_people = blind(
        text, [(*at, m.person) for at, m in zip(people, mentions, strict=True)], names
    )
    places = defaultdict(list)
    for place, mention in enumerate(mentions):
        places[mention.person].append(place)
    places.pop(NOBODY, None)
    passages = []
    for who, own in places.items() or [(0, [])]:
        voice = "speech" if own and all(reading.in_speech(mentions[at].start) for at in own) else "narration"
        character = reading.people[who].character
        passages.append(Passage(character, start, end, voice, text, blinded, people, blinded_people, own))
    return passages


def _mentions_in(reading: Reading, span: Span) -> list[Mention]:
    # A name may run over what looked like the end of a sentence; the sentence keeps its part.
    return [mention._replace(end=min(mention.end, span[1])) for mention in reading.within(span)]


def _in_text(source: Source) -> Found:
    text = source.text
    shouted = {
        word.upper() for p in source.people for alias in p.aliases for word in alias.split() if len(word) > 2
    }
    names = proper_names(text) | {word for word in shouted if word.lower() not in FUNCTION_WORDS}
    reading = _read(text, source.people, names)
    passages = []
    for span in reading.sentences:
        mentions = _mentions_in(reading, span)
        if any(mention.person != NOBODY for mention in mentions):
            chapter = _chapter(reading, span[0])
            for passage in _passages(reading, span, mentions, names):
                passage.chapter = chapter
                passages.append(passage)
    speech = []
    for span, who in speakers(reading).items():
        said = _passages(reading, span, _mentions_in(reading, span), names)[0]
        speech.append((source.people[who].character, said.text, said.blinded))
    return Found(passages, speech, reading.notices)


def _chapter(reading: Reading, at: int) -> str:
    before = bisect_right(reading.headings, (at,))
    near = reading.headings[max(before - 2, 0) : before]
    if len(near) == 2 and reading.text[near[0][1] : near[1][0]].strip():  # not a number and its title
        del near[0]
    return " ".join(", ".join(reading.text[start:end].rstrip(".") for start, end in near).split())


def _in_rows(source: Source) -> Found:
    names = proper_names("\n\n".join(text for _, text in source.rows)) | _LABEL_WORDS
    people, passages = {person.character: person for person in source.people}, []
    for character, text in source.rows:
        reading = _read(text, [people[character]], names)
        passages += _passages(reading, (0, len(text)), reading.mentions, names)
    return Found(passages, [], [])


def find_passages(
    corpus: Corpus | Path | str, books: Sequence[str] | None = None, limit: int = LIMIT
) -> pd.DataFrame:
    """Every passage: COLUMNS, then its `chapter` and the spans of its `mentions` within `text`.

    `start` and `end` cut `text` out of the book's body. `voice` is that of the mention.
    """
    tables = [passage_table(source, limit) for source in sources(load_corpus(corpus), books)]
    return pd.concat(tables, ignore_index=True)


def passage_table(source: Source, limit: int = LIMIT) -> pd.DataFrame:
    found = find(source, limit)
    report(source.book, found.notices)
    fields = [*COLUMNS[1:], "chapter"]
    rows = [(source.book, *attrgetter(*fields)(p), [p.people[at] for at in p.own]) for p in found.passages]
    return pd.DataFrame(rows, columns=["book", *fields, "mentions"])


def report(book: str, notices: Sequence[str]) -> None:
    if len(notices):
        log.warning("In %s, %s.", book, some(notices, 30))
