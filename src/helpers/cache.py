"""The cache of vectors: one SQLite file, whose transactions leave it whole after a kill."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from helpers.messages import Refusal
from helpers.paths import cache_folder


def key_of(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def model_version(model: str) -> object:
    """What tells one state of a model from another: its revision, or the files of its folder."""
    if Path(model).is_dir():
        files = sorted(Path(model).resolve().iterdir())
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return model if "@" in model else (model, _current_revision(model))


@cache
def _current_revision(model: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json")).parent.name
    except (OSError, ValueError):
        return ""  # loading the model will say what is wrong


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = cache_folder() / "vectors.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=300)) as database, database:
            database.execute("PRAGMA page_size = 32768")
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, value BLOB)")
            yield database
    except (OSError, sqlite3.DatabaseError) as error:
        raise Refusal(
            f"The cache {path} cannot be used ({error}). Delete it, or set PORTRAYAL_CACHE."
        ) from error


def recall(keys: Sequence[str]) -> dict[str, bytes]:
    with _database() as database:
        rows = (database.execute("SELECT * FROM vectors WHERE key = ?", [key]).fetchone() for key in keys)
        return dict(filter(None, rows))


def remember(values: Mapping[str, bytes]) -> None:
    with _database() as database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", values.items())
