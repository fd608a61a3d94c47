import itertools
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from helpers.paths import DATA

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def texts():
    folder = Path(os.environ.get("PORTRAYAL_TEXTS") or "missing")
    if not (folder / "pg203.txt").exists():
        pytest.skip("needs the 64 books: set PORTRAYAL_TEXTS to their folder")
    return folder


@pytest.fixture(scope="session")
def shared():
    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs ../shared/{name}, which the project does not ship")
        return SHARED / name

    return find


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests never read or fill the user's cache of vectors."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PORTRAYAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def without_texts(monkeypatch, tmp_path):
    monkeypatch.setenv("PORTRAYAL_TEXTS", str(tmp_path / "no-texts"))


@pytest.fixture
def make_corpus(tmp_path):
    """A folder from {book: text} and cast rows, each a name or a dict of columns."""
    numbers = itertools.count()

    def make(books, cast):
        folder = tmp_path / f"corpus{next(numbers)}"
        folder.mkdir()
        books = {"tale": books} if isinstance(books, str) else books
        for book, text in books.items():
            (folder / f"{book}.txt").write_text(text, encoding="utf-8")
        listed = [[book, book, f"Voice {book}", 1900, f"{book}.txt"] for book in books]
        pd.DataFrame(listed, columns=["book", "title", "author", "year", "file"]).to_csv(
            folder / "books.csv", index=False
        )
        blank = dict.fromkeys(["aliases", "gender", "race", "class"], "")
        rows = [{"character": row, "aliases": row} if isinstance(row, str) else row for row in cast]
        rows = [
            blank | {"book": book} | row for row in rows for book in books if row.get("book", book) == book
        ]
        pd.DataFrame(rows).to_csv(folder / "cast.csv", index=False)
        return folder

    return make


@pytest.fixture
def sample_copy(tmp_path):
    """The sample stories as a user's own corpus, with no stored features."""
    return shutil.copytree(DATA / "sample", tmp_path / "mine", ignore=shutil.ignore_patterns("features"))


@pytest.fixture
def encoded(monkeypatch):
    """The sentences that reach the real encoder."""
    from helpers.encoder import Encoder

    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, batch: seen.extend(batch) or encode(self, batch))
    return seen
