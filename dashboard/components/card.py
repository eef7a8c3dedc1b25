"""The card around a figure."""

from typing import Any

from dash import html

from ...analysis.core.result import Result
from ...analysis.runtime.run import SIMULATED_NOTE
from ...analysis.stats.finding import Finding
from ...analysis.text import as_text, counted, listing
from ...analysis.wording.options import written
from .naming import VERDICTS, naming_pickers, verdict_text

GRAPH_CONFIG: Any = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    "showTips": False,
}


def icon(name: str) -> dict[str, Any]:
    """The style of an element that begins with an icon; its address is relative to the stylesheets."""
    return {"--icon": f"url(icons/{name}.svg)"}


def button(
    text: str, action: str, symbol: str | None = None, hint: str | None = None, **props: Any
) -> html.Button:
    """A button that the browser's script handles by its `action`."""
    data: dict[str, Any] = {"data-action": action, "aria-label": text or hint, **props}
    return html.Button(text, title=hint, style=icon(symbol) if symbol else None, **data)


def card_frame(name: str, width: int, height: int, unused: bool) -> html.Section:
    """Empty slots, filled and refilled without rebuilding the graph."""
    header = [
        html.Div([html.H2(id={"title": name}), " ", html.Span(id={"verdict": name})], className="title"),
        html.Span("Simulated", className="badge"),
        button("", "numbers", "table", "Show its numbers", className="quiet", id={"numbers": name}),
        button("", "export", "download", "Export", className="quiet"),
    ]
    data: dict[str, Any] = {"data-card": name}
    return html.Section(
        [
            html.Header(header),
            html.Div([html.Div(className="graph"), html.Div(id={"other": name})], className="body"),
            html.Footer(id={"foot": name}),
        ],
        id={"card": name},
        className="card unused" if unused else "card",
        style=card_style(width, height),
        **data,
    )


def card_style(width: int, height: int, least_width: int = 0) -> dict[str, Any]:
    """Both widths are in twelfths of a desktop's page. The least is the figure's, on a narrow screen."""
    return {"--width": width, "--height": f"{height}px", "--least-width": least_width}


def verdict_props(heading: Finding | str) -> dict[str, Any]:
    if isinstance(heading, str) or not (text := verdict_text(heading)):
        return {"children": None, "className": None, "title": None}
    return {
        "children": text,
        "className": f"verdict {heading.verdict}",
        "title": VERDICTS[heading.verdict][1],
    }


def describe(result: Result[Any]) -> str:
    """Trials per class, units and classifier."""
    facts, parts = result.facts, []
    if isinstance(facts.get("trials"), int):
        sizes, classes = facts.get("trials_per_class", []), facts.get("classes", [])
        detail = ""
        if 1 < len(sizes) <= (5 if all(isinstance(name, str) for name in classes) else 2):
            pairs = (f"{as_text(name)}: {size:,}" for name, size in zip(classes, sizes, strict=False))
            detail = f" ({listing(pairs)})"
        elif len(sizes) > 1:
            amount = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
            detail = f" ({len(sizes)} classes of {amount})"
        parts.append(counted(facts["trials"], "trial") + detail)
    for name, noun in (("units", "unit"), ("channels", "LFP channel"), ("sessions", "session")):
        if isinstance(facts.get(name), int) and facts[name]:
            parts.append(counted(facts[name], noun))
    classifier = getattr(result.request, "classifier", None)
    if isinstance(classifier, str) and "classifier" not in facts.get("varied", ()):
        parts.append(f"classifier: {written(classifier)}")
    return " · ".join(parts)


def notes_list(result: Result[Any]) -> list[Any]:
    notes = [
        html.Li(naming_pickers(note, type(result.request))) for note in result.notes if note != SIMULATED_NOTE
    ]
    if len(notes) > 3:
        return [html.Details([html.Summary(counted(len(notes), "note")), html.Ul(notes)])]
    return [html.Ul(notes)] if notes else []
