"""Reaction times and skill of each subject."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.fields.study import StudyFields
from ...core.fields.trials import EventFields
from ...core.params import DURATIONS_MS, param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.sessions import SessionLog, chosen_sources, from_first_suitable, group_of, key_text, split_keys
from ...core.trials import resolve_trials
from ...data.session import Session
from ...errors import InputError
from ...features.behaviour import reaction_times_ms
from ...features.selection import select
from ...features.windows import Windows
from ...stats.finding import Finding, described
from ...wording.columns import event_name
from ..studies.inclusion import behavioural_skill
from .findings import study_counts

Asked = TypeVar("Asked", bound="Behaviour")
_NO_TIMES = "has no reaction times. Add a reaction_ms column, or name one under [columns] in session.toml."


@register
class Behaviour(StudyFields, EventFields, Request):
    """How fast each subject reacts, and whether the window of analysis ends before it does."""

    analysis = "behaviour"
    scope = "study"
    usual_split = ("subject",)

    bin_ms: float | None = param(
        None, "Bin", "The width of the histograms' bins.", unit="ms", ge=0.1, le=1e7, slider=DURATIONS_MS
    )

    def resolve(self, context: Context) -> Self:
        request = from_first_suitable(self, context, lambda first: _with_defaults(self, first.session))
        return request.replace(by=split_keys(request, context))

    def compute(self, context: Context) -> Result[Any]:
        return _behaviour(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"Reaction times after onset were counted in {self.bin_ms:g} ms bins. Skill is the Peirce "
            "skill score of all of a session's responses against its stimuli."
        )


def _with_defaults(request: Asked, session: Session) -> Asked:
    bin_ms = _default_bin_ms(session)
    return resolve_trials(request, session).filled(bin_ms=bin_ms)


def _default_bin_ms(session: Session) -> float:
    """The usual duration that gives about 25 bins over the session's reaction times."""
    times_ms = reaction_times_ms(session)
    if not np.isfinite(times_ms).any():
        raise InputError(f"{session.name} {_NO_TIMES}")
    spread_ms = np.ptp(np.nanquantile(times_ms, [0.01, 0.99]))
    return min(DURATIONS_MS, key=lambda duration: abs(duration - spread_ms / 25))


def _behaviour(request: Behaviour, context: Context) -> Result[Behaviour]:
    assert request.bin_ms is not None
    log, stop_ms, session_rows = SessionLog(context.study), request.range_ms[1], []
    groups: dict[str, list[np.ndarray]] = {}
    used: list[str] = []
    sources = chosen_sources(request, context)
    behaving = [source for source in sources if key_text(source, "context") != "passive"]
    for source, session in log.readable(behaving):
        try:
            reactions_ms = _chosen_reactions_ms(request, session)
        except InputError as error:
            log.leave_out(source, error)
            continue
        group, skill = group_of(request, source), behavioural_skill(session)
        used.append(source.name)
        groups.setdefault(group, []).append(reactions_ms)
        row = {"session": source.short_name, "group": group, **_summary(reactions_ms, stop_ms)}
        session_rows.append({**row, "skill": np.nan if skill is None else skill})
    if not groups:
        raise log.nothing_left()
    by_group = {group: np.hstack(parts) for group, parts in groups.items()}
    pooled_ms = np.hstack(list(by_group.values()))
    group_rows = [{"group": group, **_summary(each, stop_ms)} for group, each in by_group.items()]
    tables = {
        "histograms": _histograms(by_group, _histogram_bins(pooled_ms[0], request.bin_ms)),
        "groups": pd.DataFrame(group_rows),
        "sessions": pd.DataFrame(session_rows),
        "remarks": log.table(),
    }
    facts = {
        **_summary(pooled_ms, stop_ms),
        **study_counts(context, used),
        "trials": pooled_ms.shape[1],
        "align_ms": float(np.nanmedian(pooled_ms[0] - pooled_ms[1])),
    }
    findings = {"reactions": _reactions_finding(request, facts), "skill": _skill_finding(tables["sessions"])}
    return Result(request, tables, log.notes(), facts, findings=findings)


def _reactions_finding(fields: EventFields, facts: Mapping[str, Any]) -> Finding:
    end = f"{fields.range_ms[1]:,g} ms" + (
        "" if fields.align == "onset" else f" after {event_name(fields.align)}"
    )
    early = _share_that_come(facts["before_stop"])
    return described(f"Median reaction {facts['median_ms']:.0f} ms; {early} before the window ends at {end}")


def _share_that_come(share: float) -> str:
    if share == 0:
        return "none comes"
    if share == 1:
        return "all come"
    if share < 0.01:
        return "under 1% come"
    return "over 99% come" if share > 0.99 else f"{share:.0%} come"


def _skill_finding(sessions: pd.DataFrame) -> Finding:
    skill = sessions["skill"].dropna()
    if len(skill) < 2:
        return described(
            f"The animal's skill score is {skill.iloc[0]:.2f}" if len(skill) else "No skill is scored"
        )
    return described(
        f"Skill scores run from {skill.min():.2f} to {skill.max():.2f} over {len(skill):,} sessions"
    )


def _chosen_reactions_ms(fields: EventFields, session: Session) -> np.ndarray:
    """[2, reaction]: the reaction time, which is from onset, and the time after the aligning event.

    A trial that lacks that event keeps its reaction time.
    """
    rows = select(session, where=fields.where).rows
    reactions_ms = np.array([reaction_times_ms(session, event)[rows] for event in ("onset", fields.align)])
    if not np.isfinite(reactions_ms).all(axis=0).any():
        raise InputError(f"it {_NO_TIMES}")
    return reactions_ms[:, np.isfinite(reactions_ms[0])]


def _summary(reactions_ms: np.ndarray, stop_ms: float) -> dict[str, float]:
    times_ms, aligned_ms = reactions_ms
    early, median = np.quantile(times_ms, [0.05, 0.5])
    before_stop = float((aligned_ms[np.isfinite(aligned_ms)] < stop_ms).mean())
    return {"reactions": len(times_ms), "median_ms": median, "early_ms": early, "before_stop": before_stop}


def _histogram_bins(times_ms: np.ndarray, bin_ms: float) -> Windows:
    """The slowest 0.5% of reactions are left out, so that their long tail does not stretch the axis."""
    first, last = np.floor(np.array([min(times_ms.min(), 0), np.quantile(times_ms, 0.995)]) / bin_ms)
    return Windows.bins(first * bin_ms, (last + 1) * bin_ms, bin_ms)


def _histograms(by_group: Mapping[str, np.ndarray], bins: Windows) -> pd.DataFrame:
    parts, edges = [], {"start_ms": bins.start_ms, "stop_ms": bins.stop_ms}
    for group, (times_ms, _) in by_group.items():
        counts = np.diff(np.searchsorted(np.sort(times_ms), np.r_[bins.start_ms, bins.stop_ms[-1]]))
        parts.append(pd.DataFrame({"group": group, **edges, "reactions": counts}))
    return pd.concat(parts, ignore_index=True)
