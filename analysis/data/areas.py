"""The brain area, which formats and labs keep under many names."""

import re
from functools import cache

import pandas as pd

from ..text import as_text
from .table import header_key

# The most specific first.
_NAMES = (
    "area", "brainarea", "brainregion", "ecephysstructureacronym", "structureacronym", "allenontology",
    "allenlocation", "brainlocationacronymsccf2017", "acronym", "region", "structure", "brainlocation",
    "anatomicallocation", "location",
)  # fmt: skip
_ALLEN_IDS = ("brainlocationidsccf2017", "brainlocationids", "ecephysstructureid", "atlasid")
# NWB demands a location, so converters write one of these.
_NOWHERE = ("", "unknown", "none", "n/a", "na", "nan", "unspecified", "not specified")


def letters_of(name: object) -> str:
    """A form in which brain_area, Brain Area and brainArea are equal."""
    return re.sub(r"[\W_]", "", header_key(name))


def areas_in(frame: pd.DataFrame) -> pd.Series | None:
    """Each row's area, if a column gives it in words, or as an id of the Allen mouse atlas."""
    columns = {letters_of(name): column for name, column in frame.items() if column.notna().any()}
    for name in filter(columns.__contains__, _NAMES):
        # A location or region in numbers is more likely a depth or a group than an area.
        if columns[name].dtype.kind not in "biuf" or name.startswith("brain"):
            words = known_areas(columns[name])
            if words.notna().any():
                return words
    for column in (columns[name] for name in _ALLEN_IDS if name in columns):
        if column.dtype.kind in "iuf":
            # The IBL marks the left hemisphere with a minus, and 0 lies outside the brain.
            ids = column.abs().where(column != 0)
            return ids.map(lambda one: _acronyms().get(one, f"{one:.0f}"), na_action="ignore").astype("str")
    return None


def known_areas(values: pd.Series) -> pd.Series:
    """As text, with no value in place of "unknown" and its like."""
    words = values.map(as_text, na_action="ignore").astype("str")
    return words.mask(words.str.strip().str.lower().isin(_NOWHERE))


@cache
def _acronyms() -> dict[int, str]:
    from iblatlas.regions import BrainRegions

    regions = BrainRegions()
    return dict(zip(regions.id.tolist(), regions.acronym.tolist(), strict=True))
