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

    def figure(self, card: str | None = None) -> Any:
        """Draw a card of this analysis's page.

        Parameters
        ----------
        card : str, optional
            The card's name; by default the first.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        from plotly.graph_objects import Figure

        from spikelens.dashboard.exports.figures import figure_of

        return Figure(figure_of(self, card))

    def write_figure(self, path: str | Path, card: str | None = None) -> None:
        """Save a card of this analysis's page.

        Parameters
        ----------
        path : str or Path
            Ends in .html, or with the `figures` extra in .svg, .png or .pdf.
        card : str, optional
            The card's name; by default the first.
        """
        from spikelens.dashboard.exports.figures import figure_of, write_figure

        write_figure(figure_of(self, card), Path(path))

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
