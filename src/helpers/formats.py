"""From the bytes of a plain-text, HTML, TEI or EPUB file to its text and what it says of itself."""

import html.entities
import io
import posixpath
import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from charset_normalizer import from_bytes
from lxml import etree

from helpers.messages import Refusal

MAX_BYTES = 50_000_000
# In order of preference: bytes that are valid UTF-8 are UTF-8, however odd the text looks.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OTHER_FORMATS = {
    rb"\s*%PDF-": "a PDF",
    rb"\xd0\xcf\x11\xe0|\{\\rtf": "a Word file",
    rb"PK\x03\x04.{26}(\[Content_Types|_rels/|docProps/|word/|mimetype.{16}oasis)": "a Word or Office file",
    rb".{60}BOOKMOBI": "a Kindle file",
}
_FONT_OBFUSCATION = {"http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "head"}
_BLOCKS = _HEADINGS | {
    "p",
    "div",
    "section",
    "article",
    "blockquote",
    "li",
    "dt",
    "dd",
    "tr",
    "pre",
    "hr",
    "center",
}
_BLOCKS |= {"lg", "sp", "speaker", "item", "row", "ab", "trailer", "salute", "signed", "dateline", "byline"}
_BREAKS = {"br": "\n", "lb": "\n", "l": "\n", "td": " ", "th": " ", "cell": " "}
_HTML_SKIPPED = {"head", "script", "style", "nav", "figcaption", "svg", "noscript"}
_TEI_SKIPPED = {"teiheader", "pgextensions", "pgif", "titlepage", "figure", "fw", "note", "del", "facsimile"}
_IMPRINT = {"titlepage", "halftitlepage", "imprint", "colophon", "copyright-page"}
_APPARATUS = {"pagebreak", "pagenum", "pageno", "noteref", "fnanchor", "caption", "toc", "loi", "transnote"}


class Source(NamedTuple):
    """A file's text. `imprint` holds the words of title pages and colophons that were taken out of it."""

    text: str
    title: str = ""
    author: str = ""
    imprint: str = ""
    plain: bool = False


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"{name} holds more than the limit of {MAX_BYTES // 10**6} MB. Split it into parts.")


def read_bytes(path: Path) -> bytes:
    """The content of a file that is within the size limit."""
    try:
        check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}). Check its name and place.") from None


