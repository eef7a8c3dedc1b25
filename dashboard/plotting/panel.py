"""What a card shows, and where a click leads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .plot import Plot
from .words import SPELLINGS


@dataclass(frozen=True)
class Link:
    """Where a click or a preset leads, as changes to the current address.

    Parameters
    ----------
    fields
        New values by field name. A field set to None goes back to its default.
    page
        The analysis whose page to open, with the shared pickers kept; by default the current one.
    session
        Another session of the same study, by its short name.
    """

    fields: Mapping[str, Any] = field(default_factory=dict)
    page: str | None = None
    session: str | None = None


@dataclass(frozen=True)
class Panel:
    """What a card shows. All text is shown as text, never as markup.

    Parameters
    ----------
    title
        A sentence that states the finding.
    plot
        The figure.
    table
        Shown if there is no plot.
    caption
        How to read the figure.
    links
        Shown under the figure, each with its text.
    height
        In pixels, where the content decides it; by default the card's.
    """

    title: str
    plot: Plot | None = None
    table: pd.DataFrame | None = None
    caption: str = ""
    links: Sequence[tuple[str, Link]] = ()
    height: int | None = None

    def __post_init__(self) -> None:
        if self.plot is not None:  # a message may quote what was typed
            object.__setattr__(self, "title", re.sub(r"(?<= )-(?=\d)", "\N{MINUS SIGN}", self.title))


def p_text(p: float) -> str:
    text = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def rounded(value: float, digits: int = 3) -> str:
    """To a few significant digits, with separators in place of an exponent."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"


def words(name: str) -> str:
    """A column or option's name as it starts a sentence."""
    first, space, rest = name.replace("_", " ").partition(" ")
    return SPELLINGS.get(first, first[:1].upper() + first[1:]) + space + rest
