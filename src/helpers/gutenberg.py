"""What transcribers and publishers put round a book, and how to take it off.

Every rule errs toward keeping text: a stray heading costs less than a lost paragraph.
"""

import re

_START = re.compile(
    r"^ *\*{3} *START OF (?:THE|THIS) (?:COPYRIGHTED )?PROJECT GUTENBERG.*?(?:\n.+\*{3} *)?$", re.M | re.I
)
_OLD_START = re.compile(r"^\*END\W*THE SMALL PRINT.*", re.M)
_END = re.compile(r"\n[ *]*End of (?:the |this )?Project Gutenberg", re.I)
_TAG = re.compile(
    r"\[(?:Illustration|Picture:|Pg \d|Page \d+\b(?=\])|\s*Transcriber)"
    r"(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,4000}+\]",
    re.I,
)
_CREDIT = re.compile(
    r"^\W*(?:(?:produced|prepared|scanned|digiti[sz]ed|transcribed) (?:by|from|for)|this file was|JTABLE \d)"
    r"|\be-?(?:text|book)\b|electronic (?:book|edition|text)|project gutenberg|distributed\s+proofread",
    re.I,
)
_NOTE = re.compile(
    r"\W*(?:(?:original |e-?text )?transcriber\S* (?:notes?|comments?)|note of .{0,10}transcriber)", re.I
)
_SPEECH = re.compile(r"\s*[\"“‘].*[.!?—][\"”’]\s*")
_NOTE_TALK = re.compile(
    r"\b(?:e-?texts?|th(?:is|e) (?:original|text)|italics?|printer['’]s|typo\w+|punctuation|spellings?"
    r"|hyphen\w*|footnotes|symbol|hyperlinks?|this format|transcriber)\b",
    re.I,
)
_END_NOTE = re.compile(r"\W*(?:a )?note on the text\W*", re.I)
_LIST = re.compile(
    r"[\W_]*(?:(?:table|list) of )?(?:contents|illustrations|photogravures|plates)[\W_]*", re.I
)
_UNTITLED_LIST = re.compile(r"\n*(?: *(?:chapter|book|part) [IVXL\d]+\b.*\n){4,}", re.I)
_PAGE_NUMBER = re.compile(r"(?:\s\s\d+|frontispiece|facing p\w*\W+\d+)[\W_]*$", re.I | re.M)
_RIGHTS = re.compile(
    r"[\W_]*(?:copyright\b|all rights reserved|entered,? according to act|in the clerk's office"
    r"|(?:printed|manufactured) in the united states|isbn|standard book number)",
    re.I,
)
_IMPRINT = re.compile(
    r"^[\W_]*(?:by|author of|illustrated|with (?:an? )?(?:illustrations|introduction))\b"
    r"|\b(?:1[6-9]|20)\d\d\b|& co\b|\b(?:company|publishers?|press)\b(?!['’])",
    re.I,
)
_OPENING = re.compile(
    r"[\W_]*(?:(?:chapter|book|part|volume|preface|introduction|foreword)\b|[I1](?:\.\s|\W*$))", re.I
)
_THE_END = re.compile(r"[\W_]*(?:the end|finis)[\W_]*", re.I)
_FOR_SALE = re.compile(r"\$ ?\d|\b(?:8vo|1[268]mo|cloth)\b|\b\d+s\. \d+d\.", re.I)
_YEAR = re.compile(
    r"(?:(?:copyright|©|entered|publi(?:shed|cation))\D{0,80}|^[ _(]*(?=\d{4}[ _).]*$))"
    r"\b((?:1[5-9]|20)\d\d)\b",
    re.I | re.M,
)
_FRONT = 60  # paragraphs within which the front matter lies


def unwrap(text: str) -> tuple[str, str]:
    """Project Gutenberg's header (empty if there is none), and the text between it and the licence."""
    end = _END.search(text)
    text = text[: end.start()] if end else text
    start = _START.search(text) or _OLD_START.search(text)
    return (text[: start.end()], text[start.end() :]) if start else ("", text)


