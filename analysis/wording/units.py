"""A unit's id as it reads in a sentence."""

from ..text import as_text


def unit_text(unit: object) -> str:
    """For the middle of a sentence: "unit 7". An id such as "neuron_7" gets no prefix."""
    text = as_text(unit)
    return text if text.lower().startswith(("unit", "neuron", "cell", "lfp")) else f"unit {text}"
