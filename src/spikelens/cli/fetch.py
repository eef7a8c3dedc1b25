"""`spikelens fetch`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument


def fetch(
    name: Annotated[str, Argument(help="A public data set, such as it-objects.")],
    folder: Annotated[Path | None, Argument(help="Where to put it; Spikelens's own folder if none.")] = None,
) -> None:
    """Download a public recording: its folder on standard output, its credit on standard error."""
    from spikelens.analysis.data.fetch import DATASETS
    from spikelens.analysis.data.fetch import fetch as download

    fetched = download(name, folder)
    print(f"Credit: {DATASETS[name].credit}", file=sys.stderr)
    print(fetched)
