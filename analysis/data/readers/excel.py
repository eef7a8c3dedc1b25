"""The entries of an Excel workbook."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import InputError
from .delimited import HEAD_ROWS, find_header
from .files import check_unpacked, check_zip, shown

_BYTES_AN_ENTRY = 32


def read_excel(path: Path, wanted: Collection[str]) -> pa.Table:
    """As text, from the sheet whose header has most of the `wanted` names, or else the first."""
    from python_calamine import CalamineWorkbook

    check_zip(path)
    _check_extent(path)
    with CalamineWorkbook.from_path(str(path)) as book:
        sheets = {
            name: _rows(book.get_sheet_by_name(name, load_merged_cells=True)) for name in book.sheet_names
        }
    headers = {name: find_header(rows[:HEAD_ROWS], wanted) for name, rows in sheets.items() if rows}
    if not headers:
        raise InputError(f"{shown(path)} is empty. Give it a header and rows.")
    most = max(hits for (hits, _), _ in headers.values())
    fitting = [name for name, ((hits, _), _) in headers.items() if hits == most]
    if most and len(fitting) > 1:
        raise InputError(f"{shown(path)} has such a table on sheets {' and '.join(fitting)}. Keep only one.")
    header, *rows = sheets[fitting[0]][headers[fitting[0]][1] :]
    columns = [pa.array([row[place] for row in rows], pa.string()) for place in range(len(header))]
    return pa.table(columns, names=header)


def _rows(sheet: Any) -> list[list[str]]:
    rows = [
        [repr(entry).removesuffix(".0") if isinstance(entry, float) else str(entry) for entry in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A label merged down over a block of trials is stored in the top entry only.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return [row for row in rows if any(row)]


def _check_extent(path: Path) -> None:
    """A sheet is unpacked as a full rectangle, which one stray entry can make vast."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            content = archive.read(name)
            letters = max(map(len, set(re.findall(rb"""\sr=["']([A-Z]+)\d""", content))), default=0)
            if letters > 1:  # up to column Z, even a sheet of the greatest length is small
                rows = max(map(int, set(re.findall(rb"""\sr=["'][A-Z]+(\d+)""", content))))
                check_unpacked(path, _BYTES_AN_ENTRY * rows * 26**letters)
