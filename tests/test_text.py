import os
import re
import subprocess
import sys
import textwrap
import zipfile
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import formats
from helpers.messages import Refusal
from helpers.paths import DATA
from helpers.text import Book, read_book

FIRST = "Ada mended the sail before the tide turned, and she said nothing of it to the men on the shore."
SECOND = "Eli came down at noon with the nets, and he saw that the boat was ready to go out again."
STORY = f"{FIRST}\n\n{SECOND}"
START, END = (f"*** {word} OF THE PROJECT GUTENBERG EBOOK THE SAIL ***" for word in ("START", "END"))
PAGE = f"<html><head><title/></head><body><p>{FIRST}</p><p>{SECOND}</p></body></html>"


@pytest.fixture
def read(tmp_path):
    def read(content, name="book.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_book(tmp_path / name)

    return read


def epub(folder, pages, metadata="", encryption=None):
    items = "".join(f'<item id="i{at}" href="text/part%20{at}.xhtml"/>' for at in reversed(range(len(pages))))
    spine = "".join(f'<itemref idref="i{at}"/>' for at in range(len(pages)))
    with zipfile.ZipFile(folder / "book.epub", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr("META-INF/container.xml", '<container><rootfile full-path="a/b.opf"/></container>')
        archive.writestr(
            "a/b.opf", f'<package xmlns="urn:p" xmlns:dc="urn:d">{metadata}{items}{spine}</package>'
        )
        for at, page in enumerate(pages):
            archive.writestr(f"a/text/part {at}.xhtml", page)
        if encryption:
            archive.writestr(
                "META-INF/encryption.xml", f'<e><EncryptionMethod Algorithm="{encryption}"/></e>'
            )
    return folder / "book.epub"


def test_licence_text_is_not_analysed_as_fiction(read):
    lines = ["Scanned by Mr. Dunn.", START, "Ada mended the sail.", END, "Write to Mr. Voss for terms."]
    assert read("\n".join(lines)).body == "Ada mended the sail."


def test_front_and_back_matter_go_and_headings_stay(read):
    parts = [
        "Title: The Sail\n\nAuthor: Ann Low\n\nRelease Date: May 1, 2004 [EBook #1]",
        START,
        "Produced by Tom Dunn\n\nTHE SAIL\n\nBy Ann Low\n\nCopyright, 1899, by Ann Low",
        "Transcriber's Note:\n\nThe spelling of the original has been kept.",
        "CONTENTS\n\nI. The Tide    1\n\nII. The Nets    9",
        '\n\nILLUSTRATIONS\n\n"She said nothing of it to the men."\n\nThe Boat',
        f"\n\nCHAPTER I\n\nTHE TIDE\n\n{FIRST}\n\n[Illustration: Ada [left] at work]\n\n{SECOND}",
        *[SECOND] * 8,
        "THE END\n\nTHE REEF. 12mo, $1.50.\n\nTHE GALE. Cloth, $2.",
        END,
    ]
    body = "\n\n".join(["CHAPTER I", "THE TIDE", FIRST, *[SECOND] * 9, "THE END"])
    assert read("\n\n".join(parts)) == Book(body, "The Sail", "Ann Low", 1899)


@pytest.mark.parametrize(
    "story",
    [
        f"By the River\n\nThe winter of 1850 was produced by no common cause.\n\n{STORY}",
        f"{FIRST}\n\nTHE END\n\nAPPENDIX\n\n{SECOND}",
        f"{FIRST} [Illustration was her trade.\n\n{SECOND}",
        "“Yes.”",
        "\n\n".join(["She was a well-\nknown hand at the nets."] * 6),
        "Dey wuz gwine ter de ribber, en de ole man he 'low dat he ain' nebber see sich a sight. " * 5
        + "Sho!",
    ],
)
def test_prose_that_resembles_apparatus_or_another_language_is_kept(read, story):
    assert read(story).body == story


@pytest.mark.parametrize(
    "saved",
    [
        f"{FIRST}\r\n{SECOND}\r\n",
        f"{FIRST}\r\r{SECOND}",
        f"  {FIRST}\n  {SECOND}".replace(" and ", "\nand "),
        f"{textwrap.fill(FIRST, 40)}\n{textwrap.fill(SECOND, 40)}",
        f"\n\n{FIRST}  \n \n\n\n{SECOND}\n",
    ],
)
def test_paragraphs_come_out_with_blank_lines_however_they_were_saved(read, saved):
    assert [" ".join(part.split()) for part in read(saved).body.split("\n\n")] == [FIRST, SECOND]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("Ánë“”’—£ ,.abcZ\n", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_of_any_length_is_decoded_exactly(text, encoding):
    assert formats.decode(text.encode(encoding), "book") == text


@pytest.mark.parametrize("line", ["Ántonia", "“Adieu,” said Zoë.", "Zoe\u0308 ran."])
def test_windows_and_decomposed_letters_are_read(read, line):
    saved = line.encode("utf-8" if "\u0308" in line else "cp1252")
    assert read(saved).body == line.replace("e\u0308", "ë")


def test_the_systems_encoding_is_not_used_and_pandas_is_not_loaded(tmp_path):
    (tmp_path / "a.txt").write_text("“Adieu,” said Zoë.", encoding="utf-8")
    code = "import sys, helpers.text as t; print(ascii(t.read_book('a.txt').body), 'pandas' in sys.modules)"
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True)
    assert shown.strip() == ascii("“Adieu,” said Zoë.") + " False"


def test_short_speeches_after_a_contents_list_are_kept(read):
    story = "CHAPTER I\n\n" + "“Ada!”\n\nNo answer.\n\n" * 6 + STORY
    assert read(f"Contents\n\nChapter I\n\nChapter II\n\n{story}").body == story


def test_a_contents_list_that_goes_on_after_a_note_is_dropped_but_a_plain_list_is_kept(read):
    note, titles = (
        "The first of these is printed here by leave of the owners.",
        ["The Sail", "The Net", "Noon"],
    )
    tales = "\n\n".join(f"{title}\n\n{STORY}" for title in titles)
    listed = "\n".join(f"{title} (1899)" for title in titles)
    assert read(f"{note}\n\n{listed}\n\n{tales}").body == f"{note}\n\n{tales}"
    assert listed in read(f"{note}\n\n{listed}\n\n{STORY}").body


def test_a_scan_loses_its_running_heads_and_broken_words(read):
    pages = [
        f"{number}\n\nTHE SAIL\n\nthing to the men, and she mend-\ned the sail, and said no-"
        for number in range(9)
    ]
    body = read(FIRST + "\n\nAda said no-\n\n" + "\n\n".join(pages) + "\nthing.").body
    assert body.count("said nothing to the men, and she mended the sail") == 8
    assert not re.search(r"\d", body) and body.count("THE SAIL") <= 1


def test_html_gives_paragraphs_without_page_numbers_or_scripts(read):
    page = (
        "<title>The Sail, by Ann Low</title><script>x()</script><h2>I</h2><p><img alt='A'>da <i>ran</i>"
        "<span class='pagenum'>[4]</span>\n home<!-- no -->.<p><q>Caf&eacute;?</q><br>she said."
    )
    assert read(page, "a.html") == Book(
        "I\n\nAda ran home.\n\n“Café?”\nshe said.", "The Sail", "Ann Low", None
    )


def test_html_with_many_unclosed_tags_is_read_whole(read):
    assert read("<html>" + "<font><p>Ada ran to the boat." * 400, "a.htm").body.count("Ada") == 400


def test_tei_gives_speech_marks_one_reading_and_the_sources_year(read):
    tei = """<!DOCTYPE TEI SYSTEM "absent.dtd" [<!ENTITY hero "Ada">]><TEI xmlns="http://www.tei-c.org/ns/1.0">
    <teiHeader><titleStmt><title>The Sail</title>
    <author><forename>Ann</forename><surname>Low</surname></author>
    </titleStmt><date>2004</date><sourceDesc><date when="1851-05"/></sourceDesc></teiHeader><text>
    <head>Contents</head><head>One</head><p>&hero; <choice><corr>saw</corr><sic>sow</sic></choice> the
    bo<lb break="no"/>at<note>Sic.</note> and said&mdash;<said>go now.</said></p></text></TEI>"""
    assert read(tei, "a.xml") == Book(
        "One\n\nAda saw the boat and said—“go now.”", "The Sail", "Ann Low", 1851
    )


def test_xml_loads_no_outside_entity(read, tmp_path):
    (tmp_path / "outside.txt").write_text("Voss", encoding="utf-8")
    entity = f'<!ENTITY x SYSTEM "{(tmp_path / "outside.txt").as_uri()}">'
    with pytest.raises(Refusal, match="broken XML") as refusal:
        read(f"<!DOCTYPE TEI [{entity}]><TEI><text><p>Ada met &x;.</p></text></TEI>", "a.xml")
    assert "Voss" not in str(refusal.value)


def test_an_epub_is_read_in_spine_order_even_with_obfuscated_fonts(tmp_path):
    pages = [PAGE, "<p>Eli left.</p>", '<section epub:type="colophon">It was published in 1851.</section>']
    metadata = "<dc:title>The Sail</dc:title><dc:creator>Ann Low</dc:creator><dc:date>2001-07-01</dc:date>"
    path = epub(tmp_path, pages, metadata, "http://www.idpf.org/2008/embedding")
    assert read_book(path) == Book(f"{STORY}\n\nEli left.", "The Sail", "Ann Low", 1851)
    assert read_book(epub(tmp_path, [PAGE], metadata)).year is None


def test_an_encrypted_or_cut_epub_is_refused(tmp_path, read):
    with pytest.raises(Refusal, match="encrypted"):
        read_book(epub(tmp_path, [PAGE], encryption="http://www.w3.org/2001/04/xmlenc#aes128-cbc"))
    with pytest.raises(Refusal, match="not a whole EPUB"):
        read(epub(tmp_path, [PAGE]).read_bytes()[:-60], "cut.epub")


def test_the_size_limit_holds_before_and_after_unzipping(tmp_path, read, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 10_000)
    with pytest.raises(Refusal, match="limit"):
        read(STORY * 100)
    with pytest.raises(Refusal, match="limit"):
        read_book(epub(tmp_path, [PAGE * 30] * 2))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"%PDF-1.7\n", "a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Word"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "Word"),
        (b"", "empty"),
        (f"{START}\n\n{END}", "empty"),
        (bytes(range(256)) * 4, "binary"),
        (
            "Elle a réparé la voile avant la marée, et ne dit rien aux hommes sur le rivage. " * 4,
            "not in English",
        ),
        (
            "Sie flickte das Segel, was er in der Nacht nicht sah, und so fuhren sie hinaus. " * 4,
            "not in English",
        ),
        ("Она починила парус.", "not in English"),
        ("<?xml version='1.0'?><stock><item/></stock>", "neither TEI nor HTML"),
    ],
)
def test_what_cannot_be_analysed_is_named(read, content, cause):
    with pytest.raises(Refusal, match=rf"book\.txt .*{cause}"):
        read(content)


