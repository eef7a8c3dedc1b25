"""What a sweep finds, and how it was made, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...stats.finding import Finding
from ...wording.options import written
from . import sweep_grids
from .description import decoded_noun, describe_sessionwise, describe_values
from .naming import field_noun
from .ranking import Entry, best_of, describe_ranking, mean_above_chance
from .sweep_values import child_request
from .sweeping import LENGTH, UNIT_COUNT, is_number
from .swept import swept_class
from .two_way import describe_anova

if TYPE_CHECKING:
    from .sweep import Sweep


def ranked_noun(request: "Sweep") -> str:
    factors = request.factors
    return field_noun(swept_class(request.of), factors[0]) if len(factors) == 1 else "setting"


def best_setting(request: "Sweep", entries: Sequence[Entry], context: Context) -> Finding:
    """The finding `best`, over all groups. It says if the winner is the largest value that was tried."""
    found = f"{decoded_noun(request)} is decoded best {'from' if request.factors == ['units'] else 'with'}"
    if "label" in request.factors:
        found = "the best decoded is"
    noun = ranked_noun(request)
    if all(entry.name.startswith(noun) and entry.name.endswith(" ms") for entry in entries):
        entries = [entry._replace(name=entry.name.removeprefix(f"{noun} ")) for entry in entries]
        found = f"{found} {noun}"
    finding = best_of(entries, noun, found, request.replicate, context)
    if finding.verdict != "supported":
        return finding
    names = dict.fromkeys(entry.name for entry in entries)
    leader = max(
        ([entry for entry in entries if entry.name == name] for name in names), key=mean_above_chance
    )
    for field, value in leader[0].point.setting.items():
        tried: list[Any] = [entry.point.setting.get(field) for entry in entries]
        if field != UNIT_COUNT and all(map(is_number, tried)) and len(set(tried)) > 2 and value == max(tried):
            larger = f"no larger {field_noun(swept_class(request.of), field)} was tried"
            return replace(finding, text=f"{finding.text}; {larger}")
    return finding


def describe_sweep(request: "Sweep", facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the widest range, each value that was tried, and the tests."""
    tried = [
        dict(request) | sweep_grids.setting_fields(setting, request.start_ms)
        for setting in sweep_grids.settings_of(request.grids)
    ]
    starts_ms, stops_ms = ([fields[end] for fields in tried] for end in ("start_ms", "stop_ms"))
    widest = request.replace(start_ms=min(starts_ms), stop_ms=max(stops_ms))
    child = child_request(widest, request.data, {})
    if isinstance(child, DecodingRequest):
        sentences = [describe_sessionwise(widest, facts, child.filled(**facts["windows"]))]
    else:
        sentences = [f"The {written(request.of)} map of {decoded_noun(request)} was computed for each unit."]
    varied = "; and with ".join(
        ", crossed with ".join(describe_values(type(child), name, values) for name, values in grid.items())
        for grid in request.grids
    )
    sentences.append(f"The analysis was repeated with {varied}.")
    if any(ms < 0 for grid in request.grids for ms in grid.get(LENGTH, ())):
        sentences.append("A negative length is a control: a window that ends at the event.")
    if any({LENGTH, "bin_ms"} <= grid.keys() for grid in request.grids):
        sentences.append("No bin was tried in a shorter window.")
    if UNIT_COUNT in request.factors:
        subsets = f"{request.subsets} random subsets of {request.pool} units"
        sentences.append(f"Each count was tried on {subsets}, with a 95% bootstrap interval.")
    elif facts.get("sessions", 0) > 1:
        sentences.append("Intervals are 95% t intervals over sessions.")
    if request.of != "decode":
        return " ".join(
            [*sentences, "Each score is a peak, which is optimistic, so settings were not tested."]
        )
    ranking = describe_ranking(facts, request.replicate, ranked_noun(request))
    return " ".join([*sentences, ranking, *describe_anova(facts)])
