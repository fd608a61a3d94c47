"""A book's file becomes its body: the author's words, in paragraphs."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from helpers.formats import decode, read_bytes
from helpers.gutenberg import trim, unwrap

BOOK_SUFFIXES = (".txt", ".text", ".md", ".epub", ".html", ".htm", ".xhtml", ".xml", ".tei")


@dataclass(frozen=True)
class Book:
    body: str
    title: str
    author: str
    year: int | None


def read_book(path: Path | str) -> Book:
    path = Path(path)
    text = unicodedata.normalize("NFC", decode(read_bytes(path), path.name))
    header, text = unwrap("\n".join(line.rstrip() for line in text.replace("\r\r\n", "\n").splitlines()))
    return Book("\n\n".join(trim(text, bool(header))).strip(), "", "", None)
