import codecs
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook

from helpers.cast import RECORD, write_cast
from helpers.corpus import load_corpus
from helpers.messages import Refusal


def book(folder, file, *names):
    text = " ".join(f"{name} mended the sail." for name in names)
    (folder / file).write_text(text, encoding="utf-8")


def cast_of(folder):
    cast = load_corpus(folder).cast
    return sorted(zip(cast.book, cast.character, strict=True))


def drop_lines(path, word):
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if word.encode() not in line))


@pytest.fixture
def folder(tmp_path):
    book(tmp_path, "one.txt", "Ada", "Zoë")
    book(tmp_path, "two.txt", "Eli")
    return tmp_path


def test_a_fresh_cast_loads_and_opens_in_excel(folder):
    report = write_cast(folder, 1)
    assert report.to_numpy().tolist() == [
        ["one.txt", "one", "added", 2, ""],
        ["two.txt", "two", "added", 1, ""],
    ]
    assert cast_of(folder) == [("one", "Ada"), ("one", "Zoë"), ("two", "Eli")]
    assert (folder / "cast.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_the_licence_gives_no_characters(tmp_path):
    (tmp_path / "sail.txt").write_text(
        "Scanned by Mr. Dunn.\n\n*** START OF THE PROJECT GUTENBERG EBOOK SAIL ***\n\n"
        "Ada mended the sail.\n\n*** END OF THE PROJECT GUTENBERG EBOOK SAIL ***\n\n"
        "Write to Mr. Voss for terms.",
        encoding="utf-8",
    )
    write_cast(tmp_path, 1)
    assert cast_of(tmp_path) == [("sail", "Ada")]


def test_a_second_run_changes_nothing(folder):
    write_cast(folder, 1)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert set(write_cast(folder, 1).status) == {"kept"}
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("word", "tables", "left"),
    [
        ("Ada", ["cast"], ["Zoë", "Eli"]),
        ("two", ["cast"], ["Ada", "Zoë"]),
        ("two", ["cast", "books"], ["Ada", "Zoë"]),
    ],
)
def test_removed_rows_stay_removed(folder, word, tables, left):
    write_cast(folder, 1)
    for table in tables:
        drop_lines(folder / f"{table}.csv", word)
    book(folder, "zero.txt", "Ida")
    for _ in range(2):
        write_cast(folder, 1)
        assert [name for _, name in cast_of(folder)] == [*left, "Ida"]
        assert ("two" in set(load_corpus(folder).books.book)) == ("books" not in tables)


def test_deleting_the_cast_asks_for_a_new_one(folder):
    write_cast(folder, 1)
    (folder / "cast.csv").unlink()
    write_cast(folder, 1)
    assert len(cast_of(folder)) == 3


def test_losing_the_record_duplicates_nothing(folder):
    write_cast(folder, 1)
    (folder / RECORD).unlink()
    (folder / "books.csv").unlink()
    write_cast(folder, 1)
    assert cast_of(folder) == [("one", "Ada"), ("one", "Zoë"), ("two", "Eli")]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_edited_file_keeps_every_byte_and_its_format(folder, separator, encoding):
    rows = "My cast\r\n Character ,Religion,,Book,Race,Class,Gender,Aliases\r\n"
    rows += "Élise,Quaker,aside,two,,,Female,Eli"
    before = rows.replace(",", separator).encode(encoding)
    (folder / "cast.csv").write_bytes(before)
    write_cast(folder, 1)
    after = (folder / "cast.csv").read_bytes()
    assert after.startswith(before)
    assert after.decode(encoding).endswith(
        "Zoë,,,one,Unknown,Unknown,Unknown,Zoë\r\n".replace(",", separator)
    )
    assert cast_of(folder) == [("one", "Ada"), ("one", "Zoë"), ("two", "Élise")]


