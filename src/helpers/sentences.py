"""Paragraphs, quotations and sentences of a body of text, as offsets into it."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_ABBREVIATIONS = (
    "Mr Mrs Ms Messrs Dr St Col Capt Gen Lieut Lt Maj Sergt Sgt Gov Prof Rev Hon Mme Mlle Mons Jr Sr Wm Geo"
    " Jno Chas Thos Jas Mt viz vs MR MRS DR ST"
).split()
_NO_END = re.compile(rf"(?:\b(?:{'|'.join(_ABBREVIATIONS)})|(?<![\w'’])[A-HJ-Z])\Z")
_END = re.compile(r"""([.!?…]+)[_"”'’)\]]*(?=\s+[_"“'‘(\[]*(\w))""")
_DOUBLE = re.compile(r'["“”]')
# A single mark opens before a word and closes after punctuation; the rest are apostrophes.
_SINGLE = re.compile(
    r"""(?P<open>‘|(?<![^\s(—-])'(?!(?i:tis|twas|twill|twould|em)\b)(?=_?[A-Z])|(?<=[,;] )'(?=[a-z]))"""
    r"""|(?<=[.,;:!?—_-])['’](?!\w)"""
)
_OPENS_DOUBLE = re.compile(r'(?<!\S)["“]')
_OPENS_SINGLE = re.compile(r"(?<!\S)['‘][A-Z]")


def paragraphs(text: str) -> list[Span]:
    """Runs of lines between blank lines."""
    return [(found.start(), found.start() + len(found[0].rstrip())) for found in _PARAGRAPH.finditer(text)]


def sentences(text: str, paragraph: Span) -> Iterator[Span]:
    """The sentences of one paragraph. A quotation keeps the words that say who spoke it."""
    start, end = paragraph
    for stop in _END.finditer(text, start, end):
        abbreviated = stop[1] == "." and _NO_END.search(text, max(start, stop.start() - 8), stop.start())
        if stop[2].islower() or abbreviated or _tag_follows(text, stop):
            continue
        yield start, stop.end()
        start = stop.end()
        while text[start].isspace():
            start += 1
    yield start, end


SPEECH_VERBS = frozenset(
    """said says asked answered replied cried exclaimed continued returned added observed remarked whispered
    inquired enquired demanded responded rejoined interrupted murmured muttered shouted called repeated
    resumed declared suggested urged pleaded retorted protested insisted explained sighed laughed sobbed
    growled roared screamed gasped stammered faltered interposed pursued persisted ejaculated queried
    begged snapped groaned yelled drawled echoed announced admitted agreed assented quoth sez""".split()
)
_TAG = re.compile(r"\s+(?:I|[A-Z][\w.'’]*(?:\s+[A-Z][\w.'’]*){0,2})\s+(\w+)(?!,?\s*[\"“‘'])")


def _tag_follows(text: str, stop: re.Match[str]) -> bool:
    """Whether this is the question mark of `"Why?" Ada asked.`, which ends no sentence."""
    tag = stop[1][-1] in "!?" and stop[0][-1] in "\"”'’" and _TAG.match(text, stop.end())
    return bool(tag and tag[1] in SPEECH_VERBS)


def quotations(text: str) -> list[Span]:
    """The stretches of speech, marks included. Everything else is narration.

    A quotation left open runs to the end of its paragraph, as in a speech of several paragraphs, so that one
    stray mark never spoils the rest.
    """
    usually_single = len(_OPENS_SINGLE.findall(text)) > len(_OPENS_DOUBLE.findall(text))
    spans = []
    for start, end in paragraphs(text):
        single, opened = _speaks_in_single(text, start, end, usually_single), None
        for mark in (_SINGLE if single else _DOUBLE).finditer(text, start, end):
            opens = bool(mark["open"]) if single else _opens(text, mark.start(), inside=opened is not None)
            if opens and opened is None:
                opened = mark.start()
            elif not opens and opened is not None:
                spans.append((opened, mark.end()))
                opened = None
        if opened is not None:
            spans.append((opened, end))
    return spans


def _speaks_in_single(text: str, start: int, end: int, usually: bool) -> bool:
    """The kind of mark that opens first is a paragraph's own. Among double marks, a single one must also close."""
    double, single = _OPENS_DOUBLE.search(text, start, end), _OPENS_SINGLE.search(text, start, end)
    if not single:
        return usually and not double
    if usually:
        return not double or single.start() < double.start()
    introduced = not text[start : single.start()].rstrip()[-1:].isalpha()  # not: the ship 'Clarion,'
    return (
        not double
        and introduced
        and any(not mark["open"] for mark in _SINGLE.finditer(text, single.end(), end))
    )


def _opens(text: str, at: int, inside: bool) -> bool:
    if text[at] != '"':
        return text[at] == "“"
    before, after = text[at - 1 : at].strip(), text[at + 1 : at + 2].strip()
    return bool(after) if bool(before) != bool(after) else not inside