def is_whole(text: str) -> bool:
    """Whether this is a plain Gutenberg text from its header to its closing line."""
    text = text.replace("\r", "")
    return bool(_END.search(text) and unwrap(text)[0]) and not text.lstrip().startswith("<")


def describe(header: str) -> tuple[str, str]:
    """The title and the author in a Gutenberg header."""
    fields = dict(re.findall(r"^(Title|Author): *(.+)", header, re.M))
    first_line = re.search(r"Gutenberg(?:['’]s| E-?\w+ of) ([^\n]+?),?\sby (.+)", header[:1000], re.I)
    title, author = first_line.groups() if first_line else ("", "")
    return str(fields.get("Title", title)), str(fields.get("Author", author))


def first_year(header: str, text: str, imprint: str) -> int | None:
    """The earliest year of printing or copyright in the front matter, which may be that of a reprint."""
    front = [imprint, *re.findall(r"^Original publication:.*", header, re.M)]
    for paragraph in re.split(r"\n{2,}", text[:10_000]):
        if _OPENING.match(paragraph) or _LIST.fullmatch(paragraph):
            break
        if _RIGHTS.match(paragraph) or not (_CREDIT.search(paragraph) or _is_prose(paragraph)):
            front.append(paragraph)
        elif len(paragraph) > 600:
            break
    return min((int(year) for part in front for year in _YEAR.findall(part)), default=None)


def trim(text: str, published: bool) -> list[str]:
    """The paragraphs of the work itself. Only a `published` file is searched for a title page."""
    # A paragraph keeps the blank lines above it, since a wide gap is a sign of a new section.
    paragraphs = re.findall(r"\n*(?:.+\n?)+", _TAG.sub("", text).strip("\n"))
    paragraphs = _without_notes([paragraph for paragraph in paragraphs if not paragraph.isspace()])
    if published:
        paragraphs = _without_title_page(_without_adverts(paragraphs))
    else:
        paragraphs[:_FRONT] = [line for line in paragraphs[:_FRONT] if not _is_notice(line)]
    paragraphs = [paragraph.strip("\n") for paragraph in _without_lists(paragraphs)]
    worded = [at for at, paragraph in enumerate(paragraphs) if re.search(r"[^\W_]", paragraph)]
    return paragraphs[worded[0] : worded[-1] + 1] if worded else []


def _is_prose(paragraph: str) -> bool:
    """Sentences or verse, as against a heading, a title or entries of a list."""
    words = paragraph.split()
    lower = sum(word.lstrip("_\"'“‘(")[:1].islower() for word in words)
    if len(words) < 4 or lower < len(words) / 2 or _PAGE_NUMBER.search(paragraph):
        return False
    is_entry = re.match(r"\W*(?:(?i:chapter) \w+|[IVXL]+|\d+)(?:[.:]|--|—)", paragraph)
    return lower > 40 or bool(re.search(r"[.!?,:;—-][\W_]*$", paragraph[-12:]) and not is_entry)


def _is_notice(paragraph: str) -> bool:
    return len(paragraph) < 300 and bool(_RIGHTS.match(paragraph) and re.search(r"\d{4}|reserved", paragraph))


def _after_gap(paragraph: str) -> bool:
    return paragraph.startswith("\n\n\n")


