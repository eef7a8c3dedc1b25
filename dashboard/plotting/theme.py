"""One look for every figure. Colours are mid-tones that read on light and dark; CSS recolours the text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ...analysis.core.result import Result
from ...analysis.features.filters import Value
from ...analysis.text import as_text

# Okabe and Ito's colour-blind-safe palette, its blue lightened, and without its yellow and black.
PALETTE = ("#1F7FC4", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E7CC3", "#999933")
ACCENT = PALETTE[0]
HIGHLIGHT = PALETTE[4]
NEUTRAL = "#8A93A3"
INK = "#1F2533"  # for marks on a map, whose colours are the same in light and dark
# For ordered classes: lighter at every step, without the ends that vanish on a dark or a light page.
_RAMP = ("#4A5CD6", "#A857BE", "#E2688A", "#F5923E", "#E0BC1F")
SEQUENTIAL = "Viridis"
SHARES = [[0, "#F4F4F2"], [0.4, "#9CC1E4"], [0.7, "#3570B4"], [1, "#143C78"]]  # numbers read well on it
DIVERGING = [[0, "#1B4F9C"], [0.25, "#74A5D4"], [0.5, "#F4F4F2"], [0.75, "#E38F6B"], [1, "#A61C2B"]]

FONT: dict[str, Any] = {"family": "Inter, system-ui, sans-serif", "size": 12, "color": "#3B4354"}
AXIS = {
    "automargin": True,
    "gridcolor": "rgba(138,147,163,0.16)",
    "linecolor": "rgba(138,147,163,0.6)",
    "tickcolor": "rgba(138,147,163,0.6)",
    "showline": True,
    "ticks": "outside",
    "ticklen": 4,
    "zeroline": False,
}
LAYOUT: dict[str, Any] = {
    "font": FONT,
    "colorway": PALETTE,
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "margin": {"l": 56, "r": 16, "t": 20, "b": 48},
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {**FONT, "color": "#FFFFFF"}},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": {"font": {"size": 12}}},
}


@dataclass(frozen=True)
class Chosen:
    """The colours that a study gives to values."""

    of_words: Mapping[str, str] = field(default_factory=dict)  # from any column
    of_classes: Mapping[str, str] = field(default_factory=dict)  # from the label, numbers too


_chosen: ContextVar[Chosen] = ContextVar("chosen")


@contextmanager
def choosing(chosen: Chosen) -> Iterator[None]:
    """Within the block, `colours` and `class_colours` give these in place of their own."""
    token = _chosen.set(chosen)
    try:
        yield
    finally:
        _chosen.reset(token)


def preferred(names: Sequence[Value], defaults: Sequence[str]) -> list[str]:
    """The study's colour for each name, or for a part as in "choice: V1", unless two would share one."""
    known = _chosen.get(Chosen()).of_words
    parts = ([as_text(name), *re.split(r"[:,] | · ", as_text(name))] for name in names)
    found = [next(filter(None, map(known.get, each)), None) for each in parts]
    return [
        own if own and found.count(own) == 1 else usual for own, usual in zip(found, defaults, strict=False)
    ]


def colours(names: Sequence[Value]) -> list[str]:
    """One colour a name: from the palette, or along a ramp for many, or for three or more numbers."""
    ordinal = len(names) > 2 and not any(isinstance(name, str) for name in names)
    if len(names) <= len(PALETTE) and not ordinal:
        return preferred(names, PALETTE)
    return preferred(names, _ramp(len(names)))


@cache
def _ramp(length: int) -> tuple[str, ...]:
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in _RAMP]).T
    places = np.linspace(0, len(_RAMP) - 1, length)
    mixed = np.array([np.interp(places, range(len(_RAMP)), channel) for channel in channels])
    return tuple(f"#{bytes(colour).hex()}" for colour in mixed.T.round().astype(int).tolist())


def class_colours(result: Result) -> list[str]:
    """A colour for each of the result's classes, the same on every page and whichever others are kept."""
    classes = result.facts["classes"]
    every = result.facts.get("all_classes", classes)
    by_class = dict(zip(every, colours(every), strict=True))
    return [_chosen.get(Chosen()).of_classes.get(as_text(name), by_class[name]) for name in classes]


def faded(colour: str, opacity: float) -> str:
    channels = ",".join(map(str, bytes.fromhex(colour[1:])))
    return f"rgba({channels},{opacity})"
