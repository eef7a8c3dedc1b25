"""Tables: CSV and TSV, plain or gzipped, Parquet and Excel."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError
from ..description import Description, state
from ..entries import Entries, decimal_marks, trimmed, typed, with_decimal_point
from ..table import Table, header_key, with_index_columns
from .delimited import read_delimited
from .excel import read_excel
from .files import check_unpacked, opening, shown

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_SAMPLE_ROWS = 5_000


def read_table(
    path: Path,
    description: Description,
    expected: Sequence[str] = (),
    numeric: Callable[[str], object] = lambda name: False,
) -> Table:
    """`expected` names roles of which the header holds at least one, which tells it from a title.

    Columns whose names pass `numeric` take a quicker way if they hold nothing but plain numbers.
    """

    def names_of(*roles: str) -> set[str]:
        return {header_key(name) for role in roles for name in (role, description.column(role)) if name}

    suffix, decimal, wanted = path.suffix.lower(), description.reading.decimal, names_of(*expected)
    times, ids = names_of("time") & wanted, names_of("unit", "trial")
    with opening(path, "a table"):
        check_unpacked(path, path.stat().st_size)
        if suffix in (".parquet", ".pqt"):
            return Table(_read_parquet(path), shown(path))
        if suffix == ".xlsx":
            entries, delimiter = read_excel(path, wanted), ""
        else:
            entries, delimiter = read_delimited(
                path,
                wanted,
                lambda name: decimal != "," and (header_key(name) in times or numeric(name)),
                description.reading.encoding,
            )
        entries, notes = _without_filler(entries, path)
        text = {
            place: column for place, column in enumerate(entries.columns) if pa.types.is_string(column.type)
        }
        names = entries.column_names
        values = {
            names[place]: column for place, column in text.items() if header_key(names[place]) not in ids
        }
        marks = _decimal_marks(values, decimal, delimiter, path)
        columns = {
            place: np.asarray(column) for place, column in enumerate(entries.columns) if place not in text
        }
        for place, column in text.items():
            if (name := names[place]) not in values:
                columns[place] = column.dictionary_encode().to_pandas()
            else:
                columns[place] = typed(with_decimal_point(column, marks[name]) if name in marks else column)
    return Table(pd.DataFrame(dict(sorted(columns.items()))).set_axis(names, axis=1), shown(path), notes)


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    about = pq.read_metadata(path)
    stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_unpacked(path, max(stored, 8 * about.num_rows * about.num_columns))
    text = [
        field.name for field in about.schema.to_arrow_schema() if field.type in ("string", "large_string")
    ]
    with pq.ParquetFile(path, read_dictionary=text) as file:
        return with_index_columns(file.read().to_pandas())


def _without_filler(entries: pa.Table, path: Path) -> tuple[pa.Table, tuple[str, ...]]:
    """Without padding, empty rows, and unnamed columns such as the row numbers of pandas and R."""
    names, columns, notes = [], [], []
    for place, (name, column) in enumerate(
        zip(entries.column_names, map(trimmed, entries.columns), strict=True), 1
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
    if len(table) > 1 and _is_total(table):
        notes.append(f"Left out the last row of {path.name}, which sums up the others.")
        table = table.slice(0, len(table) - 1)
    return table, tuple(notes)


def _is_total(table: pa.Table) -> bool:
    """Whether the last row starts with a word such as Total, which no other row does."""
    word = table.column(0)[-1].as_py()
    named = isinstance(word, str) and word.lower().rstrip(":") in (
        "total",
        "grand total",
        "sum",
        "mean",
        "average",
    )
    return named and pc.sum(pc.equal(table.column(0), word)).as_py() == 1


def _decimal_marks(
    columns: dict[str, Entries], stated: str | None, delimiter: str, path: Path
) -> dict[str, str]:
    """The decimal mark of each column, if any is not written plainly. 1,234 follows the other columns."""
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
            elif not stated and (
                ("." in example and usual == ",")
                or ("," in example and (not usual or usual + delimiter == ".;"))
            ):
                raise InputError(
                    f"{shown(path)}: in {name}, the mark in '{example}' may part decimals or thousands. "
                    + state('decimal = "," or decimal = "."')
                )
            else:
                chosen[name] = usual or "."
    return chosen


def _is_plain(column: Entries) -> bool:
    try:
        column.cast(pa.float64())
    except pa.ArrowInvalid:
        return (
            not decimal_marks(column[:_SAMPLE_ROWS].drop_null())
            and column[:_SAMPLE_ROWS].null_count < _SAMPLE_ROWS
        )
    return True
