"""A book's file becomes its body: the author's words, in paragraphs."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from helpers.formats import read_source
from helpers.gutenberg import describe, first_year, trim, unwrap
from helpers.messages import Refusal

BOOK_SUFFIXES = (".txt", ".epub", ".html", ".htm", ".xhtml", ".xml", ".tei")
# Frequent in English or in its written dialects, and rare in other languages.
_ENGLISH = re.compile(
    r"\b(?:the|and|to|it|that|this|she|him|his|you|they|them|their|with|from|but|not|have|were|would|what"
    r"|when|there|said|out|up|my|at|wuz|dey|fer|wid|gwine|ain|yo|git)\b"
)
_STOP = re.compile(r"[.!?:…—][\"'”’)\]_*]*$|[\"”]$")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)[-¬]\n([a-z]+)")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\x1a]")


@dataclass(frozen=True)
class Book:
    """What the file does not say of itself is empty, or None."""

    body: str
    title: str
    author: str
    year: int | None


def read_book(path: Path | str) -> Book:
    """The body of a plain-text, EPUB, HTML or TEI file, in NFC with a blank line between paragraphs."""
    path = Path(path)
    source = read_source(path)
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", source.text)).replace("\r\r\n", "\n")
    header, text = unwrap("\n".join(line.rstrip() for line in text.splitlines()))
    scanned = source.plain and not header and _is_scan(text)
    if source.plain:
        text = _space_paragraphs(_mend_scan(text) if scanned else text)
    body = "\n\n".join(trim(text, published=bool(header) or scanned)).strip()
    _check_english(body, path.name)
    title, author = describe(header)
    title, author = (
        unicodedata.normalize("NFC", name) for name in (title or source.title, author or source.author)
    )
    return Book(body, title, author, first_year(header, text, source.imprint))


def _check_english(body: str, name: str) -> None:
    step = max(500, len(body) // 40)
    sample = "".join(body[at : at + 500] for at in range(0, len(body), step)).lower()
    letters, words = sum(map(str.isalpha, sample)), len(sample.split())
    if len(re.findall(r"[\x00-\x08\x0e-\x1f]", sample)) > len(sample) / 50:
        raise Refusal(f"{name} is binary, not text. Use a plain-text, EPUB, HTML or TEI copy of the book.")
    if not letters:
        raise Refusal(f"{name} is empty: it holds no text of a book. Replace it with a full copy.")
    other_script = len(re.findall("[a-z]", sample)) < letters / 2
    if other_script or (words > 30 and len(_ENGLISH.findall(sample)) < 0.04 * words):
        raise Refusal(f"{name} is not in English, the only language analysed. Use a translation.")


def _space_paragraphs(text: str) -> str:
    """Blank lines between paragraphs, if the file marks them by an indent or a bare line end."""
    lines = text.split("\n")
    joins = [(at, above, below) for at, (above, below) in enumerate(pairwise(lines)) if above and below]
    blanks = sum(1 for above, below in pairwise(lines) if above and not below)
    if len(joins) < blanks or not joins:
        return text
    stops = [(at, above, below) for at, above, below in joins if _STOP.search(above[-8:])]
    indented = [at for at, _, below in joins if below[0].isspace()]
    width = sorted(len(above) for _, above, _ in joins)[int(0.9 * len(joins))]
    run_on = sum(below.lstrip()[0].islower() for _, _, below in joins)
    if run_on < 0.1 * len(joins) and (len(stops) > 0.3 * len(joins) or width > 200):
        ends = [at for at, _, _ in joins]
    elif max(blanks, len(joins) / 50) <= len(indented) < 0.8 * len(joins):
        ends = indented
    elif blanks < len(joins) / 50:
        # A wrapped paragraph ends where the next word would have fitted on the line.
        ends = [at for at, above, below in stops if len(above) + len(below.split()[0]) < 0.9 * width]
    else:
        return text
    for at in ends:
        lines[at] += "\n"
    return "\n".join(lines)


def _is_scan(text: str) -> bool:
    """Only text taken from printed pages often breaks, at the end of a line, a word that has no hyphen."""
    if len(re.findall(r"[-¬]\n[a-z]", text)) < max(5, text.count("\n") / 100):
        return False
    known, broken = set(text.split()), _BROKEN_WORD.findall(text)
    return sum(start + end in known for start, end in broken) > len(broken) / 3


def _mend_scan(text: str) -> str:
    """A scan without its page numbers, running heads and broken words."""
    blocks = re.split(r"\n{2,}", text)
    heads = [block.strip(" 0123456789") if len(block) < 60 and block.isupper() else "" for block in blocks]
    repeats, seen, paragraphs, page_turned = Counter(heads), set(), [""], False
    paged = sum(block.isdigit() for block in blocks) > max(4, len(text) / 10_000)
    for block, head in zip(blocks, heads, strict=True):
        is_running = head in seen and repeats[head] >= 5 and re.match(r"(?!CHAP|PART|BOOK)\w.{4}", head)
        seen.add(head)
        if is_running or (paged and block.isdigit()):
            page_turned = True
            continue
        runs_on = block[:1].islower() or not (head or _STOP.search(paragraphs[-1][-8:]))
        paragraphs += ["\n" if page_turned and runs_on else "\n\n", block]
        page_turned = False
    text = "".join(paragraphs)
    known = Counter(re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)?", text.lower()))

    def rejoin(word: re.Match[str]) -> str:
        solid, hyphenated = word[1] + word[2], f"{word[1]}-{word[2]}"
        return hyphenated if known[hyphenated.lower()] > known[solid.lower()] else solid

    return _BROKEN_WORD.sub(rejoin, text)
