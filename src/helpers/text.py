"""A book's file becomes its body: the author's words, in paragraphs."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from helpers.formats import decode, read_bytes

BOOK_SUFFIXES = (".txt", ".text", ".md", ".epub", ".html", ".htm", ".xhtml", ".xml", ".tei")


@dataclass(frozen=True)
class Book:
    body: str
    title: str
    author: str
    year: int | None


def read_book(path: Path | str) -> Book:
    path = Path(path)
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", decode(read_bytes(path), path.name)))
    text = re.split(r"(?m)^\*\*\* ?START OF TH.*", text)[-1]
    return Book(re.split(r"(?m)^\*\*\* ?END OF TH", text)[0].strip(), "", "", None)