def decode(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 or Windows bytes as text."""
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise Refusal(f"{name} is binary, or text in an unknown encoding. Save it as UTF-8 text.")
    return text.removeprefix("\ufeff")


def read_source(path: Path) -> Source:
    """Read a book's file by what it holds, whatever its name says."""
    data, name = read_bytes(path), path.name
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, data, re.S):
            raise Refusal(f"{name} is {kind}. Export it as plain text (.txt), or find the book as an EPUB.")
    try:
        if data.startswith(b"PK\3\4"):
            return _epub(zipfile.ZipFile(io.BytesIO(data)), name)
        text = decode(data, name)
        opening = text[:20_000].lstrip().lower()
        if not opening.startswith("<") and not (path.suffix.lower().startswith(".htm") and "<" in opening):
            return Source(text, plain=True)
        if re.search(r"<(\w+:)?tei\b", opening):
            return _tei(_xml(text))
        if re.search(r"<(html|body|p|div|pre|h\d|br)\b", opening):
            return _html(text, name)
    except etree.XMLSyntaxError as error:
        raise Refusal(f"{name} is broken XML: {error.msg}. Mend it, or export plain text.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, IndexError, NotImplementedError):
        raise Refusal(
            f"{name} is an archive, but not a whole EPUB. Unpack it or download it again."
        ) from None
    if opening.startswith("<?xml") or path.suffix.lower() == ".xml":
        raise Refusal(f"{name} is XML, but neither TEI nor HTML. Export it as plain text (.txt).")
    return Source(text, plain=True)


def _xml(text: str) -> etree._Element:
    # No DTD is loaded, so the named characters that one would define become numbered ones.
    named = html.entities.name2codepoint
    text = re.sub(r"&(\w+);", lambda name: f"&#{named[name[1]]};" if name[1] in named else name[0], text)
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", no_network=True, load_dtd=False)
    return etree.fromstring(text.lstrip().encode(), parser)


def _first(root: etree._Element, *path: str) -> str:
    """The words of the first element on this path, in any namespace."""
    found = root.find("." + "".join(f"//{{*}}{name}" for name in path))
    return "" if found is None else " ".join(" ".join(found.itertext()).split()).replace(" ,", ",")


def _html(text: str, name: str) -> Source:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(text.encode() or b"<p>", parser)
    if parser.error_log.filter_from_fatals():
        raise Refusal(f"{name} is HTML too broken to read whole. Save it from a browser as plain text.")
    if root is None:
        return Source("")
    title, _, author = _first(root, "title").partition(", by ")
    named = root.xpath("string(//meta[@name='author' or @name='dc.creator' or @name='DC.creator']/@content)")
    return _flatten(root, _HTML_SKIPPED)._replace(title=title, author=author or str(named))


def _tei(root: etree._Element) -> Source:
    source = _flatten(root, _TEI_SKIPPED)
    dates = [date.get("when") or date.text for date in root.iterfind(".//{*}sourceDesc//{*}date")]
    return source._replace(
        title=_first(root, "titleStmt", "title"),
        author=_first(root, "titleStmt", "author"),
        imprint=source.imprint + _printed([*dates, _first(root, "docDate")]),
    )


def _epub(archive: zipfile.ZipFile, name: str) -> Source:
    def read(member: str) -> str:
        size = archive.getinfo(member).file_size
        check_size(name, size)
        with archive.open(member) as file:
            return decode(file.read(size), name)

    locked = any(member.flag_bits & 1 for member in archive.infolist())
    if not locked and "META-INF/encryption.xml" in archive.namelist():
        methods = _xml(read("META-INF/encryption.xml")).iter("{*}EncryptionMethod")
        locked = any(method.get("Algorithm") not in _FONT_OBFUSCATION for method in methods)
    if locked:
        raise Refusal(f"{name} is encrypted (DRM or a password). Use an unprotected copy of the book.")
    location = _xml(read("META-INF/container.xml")).findall(".//{*}rootfile")[0].attrib["full-path"]
    package = _xml(read(location))
    files = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    spine = [files[item.get("idref")] for item in package.iter("{*}itemref")]
    members = [posixpath.normpath(posixpath.join(posixpath.dirname(location), file)) for file in spine]
    check_size(name, sum(archive.getinfo(member).file_size for member in members))
    parts = [_html(read(member), name) for member in members]
    imprint = "".join(part.imprint for part in parts) + _printed(
        [date.text for date in package.iter("{*}date")]
    )
    text = "\n\n".join(part.text for part in parts)
    return Source(text, _first(package, "title"), _first(package, "creator"), imprint)


def _printed(dates: list[str | None]) -> str:
    """The years that are too early to be the release of an e-book (the first was in 1971), one a line."""
    years = re.findall(r"\b1[5-9]\d\d\b", " ".join(filter(None, dates)))
    return "".join(f"\n{year}\n" for year in years if int(year) < 1971)


def _flatten(root: etree._Element, skipped: set[str]) -> Source:
    """Markup as plain text: a blank line between blocks, and three before a heading."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    pieces, imprint, in_pre = [], [], 0
    closers: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, text = element.tag.rpartition("}")[2].lower(), element.text
        if tag == "pre":
            in_pre += 1 if event == "start" else -1
        if event == "end":
            pieces.append(closers.pop())
            text = element.tail
        else:
            marks = " ".join(element.get(key, "") for key in ("class", "type", "epub:type", "role"))
            roles = set(marks.lower().replace("doc-", "").split()) if tag not in _HEADINGS else set()
            opener = closer = "\n\n" if tag in _BLOCKS else ""
            if roles & _IMPRINT:
                imprint.append("".join(element.itertext()) + "\n")
            if tag in skipped or roles & (_IMPRINT | _APPARATUS) or _is_second_reading(element):
                walk.skip_subtree()
                text = ""
            elif tag in _HEADINGS:
                opener = "\f"
            elif tag in ("q", "said") and not re.match(r"\s*[\"'“‘—]", next(element.itertext(), "“")):
                opener, closer = "“”"
            elif tag == "img" and element.get("alt", "").isupper() and len(element.get("alt")) == 1:
                text = element.get("alt")  # an ornamental first letter
            elif tag in _BREAKS:
                opener = "\b" if element.get("break") == "no" else _BREAKS[tag]
            pieces.append(opener)
            closers.append(closer)
        if text:
            pieces.append(text if in_pre else re.sub(r"\s+", " ", text))
    lines = re.sub(r" ?\x08 ?", "", re.sub(" {2,}", " ", "".join(pieces))).split("\n")
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip(" ") for line in lines))
    return Source(re.sub(r"\f\s*", "\n\n\n\n", text), imprint="".join(imprint))


def _is_second_reading(element: etree._Element) -> bool:
    """TEI's <choice> holds one word in two forms."""
    parent = element.getparent()
    return parent is not None and parent.tag.endswith("choice") and element is not parent[0]
