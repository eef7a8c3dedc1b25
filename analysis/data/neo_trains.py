"""Telling which of a Neo Block's spike trains, one in each Segment, are the same unit's."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

_IDS = ("unit_id", "unit", "cluster_id", "cluster", "neuron_id", "id")
Segments = list[list[Any]]


def matched_trains(given: Any) -> tuple[Segments, pd.DataFrame]:
    """Each segment's trains in one order of the units, and a row for each unit."""
    parts = getattr(given, "segments", [given])
    segments = [list(getattr(part, "spiketrains", part)) for part in parts if _holds_trains(part)]
    if (
        not segments
        or not segments[0]
        or not all(hasattr(one, "t_stop") for part in segments for one in part)
    ):
        raise InputError("trains: give a list of Neo SpikeTrains, or a Segment or Block that holds some.")
    groups = _unit_groups(given, segments)
    keys = next(own for own in _identities(segments, groups) if all(map(_tell_apart, own)))
    if any(set(own) != set(keys[0]) for own in keys):
        raise InputError(
            "trains: the segments differ in their units. Give each a train for every unit, empty if it was "
            "silent, under the same name or in the same Group."
        )
    by_key = [dict(zip(own, part, strict=True)) for own, part in zip(keys, segments, strict=True)]
    segments = [[trains[key] for key in keys[0]] for trains in by_key]
    owners = [groups.get(id(train)) for train in segments[0]]
    names = [[train.name for train in part] for part in segments]
    named = [names[0]] if all(own == names[0] for own in names) else []
    named += [[getattr(owner, "name", None) for owner in owners], list(range(len(owners)))]
    facts = [
        {
            "site_unit" if key == "unit" else key: value
            for key, value in (_facts(owner) | _facts(train)).items()
        }
        for owner, train in zip(owners, segments[0], strict=True)
    ]
    return segments, pd.DataFrame(facts, index=range(len(facts))).assign(
        unit=next(filter(_tell_apart, named))
    )


def _holds_trains(part: Any) -> bool:
    return hasattr(part, "spiketrains") or np.iterable(part)


def _facts(one: Any) -> dict[str, Any]:
    return {key: value for key, value in getattr(one, "annotations", {}).items() if np.isscalar(value)}


def _tell_apart(keys: Sequence[Hashable]) -> bool:
    return None not in keys and "" not in keys and len(set(keys)) == len(keys)


def _unit_groups(block: Any, segments: Segments) -> dict[int, Any]:
    """Each train's Group, by the train's `id`. A Group with several trains of one segment is no unit."""
    segment_of = {id(train): index for index, part in enumerate(segments) for train in part}
    groups: dict[int, Any] = {}
    for group in (inner for outer in getattr(block, "groups", ()) for inner in outer.walk()):
        own = [id(train) for train in group.spiketrains if id(train) in segment_of]
        if len({segment_of[train] for train in own}) == len(own):
            groups |= dict.fromkeys(own, group)
    return groups


def _identities(segments: Segments, groups: dict[int, Any]) -> Iterator[list[list[Hashable]]]:
    """Ways to know a train again in another segment, the surest first and its position last."""
    yield [[id(groups[id(train)]) if id(train) in groups else None for train in part] for part in segments]
    yield [[train.name for train in part] for part in segments]
    facts = [[_facts(train) for train in part] for part in segments]
    for key in _IDS:
        yield [[own.get(key) for own in part] for part in facts]
    # An annotation of the unit, unlike one of the trial, has the same values in every segment.
    lasting = [
        key
        for key in facts[0][0]
        if len({frozenset(Counter(str(own.get(key)) for own in part).items()) for part in facts}) == 1
    ]
    described = [[tuple(str(own.get(key)) for key in lasting) for own in part] for part in facts]
    # Trains that are described alike keep their order among themselves.
    yield [[(own, part[:place].count(own)) for place, own in enumerate(part)] for part in described]
