"""`spikelens run`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from spikelens.analysis.errors import InputError
from spikelens.analysis.text import choose_from
from spikelens.cli.plugins import PluginFiles, load_plugins
from spikelens.cli.startup import importing


def read_json(path: str) -> Any:
    """A JSON file's content, or standard input's for "-"."""
    try:
        return json.loads(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. Mend it there.") from None


def _of_figure(text: str) -> Any:
    return Option(help=text, rich_help_panel="The figure")


def run(
    request: Annotated[
        str, Argument(help="A JSON file of fields, - for standard input, or an analysis's name.")
    ],
    fields: Annotated[list[str] | None, Argument(help="Fields to set, such as label=choice.")] = None,
    table: Annotated[str | None, Option(help="Print this table in place of the main one.")] = None,
    figure: Annotated[Path | None, _of_figure("Also write the figure: .html, .svg, .png or .pdf.")] = None,
    card: Annotated[str | None, _of_figure("The card to write; by default the page's first.")] = None,
    width: Annotated[
        str, _of_figure("In mm, or a journal's column: single, one_and_half or double.")
    ] = "double",
    height: Annotated[float | None, _of_figure("In mm; by default what the figure needs.")] = None,
    font_size: Annotated[float, _of_figure("Of axes and legends, in points.")] = 7,
    font: Annotated[str, _of_figure("screen for Inter, or standard for Arial.")] = "screen",
    title: Annotated[bool, _of_figure("Whether the title and the verdict stand above it.")] = True,
    caption: Annotated[bool, _of_figure("Write its caption beside it, as .txt.")] = False,
    methods: Annotated[
        bool, Option("--methods", help="Print a methods paragraph in place of the notes.")
    ] = False,
    cache: Annotated[bool, Option(help="Use and fill the cache.")] = True,
    plugins: PluginFiles = None,
) -> None:
    """Run one Request: its table as CSV on standard output, its notes on standard error."""
    with importing():
        from spikelens.analysis.core.params import from_text
        from spikelens.analysis.runtime.dispatch import is_analysis
        from spikelens.analysis.runtime.spreadsheet import table_csv
        from spikelens.api import run as run_request
        from spikelens.cli.progress import progress_bar

    load_plugins(plugins)
    # A word that is neither an analysis nor a file is most likely a mistyped or missing analysis.
    is_name = request.isidentifier() and (is_analysis(request) or not Path(request).is_file())
    given = {"analysis": request} if is_name else read_json(request)
    for name, equals, text in (field.partition("=") for field in fields or ()):
        if not equals or not isinstance(given, dict):
            raise InputError(
                f"Cannot set '{name}'. Give fields as name=value, after a file with one request."
            )
        given[name] = text if name == "data" else from_text(text)
    style: dict[str, Any] = {
        "width": width,
        "height": height,
        "font_size": font_size,
        "font": font,
        "title": title,
    }
    if figure is not None:
        from spikelens.dashboard.exports.style import Style

        Style.of(style)  # refused before the work, not after it
    with progress_bar():
        result = run_request(given, cache)
    if table is not None and table not in result.tables:
        raise InputError(f"--table: there is no table '{table}'. {choose_from(table, result.tables)}")
    if figure is not None:
        result.write_figure(figure, card, caption=caption, **style)
    sys.stdout.buffer.write(table_csv(result, table).encode())
    for note in [result.methods()] if methods else result.notes:
        print(note, file=sys.stderr)
