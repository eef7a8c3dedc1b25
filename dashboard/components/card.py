"""The card around a figure."""

from typing import Any

from dash import dcc, html

from spikelens.analysis.requests.result import Result
from spikelens.analysis.runtime.run import SIMULATED_NOTE
from spikelens.analysis.text import as_text, counted, listing

GRAPH_CONFIG: Any = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    "showTips": False,
}


def icon(name: str) -> html.Span:
    return html.Span(className="icon", style={"maskImage": f"url(assets/icons/{name}.svg)"})


def button(
    text: str, action: str, symbol: str | None = None, hint: str | None = None, **props: Any
) -> html.Button:
    """A button that the browser's script handles by its `action`."""
    data: dict[str, Any] = {"data-action": action, "aria-label": text or hint, **props}
    return html.Button([*([icon(symbol)] if symbol else []), text], title=hint, **data)


def card_frame(name: str, width: int, height: int, unused: bool) -> html.Section:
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
        className="card unused" if unused else "card",
        style=card_style(width, height),
        **data,
    )


def card_style(width: int, height: int) -> dict[str, Any]:
    return {"--width": width, "--height": f"{height}px"}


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
    for name, noun in (("units", "unit"), ("channels", "LFP channel"), ("sessions", "session")):
        if isinstance(facts.get(name), int) and facts[name]:
            parts.append(counted(facts[name], noun))
    classifier = getattr(result.request, "classifier", None)
    if isinstance(classifier, str) and "classifier" not in facts.get("varied", ()):
        parts.append(f"classifier: {classifier}")
    return " · ".join(parts)


def notes_list(result: Result[Any]) -> list[Any]:
    notes = [html.Li(note) for note in result.notes if note != SIMULATED_NOTE]
    if len(notes) > 3:
        return [html.Details([html.Summary(counted(len(notes), "note")), html.Ul(notes)])]
    return [html.Ul(notes)] if notes else []
