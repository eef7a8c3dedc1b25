"""A card's export dialog."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urljoin

from dash import html

from ...analysis.core.result import Result
from ..components.card import button
from ..components.saving import download_button
from ..plotting.panel import Panel
from .cards import Exported, exhibit_in
from .provenance import methods_paragraph, python_snippet

# For each setting of a `Style`, its title and its choices, of which the first is the default.
_CHOICES = {
    "width": (
        "Width",
        {
            "double": "Two columns, 183 mm",
            "174": "Two columns, 174 mm",
            "one_and_half": "A column and a half, 120 mm",
            "114": "A column and a half, 114 mm",
            "single": "One column, 89 mm",
            "85": "One column, 85 mm",
            "300": "A slide, 300 mm",
        },
    ),
    "font_size": ("Type", {str(size): f"{size} pt" for size in (7, 5, 6, 8, 9, 10, 12, 14)}),
    "font": ("Font", {"screen": "Inter, as on screen", "standard": "Arial"}),
    "title": ("Title", {"true": "Shown", "false": "Left off"}),
}


def export_dialog(card: Exported, base: str) -> html.Div:
    query = {"address": str(card.address), "card": card.slot.name}
    panel, _ = card.slot.draw()
    parts = _figure_parts(card, panel, query) if isinstance(panel, Panel) else []
    for side, result in card.results.items():
        own = query | {"side": side}
        tables = [_download(f"{name}.csv", "table", own | {"table": name}) for name in result.tables]
        parts.append(html.H3(_of_side("The whole analysis", side)))
        parts.append(html.Div([*tables, _download("request.json", "request", own)], className="downloads"))
    parts.append(_copyable("Link", urljoin(base, str(card.address))))
    for side, result in card.results.items():
        parts += _provenance(result, side)
    return html.Div(parts, id="export")


def _figure_parts(card: Exported, panel: Panel, query: Mapping[str, str]) -> list[Any]:
    source: dict[str, Any] = {"data-source": f"export/figure?{urlencode(query)}", "data-name": card.name}
    downloads = [
        button(ending.upper(), "image", "download", value=ending, **source) for ending in ("svg", "png")
    ]
    downloads.append(button("PDF", "pdf", "download", value=f"export/pdf?{urlencode(query)}"))
    if panel.plot is not None or panel.table is not None:
        downloads.append(_download("Its numbers (CSV)", "numbers", query))
    choices = [
        html.Label(
            [
                title,
                html.Select([html.Option(text, value=value) for value, text in options.items()], name=name),
            ]
        )
        for name, (title, options) in _CHOICES.items()
    ]
    return [
        html.H3("This card"),
        html.Div(choices, className="style"),
        html.Img(className="preview", alt="The figure as it will be saved", **source),
        html.Div(downloads, className="downloads"),
        _copyable("Caption", exhibit_in(card.slot, panel).caption),
    ]


def _provenance(result: Result[Any], side: str) -> list[html.Section]:
    return [
        _copyable("Methods", methods_paragraph(result), side),
        _copyable("Python", python_snippet(result), side),
    ]


def _of_side(title: str, side: str) -> str:
    return f"{title} ({side})" if side else title


def _download(text: str, what: str, query: Mapping[str, str]) -> html.Button:
    return download_button(text, f"export/{what}?{urlencode(query)}")


def _copyable(title: str, text: str, side: str = "") -> html.Section:
    heading = html.H3([_of_side(title, side), button("Copy", "copy")])
    return html.Section([heading, html.Pre(text)], className=title.lower())
