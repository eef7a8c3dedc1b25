"""Tables: CSV and TSV, plain or gzipped, Parquet and Excel."""

import csv
import gzip
import io
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spikelens.analysis import settings
from spikelens.analysis.data.cells import Cells, decimal_marks, trimmed, typed, with_decimal_point
from spikelens.analysis.data.description import Description, state
from spikelens.analysis.data.readers.files import check_unpacked, check_zip, opening, shown
from spikelens.analysis.data.table import Table, header_key
from spikelens.analysis.errors import InputError
from spikelens.analysis.text import counted

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_HEAD_ROWS = 60
_SAMPLE_ROWS = 5_000
_MOST_GZIP_RATIO = 1_032


def read_table(path: Path, description: Description, expected: Sequence[str] = ()) -> Table:
    """`expected` names roles of which the header holds at least one; that tells it from a title."""
    wanted = {header_key(name) for role in expected for name in (role, description.column(role))}
    suffix, decimal = path.suffix.lower(), description.reading.decimal
    with opening(path, "a table"):
        check_unpacked(path, path.stat().st_size)
        if suffix in (".parquet", ".pqt"):
            return Table(_read_parquet(path), shown(path))
        cells, delimiter = (_read_excel(path, wanted), "") if suffix == ".xlsx" else _read_text(path, wanted)
        cells, notes = _without_filler(cells, path)
        ids = {header_key(name) for role in ("unit", "trial") for name in (role, description.column(role))}
        marks = _decimal_marks(cells, ids, decimal, delimiter, path)
        columns = [
            column.dictionary_encode().to_pandas()
            if header_key(name) in ids
            else typed(with_decimal_point(column, marks[name]) if name in marks else column)
            for name, column in zip(cells.column_names, cells.columns, strict=True)
        ]
    return Table(
        pd.DataFrame(dict(enumerate(columns))).set_axis(cells.column_names, axis=1), shown(path), notes
    )


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_unpacked(path, max(stored, 8 * about.num_rows * about.num_columns))
    text = [
        field.name for field in about.schema.to_arrow_schema() if field.type in ("string", "large_string")
    ]
    with pq.ParquetFile(path, read_dictionary=text) as file:
        frame = file.read().to_pandas()
    # pandas keeps a named index apart from the columns.
    return frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])


def _read_excel(path: Path, wanted: Collection[str]) -> pa.Table:
    from python_calamine import CalamineWorkbook

    check_zip(path)
    with CalamineWorkbook.from_path(str(path)) as book:
        sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    heads = {
        name: [[_cell_text(cell) for cell in row] for row in sheet.to_python(nrows=_HEAD_ROWS)]
        for name, sheet in sheets.items()
    }
    headers = {name: _header(head, wanted) for name, head in heads.items() if head}
    if not headers:
        raise InputError(f"{shown(path)} is empty. Give it a header and rows.")
    fitting = [name for name, (score, _) in headers.items() if score[0]]
    if len(fitting) > 1:
        raise InputError(f"{shown(path)} has such a table on sheets {' and '.join(fitting)}. Keep only one.")
    name = fitting[0] if fitting else next(iter(headers))
    header, *rows = sheets[name].to_python()[headers[name][1] :]
    columns = [
        pa.array([_cell_text(row[index]) for row in rows], pa.string()) for index in range(len(header))
    ]
    return pa.table(columns, names=[_cell_text(cell) for cell in header])


