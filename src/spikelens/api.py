"""`spikelens.run`, whose Results can draw and describe themselves."""

from collections.abc import Mapping
from contextlib import suppress
from html import escape
from pathlib import Path
from typing import Any

from spikelens.analysis.core import result
from spikelens.analysis.core.request import Request
from spikelens.analysis.errors import InputError
from spikelens.analysis.runtime import run as runtime


class Result(result.Result[result.Asked]):
    """Tables, notes and the resolved Request. The methods here load Plotly when first called."""

    def figure(self, card: str | None = None, **style: Any) -> Any:
        """Draw a card of this analysis's page.

        Parameters
        ----------
        card : str, optional
            The card's name; by default the first.
        **style
            As for `write_figure`. The figure has the proportions of the printed one, in the screen's type.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure

        from spikelens.dashboard.exports.figures import exhibit_of, sheet_of
        from spikelens.dashboard.exports.style import Style

        return Figure(sheet_of(exhibit_of(self, card), Style.of(style))["figure"])

    def write_figure(
        self,
        path: str | Path,
        card: str | None = None,
        *,
        width: str | float = "double",
        height: float | None = None,
        font_size: float = 7,
        font: str = "screen",
        title: bool = True,
        caption: bool = False,
    ) -> None:
        """Save a card of this analysis's page, at the size at which it is to be printed.

        Parameters
        ----------
        path : str or Path
            Ends in .html, or with the `figures` extra in .svg, .png or .pdf.
        card : str, optional
            The card's name; by default the first.
        width : str or float
            In mm, or a journal's column: "single" (89 mm), "one_and_half" (120) or "double" (183).
        height : float, optional
            In mm; by default what the figure needs.
        font_size : float
            Of axes and legends, in points.
        font : str
            "screen" for Inter, which the file carries with it, or "standard" for Arial.
        title : bool
            False leaves off the title and the verdict. Caveats stay.
        caption : bool
            Whether to write `caption(card)` beside the figure, under the same name with .txt.
        """
        from spikelens.dashboard.exports.figures import exhibit_of, sheet_of
        from spikelens.dashboard.exports.files import write_figure
        from spikelens.dashboard.exports.style import Style

        style = Style.of(
            {"width": width, "height": height, "font_size": font_size, "font": font, "title": title}
        )
        exhibit = exhibit_of(self, card)
        write_figure(sheet_of(exhibit, style), Path(path), exhibit.caption if caption else None)

    def caption(self, card: str | None = None) -> str:
        """A card's title, verdict, amount of data and how to read it, as the text to go under its figure.

        Parameters
        ----------
        card : str, optional
            The card's name; by default the first.

        Returns
        -------
        str
        """
        from spikelens.dashboard.exports.figures import exhibit_of

        return exhibit_of(self, card).caption

    def methods(self) -> str:
        """A paragraph for a paper's methods."""
        from spikelens.dashboard.exports.provenance import methods_paragraph

        return methods_paragraph(self)

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"{self.table.to_html(max_rows=12, show_dimensions=True)}<ul>{notes}</ul>"

    def _ipython_display_(self) -> None:
        from IPython.display import display

        with suppress(InputError):  # not every analysis has a figure
            display(self.figure())
        display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)


def run(request: Request | Mapping[str, Any], cache: bool = True) -> Result[Any]:
    """Run an analysis.

    Parameters
    ----------
    request : mapping or Request
        The analysis and its fields, as in `{"analysis": "psth", "data": "my/session"}`.
    cache : bool
        False recomputes the analysis, and leaves the cache as it is.

    Returns
    -------
    Result
        Its tables, its notes, and the Request with the defaults that the data gave it.

    Raises
    ------
    InputError
        For bad input. The message names the file, column or field, and the mend.
    """
    return Result(**vars(runtime.run(request, cache)))
