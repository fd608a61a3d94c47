"""Headings: where the chapters of a book begin, and where each story of a collection lies."""

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise

from helpers.sentences import Span

_NUMBERED = re.compile(
    r"(?i:chapter|part|book|volume)\b[ .]*(?:\d+|[IVXLC]+\b|[A-Z][A-Za-z-]+\.?$|[A-Z-]{3,}\b)|(?:\d+|[IVXLC]+)\.?$"
)


def is_heading(paragraph: str) -> bool:
    """A short line in capitals or title case, a bare number, or "Chapter 3" with its title."""
    if len(paragraph) > 120:
        return False
    last = paragraph.rstrip("\"”'’_")[-1:]
    if paragraph.isupper():
        return not (paragraph[0] in "\"“'‘" and last in ("!", "?", ",", "."))  # a shout is no heading
    titled = paragraph[0].isupper() and all(
        not word[0].islower() or len(word) < 4 for word in paragraph.split()
    )
    return bool(_NUMBERED.match(paragraph)) or (
        titled and last.isalpha() and paragraph.split()[-1][0].isupper()
    )


def _key(heading: str) -> str:
    """A heading without its number, accents, case and punctuation, which vary between editions."""
    unnumbered = re.sub(r"^(?:\d+|[IVXLC]+)\.\s+", "", heading)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", unnumbered).casefold()))


def story_spans(text: str, paragraphs: list[Span], stories: Collection[str]) -> dict[str, Span]:
    """Each story that is found, from its heading to the heading of the next story, listed or not."""
    wanted = {_key(story) for story in stories}
    titles = []
    for start, end in paragraphs if wanted else []:
        if end - start <= 160:
            lines = text[start:end].splitlines()
            forms = (text[start:end], lines[0], lines[-1], re.split("[;:]", lines[0])[0])
            titles += [(start, key) for key in map(_key, forms) if key in wanted][:1]
    # A title can stand more than once (title page, contents, a signature); the story is the longest stretch.
    spans: dict[str, Span] = {}
    for start, key in titles:
        end = next((at for at, other in titles if at > start and other != key), len(text))
        end = _next_story(text, [span for span in paragraphs if start <= span[0] < end]) or end
        spans[key] = max(spans.get(key, (0, 0)), (start, end), key=lambda span: span[1] - span[0])
    return {story: spans[_key(story)] for story in stories if _key(story) in spans}


def _next_story(text: str, paragraphs: list[Span]) -> int | None:
    """The first heading after prose that is set like the story's own and is no chapter or signature."""
    title = text[slice(*paragraphs[0])]
    for before, (start, end) in pairwise(paragraphs):
        line, previous = text[start:end], text[slice(*before)]
        alike = line.isupper() == title.isupper() and line.endswith(".") == title.endswith(".")
        chapter = _NUMBERED.match(line) or re.match(r"[IVXLC]+\b[.\n]|.*\d", line)
        after_prose = not is_heading(previous) and not previous.endswith(",")
        if is_heading(line) and alike and after_prose and not chapter and _key(line) != _key(title):
            return start
    return None