def words(text):
    return re.findall(r"[^\W_]+", text.lower())


def test_the_64_books_give_their_body_alone_with_every_story_heading(texts):
    cast = pd.read_csv(DATA / "american" / "cast.csv").dropna(subset="story")
    apparatus = re.compile(r"gutenberg|transcriber|\[illustration|\n[ _]*contents[ _.:]*\n")
    for book in pd.read_csv(DATA / "american" / "books.csv").itertuples():
        body = read_book(texts / book.file).body
        assert not apparatus.search(body.lower()), book.file
        assert len(body) > 0.7 * ((texts / book.file).stat().st_size - 25_000), book.file
        for story in set(cast.story[cast.book == book.book]):
            headings = (words(part) for part in body.split("\n\n") if len(part) < 200)
            assert any(heading[: len(words(story))] == words(story) for heading in headings), story


@pytest.mark.parametrize(
    ("file", "number", "year"),
    [
        ("pg2701.epub", 2701, None),
        ("james-weldon-johnson_the-autobiography-of-an-ex-colored-man.epub", 11012, 1912),
        ("62940-h.htm", 62940, 1912),
        ("19810-tei.tei", 242, 1918),
        ("adventuresofhuck00twaiuoft_djvu.txt", 76, 1884),
    ],
)
def test_a_work_in_two_formats_gives_nearly_the_same_body(shared, texts, file, number, year):
    book = read_book(shared(f"formats/{file}"))
    ours, plain = Counter(words(book.body)), Counter(words(read_book(texts / f"pg{number}.txt").body))
    assert (ours & plain).total() > 0.98 * max(ours.total(), plain.total())
    assert book.year == year
