"""Tables as CSV that a spreadsheet can open safely."""

import pandas as pd

from ..core.result import Result

# Text that a spreadsheet would run as a formula. A plain signed number is harmless, and stays as typed.
_FORMULA = r"^(?![+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z)(?=\s*[=+\-@]|[\t\r])"


def _defused(values: pd.Series) -> pd.Series:
    distinct = pd.Series(values.dropna().unique(), dtype=object)
    texts = distinct[distinct.map(lambda value: isinstance(value, str)).astype(bool)]
    risky = texts[texts.str.contains(_FORMULA).astype(bool)]
    return values.astype(object).replace({text: f"'{text}" for text in risky}) if len(risky) else values


def table_csv(result: Result, name: str | None = None) -> str:
    """A Result's table, the main one by default."""
    return safe_csv(result.table if name is None else result.tables[name], result.simulated)


def safe_csv(table: pd.DataFrame, simulated: bool) -> str:
    """A table from simulated data says so in a column."""
    table = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        table[column] = _defused(table[column])
    table.columns = _defused(pd.Series(table.columns))
    if simulated:
        table["simulated"] = True
    return str(table.to_csv(index=False, lineterminator="\n"))
