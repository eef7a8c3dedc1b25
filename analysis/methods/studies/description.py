"""An analysis over sessions in words: its methods paragraph, and what it says of matching."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.problem.description import describe_decoding
from ...core.request import Request
from ...decoding.classifiers import CLASSIFIERS
from ...text import joined
from ...wording.columns import noun
from ..population.decode import Decode
from .fields import SessionwiseRequest
from .naming import field_noun, value_words
from .protocol import describe_protocol
from .sweeping import is_number, title_of

_TOTALS = ("units", "channels", "trials")  # which open the paragraph


def decoded_noun(request: SessionwiseRequest) -> str:
    return noun(request.label or "the label")


def describe_sessionwise(request: SessionwiseRequest, facts: Mapping[str, Any], decoding: Any = None) -> str:
    """Sentences for a paper's methods. `decoding` is what ran on each session, if that was not `decode`."""
    own_facts = {name: fact for name, fact in facts.items() if name not in _TOTALS}
    sentences = [describe_decoding(decoding or request.recast(Decode), own_facts)]
    if facts.get("sessions", 0) > 1:
        sentences.append("Each session was decoded on its own.")
    if request.preset == "houck":
        sentences.append(describe_protocol(request))
    if "chance" not in facts:
        sentences.append(
            "Chance levels differed, so scores were compared as (score − chance) / (1 − chance)."
        )
    return " ".join([*sentences, *matching_notes(facts)])


def describe_values(request_class: type[Request], field: str, values: Sequence[Any]) -> str:
    """As in "shrinkage 0.1, 1 and 10" or "the nearest class mean and Poisson naive Bayes"."""
    if field == "classifier":
        return joined([CLASSIFIERS[value].title for value in values if value in CLASSIFIERS], 30)
    unit = title_of(request_class, field).partition(" (")[2].removesuffix(")")
    listed = joined([value_words(field, value) for value in values], 30)
    if all(map(is_number, values)):
        return f"{field_noun(request_class, field)} {listed} {unit}".strip()
    return f"{listed} as the {field_noun(request_class, field)}"


def matching_notes(facts: Mapping[str, Any]) -> list[str]:
    """A sentence on the sizes that were made equal, if any were."""
    nouns = {"matched_units": "units", "matched_trials": "training trials a class"}
    sizes = [
        f"{' to '.join(dict.fromkeys(f'{size:,}' for size in facts[name]))} {nouns[name]}"
        for name in nouns
        if name in facts
    ]
    if not sizes:
        return []
    draws = f", and scores are the mean of {facts['draws']} random draws" if facts["draws"] > 1 else ""
    return [f"What is compared was matched at {' and '.join(sizes)}{draws}."]
