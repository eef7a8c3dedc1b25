"""One file for each entry of the rail. A file declares its pages, and an `ENTRY` that lists them."""

from ...analysis.errors import InputError
from ...analysis.runtime.plugins import load_installed_plugins
from ..components.page import CustomPage, Entry, Page
from . import (
    atlas,
    clusters,
    contexts,
    decoding,
    population,
    psth,
    recordings,
    scalespace,
    settings,
    tours,
    tuning,
    units,
)

_BUILT_IN = [
    atlas.ENTRY,
    recordings.ENTRY,
    psth.ENTRY,
    units.ENTRY,
    clusters.ENTRY,
    decoding.ENTRY,
    scalespace.ENTRY,
    contexts.ENTRY,
    settings.ENTRY,
    population.ENTRY,
    tuning.ENTRY,
    tours.ENTRY,
]
_ADDED_ICON = "chart-dots"
_added: dict[str, tuple[str, Page]] = {}  # by the page's name: its entry's title, and the page


def register_page(page: Page, entry: str = "Our analyses") -> None:
    """Add the page of a lab's own analysis to the dashboard. Call it before the server starts.

    Parameters
    ----------
    page
        The page. It replaces one that was registered for an analysis of the same name.
    entry
        The title of the rail's entry in which the page is the last tab, such as "Decoding".
        A new title makes a new entry at the end of the rail.
    """
    if any(page.name == other.name for built_in in _BUILT_IN for other in built_in.pages):
        raise InputError(f"Spikelens has a page '{page.name}' already. Give your analysis another name.")
    _added[page.name] = (entry, page)


def all_entries() -> list[Entry]:
    """The rail's entries in order, with the registered pages in them."""
    load_installed_plugins()
    entries = {entry.title: entry for entry in _BUILT_IN}
    for title, page in _added.values():
        entry = entries.get(title, Entry(title, _ADDED_ICON, []))
        entries[title] = Entry(title, entry.icon, [*entry.pages, page])
    return list(entries.values())


def all_pages() -> dict[str, Page | CustomPage]:
    """Every page by its name, in the order of the rail and its tabs."""
    return {page.name: page for entry in all_entries() for page in entry.pages}
