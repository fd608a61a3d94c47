"""Add rows to the end of a user's spreadsheet, leaving the rest of it as they saved it."""

import csv
import io
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from helpers.formats import decode, read_bytes
from helpers.messages import log
from helpers.sheets import header_name, read_sheet, to_csv


def with_rows(path: Path, rows: pd.DataFrame) -> bytes:
    """The file's content and then `rows`, under the columns that it has. A new file is CSV for Excel."""
    if not path.exists():
        return to_csv(rows).encode("utf-8-sig")
    data, columns = read_bytes(path), list(read_sheet(path, ["book"], list(rows)))
    if zipfile.is_zipfile(path):
        return _workbook_with(data, rows, columns)
    text = decode(data, path.name)
    separator, header = next(
        (mark, header)
        for mark in ",;\t|"
        if (header := _header(csv.reader(io.StringIO(text, newline=None), delimiter=mark), columns))
    )
    newline = next((end for end in ("\r\n", "\n", "\r") if end in text), "\n")
    added = io.StringIO("" if text.endswith(("\n", "\r")) else newline, newline="")
    added.seek(0, io.SEEK_END)
    _, *guarded = csv.reader(io.StringIO(to_csv(rows.reindex(columns=header))))
    csv.writer(added, delimiter=separator, lineterminator=newline).writerows(guarded)
    if data.isascii() and b"\0" not in data and not added.getvalue().isascii():
        return (text + added.getvalue()).encode("utf-8-sig")
    encodings = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")
    encoding = next(name for name in encodings if data.endswith(text.encode(name, "replace")))
    try:
        return data + added.getvalue().encode(encoding)
    except UnicodeEncodeError:
        log.warning("%s is now saved as UTF-8: its Windows encoding lacks a letter of the new rows.", path)
        return (text + added.getvalue()).encode("utf-8-sig")


def _header(rows: Iterable[Sequence[object]], columns: list[str]) -> list[str]:
    """The row that names `columns`, with any unnamed ones in their places."""
    headers = ([header_name(str(cell or "")) for cell in row] for row in rows)
    return next((header for header in headers if list(filter(None, header)) == columns), [])


def _workbook_with(data: bytes, rows: pd.DataFrame, columns: list[str]) -> bytes:
    """Edits one worksheet's XML, since saving through openpyxl drops charts and the values of formulas."""
    from lxml import etree
    from openpyxl import load_workbook
    from openpyxl.utils import get_column_letter

    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()
        if header := _header(sheet.iter_rows(values_only=True), columns):
            break
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        root = etree.fromstring(old.read(sheet._worksheet_path), etree.XMLParser(resolve_entities=False))
        space, cells = root.tag.removesuffix("worksheet"), root.find("{*}sheetData")
        etree.strip_elements(root, space + "dimension")
        while not "".join(cells[-1].itertext()).strip():
            cells.remove(cells[-1])
        first = int(cells[-1].get("r", len(cells))) + 1
        for number, values in enumerate(rows.reindex(columns=header).to_numpy(object).tolist(), first):
            row = etree.SubElement(cells, space + "row", r=str(number))
            for column, value in enumerate(values, 1):
                cell = etree.SubElement(row, space + "c", r=f"{get_column_letter(column)}{number}")
                if isinstance(value, str):
                    cell.set("t", "inlineStr")
                    text = etree.SubElement(etree.SubElement(cell, space + "is"), space + "t")
                    text.text = "".join(filter(str.isprintable, value))
                elif pd.notna(value):
                    etree.SubElement(cell, space + "v").text = str(value)
        edited = etree.tostring(root, encoding="UTF-8", xml_declaration=True)
        for name in old.namelist():
            new.writestr(name, edited if name == sheet._worksheet_path else old.read(name))
    return result.getvalue()
