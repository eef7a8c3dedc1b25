"""Reaction times and skill of each subject."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import DURATIONS_MS, param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog, StudyRequest, key_text
from ...core.trials import TrialRequest
from ...errors import InputError
from ...features.behaviour import reaction_times_ms
from ...features.windows import Windows
from ..studies.inclusion import behavioural_skill

_NO_TIMES = "has no reaction times. Add a reaction_ms column, or name one under [columns] in session.toml."


@register
class Behaviour(StudyRequest, TrialRequest):
    """How fast each subject reacts, and whether the window of analysis ends before it does."""

    analysis = "behaviour"
    label_use = "none"
    usual_split = ("subject",)

    bin_ms: float | None = param(
        None, "Bin", "The width of the histograms' bins.", unit="ms", ge=0.1, le=1e7, slider=DURATIONS_MS
    )

    def resolve(self, context: Context) -> Self:
        return self.resolved_for_all(context, self._with_defaults)

    def _with_defaults(self, context: Context) -> Self:
        times_ms = reaction_times_ms(context.session)
        if not np.isfinite(times_ms).any():
            raise InputError(f"{context.session.name} {_NO_TIMES}")
        spread_ms = np.ptp(np.nanquantile(times_ms, [0.01, 0.99]))
        bin_ms = min(DURATIONS_MS, key=lambda duration: abs(duration - spread_ms / 25))
        return super().resolve(context).filled(bin_ms=bin_ms)

    def compute(self, context: Context) -> Result[Self]:
        log, rows = SessionLog(context.study), []
        groups: dict[str, list[np.ndarray]] = {}
        active = [source for source in self.sources(context) if key_text(source, "context") != "passive"]
        for source, session in log.readable(active):
            try:
                times_ms = reaction_times_ms(session, self.align)[self.choose(session).rows]
                if not len(times_ms := times_ms[np.isfinite(times_ms)]):
                    raise InputError(f"it {_NO_TIMES}")
            except InputError as error:
                log.leave_out(source, error)
                continue
            groups.setdefault(group := self.group_of(source), []).append(times_ms)
            skill = behavioural_skill(session)
            identity = {"session": source.short_name, "group": group}
            rows.append({**identity, **self._summary(times_ms), "skill": np.nan if skill is None else skill})
        if not groups:
            raise log.nothing_left()
        times = {group: np.concatenate(parts) for group, parts in groups.items()}
        every = np.concatenate(list(times.values()))
        tables = {
            "histograms": self._histograms(times, every),
            "groups": pd.DataFrame([{"group": name, **self._summary(each)} for name, each in times.items()]),
            "sessions": pd.DataFrame(rows),
            "remarks": log.table(),
        }
        return Result(self, tables, log.notes(), self._summary(every))

    def _summary(self, times_ms: np.ndarray) -> dict[str, float]:
        early, median = np.quantile(times_ms, [0.05, 0.5])
        inside = float((times_ms < self.range_ms[1]).mean())
        return {"reactions": len(times_ms), "median_ms": median, "early_ms": early, "before_stop": inside}

    def _histograms(self, times: Mapping[str, np.ndarray], every: np.ndarray) -> pd.DataFrame:
        """Up to the slowest half percent, whose tail would squeeze the rest."""
        assert self.bin_ms is not None
        first, last = np.floor(np.array([min(every.min(), 0), np.quantile(every, 0.995)]) / self.bin_ms)
        bins = Windows.bins(first * self.bin_ms, (last + 1) * self.bin_ms, self.bin_ms)
        parts = []
        for group, each in times.items():
            counts = np.diff(np.searchsorted(np.sort(each), np.r_[bins.start_ms, bins.stop_ms[-1]]))
            edges = {"start_ms": bins.start_ms, "stop_ms": bins.stop_ms}
            parts.append(pd.DataFrame({"group": group, **edges, "reactions": counts}))
        return pd.concat(parts, ignore_index=True)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"Reaction times after {self.align} were counted in {self.bin_ms:g} ms bins. Skill is the Peirce "
            "skill score of all of a session's responses against its stimuli."
        )
