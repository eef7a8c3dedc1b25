"""Figures that stand alone, outside the dashboard, and their captions."""

import html
import re
import textwrap
from dataclasses import dataclass
from math import ceil
from typing import Any, TypedDict

from ...analysis.core.result import Result
from ...analysis.errors import InputError
from ...analysis.text import as_sentence, choose_from
from ..components.card import describe
from ..components.grid import readable
from ..components.naming import filters_text, naming_pickers, verdict_text
from ..components.page import Page
from ..controller.outcomes import Outcome, Outcomes
from ..controller.screen import packed
from ..controller.slots import draw_card
from ..pages import all_pages
from ..plotting import theme
from ..plotting.display import Display
from ..plotting.fitting import plain
from ..plotting.panel import Panel
from .style import Style

_MOST_TABLE_ROWS = 60
_LINE_SPACING = 1.3  # Plotly's
_NARROW_AXIS_PX = 160
_TITLE_PX, _SMALL_PX = 14, 11
_LEGEND_ROW_PX, _LEGEND_SYMBOL_PX, _CHARACTER_PX = 19, 45, 6.4
# From a word of advice on using the screen, at the start of a clause, to the end of its sentence.
_ADVICE = re.compile(
    r"(?:(?:^|(?<=\.) )(?:Click|Drag|Tick|Hover)|[;,] (?:or )?(?:click|drag|pick))\b.*?(?:\.(?= |$)|$)"
)


class Sheet(TypedDict):
    """What `assets/printing.js` makes a file of."""

    figure: dict[str, Any]
    width_mm: float
    height_mm: float
    fonts: list[dict[str, str]]


@dataclass(frozen=True)
class Exhibit:
    """A drawn card, with what it needs to be understood away from its page."""

    panel: Panel
    result: Result[Any] | None  # whose trials and filters it shows; None for a difference of two
    simulated: bool
    height: int  # of the card's figure, in pixels

    @property
    def facts(self) -> str:
        """What a card says around its figure: the verdict, how much data, and the filters."""
        parts = [verdict_text(self.panel.heading)]
        if (result := self.result) is not None:
            parts += map(Display.of(result).text, [describe(result), filters_text(result.request)])
        return " · ".join(filter(None, parts))

    @property
    def guide(self) -> str:
        """How to read the figure, without the advice on what to click."""
        text = _ADVICE.sub(lambda advice: "." if advice[0][0] in ";," else "", self.panel.footnote).strip()
        return text if self.result is None else naming_pickers(text, type(self.result.request))

    @property
    def caption(self) -> str:
        facts = map(as_sentence, self.facts.split(" · "))
        parts = [self.panel.title, *facts, self.guide, "Simulated data" if self.simulated else ""]
        return " ".join(f"{part.rstrip('.')}." for part in parts if part)


def exhibit_of(result: Result[Any], card_name: str | None = None) -> Exhibit:
    """One card of the result's page; by default the first."""
    page = all_pages().get(result.request.analysis)
    if not isinstance(page, Page):
        raise InputError(f"{result.request.analysis} has no page of its own, and so no figure.")
    cards = {card.name: card for card in page.cards if card.when is None or card.when(result.request)}
    card = cards.get(card_name or next(iter(cards)))
    if card is None:
        raise InputError(f"card: there is no card '{card_name}'. {choose_from(card_name, cards)}")
    outcome = Outcomes().card_outcome(card, Outcome(result))
    panel = draw_card(card, outcome)
    if not isinstance(panel, Panel):
        raise InputError(panel or f"card: this result has nothing for '{card.name}'. Choose another card.")
    return Exhibit(panel, outcome.result, result.simulated, card.height)


