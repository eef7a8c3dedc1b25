"""A table that can be sorted and scrolled."""

from typing import Any

import pandas as pd
from dash_ag_grid import AgGrid

from ...analysis.features.filters import is_numeric
from ...analysis.text import as_text


def grid(name: str, table: pd.DataFrame) -> AgGrid:
    """Columns go by position, since a user's column name may hold a dot, which the grid takes as a path."""
    columns, rows = [], [{"row": str(row)} for row in range(len(table))]
    for position, (title, column) in enumerate(table.items()):
        key, cells = f"c{position}", [readable(value) for value in column.tolist()]
        for row, cell in zip(rows, cells, strict=True):
            row[key] = cell
        width = 28 + 7 * min(60, max(len(str(text)) for text in [title, *cells]))
        look = {"type": "rightAligned"} if is_numeric(column) else {"tooltipField": key}
        columns.append(
            {"field": key, "headerName": str(title), "minWidth": min(width, 240), "flex": width, **look}
        )
    return AgGrid(
        id={"grid": name},
        columnDefs=columns,
        rowData=rows,
        getRowId="params.data.row",
        defaultColDef={"cellDataType": False},
        dashGridOptions={"rowHeight": 28, "headerHeight": 30, "enableCellTextSelection": True},
        style={"height": "100%"},
    )


def readable(value: Any) -> Any:
    """Numbers stay numbers, so that they sort, but lose the digits that nobody reads."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return round(value) if value.is_integer() or 1000 <= abs(value) < 1e15 else float(f"{value:.4g}")
    return value if isinstance(value, int) and not isinstance(value, bool) else as_text(value)
