"""A table that can be sorted and scrolled."""

from typing import Any

import pandas as pd
from dash_ag_grid import AgGrid

from ...analysis.features.filters import is_numeric
from ...analysis.text import as_text


def grid(name: str, table: pd.DataFrame, selectable: bool = False) -> AgGrid:
    """Columns are keyed by position: the grid would take a dot in a user's column name as a path."""
    columns, rows = [], [{"row": str(row)} for row in range(len(table))]
    for position, (title, column) in enumerate(table.items()):
        key, values = f"c{position}", [readable(value) for value in column.tolist()]
        for row, value in zip(rows, values, strict=True):
            row[key] = value
        width = 28 + 7 * min(60, max(len(str(text)) for text in [title, *values]))
        look = {"type": "rightAligned"} if is_numeric(column) else {"tooltipField": key}
        columns.append(
            {"field": key, "headerName": str(title), "minWidth": min(width, 240), "flex": width, **look}
        )
    options: dict[str, Any] = {"rowHeight": 28, "headerHeight": 30, "enableCellTextSelection": True}
    if selectable:
        options["rowSelection"] = {"mode": "multiRow"}
    return AgGrid(
        id={"grid": name},
        columnDefs=columns,
        rowData=rows,
        getRowId="params.data.row",
        defaultColDef={"cellDataType": False},
        dashGridOptions=options,
        style={"height": "100%"},
    )


def readable(value: Any) -> Any:
    """A value for display. Numbers are rounded to about four digits, and stay numbers so that they sort."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return round(value) if value.is_integer() or 1000 <= abs(value) < 1e15 else float(f"{value:.4g}")
    return value if isinstance(value, int) and not isinstance(value, bool) else as_text(value)
