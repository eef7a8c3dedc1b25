"""The `--plugin` option that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

PluginFiles = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that adds analyses or pages. May be repeated."),
]


def load_plugins(files: list[Path] | None) -> None:
    from spikelens.analysis.runtime.plugins import load_plugin

    for file in files or ():
        load_plugin(file)
