"""A column's name and values as they read in a figure: `frequency_hz` is a frequency, in Hz."""

import re

from ..text import as_text
from .options import words

_UNITS = {"hz": "Hz", "khz": "kHz", "ms": "ms", "db": "dB", "deg": "°", "percent": "%", "um": "µm"}


def _parts(column: object) -> tuple[str, str]:
    stem, _, ending = str(column).rpartition("_")
    return (stem, _UNITS[ending]) if stem and ending in _UNITS else (str(column), "")


def noun(column: object) -> str:
    """For the middle of a sentence: "frequency"."""
    return "reaction time" if column == "reaction_ms" else _parts(column)[0].replace("_", " ")


def event_name(column: str) -> str:
    """For the middle of a sentence: "onset", "the go event"."""
    stem = column.removesuffix("_time").replace("_", " ")
    return stem if stem in ("onset", "offset") else f"the {stem} event"


def subject(column: object) -> str:
    """For the start of a sentence: "Frequency"."""
    return words(noun(column))


def unit_of(column: object) -> str:
    """The unit that the name ends in, or else the noun, which then stands for it."""
    return _parts(column)[1] or noun(column)


def axis_title(column: object, prefix: str = "") -> str:
    """Such as "Frequency (Hz)", or with a prefix "Predicted frequency (Hz)"."""
    unit = _parts(column)[1]
    return words(f"{prefix} {noun(column)}".strip()) + (f" ({unit})" if unit else "")


def amount(column: object, value: object) -> str:
    """A value with the column's unit, if it ends in a digit: "4,200 Hz"."""
    text, unit = as_text(value), _parts(column)[1]
    if not unit or not text[-1:].isdigit():
        return text
    return f"{text}{unit}" if unit in "°%" else f"{text} {unit}"


def named(column: object, value: object) -> str:
    """Such as "frequency 4,200 Hz" or "choice left"."""
    return f"{noun(column)} {amount(column, value)}"


def span_text(start_ms: float, stop_ms: float) -> str:
    """A window: "20–70 ms", or "-50 to 20 ms" where a dash would read as a minus."""
    return f"{start_ms:g}{'–' if start_ms >= 0 else ' to '}{stop_ms:g} ms"


def value_name(column: object, value: object) -> str:
    """A value that can stand alone in a sentence: "left", "4,200 Hz", but "contrast 0.5"."""
    text = amount(column, value)
    bare = text in ("True", "False") or re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", text)
    return named(column, value) if bare else text