def _cell_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _header(rows: list[list[str]], wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the header fits, and its row: the first with the wanted names, else the first full one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    hits = [len({header_key(cell) for cell in row} & set(wanted)) for row in rows]
    # A header may leave a column of row names unnamed.
    full = [count >= max(min(2, usual), usual - 1, 1) for count in filled]
    best = max(range(len(rows)), key=lambda row: (hits[row] > 0, full[row], hits[row]))
    return (hits[best], min(filled[best], usual)), best


def _read_text(path: Path, wanted: Collection[str]) -> tuple[pa.Table, str]:
    from pyarrow import csv as arrow_csv

    content = _unpacked(path)
    try:
        lines = list(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), _HEAD_ROWS))
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    if not any(line.strip() for line in lines):
        raise InputError(f"{shown(path)} is empty. Give it a header and rows.")
    splits = {mark: [_split(line, mark) for line in lines] for mark in "\t;,| "}
    headers = {mark: _header(rows, wanted) for mark, rows in splits.items()}
    # Spaces part the words of titles and labels too, so they count only when nothing else does.
    delimiter = max(
        headers,
        key=lambda mark: (headers[mark][0][0] > 0, mark != " " and headers[mark][0][1] > 1, headers[mark][0]),
    )
    skipped = headers[delimiter][1]
    names, *rows = splits[delimiter][skipped:]
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    if rows and all(len(row) == len(names) + 1 for row in rows):
        # R's write.table gives its row names no header; other tools end each row with a delimiter.
        names = ["", *names] if any(row[-1].strip() for row in rows) else [*names, ""]
    elif rows and not names[-1].strip() and all(len(row) == len(names) - 1 for row in rows):
        names = names[:-1]
    uneven: list[str] = []

    def on_uneven(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        uneven.append(f"the row '{row.text[:60]}' has {counted(row.actual_columns, 'cell')}")
        return "error"

    places = [str(index) for index in range(len(names))]
    # R quotes all text, so there a bare NA is no value, and "NA" is a label.
    quotes_text = lines[skipped].count('"') >= 2 * sum(map(bool, names))
    try:
        cells = arrow_csv.read_csv(
            pa.BufferReader(content if content.endswith(b"\n") else content + b"\n"),
            arrow_csv.ReadOptions(skip_rows=skipped + 1, column_names=places, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=b'"' in content, invalid_row_handler=on_uneven
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.string()),
                null_values=["NA"],
                strings_can_be_null=quotes_text,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if uneven:
            raise InputError(
                f"{shown(path)}: {uneven[0]}, and the header has {len(names)}. Mend or delete that row; "
                f"a value that holds {delimiter!r} needs quotes."
            ) from None
        if "UTF8" in str(error):
            raise _not_utf8(path) from None
        raise
    return cells.rename_columns(names), delimiter


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=delimiter))


def _not_utf8(path: Path) -> InputError:
    return InputError(
        f"{shown(path)} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8), or as .xlsx."
    )


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    packed = path.read_bytes()
    if len(packed) * _MOST_GZIP_RATIO > settings.DECOMPRESSED_MB.value * 1e6:
        # gzip's own record of the size wraps at 4 GB, so measure it, keeping nothing.
        with gzip.open(io.BytesIO(packed)) as file:
            while file.read(1 << 24):
                check_unpacked(path, file.tell())
    return gzip.decompress(packed)


def _without_filler(cells: pa.Table, path: Path) -> tuple[pa.Table, tuple[str, ...]]:
    """Without padding, empty rows, and unnamed columns such as the row numbers of pandas and R."""
    names, columns, notes = [], [], []
    for place, (name, column) in enumerate(
        zip(cells.column_names, map(trimmed, cells.columns), strict=True), 1
    ):
        if name.strip() and not name.startswith("Unnamed: "):
            names.append(name.strip())
            columns.append(column)
        elif column.null_count < len(column) and not pc.all(pc.utf8_is_digit(column)).as_py():
            notes.append(f"Left out column {place} of {path.name}, which has no name.")
    table = pa.table(columns, names=names)
    if columns and all(column.null_count for column in columns):
        filled = columns[0].is_valid()
        for column in columns[1:]:
            filled = pc.or_(filled, column.is_valid())
        table = table.filter(filled)
    return table, tuple(notes)


def _decimal_marks(
    cells: pa.Table, ids: Collection[str], stated: str | None, delimiter: str, path: Path
) -> dict[str, str]:
    """The decimal mark of each column, if any is not written plainly. 1,234 follows the other columns."""
    columns = {
        name: column
        for name, column in zip(cells.column_names, cells.columns, strict=True)
        if header_key(name) not in ids
    }
    odd = [name for name, column in columns.items() if not _is_plain(column)]
    if not odd and stated != ",":
        return {}
    fitting = {name: decimal_marks(column) for name, column in columns.items()}
    shown_marks = {mark for marks in fitting.values() if len(marks) == 1 for mark in marks}
    usual = stated or (shown_marks.pop() if len(shown_marks) == 1 else None)
    chosen = {}
    for name, marks in fitting.items():
        if len(marks) == 1:
            chosen[name] = min(marks)
        elif marks:
            marked = columns[name].filter(pc.match_substring_regex(columns[name], "[.,]"))
            example = marked[0].as_py() if len(marked) else ""
            if "," in example and not usual and delimiter == ";":
                chosen[name] = ","
            elif ("," in example and not usual) or ("." in example and usual == "," and not stated):
                raise InputError(
                    f"{shown(path)}: in {name}, the mark in '{example}' may part decimals or thousands. "
                    + state('decimal = "," or decimal = "."')
                )
            else:
                chosen[name] = usual or "."
    return chosen


def _is_plain(column: Cells) -> bool:
    try:
        column.cast(pa.float64())
    except pa.ArrowInvalid:
        return (
            not decimal_marks(column[:_SAMPLE_ROWS].drop_null())
            and column[:_SAMPLE_ROWS].null_count < _SAMPLE_ROWS
        )
    return True
