"""Splitting CSV and TSV files into entries, as spreadsheets, R, MATLAB and pandas write them."""

import csv
import gzip
import io
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from ...errors import InputError
from ...text import counted
from ..description import state
from ..table import header_key
from .files import check_unpacked, may_unpack_too_far, shown

HEAD_ROWS = 60  # among which the header is sought


def find_header(rows: list[list[str]], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the header fits, and its row: the first with the wanted names, else the first full one."""
    filled = [sum(bool(entry.strip()) for entry in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    hits = [len(set(wanted).intersection(map(header_key, row))) if wanted else 0 for row in rows]
    # A header may leave a column of row names unnamed.
    full = [count >= max(min(2, usual), usual - 1, 1) for count in filled]
    best = max(range(len(rows)), key=lambda row: (hits[row] > 0, full[row], hits[row]))
    return (hits[best], min(filled[best], usual)), best


def read_delimited(
    path: Path, wanted: Collection[str], numeric: Callable[[str], object], encoding: str
) -> tuple[pa.Table, str]:
    """The entries as text, or as floats in `numeric` columns if all of those are plain, and the delimiter."""
    try:
        content = _unpacked(path).decode(encoding).encode()
    except UnicodeError:
        raise InputError(
            f"{shown(path)} is not {encoding.upper()} text. Save it as UTF-8 (in Excel: CSV UTF-8), or give "
            "its encoding. " + state('encoding = "cp1252" for Excel\'s plain CSV, or "utf-16"')
        ) from None
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), HEAD_ROWS))
    if not any(line.strip() for line in lines):
        raise InputError(f"{shown(path)} is empty. Give it a header and rows.")
    delimiter, header_row, names = _layout(lines, wanted)
    # R quotes all text, so there a bare NA is no value, and "NA" is a label.
    quotes_text = lines[header_row].count('"') >= 2 * sum(map(bool, names))
    uneven: list[str] = []

    def on_uneven(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        uneven.append(f"the row '{row.text[:60]}' has {counted(row.actual_columns, 'value')}")
        return "error"

    def parse(types: list[pa.DataType]) -> tuple[pa.Table, str]:
        by_place = {str(place): arrow_type for place, arrow_type in enumerate(types)}
        entries = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(skip_rows=header_row + 1, column_names=list(by_place), block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=b'"' in content, invalid_row_handler=on_uneven
            ),
            arrow_csv.ConvertOptions(
                column_types=by_place,
                null_values=["NA", ""],
                strings_can_be_null=quotes_text,
                quoted_strings_can_be_null=False,
            ),
        )
        return entries.rename_columns(names), delimiter

    if not content.endswith(b"\n"):
        content += b"\n"
    with suppress(pa.ArrowInvalid):
        return parse([pa.float64() if numeric(name) else pa.string() for name in names])
    try:
        return parse([pa.string()] * len(names))
    except pa.ArrowInvalid:
        if uneven:
            raise InputError(
                f"{shown(path)}: {uneven[0]}, and the header has {len(names)}. Mend or delete that row; "
                f"a value that holds {delimiter!r} needs quotes."
            ) from None
        raise


def _layout(lines: list[str], wanted: Collection[str]) -> tuple[str, int, list[str]]:
    """The delimiter, the header's row, and a name for each column."""
    splits = {mark: [_split(line, mark) for line in lines] for mark in "\t;,| "}
    headers = {mark: find_header(rows, wanted) for mark, rows in splits.items()}

    def fit(mark: str) -> tuple[bool, bool, int, int]:
        hits, width = headers[mark][0]
        # Spaces part the words of titles and labels too, so they count only when nothing else does.
        return hits > 0 and (mark != " " or width > 1), mark != " " and width > 1, hits, width

    delimiter = max(headers, key=fit)
    header_row = headers[delimiter][1]
    names, *rows = splits[delimiter][header_row:]
    rows = [row for row in rows if any(entry.strip() for entry in row)]
    if rows and all(len(row) == len(names) + 1 for row in rows):
        if not any(row[-1].strip() for row in rows):  # each row ends with a delimiter
            names = [*names, ""]
        elif lines[header_row].startswith('"') or delimiter != ",":  # R gives its row names no header
            names = ["", *names]
    elif rows and not names[-1].strip() and all(len(row) == len(names) - 1 for row in rows):
        names = names[:-1]
    return delimiter, header_row, names


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=delimiter))


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    packed = path.read_bytes()
    if may_unpack_too_far(path):
        # gzip's own record of the size wraps at 4 GB, so measure it, keeping nothing.
        with gzip.open(io.BytesIO(packed)) as file:
            while file.read(1 << 24):
                check_unpacked(path, file.tell())
    return gzip.decompress(packed)