def sheet_of(exhibit: Exhibit, style: Style) -> Sheet:
    """The card on white, under its title and its caveats. The caveats stay when the title is left off."""
    panel, width = exhibit.panel, style.width_px
    title, top = _heading(exhibit, style)
    if style.height is not None:
        height = round(style.height / style.mm_per_px) - top
        if height < 100:
            raise InputError(f"height: {style.height:g} mm leaves no room at this size of type. Give more.")
    elif panel.plot is not None:
        height = panel.height or exhibit.height
    else:
        height = 10 if panel.table is None else 110 + 26 * min(len(panel.table), _MOST_TABLE_ROWS)
    if panel.plot is not None:
        figure: dict[str, Any] = packed(panel.plot.figure(max(1, (width + 40) // 73), height))
    else:
        figure = {"data": [] if panel.table is None else [_table(panel)], "layout": dict(theme.LAYOUT)}
        figure["layout"].update(
            xaxis={"visible": False}, yaxis={"visible": False}, margin=dict.fromkeys("lrtb", 4)
        )
    layout, wrapped = figure["layout"], _LEGEND_ROW_PX * (_legend_rows(figure, width) - 1)
    _thin_ticks(layout, width)
    margin = {**theme.LAYOUT["margin"], **layout["margin"]}
    height += top + (wrapped if style.height is None else 0)
    layout.update(
        title=title,
        legend={**layout["legend"], "tracegroupgap": 0},
        font={**theme.FONT, "family": style.family},
        margin={**margin, "t": margin["t"] + top + wrapped},
        paper_bgcolor="white",
        width=width,
        height=height,
        template={},
    )
    height_mm = style.height or round(style.width_mm * height / width, 2)
    return Sheet(figure=figure, width_mm=style.width_mm, height_mm=height_mm, fonts=style.fonts)


def _heading(exhibit: Exhibit, style: Style) -> tuple[dict[str, Any], int]:
    """Plotly's title, and the pixels that it takes."""

    def lines(text: str, size: int) -> list[str]:
        return [plain(line) for line in textwrap.wrap(text, int((style.width_px - 8) / (0.56 * size)))]

    panel, caveats = exhibit.panel, list(exhibit.panel.caveats)
    large, small = [], []
    if style.title or (panel.plot is None and panel.table is None):
        large = lines(f"{panel.title} (simulated data)" if exhibit.simulated else panel.title, _TITLE_PX)
        small = lines(exhibit.facts, _SMALL_PX)
    elif exhibit.simulated:
        caveats.insert(0, "Simulated data.")
    small += lines(" ".join(caveats), _SMALL_PX)
    first, size = (large, _TITLE_PX) if large else (small, _SMALL_PX)
    # Plotly hangs one line from its top, and several from the first one's foot.
    title: dict[str, Any] = {
        "text": "<br>".join(first),
        "font": {"size": size, "weight": 600 if large else 400},
    }
    title |= {
        "x": 0,
        "y": 1,
        "yanchor": "top",
        "pad": {"l": 4, "t": 5 + (0.75 * size if len(first) > 1 else 0)},
    }
    if large:
        title["subtitle"] = {"text": "<br>".join(small), "font": {"size": _SMALL_PX}}
    return title, ceil(_LINE_SPACING * (_TITLE_PX * len(large) + _SMALL_PX * len(small))) + (
        6 if first else 0
    )


def _thin_ticks(layout: dict[str, Any], width: int) -> None:
    """Fewer ticks on a short axis, whose labels would run into the next panel's."""
    for key, axis in layout.items():
        start, stop = axis.get("domain", (0, 1)) if key.startswith("xaxis") else (0, 1)
        if (stop - start) * width < _NARROW_AXIS_PX and "ticktext" not in axis:
            axis["nticks"] = 3
            if len(ticks := list(axis.get("tickvals", ()))) > 3:
                axis["tickvals"] = ticks[ticks.index(0) % 2 if 0 in ticks else 0 :: 2]


def _legend_rows(figure: dict[str, Any], width: int) -> int:
    """How many rows a legend above the axes takes."""
    layout = figure["layout"]
    if not layout.get("showlegend", True) or layout["legend"].get("orientation") != "h":
        return 1
    room = width - layout["margin"]["l"] - layout["margin"]["r"]
    rows, used = 1, 0.0
    room -= _CHARACTER_PX * len(layout["legend"].get("title", {}).get("text", ""))
    for trace in figure["data"]:
        if trace.get("showlegend"):
            entry = _LEGEND_SYMBOL_PX + _CHARACTER_PX * len(html.unescape(trace["name"]))
            rows, used = (rows + 1, entry) if used and used + entry > room else (rows, used + entry)
    return rows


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
