"""One session's part of an atlas: a time course for each label and group, real and permuted."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.problem.design import design_nulls
from ...core.problem.prepare import prepare_session, with_baseline
from ...core.problem.reading import counted_windows, read_features, stated_windows
from ...core.problem.trials import choose_decoded, decoded_trials
from ...core.result import Result
from ...data.activity import SpikeTrains
from ...data.session import Session
from ...decoding.design import SessionDesign
from ...errors import InputError
from ...features.selection import Selection
from ...text import counted
from ...work import checkpoint, stage
from ..population.timecourse import Timecourse
from .blocks import block_filters, matched
from .fields import AtlasRequest, timecourse_of
from .scoring import LabelProblem, score_sets
from .unit_sets import deal, group_members

NULLS = 2  # a session with one null uses it twice
_BATCH = 400


class SessionAtlas(AtlasRequest):
    """What a study's atlas runs and caches for each session."""

    analysis = "atlas_session"

    def compute(self, context: Context) -> Result[Any]:
        return decode_session(self, context)


@dataclass(frozen=True, eq=False)
class _Chosen:
    """The trials and units on which one label is decoded in one block."""

    request: Timecourse
    block: str
    selection: Selection


@dataclass
class _Gathered:
    rows: list[dict[str, Any]] = field(default_factory=list)
    scores: list[np.ndarray] = field(default_factory=list)  # each [window, 1 + permutation]
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, InputError] = field(default_factory=dict)  # by label, and block if there are any
    too_small: dict[str, int] = field(default_factory=dict)  # units, by group
    trials: set[int] = field(default_factory=set)
    units: set[int] = field(default_factory=set)

    def fail(self, label: object, block: str, error: InputError) -> None:
        self.failures[f"{label}, {block}" if block else str(label)] = error


def decode_session(
    request: SessionAtlas, context: Context, most_groups: int | None = None
) -> Result[SessionAtlas]:
    """Decode each label from each group of units, as `timecourse` does.

    Parameters
    ----------
    request : SessionAtlas
        With the labels, groups and windows that the study's atlas resolved.
    context : Context
        Gives the session.
    most_groups : int, optional
        Only so many groups are decoded, for a first look.

    Returns
    -------
    Result
        The table `rows` has one for each label, group and block. The arrays `scores` [row, window] and
        `nulls` [row, null, window, permutation] follow it. A label that cannot be decoded is in the fact
        `failures`.
    """
    session, gathered = context.session, _Gathered()
    everyone = group_members(session, np.arange(len(session.units)), request.unit_column)
    sets = len(session.units) // request.unit_count if request.unit_count else len(everyone)
    windows = len(counted_windows(timecourse_of(request, request.label_names[0])))
    settings.CELLS.check(
        len(request.label_names) * sets * windows * NULLS * (request.permutations or 0),
        "Labels × sets of units × windows × permutations",
        "Use longer steps or fewer permutations",
    )
    sharing_counts = defaultdict(list)
    for label in request.label_names:
        for chosen in _choose(request, label, context, gathered):
            sharing_counts[chosen.selection.rows.tobytes(), chosen.selection.units.tobytes()].append(chosen)
    for index, alike in enumerate(sharing_counts.values()):
        with stage(None, index / len(sharing_counts), (index + 1) / len(sharing_counts)):
            _decode(request, alike, gathered, most_groups)
    if not gathered.rows:
        raise next(iter(gathered.failures.values()), _too_few_units(request))
    if ungrouped := len(session.units) - sum(map(len, everyone.values())):
        gathered.notes.append(f"Left out {counted(ungrouped, 'unit')} with no value in {request.by}.")
    return _as_result(request, gathered)


def _too_few_units(request: SessionAtlas) -> InputError:
    needed, lowered = (
        counted(request.units_needed, "unit"),
        "unit_count" if request.unit_count else "fewest_units",
    )
    if request.unit_column is None:
        return InputError(f"unit_count: there are not {needed} to decode. Lower it.")
    return InputError(f'by: no {request.by} has {needed}. Lower {lowered}, or set by to "none".')


def _choose(request: SessionAtlas, label: str, context: Context, gathered: _Gathered) -> Iterator[_Chosen]:
    """The label's selections. Where units were recorded at different times, each group has its own."""
    session = context.session
    try:
        whole = timecourse_of(request, label).resolve(context)
        filters = block_filters(session, request.split_by, whole.where)
        unit_lists = _unit_lists(request, choose_decoded(whole, session))
    except InputError as error:
        gathered.fail(label, "", error)
        return
    for units in unit_lists:
        asked = {
            name: whole.replace(where=where, units=units or whole.units) for name, where in filters.items()
        }
        blocks = {}
        for name, timecourse in asked.items():
            try:
                blocks[name] = decoded_trials(timecourse, session)
            except InputError as error:
                gathered.fail(label, name, error)
        for name, selection in (matched(blocks) if request.match_blocks else blocks).items():
            yield _Chosen(asked[name], name, selection)


