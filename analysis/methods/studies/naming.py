"""Settings and their values in words, for sentences, legends and axes."""

from collections.abc import Mapping
from typing import Any

from ...core.request import Request
from ...features.filters import in_words
from ...features.spectra import band_range
from ...text import as_text, counted, joined
from ...wording.columns import noun, value_name
from ...wording.options import written
from .sweeping import UNIT_COUNT, is_number, title_of

_COLUMN_FIELDS = ("label", "align", "balance_over", "score_label", "group_by")
_FEATURES = {"bands": "LFP bands", "fourier": "LFP coefficients", "both": "spikes and LFP bands"}
_NOUNS = {
    "units": "set of units",
    "where": "set of trials",
    "bands": "set of bands",
    UNIT_COUNT: "number of units",
}
_ALL = {"units": "all units", "where": "all trials", "bands": "all bands", "bin_ms": "one bin"}


def field_noun(request_class: type[Request], field: str) -> str:
    """A field in the middle of a sentence: "window length", "set of units", "C"."""
    title = title_of(request_class, field).partition(" (")[0]
    return _NOUNS.get(field) or (title if len(title) == 1 else noun(title[0].lower() + title[1:]))


def value_words(field: str, value: Any) -> str:
    """A value for an axis that its field titles: "LDA", "ACC", "difficulty easy", "50"."""
    if value is None or value == {}:
        return _ALL.get(field, "default")
    if isinstance(value, Mapping):
        return _filter_words(field, value)
    if isinstance(value, list | tuple):
        if field == "bands":
            return joined([band if band == "DC" else band_range(band) for band in value], 4)
        return f"unit{'s' * (len(value) > 1)} {joined(value, 4)}" if field == "units" else joined(value, 4)
    if isinstance(value, bool):
        return "on" if value else "off"
    if not isinstance(value, str):
        return as_text(value)
    if field in _COLUMN_FIELDS:
        return noun(value)
    return _FEATURES.get(value, value) if field == "features" else written(value)


def setting_words(request_class: type[Request], setting: Mapping[str, Any]) -> str:
    """A setting that can stand alone: "LDA and bin 10 ms", "ACC", "5 units"."""
    return " and ".join(_named(request_class, field, value) for field, value in setting.items())


def _named(request_class: type[Request], field: str, value: Any) -> str:
    if field == UNIT_COUNT:
        return counted(int(value), "unit")
    text = value_words(field, value)
    if not is_number(value) and (field in ("classifier", "features", "label", *_ALL)):
        return text
    unit = title_of(request_class, field).partition(" (")[2].removesuffix(")") if is_number(value) else ""
    return f"{field_noun(request_class, field)} {text} {unit}".strip()


def _filter_words(field: str, conditions: Mapping[str, Any]) -> str:
    """An area's name says enough; a trial's value needs its column."""
    if field == "units" and len(conditions) == 1:
        ((column, wanted),) = conditions.items()
        if not isinstance(wanted, Mapping):
            return " or ".join(value_name(column, value) for value in _as_list(wanted))
    listed = {
        name: wanted if isinstance(wanted, Mapping) else _as_list(wanted)
        for name, wanted in conditions.items()
    }
    return in_words({noun(name): wanted for name, wanted in listed.items()})


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]
