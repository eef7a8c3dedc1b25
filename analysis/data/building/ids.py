"""Ids of units and trials, which must match between tables that different tools wrote."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..entries import NO_NUMBER
from ..table import Table, rows_text

Id = int | str
# Also as a column of floats writes them: 7.0 and 7.000e+00, but not 07.
_WHOLE = re.compile(r"-?(0|[1-9]\d{0,17})(\.0+)?|-?\d(\.\d+)?[eE]\+\d\d")
_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,'\u00a0\u202f]\d{3}){1,5}")


def encode(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index among the distinct ids, or -1 where it is blank, and those ids as text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.cat.categories
    elif _are_small_numbers(column):  # a look-up table takes less time and memory than hashing
        numbers = column.to_numpy()
        present = np.zeros(int(numbers.max()) + 1, bool)
        present[numbers] = True
        codes, values = (np.cumsum(present, dtype=np.int32) - 1)[numbers], np.flatnonzero(present)
    else:
        codes, values = pd.factorize(column)
    texts = [_text(value) for value in values.tolist()]
    if any(map(_WHOLE.fullmatch, texts)) and all(
        _WHOLE.fullmatch(t) or t.lower() in NO_NUMBER for t in texts
    ):
        texts = ["" if text.lower() in NO_NUMBER else text for text in texts]
    if "" in texts:
        filled = np.array([bool(text) for text in texts])
        codes = np.r_[np.where(filled, np.cumsum(filled) - 1, -1), -1][codes]
    return codes, [text for text in texts if text]


def _are_small_numbers(column: pd.Series) -> bool:
    plain = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu"
    return plain and len(column) > 0 and 0 <= column.min() <= column.max() < 1_000_000


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def matched(*tables: Sequence[str]) -> list[list[Id]]:
    """Integers if all the tables' ids are whole numbers, else text as typed."""
    whole = {text: _whole(text) for texts in tables for text in texts}
    numbers = {text: number for text, number in whole.items() if number is not None}
    if len(numbers) < len(whole):
        return [list(texts) for texts in tables]
    return [[numbers[text] for text in texts] for texts in tables]


def _whole(text: str) -> int | None:
    if _WITH_THOUSANDS.fullmatch(text):  # as a spreadsheet formats 1,200
        return int(re.sub(r"\D", "", text))
    if not (_WHOLE.fullmatch(text) and float(text).is_integer() and abs(float(text)) < 1e18):
        return None
    return int(float(text)) if "+" in text else int(text.partition(".")[0])


def row_ids(table: Table, column: str) -> list[str]:
    """The id of every row, which none may lack."""
    codes, texts = encode(table.frame[column])
    if (codes < 0).any():
        raise table.error(f"{column} is empty in {rows_text(codes < 0)}. Give every row an id.")
    return [texts[code] for code in codes]


def check_distinct(table: Table, column: str, ids: Sequence[Id], mend: str) -> None:
    repeats = pd.Index(ids).duplicated()
    if repeats.any():
        first = ids[int(repeats.argmax())]
        rows = rows_text(np.array([other == first for other in ids]))
        raise table.error(f"{column} {first} is in {rows}. {mend}")
