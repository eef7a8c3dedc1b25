"""One file a page, each with a `PAGE`."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import get_args

from ..components.page import CustomPage, Page, Section


@cache
def all_pages() -> dict[str, Page | CustomPage]:
    """By name, in the rail's order."""
    pages = [import_module(f"{__name__}.{module.name}").PAGE for module in pkgutil.iter_modules(__path__)]
    pages.sort(key=lambda page: (get_args(Section).index(page.section), page.order))
    return {page.name: page for page in pages}