def _words(paragraph: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", paragraph.lower())) + " "


def _without_notes(paragraphs: list[str]) -> list[str]:
    kept: list[str] = []
    in_note = False
    for at, paragraph in enumerate(paragraphs):
        note = _NOTE.match(paragraph) or _END_NOTE.fullmatch(paragraph)
        is_heading = note and len(paragraph[note.end() :].split()) < 2
        if is_heading and kept and (at > 0.9 * len(paragraphs) or _THE_END.fullmatch(kept[-1])):
            break
        in_note = bool(note or (in_note and _NOTE_TALK.search(paragraph)))
        if not in_note:
            kept.append(paragraph)
    return kept


def _without_adverts(paragraphs: list[str]) -> list[str]:
    for at in range(len(paragraphs) - 1, len(paragraphs) // 2, -1):
        if _THE_END.fullmatch(paragraphs[at]):
            rest = paragraphs[at + 1 :]
            is_catalogue = sum(bool(_FOR_SALE.search(paragraph)) for paragraph in rest) > 1 + len(rest) / 25
            if is_catalogue or (len("".join(rest)) < 1000 and _NOTE_TALK.search("".join(rest))):
                return paragraphs[: at + 1] + [note for note in rest if note.lstrip().startswith("[Footnote")]
            break
    last = next((at for at in reversed(range(len(paragraphs))) if _is_prose(paragraphs[at])), len(paragraphs))
    titles = next((at for at in range(last + 1, len(paragraphs) - 10) if _after_gap(paragraphs[at])), None)
    return paragraphs[:titles]


def _without_title_page(paragraphs: list[str]) -> list[str]:
    opening = (at for at, paragraph in enumerate(paragraphs[:_FRONT]) if _OPENING.match(paragraph))
    size = next(opening, _FRONT)
    front = [
        paragraph
        for paragraph in paragraphs[:size]
        if len(paragraph) > 600 or not (_CREDIT.search(paragraph) or _RIGHTS.match(paragraph))
    ]
    start = 0
    for at, paragraph in enumerate(front):
        if _LIST.fullmatch(paragraph):
            return front[at:] + paragraphs[size:]
        if _is_prose(paragraph) and len(paragraph.split()) > 12:
            break
        is_byline = at and _words(front[at - 1]) == "by "
        if (is_byline or _IMPRINT.search(paragraph)) and not _is_prose(paragraph):
            start = at + 1
    return front[start:] + paragraphs[size:]


def _without_lists(paragraphs: list[str]) -> list[str]:
    """The paragraphs without lists of contents and of illustrations."""
    kept, at = [], 0
    while at < len(paragraphs):
        if _LIST.fullmatch(paragraphs[at]) and paragraphs[at].lstrip("\n _")[0] in "CILPT":
            at = _list_end(paragraphs, at + 1)
            continue
        if at > _FRONT or not (_UNTITLED_LIST.fullmatch(paragraphs[at]) or _lists_headings(paragraphs, at)):
            kept.append(paragraphs[at])
        at += 1
    return kept


def _lists_headings(paragraphs: list[str], at: int) -> bool:
    """Whether most lines of a paragraph come back as headings, as when a list goes on after a note."""
    lines = paragraphs[at].strip().split("\n")
    if len(lines) < 3 or _is_prose(paragraphs[at]):
        return False
    entries = {_words(re.sub(r"\(?\d+\)?\s*$", "", line)) for line in lines} - {" "}
    headings = {_words(later) for later in paragraphs[at + 1 :] if len(later) < 100 and not _is_prose(later)}
    return len(entries & headings) >= max(3, len(lines) / 2)


def _list_end(paragraphs: list[str], first: int) -> int:
    """Where the entries stop. The headings between them and the next prose are not among them."""
    if "contents" not in paragraphs[first - 1].lower():
        # Captions often quote the book, so they look like prose.
        for at in range(first + 1, min(first + 300, len(paragraphs))):
            if _after_gap(paragraphs[at]) or _LIST.fullmatch(paragraphs[at]):
                return at
            if len(paragraphs[at]) > 400 or _OPENING.match(paragraphs[at]):
                break
            if _is_prose(paragraphs[at]) and paragraphs[at].lstrip()[0] not in '"“_':
                break
    stop = first
    while stop < len(paragraphs) and not (_is_prose(paragraphs[stop]) or _SPEECH.fullmatch(paragraphs[stop])):
        if _LIST.fullmatch(paragraphs[stop]):
            return stop
        stop += 1
    if stop == first + 1 and paragraphs[first].strip().count("\n") == 0:
        return first  # the list was empty, and this is a heading
    for at in range(max(first + 1, stop - 8), stop):
        entries = (_words(line) for entry in paragraphs[first:at] for line in entry.split("\n"))
        words = _words(paragraphs[at])
        is_repeat = words.strip() and any(entry.startswith(words) for entry in entries)
        if (is_repeat or _after_gap(paragraphs[at])) and not _PAGE_NUMBER.search(paragraphs[at]):
            return at
    if stop == len(paragraphs) or _after_gap(paragraphs[stop]):
        return stop
    return min(stop, max(first + 1, stop - 2))
