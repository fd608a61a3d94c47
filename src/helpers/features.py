"""The features of a corpus, each book from the nearest place: stored with the corpus, cached, or computed."""

import hashlib
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cachetools import LRUCache
from joblib import Parallel, delayed, parallel_config
from scipy import sparse
from tqdm import tqdm

from helpers.book_features import CHANNELS, Arrays, book_features
from helpers.cache import key_of, model_version, recall, remember
from helpers.corpus import Corpus, load_corpus
from helpers.mentions import Person
from helpers.messages import Refusal
from helpers.passages import Source, missing_text, people_by_book, read_source, report, report_left_out
from helpers.paths import DATA
from helpers.settings import Settings
from helpers.stored import read_stored, stored_keys, write_stored
from helpers.vectors import POOLS


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each character of `characters` (book, character, passages). It holds no label."""

    keys: dict[str, str]  # for each book: the same for the same features
    characters: pd.DataFrame
    vectors: np.ndarray  # (characters, POOLS, dimensions)
    weights: np.ndarray  # (characters, POOLS): how much text each vector rests on
    counts: dict[str, sparse.csr_array]  # for each of CHANNELS, (characters, vocabulary)
    vocabulary: list[str]
    notices: dict[str, list[str]]

    def pooled(self, pool: str) -> np.ndarray:
        return self.vectors[:, POOLS.index(pool)].astype(np.float32)

    def has(self, pool: str) -> np.ndarray:
        """A column that is true for the characters who have any text in this pool."""
        return self.weights[:, [POOLS.index(pool)]] > 0

    def centres(self) -> np.ndarray:
        """The average vector of each pool."""
        return np.einsum("cp,cpd->pd", self.weights, self.vectors) / self.weights.sum(0).clip(1e-9)[:, None]


_TICKS = 100  # of the progress bar, for each character
_recent: LRUCache[str, Features] = LRUCache(6)


def load_features(
    corpus: Corpus | Path | str,
    settings: Settings = Settings(),
    books: Sequence[str] | None = None,
    scheduler: str = "",
) -> Features:
    """The features of every book that can be read, in the order of the cast. `scheduler` is a Dask address."""
    corpus = load_corpus(corpus)
    cast = {book: people for book, people in people_by_book(corpus).items() if books is None or book in books}
    texts = {book: _text_hash(corpus, book) for book in cast}
    stored = {book: stored_key(corpus, book, cast[book], settings, texts[book]) for book in cast}
    at_hand = stored_keys(corpus.folder, settings)
    stored = {book: key for book, key in stored.items() if key in at_hand}
    lacking = [book for book in cast if book not in stored and not texts[book]]
    if lacking and at_hand:
        raise Refusal(
            f"The stored features do not fit this cast or these settings.\n{missing_text(corpus, lacking[0])}"
        )
    keys = {
        book: stored.get(book)
        or key_of(book, people, texts[book], settings, model_version(settings.model), _code_version())
        for book, people in cast.items()
    }
    whole = key_of(keys)
    if whole not in _recent:
        arrays = read_stored(corpus.folder, settings, stored)
        cached = recall([key for book, key in keys.items() if book not in stored]) if keys != stored else {}
        arrays |= {
            book: dict(np.load(io.BytesIO(cached[key]))) for book, key in keys.items() if key in cached
        }
        todo = {book: people for book, people in cast.items() if book not in arrays}
        for book, computed in compute(corpus, todo, settings, scheduler):
            np.savez(buffer := io.BytesIO(), **computed)  # type: ignore[arg-type]
            remember({keys[book]: buffer.getvalue()})
            arrays[book] = computed
        report_left_out(_refusals(corpus, cast, arrays), len(cast))
        for book in sorted(arrays.keys() - stored.keys()):
            report(book, arrays[book]["notices"].tolist())
        if not any(book["passages"].any() for book in arrays.values()):
            raise Refusal(
                f"No passage mentions any of the cast of {corpus.folder}. Check the aliases in cast.csv."
            )
        _recent[whole] = _joined(keys, {book: (cast[book], arrays[book]) for book in cast if book in arrays})
    return _recent[whole]


def store_features(corpus: Corpus, settings: Settings, scheduler: str = "") -> None:
    """Compute every book afresh from its text, and keep the features in the corpus's folder."""
    cast = people_by_book(corpus)
    if lacking := [book for book in cast if not _text_hash(corpus, book)]:
        raise missing_text(corpus, lacking[0])
    books = (
        (stored_key(corpus, book, cast[book], settings, _text_hash(corpus, book)), arrays)
        for book, arrays in compute(corpus, cast, settings, scheduler)
    )
    write_stored(corpus.folder, settings, books)
    _recent.clear()


