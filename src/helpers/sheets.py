"""Spreadsheets as people save them, and CSV that is safe to open in one."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd

from helpers.formats import MAX_BYTES, check_size, decode, read_bytes
from helpers.messages import Refusal, some
from helpers.paths import replacing

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_HEADER_WITHIN = 30  # rows
# A spreadsheet runs such a cell as a formula, unless an apostrophe stands before it.
_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)['\s]*[-=+@]")
_GUARD = re.compile(r"\A'(?=['\s]*[-=+@])")

Rows = list[list[str]]


def header_name(name: str) -> str:
    """A column's or a trait's name in lower case with underscores."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def find_sheet(folder: Path, stem: str) -> Path | None:
    """The folder's CSV or XLSX file of this name, in any letter case."""
    names = [stem + suffix for suffix in SHEET_SUFFIXES]
    found = sorted(path for path in folder.glob("*") if path.name.lower() in names)
    if len(found) > 1:
        raise Refusal(f"{folder} holds {' and '.join(path.name for path in found)}. Keep only one there.")
    return found[0] if found else None


def read_sheet(path: Path, required: Sequence[str] = (), expected: Collection[str] = ()) -> pd.DataFrame:
    """A table of stripped strings, indexed by the row numbers that a spreadsheet shows.

    The header is the row with the most `required` and `expected` names, in whichever worksheet
    or under whichever separator it has most. A column with no heading is left out.
    """
    path, wanted = Path(path), {*required, *expected}
    data = read_bytes(path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(f"{path} is an old or password-protected Excel file. Save it as XLSX or CSV.")
    is_workbook = data.startswith(b"PK\3\4")
    rows = (_workbook_rows if is_workbook else _csv_rows)(data, path, wanted)
    if not any(map(any, rows)):
        raise Refusal(f"{path} is empty. Give it a row of column names and rows below.")
    top = -_header_fit(rows, wanted)[-1]
    header = [header_name(cell) for cell in rows[top]]
    names = [name for name in header if name]
    if missing := [name for name in required if name not in names]:
        raise Refusal(f"{path} has no column {some(missing)}. Add or rename one; it has {some(names, 15)}.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Refusal(f"{path}, row {top + 1}: two columns are named {some(twice)}. Rename one.")
    records = {}
    for number, row in enumerate(rows[top + 1 :], top + 2):
        if not is_workbook and any(cell.strip() for cell in row[len(header) :]):
            raise Refusal(
                f"{path}, row {number}: more cells than column names. "
                "Put double quotes round a cell that holds the separator."
            )
        row = row + [""] * (len(header) - len(row))
        cells = [_clean(cell) for name, cell in zip(header, row, strict=False) if name]
        if any(cells) and row != rows[top]:
            records[number] = cells
    return pd.DataFrame(list(records.values()), index=list(records), columns=names, dtype="str")


def numbers(column: pd.Series, path: Path, whole: bool = False) -> pd.Series:
    """A column of `read_sheet` as floats, or as Int64 if `whole`. Blank and NA are missing."""
    blank = column.str.fullmatch(r"|#?n/?a|nan|none|null|unknown|n\.d\.|[-–—?]", case=False)
    typed = column.mask(blank).str.replace(",", ".").str.replace("−", "-")
    values = pd.to_numeric(typed, errors="coerce").astype(float)
    wrong = ~blank & ~(values.abs() < 1e15)
    if whole:  # in "2,000" the comma is no decimal mark
        wrong |= (values % 1 > 0) | column.str.fullmatch(r"\d{1,3}[.,]\d{3}")
    if wrong.any():
        row, kind = wrong.idxmax(), "a whole number" if whole else "a number"
        raise Refusal(
            f"{path}, row {row}, column {column.name}: '{column[row]}' is not {kind}. "
            "Correct it or leave it empty."
        )
    return values.astype("Int64") if whole else values


def to_csv(table: pd.DataFrame) -> str:
    """The table, without its index, as CSV in which no text can run as a formula."""
    guarded = table.rename(columns=_guard)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(place, table.iloc[:, place].astype(object).map(_guard).array)
    return guarded.to_csv(index=False, lineterminator="\n")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `to_csv` of the table, all or nothing."""
    with replacing(Path(path)) as scratch:
        scratch.write_text(to_csv(table), encoding="utf-8", newline="\n")


def _guard(cell: object) -> object:
    return "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", _GUARD.sub("", cell.strip())).strip()


def _header_fit(rows: Rows, wanted: set[str]) -> tuple[int, int, int]:
    """Of the likeliest header: its wanted names, its filled cells, and minus its position."""
    named = [set(map(header_name, row)) - {""} for row in rows[:_HEADER_WITHIN]]
    return max(((len(row & wanted), len(row), -at) for at, row in enumerate(named)), default=(0, 0, 0))


def _csv_rows(data: bytes, path: Path, wanted: set[str]) -> Rows:
    text = decode(data, path.name)
    csv.field_size_limit(MAX_BYTES)

    def parse(separator: str, strict: bool = False) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    # Excel's "sep=;" line needs no rule of its own: it is a title row.
    separator = max(",;\t|", key=lambda mark: _header_fit(list(islice(parse(mark), _HEADER_WITHIN)), wanted))
    rows: Rows = []
    try:
        rows.extend(parse(separator, strict=True))
    except csv.Error:
        raise Refusal(
            f"{path}, row {len(rows) + 1}: a double quote opens a cell but does not close it. "
            "Quote the whole cell, and double any quotes inside it."
        ) from None
    return rows


def _workbook_rows(data: bytes, path: Path, wanted: set[str]) -> Rows:
    import openpyxl

    tables = []
    try:
        check_size(
            path.name, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        )
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # the size that a sheet claims is often wrong
                tables.append([["" if cell is None else str(cell) for cell in row] for row in sheet.values])
    except Refusal:
        raise
    except Exception as error:  # a damaged workbook can fail in the zip, the XML or the cells
        raise Refusal(f"{path} is not a readable XLSX workbook. Save it again as XLSX or CSV.") from error
    return max(tables, key=lambda rows: (_header_fit(rows, wanted)[0], bool(rows)), default=[])
