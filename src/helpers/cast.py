"""Write or extend the books.csv and cast.csv of a folder of books, without undoing any edit."""

import json
import re
import unicodedata
from itertools import count
from pathlib import Path

import pandas as pd

from helpers.append import with_rows
from helpers.corpus import find_text, read_books
from helpers.messages import Refusal, log, some
from helpers.paths import replacing
from helpers.people import propose_cast
from helpers.sheets import SHEET_SUFFIXES, find_sheet, read_sheet
from helpers.text import BOOK_SUFFIXES, read_book

RECORD = ".portrayal-cast.json"
_DRAFT = ".portrayal-cast.next"
_NO_BOOK = re.compile(r"[.~].*|(?:read[-_ ]?me|licen[cs]e)(?:\.\w+)?", re.IGNORECASE)
_NO_BOOK_SUFFIXES = {".ipynb", ".json", ".png", ".jpg", ".jpeg", ".svg", ".css", ".ini", ".db"}
_NO_BOOK_SUFFIXES |= set(SHEET_SUFFIXES)


class _Tables:
    """A folder's two tables, and the record of what was once added: what they now lack, the user removed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.books = find_sheet(folder, "books") or folder / "books.csv"
        self.cast = find_sheet(folder, "cast") or folder / "cast.csv"
        try:
            record = json.loads((folder / RECORD).read_bytes()) if (folder / RECORD).exists() else {}
        except ValueError:
            raise Refusal(
                f"{folder / RECORD} is damaged. Delete it; removed books are then added again."
            ) from None
        books = read_books(folder) if self.books.exists() else pd.DataFrame(columns=["file", "book"])
        self.listed: list[tuple[str, str]] = list(zip(books.file, books.book, strict=True))
        # Deleting a whole table asks for a new one.
        self.files: dict[str, str] = record.get("files", {}) | dict(self.listed)
        self.removed = self.files.keys() - set(books.file) if self.books.exists() else set()
        self.proposed = set[str]()
        if self.cast.exists():
            saved = [] if (folder / _DRAFT).exists() else record.get("saving", [])
            in_cast = map(_fold, read_sheet(self.cast, ["book", "character"]).book)
            self.proposed = {*record.get("proposed", []), *saved, *in_cast}

    def key(self, file: str) -> str:
        """The file's earlier key, or else a new one from its name."""
        stem = re.sub(r"[\W_]+", "-", Path(file).stem.lower()).strip("-") or "book"
        taken = set(map(_fold, self.files.values()))
        keys = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return self.files.get(file) or next(key for key in keys if _fold(key) not in taken)

    def remember(self, *saving: str) -> None:
        record = {"files": self.files, "proposed": sorted(self.proposed), "saving": saving}
        with replacing(self.folder / RECORD) as scratch:
            scratch.write_text(json.dumps(record, indent=1), encoding="utf-8")

    def add_book(self, file: str, **columns: object) -> None:
        if self.books.exists() and "file" not in read_sheet(self.books, ["book"]):
            raise Refusal(f"{self.books.name} has no column file in which to list it. Add that column.")
        with replacing(self.books) as scratch:
            scratch.write_bytes(with_rows(self.books, pd.DataFrame([columns | {"file": file}])))
        self.files[file] = str(columns["book"])
        self.remember()

    def add_cast(self, book: str, rows: pd.DataFrame) -> None:
        """One rename both adds the rows and, by taking the draft away, makes the record of them count."""
        self.remember()
        if rows.narrator.any() and self.cast.exists() and "narrator" not in read_sheet(self.cast, ["book"]):
            log.warning(
                "%s has no column narrator. Add it, with a 1 for the narrator of %s.", self.cast, book
            )
        draft = self.folder / _DRAFT
        draft.write_bytes(with_rows(self.cast, rows.assign(book=book)[["book", *rows]]))
        added = [_fold(book)] if len(rows) else []  # an empty cast is tried again, with a lower threshold
        self.remember(*added)
        draft.replace(self.cast)
        self.proposed.update(added)


def write_cast(folder: Path | str, min_mentions: int = 5) -> pd.DataFrame:
    """Propose a cast for each book that never had one. A row per file: added, kept or left out, and why."""
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise Refusal(f"{folder} is not a folder. Put the books in one, and give its path.")
    if min_mentions < 1:
        raise Refusal(f"The least number of mentions is {min_mentions}. Give 1 or more.")
    tables = _Tables(folder)
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() not in _NO_BOOK_SUFFIXES]
    paths = [path for path in paths if path.is_file() and not _NO_BOOK.fullmatch(path.name)]
    present = {unicodedata.normalize("NFC", path.name).strip(): path for path in paths}
    listed = {path for file, _ in tables.listed for path in (find_text(folder, file), present.get(file))}
    files = tables.listed + [(file, "") for file, path in present.items() if path not in listed]
    try:
        rows = [(file, *_add(tables, file, book, present.get(file), min_mentions)) for file, book in files]
        if tables.files:
            tables.remember()
    except OSError as error:
        raise Refusal(
            f"Cannot write in {folder} ({error.strerror}). Close its spreadsheets, and run this again."
        ) from None
    report = pd.DataFrame(rows, columns=["file", "book", "status", "characters", "reason"])
    if (report.status == "added").any():
        log.info(
            "Now check %s and code race and class; then fill any gap in %s.", tables.cast, tables.books.name
        )
    for row in report[report.status == "left out"].itertuples():
        log.warning("Left out %s: %s", row.file, row.reason)
    if (report.book == "").all():
        raise Refusal(
            f"{folder} holds no book that can be read. Put {some(BOOK_SUFFIXES)} files directly in it."
        )
    return report


def _fold(key: str) -> str:
    return " ".join(key.casefold().split())


def _add(
    tables: _Tables, file: str, book: str, path: Path | None, min_mentions: int
) -> tuple[str, str, int, str]:
    """Add what one file lacks. `book` is empty if books.csv does not list it."""
    if file in tables.removed:
        reason = f"its row was removed from {tables.books.name}. Type it in again to use it."
        return tables.files[file], "left out", 0, reason
    if _fold(book) in tables.proposed and book:
        return book, "kept", 0, ""
    try:
        if not (path := path or find_text(tables.folder, file)):
            raise Refusal(f"no such file. Correct {tables.books.name}, or get it with portrayal fetch.")
        text = read_book(path)
        if not book:
            book = tables.key(file)
            tables.add_book(
                file, book=book, title=text.title or Path(file).stem, author=text.author, year=text.year
            )
    except Refusal as refusal:
        return "", "left out", 0, str(refusal)
    if _fold(book) in tables.proposed:
        return book, "kept", 0, ""
    rows = propose_cast(text.body, min_mentions)
    tables.add_cast(book, rows)
    log.info("%s: %d characters", file, len(rows))
    if rows.empty:
        return book, "left out", 0, f"nobody is named {min_mentions} times or more. Lower --min-mentions."
    return book, "added", len(rows), ""
