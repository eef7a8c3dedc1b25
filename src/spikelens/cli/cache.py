"""`spikelens cache`."""

from typing import Annotated, Literal

from typer import Argument

from spikelens.analysis import settings
from spikelens.analysis.text import counted


def cache(action: Annotated[Literal["show", "clear"], Argument(help="What to do.")] = "show") -> None:
    """Show the cache of results, or clear it. Saved views and uploads are kept elsewhere."""
    from spikelens.analysis.runtime.cache import clear, usage

    if action == "clear":
        clear()
    entries, size = usage()
    amount = f"{counted(entries, 'entry', 'entries')}, {size / 1e6:,.1f} of {settings.CACHE_MB.value:,.0f} MB"
    print(f"{settings.cache_folder()}: {amount}")