def stored_key(corpus: Corpus, book: str, people: tuple[Person, ...], settings: Settings, text: str) -> str:
    """Stored features hold while the cast is unchanged, and the text too if it is kept in the corpus's folder.

    A fetched text is left out of this, since its editions are revised every month.
    """
    path = corpus.text_path(book) if corpus.rows is None else None
    own_text = text if corpus.rows is not None or (path and corpus.folder in path.parents) else ""
    return key_of(book, [tuple(person) for person in people], own_text, *vars(settings).values())


def _text_hash(corpus: Corpus, book: str) -> str:
    if corpus.rows is not None:
        return key_of(corpus.rows.loc[corpus.rows.book == book, ["character", "text"]].to_numpy().tolist())
    path = corpus.text_path(book)
    if path is None:
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code_version() -> str:
    """Cached features last only as long as the rules that found their passages."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), DATA / "blinding.csv"]
    return key_of([file.read_bytes() for file in files])


def _refusals(corpus: Corpus, cast: dict[str, tuple[Person, ...]], done: dict[str, Arrays]) -> list[Refusal]:
    read = (_source_or_refusal(corpus, book, people) for book, people in cast.items() if book not in done)
    return [refusal for refusal in read if isinstance(refusal, Refusal)]


def _source_or_refusal(corpus: Corpus, book: str, people: tuple[Person, ...]) -> Source | Refusal:
    try:
        return read_source(corpus, book, people)
    except Refusal as refusal:
        return refusal


def compute(
    corpus: Corpus, cast: dict[str, tuple[Person, ...]], settings: Settings, scheduler: str = ""
) -> Iterator[tuple[str, Arrays]]:
    """Each readable book's features, computed here or on a cluster, with a bar that shows the time left."""
    if not cast:
        return
    bar = tqdm(
        desc=f"Encoding {corpus.name} ({settings.variant})",
        total=_TICKS * sum(map(len, cast.values())),
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left",
        mininterval=0.5 if sys.stderr.isatty() else 5,
        smoothing=0.1,
        delay=3,
    )
    left = {book: _TICKS * len(people) for book, people in cast.items()}

    def advance(book: str, share: float) -> None:
        ticks = min(round(share * _TICKS * len(cast[book])), left[book])
        left[book] -= ticks
        bar.update(ticks)

    def jobs() -> Iterator[tuple]:
        for book, people in cast.items():
            if isinstance(source := _source_or_refusal(corpus, book, people), Source):
                progress = () if scheduler else (lambda share, book=book: advance(book, share),)
                yield delayed(_named)(source, settings, *progress)

    with bar, ExitStack() as stack:
        if scheduler:
            stack.enter_context(_client(scheduler))
        # On one machine, a second thread reads the next book while the first one's is encoded.
        stack.enter_context(
            parallel_config("dask" if scheduler else "threading", n_jobs=-1 if scheduler else 2)
        )
        for book, arrays in Parallel(return_as="generator", batch_size=1)(jobs()):
            advance(book, 1)
            yield book, arrays


def _named(source: Source, *arguments: Any) -> tuple[str, Arrays]:
    return source.book, book_features(source, *arguments)


def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError as error:
        raise Refusal("A scheduler needs Dask. In the project's folder: pip install '.[cluster]'") from error
    except (OSError, ValueError) as error:
        raise Refusal(f"No Dask scheduler answers at {address}. Start one, or leave it out.") from error


def _joined(keys: dict[str, str], books: dict[str, tuple[tuple[Person, ...], Arrays]]) -> Features:
    parts = [arrays for _, arrays in books.values()]
    names = [(book, person.character) for book, (people, _) in books.items() for person in people]
    characters = pd.DataFrame(names, columns=["book", "character"])
    characters["passages"] = np.concatenate([part["passages"] for part in parts])
    # A book with no passage has vectors of no length.
    shape = max(part["vectors"].shape[1:] for part in parts)
    vectors = [
        p["vectors"] if p["vectors"].size else np.zeros((len(p["vectors"]), *shape), "f2") for p in parts
    ]

    vocabularies = [part["vocabulary"].tobytes().decode().split() for part in parts]
    column_of = {word: column for column, word in enumerate(sorted(set().union(*vocabularies)))}
    columns = [
        np.array([column_of[word] for word in own], np.int32)[part["counts"][0]]
        for own, part in zip(vocabularies, parts, strict=True)
    ]
    starts = np.cumsum([0, *np.concatenate([part["sizes"] for part in parts])], dtype=np.int32)
    counts = sparse.csr_array(
        (
            np.concatenate([part["counts"][1] for part in parts], dtype=np.float32),
            np.concatenate(columns),
            starts,
        ),
        shape=(len(characters) * len(CHANNELS), len(column_of)),
    )
    return Features(
        {book: keys[book] for book in books},
        characters,
        np.concatenate(vectors),
        np.concatenate([part["weights"] for part in parts]),
        {channel: counts[at :: len(CHANNELS)] for at, channel in enumerate(CHANNELS)},
        list(column_of),
        {book: arrays["notices"].tolist() for book, (_, arrays) in books.items()},
    )
