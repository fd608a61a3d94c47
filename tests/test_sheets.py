import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.messages import Refusal
from helpers.sheets import find_sheet, numbers, read_sheet, to_csv, write_csv

CLEAN = 'character,race_cue\nZoë,"one, two"\nNA,None\n'
TABLE = {"character": ["Zoë", "NA"], "race_cue": ["one, two", "None"]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "cast.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / "cast.csv", ["character"])

    return read


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r"),
        "sep=;\r\ncharacter;race_cue\r\nZoë;one, two\r\nNA;None\r\n",
        "character\trace_cue\nZoe\u0308\tone, two\nNA\tNone",
        'My cast, second draft, May\n,,,\n, Character ,,RACE  Cue\n, Zoë ,, "one, two"\n,,,\n,NA,,None\n',
    ],
)
def test_a_sheet_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert read(saved).to_dict("list") == TABLE


def test_a_workbook_is_read_from_the_sheet_with_the_table_and_keeps_row_numbers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first", "please"])
    sheet = book.create_sheet()
    for row in [
        [],
        ["My cast"],
        [None, "Character", "Year"],
        [None, "Zoë", 1851],
        [],
        [None, "NA", None, "?"],
    ]:
        sheet.append(row)
    book.save(tmp_path / "Cast.XLSX")
    table = read_sheet(find_sheet(tmp_path, "cast"), ["character"])
    assert table.to_dict("index") == {
        4: {"character": "Zoë", "year": "1851"},
        6: {"character": "NA", "year": ""},
    }


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "empty"),
        ("name,race\nAda,Black", "no column character"),
        ("character,Race,race\nAda,,", "two columns are named race"),
        ("character,note\nAda,sews\nEli,rows, sings", "row 3: more cells"),
        ('character,note\nAda,"sews\nEli,rows', "row 2: a double quote"),
        (b"PK\3\4 cut short", "not a readable XLSX"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    ],
)
def test_an_unusable_sheet_is_refused_with_its_cause(read, saved, cause):
    with pytest.raises(Refusal, match=cause):
        read(saved)


def test_two_sheets_of_one_name_are_refused(tmp_path):
    assert find_sheet(tmp_path, "cast") is None
    (tmp_path / "cast.csv").touch()
    (tmp_path / "cast.xlsx").touch()
    with pytest.raises(Refusal, match="Keep only one"):
        find_sheet(tmp_path, "cast")


def test_numbers_may_have_decimal_commas_but_nothing_ambiguous(read):
    table = read("character;warmth;year\nAda;6,5;1851.0\nEli;n/a;\n")
    assert numbers(table.warmth, "f").fillna(0).tolist() == [6.5, 0]
    assert numbers(table.year, "f", whole=True).tolist() == [1851, pd.NA]
    for typed in ("2,000", "1851.5", "c. 1851", "inf"):
        with pytest.raises(Refusal, match="row 2, column year"):
            numbers(read(f"character;year\nAda;{typed}").year, "f", whole=True)


def test_text_never_becomes_a_formula_and_numbers_are_untouched():
    table = pd.DataFrame(
        {"=a": ["=SUM(A1)", "@x", None], "b": [-1.5, 2, 3], "c": pd.Categorical(["-x", "-3", "+"])}
    )
    assert to_csv(table) == "'=a,b,c\n'=SUM(A1),-1.5,'-x\n'@x,2.0,-3\n,3.0,'+\n"
    assert table.iloc[0, 0] == "=SUM(A1)"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("=+-@'\",;\t\n 1.aë|").map(str.strip), min_size=1, max_size=5))
def test_what_is_written_reads_back_exactly(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_csv(pd.DataFrame({"character": "Ada", "note": cells}), path)
    assert read_sheet(path, ["character"]).note.tolist() == cells