@pytest.mark.parametrize("name", ["Élise", "Eli"])
def test_a_letter_that_the_encoding_lacks_is_not_lost(tmp_path, name):
    book(tmp_path, "one.txt", "Šimon", "Łucja")
    book(tmp_path, "two.txt", "Eli")
    (tmp_path / "cast.csv").write_text(
        f"book;character;aliases;gender;race;class\ntwo;{name};Eli;;;\n", encoding="cp1252"
    )
    write_cast(tmp_path, 1)
    assert cast_of(tmp_path) == [("one", "Łucja"), ("one", "Šimon"), ("two", name)]
    assert (tmp_path / "cast.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_a_workbook_keeps_its_other_sheets_and_the_values_of_formulas(folder):
    workbook = Workbook()
    workbook.active.append(["my notes"])
    sheet = workbook.create_sheet("Cast")
    for row in ([], [None, "Book", "Character", "Aliases", "Gender", "Race", "Class", "Mentions", "Sum"]):
        sheet.append(row)
    sheet.append(["aside", "two", "Elias", "Eli", "Male", "", "", 1, "=1+1"])
    workbook.save(folder / ".draft")
    with zipfile.ZipFile(folder / ".draft") as old, zipfile.ZipFile(folder / "cast.xlsx", "w") as new:
        for name in old.namelist():  # as Excel saves it, with the result beside the formula
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v>2</v>").replace(b"<v/>", b"<v>2</v>"))
    write_cast(folder, 1)
    assert cast_of(folder) == [("one", "Ada"), ("one", "Zoë"), ("two", "Elias")]
    saved = load_workbook(folder / "cast.xlsx")
    assert [saved["Sheet"]["A1"].value, *(saved["Cast"][at].value for at in ("A3", "I3", "H4"))] == [
        "my notes",
        "aside",
        "=1+1",
        1,
    ]
    assert load_workbook(folder / "cast.xlsx", data_only=True)["Cast"]["I3"].value == 2
    assert not (folder / "cast.csv").exists()


def test_books_listed_beforehand_get_their_cast(tmp_path, monkeypatch):
    for name in ("mine", "fetched"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("PORTRAYAL_TEXTS", str(tmp_path / "fetched"))
    book(tmp_path / "fetched", "pg7.txt", "Ada")
    listed = "book,title,author,year,gutenberg_id\nSail,The Sail,Anon,1850,7\nlost,Lost,Anon,1851,8\n"
    (tmp_path / "mine" / "books.csv").write_text(listed, encoding="utf-8")
    report = write_cast(tmp_path / "mine", 1).set_index("file")
    assert cast_of(tmp_path / "mine") == [("Sail", "Ada")]
    assert "portrayal fetch" in report.reason["pg8.txt"]
    assert (tmp_path / "mine" / "books.csv").read_text(encoding="utf-8") == listed


def test_files_of_one_stem_get_distinct_keys_and_other_files_are_no_books(tmp_path):
    book(tmp_path, "sail.txt", "Ada")
    (tmp_path / "Sail.html").write_text("<p>Eli mended the sail.</p>", encoding="utf-8")
    for file in ("README.txt", "readme.md", ".notes.txt", "~$cast.xlsx", "scores.csv"):
        book(tmp_path, file, "Ida")
    assert len(write_cast(tmp_path, 1)) == 2
    assert {name for _, name in cast_of(tmp_path)} == {"Ada", "Eli"}
    assert {key for key, _ in cast_of(tmp_path)} == {"sail", "sail-2"}


def test_a_title_never_runs_as_a_formula(folder):
    write_cast(folder, 1)
    book(folder, "=1+1.txt", "Ida")
    write_cast(folder, 1)
    assert b",=" not in (folder / "books.csv").read_bytes()
    assert "=1+1" in set(load_corpus(folder).books.title)


def test_unreadable_files_are_listed_and_the_rest_go_on(folder, caplog):
    bad = {"empty.txt": b"", "scan.pdf": b"%PDF-1.7\n", "noise.txt": bytes(range(256)) * 9}
    for file, data in bad.items():
        (folder / file).write_bytes(data)
    report = write_cast(folder, 1)
    assert set(report.file[report.status == "left out"]) == set(bad)
    assert all(word in caplog.text for word in [*bad, "is empty", "PDF", "binary"])
    assert len(cast_of(folder)) == 3


def test_a_folder_without_a_readable_book_is_refused_and_untouched(tmp_path):
    (tmp_path / "empty.txt").touch()
    with pytest.raises(Refusal, match="no book"):
        write_cast(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["empty.txt"]
    with pytest.raises(Refusal, match="not a folder"):
        write_cast(tmp_path / "absent")


def test_a_book_without_characters_is_tried_again(folder):
    assert all("--min-mentions" in reason for reason in write_cast(folder).reason)
    write_cast(folder, 1)
    assert len(cast_of(folder)) == 3


def run_until_killed(folder, monkeypatch, renames):
    """Whether the run was stopped, just before its rename of this number."""
    replace, left = Path.replace, iter(range(renames))

    def dying(source, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        try:
            write_cast(folder, 1)
        except KeyboardInterrupt:
            return True
    return False


@pytest.mark.parametrize("renames", range(11))
@pytest.mark.parametrize("edited", [False, True])
def test_a_kill_between_any_two_writes_loses_and_repeats_nothing(folder, monkeypatch, renames, edited):
    assert run_until_killed(folder, monkeypatch, renames)
    expected = [("one", "Ada"), ("one", "Zoë"), ("two", "Eli")]
    if edited and (folder / "cast.csv").exists():
        drop_lines(folder / "cast.csv", "one,")
        expected = expected[2:]
    write_cast(folder, 1)
    assert cast_of(folder) == expected
    assert list(load_corpus(folder).books.book) == ["one", "two"]
