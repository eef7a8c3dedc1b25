"""The card around a figure."""

from typing import Any

import dash_ag_grid
import pandas as pd
from dash import dcc, html

from spikelens.analysis.features.filters import is_numeric
from spikelens.analysis.requests.result import Result
from spikelens.analysis.runtime.run import SIMULATED_NOTE
from spikelens.analysis.text import as_text, counted, listing

GRAPH_CONFIG: Any = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    "showTips": False,
}
_MOST_ROWS = 2000


def icon(name: str) -> html.Span:
    return html.Span(className="icon", style={"maskImage": f"url(assets/icons/{name}.svg)"})


def button(
    text: str, action: str, symbol: str | None = None, hint: str | None = None, **props: Any
) -> html.Button:
    """A button that the browser's script handles by its `action`."""
    data: dict[str, Any] = {"data-action": action, "aria-label": text or hint, **props}
    return html.Button([*([icon(symbol)] if symbol else []), text], title=hint, **data)


def card_frame(name: str, width: int, height: int) -> html.Section:
    """Empty slots, filled and refilled without rebuilding the graph."""
    blank: Any = {"data": [], "layout": {"paper_bgcolor": "rgba(0,0,0,0)", "plot_bgcolor": "rgba(0,0,0,0)"}}
    blank["layout"].update(xaxis={"visible": False}, yaxis={"visible": False})
    header = [
        html.H2(id={"title": name}),
        html.Span("Simulated", className="badge"),
        button("", "export", "download", "Export", className="quiet"),
    ]
    graph = dcc.Graph(id={"graph": name}, figure=blank, config=GRAPH_CONFIG, responsive=True)
    data: dict[str, Any] = {"data-card": name}
    return html.Section(
        [
            html.Header(header),
            html.Div([graph, html.Div(id={"other": name})], className="body"),
            html.Footer(id={"foot": name}),
        ],
        id={"card": name},
        className="card",
        style=card_style(width, height),
        **data,
    )


def card_style(width: int, height: int) -> dict[str, Any]:
    return {"gridColumn": f"span {width}", "--height": f"{height}px"}


def grid(name: str, table: pd.DataFrame) -> dash_ag_grid.AgGrid:
    """Columns go by position, since a user's column name may hold a dot, which the grid takes as a path."""
    shown = table.head(_MOST_ROWS)
    columns, cells = [], []
    for position, (title, column) in enumerate(shown.items()):
        numeric = is_numeric(column)
        longest = (
            8
            if numeric
            else min(60, int(column.astype("str").str.len().fillna(0).max() or 0) if len(column) else 0)
        )
        width = 30 + 7 * max(longest, len(str(title)))
        look = {"type": "rightAligned"} if numeric else {"tooltipField": f"c{position}"}
        columns.append(
            {"field": f"c{position}", "headerName": str(title), "minWidth": width, "flex": width, **look}
        )
        cells.append([None if pd.isna(value) else _cell(value) for value in column.tolist()])
    rows = [
        {"row": row, **{f"c{i}": value for i, value in enumerate(values)}}
        for row, values in enumerate(zip(*cells, strict=True))
    ]
    options = {"rowHeight": 28, "headerHeight": 30, "enableCellTextSelection": True}
    return dash_ag_grid.AgGrid(
        id={"grid": name},
        columnDefs=columns,
        rowData=rows,
        getRowId="String(params.data.row)",
        defaultColDef={"cellDataType": False},
        dashGridOptions=options,
        style={"height": "100%"},
    )


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return round(value) if 1000 <= abs(value) < 1e15 else float(f"{value:.4g}")
    return value if isinstance(value, int) and not isinstance(value, bool) else as_text(value)


def describe(result: Result[Any]) -> str:
    """Trials per class, units and classifier."""
    facts, parts = result.facts, []
    if isinstance(facts.get("trials"), int):
        sizes, classes = facts.get("trials_per_class", []), facts.get("classes", [])
        detail = ""
        if 1 < len(sizes) <= 5:
            pairs = (f"{as_text(name)}: {size:,}" for name, size in zip(classes, sizes, strict=False))
            detail = f" ({listing(pairs)})"
        elif len(sizes) > 5:
            amount = f"{min(sizes)}" if min(sizes) == max(sizes) else f"{min(sizes)} to {max(sizes)}"
            detail = f" ({len(sizes)} classes of {amount})"
        parts.append(counted(facts["trials"], "trial") + detail)
    if isinstance(facts.get("units"), int):
        parts.append(counted(facts["units"], "unit"))
    if isinstance(classifier := getattr(result.request, "classifier", None), str):
        parts.append(f"{classifier} classifier")
    return " · ".join(parts)


def notes_list(result: Result[Any]) -> list[Any]:
    notes = [html.Li(note) for note in result.notes if note != SIMULATED_NOTE]
    if len(notes) > 3:
        return [html.Details([html.Summary(counted(len(notes), "note")), html.Ul(notes)])]
    return [html.Ul(notes)] if notes else []