def _unit_lists(request: SessionAtlas, chosen: Selection) -> list[list[Any] | None]:
    if request.unit_column is None or not chosen.session.observed_by_unit:
        return [None]
    members = group_members(chosen.session, chosen.units, request.unit_column)
    return [chosen.unit_ids[units].tolist() for units in members.values()]


def _decode(
    request: SessionAtlas, alike: list[_Chosen], gathered: _Gathered, most_groups: int | None
) -> None:
    """Decode labels that have the same trials and units, from one counting of the spikes."""
    selection = alike[0].selection
    members = group_members(selection.session, selection.units, request.unit_column)
    gathered.too_small |= {name: len(own) for name, own in members.items() if len(own) < request.units_needed}
    large = [name for name, own in members.items() if len(own) >= request.units_needed]
    dealt = {name: deal(members[name], request.unit_count or 0) for name in large[:most_groups]}
    if not dealt or not (labels := _problems(alike, gathered)):
        return
    sets = [units for of_group in dealt.values() for units in of_group]
    starts = np.cumsum([len(of_group) for of_group in dealt.values()])[:-1]
    gathered.trials.update(selection.rows.tolist())
    gathered.units.update(selection.units[np.concatenate(sets)].tolist())
    scored = score_sets([label for _, label in labels], sets)
    for (chosen, label), scores in zip(labels, scored, strict=True):
        problem = label.problem
        gathered.notes += [note for note in problem.notes if note not in problem.nulls.notes]
        gathered.facts.setdefault("by_label", {})[chosen.request.label] = {
            **{name: problem.facts[name] for name in ("classes", "folds", "nulls")},
            "split": chosen.request.split,
        }
        gathered.facts |= {
            name: problem.facts[name] for name in ("metric_title", "events_ms", "first_reactions_ms")
        }
        for (name, of_group), of_sets in zip(dealt.items(), np.split(scores, starts), strict=True):
            gathered.scores.append(of_sets.mean(axis=0))
            gathered.rows.append(
                {
                    "label": chosen.request.label,
                    "unit_group": name,
                    "block": chosen.block,
                    "units": sum(map(len, of_group)),
                    "trials": len(selection.rows),
                    "chance": problem.facts["chance"],
                    "obstacle": problem.nulls.obstacle,
                }
            )
    windows = stated_windows(alike[0].request, selection.session)
    gathered.facts |= {"start_ms": windows.start_ms.tolist(), "stop_ms": windows.stop_ms.tolist()}


def _problems(alike: list[_Chosen], gathered: _Gathered) -> list[tuple[_Chosen, LabelProblem]]:
    request, selection = alike[0].request, alike[0].selection
    features = with_baseline(request, read_features(request, selection), selection)
    seed, labels, classes = _session_seed(request.seed, selection.session), [], 0
    for chosen in alike:
        checkpoint()
        try:
            problem = prepare_session(chosen.request, chosen.selection, lambda _: features)  # noqa: B023
        except InputError as error:
            gathered.fail(chosen.request.label, chosen.block, error)
            continue
        assert isinstance(problem.design, SessionDesign)
        features = problem.features  # so that the labels share a copy in double precision too
        nulls = design_nulls(chosen.request.replace(seed=seed), chosen.selection, problem.design)
        classes += 2 + problem.plans[0].classes  # every label's permutations are held together
        settings.CELLS.check(
            len(nulls) * len(selection.rows) * classes,
            "Permutations × trials × classes",
            "Use fewer permutations or labels",
        )
        sources = np.concatenate([np.empty((0, len(selection.rows)), np.int64), *nulls.batches(_BATCH)])
        labels.append((chosen, LabelProblem(chosen.request, problem, sources)))
    return labels


def _session_seed(seed: int, session: Session) -> int:
    """Sessions with the same order of trials must not share permutations, or their nulls would add up."""
    activity, sample = session.activity, []
    if activity is not None:  # sessions made in memory may have one name
        sample = (
            activity.offsets if isinstance(activity, SpikeTrains) else activity.counts[0].sum(1)
        ).tolist()
    return zlib.crc32(repr([seed, session.name, sample]).encode())


def _as_result(request: SessionAtlas, gathered: _Gathered) -> Result[SessionAtlas]:
    scores, permutations = np.array([row[:, 0] for row in gathered.scores]), request.permutations or 0
    nulls = np.full((len(scores), NULLS, scores.shape[1], permutations), np.nan, np.float32)
    for of_row, row in zip(nulls, gathered.scores, strict=True):
        if row.shape[1] > 1:
            of_row[:] = row[:, 1:].reshape(len(row), -1, permutations).swapaxes(0, 1)
    facts = {
        **gathered.facts,
        "trials": len(gathered.trials),
        "units": len(gathered.units),
        "too_small": gathered.too_small,
        "failures": {name: str(error) for name, error in gathered.failures.items()},
    }
    notes = [note for note in dict.fromkeys(gathered.notes) if "decode movement" not in note]
    return Result(
        request, {"rows": pd.DataFrame(gathered.rows)}, notes, facts, {"scores": scores, "nulls": nulls}
    )
