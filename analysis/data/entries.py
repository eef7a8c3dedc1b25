"""From the text of a table's entries to numbers, booleans or labels."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Entries: TypeAlias = pa.Array | pa.ChunkedArray

# How R, MATLAB, pandas and Excel write a missing number. Among words, these are labels like any other.
NO_NUMBER = ["", "na", "nan", "n/a", "#n/a", "<na>", "null", "#div/0!", "#value!", "#num!", "#nv"]
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)$"
# Whole and decimal parts as written with one decimal mark, and perhaps the other between thousands.
_WRITTEN_WITH = {
    ".": r"(?i)^[+-]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?$",
    ",": r"(?i)^[+-]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)(e[+-]?\d+)?$",
}


def trimmed(entries: Entries) -> Entries:
    """Without padding, and null where an entry is blank or holds MATLAB's mark for no text."""
    if entries.type != pa.string() and entries.type != pa.large_string():
        return entries
    entries = pc.utf8_trim_whitespace(entries)
    return pc.if_else(pc.is_in(entries, pa.array(["", "<undefined>", "<missing>"])), None, entries)


def _candidates(entries: Entries) -> Entries:
    """The entries that should be numbers, with typographic minus signs and spaces made plain."""
    entries = pc.if_else(pc.is_in(pc.utf8_lower(entries), pa.array(NO_NUMBER)), None, entries)
    return pc.replace_substring_regex(pc.replace_substring(entries, "−", "-"), "[\u00a0\u202f]", " ")


def _matches(entries: Entries, pattern: str) -> Entries:
    return pc.match_substring_regex(entries, pattern)


def decimal_marks(entries: Entries) -> set[str]:
    """The decimal marks with which every entry reads as a number: both for 1,234 and none for words."""
    entries = _candidates(entries)
    return {mark for mark, pattern in _WRITTEN_WITH.items() if pc.all(_matches(entries, pattern)).as_py()}


def with_decimal_point(entries: Entries, mark: str) -> Entries:
    """Numbers written with `mark` in their plain form; other entries as they are."""
    numbers = _candidates(entries)
    plain = pc.replace_substring_regex(numbers, "[, ']" if mark == "." else "[. ']", "")
    fits = pc.fill_null(_matches(numbers, _WRITTEN_WITH[mark]), False)
    return pc.if_else(fits, pc.replace_substring(plain, ",", "."), entries)


def numbers_in(entries: Entries) -> tuple[np.ndarray, np.ndarray]:
    """float64 values, NaN where there is none, and which entries hold something that is no number."""
    try:
        return np.asarray(entries.cast(pa.float64())), np.zeros(len(entries), bool)
    except pa.ArrowInvalid:
        entries = _candidates(trimmed(entries))
        fits = _matches(entries, _NUMBER)
        numbers = pc.if_else(fits, entries, None).cast(pa.float64())
        return np.asarray(numbers), ~np.asarray(pc.fill_null(fits, True))


def _are_codes(values: Entries) -> bool:
    """Whether numbers would lose something: a leading zero, a 16th digit, or the 0 that parts 1.10 from 1.1.

    Numbering starts at 1, so 0.5 and 0.50 are one number, as 2 and 2.0 are.
    """
    if pc.any(_matches(values, r"^(0\d+|\d{16,})$")).as_py():
        return True
    numbered = pc.unique(values.filter(_matches(values, r"^[1-9]\d*\.[1-9]\d?0?$")))
    return len(pc.unique(pc.utf8_rtrim(numbered, "0"))) < len(numbered)


def typed(entries: Entries) -> pd.Series:
    """Numbers or booleans if every entry is one; else text as typed, as codes such as 007 are."""
    values = entries.drop_null()
    if len(values) and pc.all(pc.is_in(pc.utf8_lower(values), pa.array(["true", "false"]))).as_py():
        truths = pc.equal(pc.utf8_lower(entries), "true").to_pandas()
        return truths.astype("boolean" if entries.null_count else bool)
    numbers, wrong = numbers_in(entries)
    if wrong.any() or (len(values) and np.isnan(numbers).all()) or _are_codes(values):
        return entries.to_pandas()
    whole = not np.isnan(numbers).any() and pc.all(_matches(values, r"^[+-]?\d{1,15}$")).as_py()
    return pd.Series(numbers.astype(np.int64) if whole else numbers)
