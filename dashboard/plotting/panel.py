"""What a card shows, and where a click leads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ...analysis.stats.finding import Finding
from .numbers import plot_table
from .plot import Plot


@dataclass(frozen=True)
class Link:
    """Where a click or a preset leads, as changes to the current address.

    Parameters
    ----------
    fields
        New values by field name. A field set to None goes back to its default.
    page
        The analysis whose page to open; by default the current one. The shared pickers are kept, and so are
        the settings that both analyses take from one group of fields, such as the classifier.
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
    heading
        A finding of the Result, which becomes the title. Plain text is for a message.
    plot
        The figure.
    table
        Shown if there is no plot. Beside one, it is the card's own numbers, which the reader can switch to
        and export; without it, they are read off the plot's traces.
    caption
        How to read the figure.
    links
        Shown under the figure, each with its text.
    height
        In pixels, where the content decides it; by default the card's.
    caveats
        Short sentences without which the figure would be misread, such as "One trial in 5 is drawn."
        They stand before the caption, and stay on an exported image.
    subject
        The id of the one unit or channel that it shows, where the card chooses that itself. A pinned map is
        subtracted only from a map of the same subject.
    """

    heading: Finding | str
    plot: Plot | None = None
    table: pd.DataFrame | None = None
    caption: str = ""
    links: Sequence[tuple[str, Link]] = ()
    height: int | None = None
    caveats: Sequence[str] = ()
    subject: object = None

    @property
    def title(self) -> str:
        return str(self.heading)

    @property
    def footnote(self) -> str:
        return " ".join(filter(None, [*self.caveats, self.caption]))

    def numbers(self) -> pd.DataFrame:
        """The card's own numbers. A card of words has none."""
        if self.table is not None:
            return self.table
        return pd.DataFrame() if self.plot is None else plot_table(self.plot)
