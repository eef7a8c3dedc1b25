"""Figures that stand alone, outside the dashboard."""

import textwrap
from pathlib import Path
from typing import Any

from ...analysis.core.result import Result
from ...analysis.errors import InputError
from ...analysis.text import choose_from
from ..components.card import GRAPH_CONFIG, describe
from ..components.grid import readable
from ..components.naming import filters_text, verdict_text
from ..components.page import Page
from ..controller.outcomes import Outcome, Outcomes
from ..controller.screen import packed
from ..controller.slots import draw_card
from ..pages import all_pages
from ..plotting import theme
from ..plotting.fitting import plain
from ..plotting.panel import Panel

_MOST_TABLE_ROWS = 60


def subtitle(panel: Panel, result: Result[Any]) -> str:
    """What a card says around its figure: the verdict, how much data, and the filters."""
    return " · ".join(
        filter(None, [verdict_text(panel.heading), describe(result), filters_text(result.request)])
    )


def standalone(panel: Panel, facts: str, simulated: bool, width: int, height: int) -> dict[str, Any]:
    """The panel on white, under its title and `facts`. `width` (of 12) and `height` are the card's."""
    height = round(1.25 * (panel.height or height))
    if panel.plot is not None:
        figure: dict[str, Any] = packed(panel.plot.figure(width, height))
    else:
        figure = {"data": [] if panel.table is None else [_table(panel)], "layout": dict(theme.LAYOUT)}
        figure["layout"].update(xaxis={"visible": False}, yaxis={"visible": False})
        height = 0 if panel.table is None else 110 + 26 * min(len(panel.table), _MOST_TABLE_ROWS)
    pixels = 420 + 45 * width
    lines = textwrap.wrap(f"{panel.title} (simulated data)" if simulated else panel.title, pixels // 9)
    fact_lines = textwrap.wrap(facts, pixels // 6)
    top = 16 + 20 * len(lines) + 18 * len(fact_lines)
    margin = {**theme.LAYOUT["margin"], **figure["layout"]["margin"]}
    title = {"text": "<br>".join(map(plain, lines)), "font": {"size": 15, "weight": 600}}
    title["subtitle"] = {"text": "<br>".join(map(plain, fact_lines)), "font": {"size": 11}}
    figure["layout"].update(
        title={
            **title,
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"l": 14, "t": 26 if len(lines) > 1 else 14},
        },
        margin={**margin, "t": margin["t"] + top},
        paper_bgcolor="white",
        width=pixels,
        height=height + top,
        template={},
    )
    return figure


def _table(panel: Panel) -> dict[str, Any]:
    assert panel.table is not None
    table = panel.table.head(_MOST_TABLE_ROWS)
    columns = [[readable(value) for value in column.tolist()] for _, column in table.items()]
    texts = [["" if value is None else plain(value) for value in column] for column in columns]
    if (more := len(panel.table) - len(table)) > 0:
        texts[0].append(f"and {more:,} more")
    look = {"align": "left", "height": 26, "line": {"color": "#E1E5EC"}, "fill": {"color": "white"}}
    header = {"values": [plain(name) for name in table.columns], "font": {"weight": 600}}
    return {"type": "table", "header": {**header, **look}, "cells": {"values": texts, **look}}


def figure_of(result: Result[Any], card_name: str | None = None) -> dict[str, Any]:
    """One card of the result's page; by default the first."""
    page = all_pages().get(result.request.analysis)
    if not isinstance(page, Page):
        raise InputError(f"{result.request.analysis} has no page of its own, and so no figure.")
    cards = {card.name: card for card in page.cards if card.when is None or card.when(result.request)}
    card = cards.get(card_name or next(iter(cards)))
    if card is None:
        raise InputError(f"card: there is no card '{card_name}'. {choose_from(card_name, cards)}")
    panel = draw_card(card, Outcomes().card_outcome(card, Outcome(result)))
    if not isinstance(panel, Panel):
        raise InputError(panel or f"card: this result has nothing for '{card.name}'. Choose another card.")
    return standalone(panel, subtitle(panel, result), result.simulated, card.width, card.height)


def write_figure(figure: dict[str, Any], path: Path) -> None:
    import plotly.io

    ending = path.suffix.lower().removeprefix(".")
    if ending not in ("html", "svg", "png", "pdf"):
        raise InputError(f"{path.name}: a figure's name ends in .html, .svg, .png or .pdf. Rename it.")
    if ending == "html":
        content = plotly.io.to_html(figure, GRAPH_CONFIG, validate=False).encode()
    else:
        content = _rendered(figure, ending)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _rendered(figure: dict[str, Any], ending: str) -> bytes:
    try:
        import kaleido
        from kaleido.errors import ChromeNotFoundError
    except ImportError:
        raise InputError(
            f"A .{ending} figure needs kaleido: pip install kaleido. An .html one does not."
        ) from None
    options = {"format": ending, "scale": 2 if ending == "png" else 1}
    try:
        return bytes(kaleido.calc_fig_sync(figure, opts=options, kopts={"mathjax": False}))
    except ChromeNotFoundError:
        raise InputError(
            f"A .{ending} figure needs Chrome or Chromium. Install one, or write .html."
        ) from None
