"""The mean firing rate over units and sessions."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from spikelens.analysis.data.session import Session
from spikelens.analysis.data.study import Source
from spikelens.analysis.errors import InputError
from spikelens.analysis.features.behaviour import first_reactions_ms, stimulus_label
from spikelens.analysis.features.defaults import round_duration_ms
from spikelens.analysis.features.filters import distinct
from spikelens.analysis.features.smoothing import Kernel, mean_rates
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import DURATIONS_MS, param
from spikelens.analysis.requests.result import Result
from spikelens.analysis.requests.sessions import SessionLog, StudyRequest
from spikelens.analysis.requests.trials import TrialRequest
from spikelens.analysis.text import as_text

MOST_CLASSES = 50


class PopulationRequest(StudyRequest, TrialRequest):
    """The firing rate averaged over all units and sessions, for each class and context."""

    analysis = "population"

    bin_ms: float | None = param(
        None, "Bin", "The width of each bin.", unit="ms", ge=0.1, le=1e7, slider=DURATIONS_MS
    )

    def resolve(self, context: Context) -> Self:
        return self.resolved_for_all(context, self._with_defaults)

    def _with_defaults(self, context: Context) -> Self:
        request = self._with_saved_view(context.session).filled(label=stimulus_label(context.session))
        request = super(PopulationRequest, request).resolve(context)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 80))

    def compute(self, context: Context) -> Result[Self]:
        assert self.bin_ms is not None
        log, bins = SessionLog(context.study), Windows.bins(*self.range_ms, self.bin_ms)
        curves: dict[tuple[str, Any], list[np.ndarray]] = {}
        reactions: dict[str, list[float]] = {}
        for source, session in log.readable(self.sources(context)):
            try:
                for group, part in self._parts(source, session):
                    selection = part.select(session)
                    if len(selection.classes) > MOST_CLASSES:
                        raise InputError(f"it has over {MOST_CLASSES} classes. Choose some, or use split.")
                    log.remark(source, selection.notes)
                    rates_hz = np.nanmean(mean_rates(selection, bins, Kernel()), axis=1)
                    for name, curve in zip(self._class_names(selection.classes), rates_hz, strict=True):
                        curves.setdefault((group, name), []).append(curve)
                    if (first := first_reactions_ms(session, self.align, selection.rows)) is not None:
                        reactions.setdefault(group, []).append(first)
            except InputError as error:
                log.leave_out(source, error)
        if not curves:
            raise log.nothing_left()
        table = pd.concat([_summary(*key, np.array(each), bins) for key, each in curves.items()])
        classes = sorted({name for _, name in curves}, key=lambda name: (isinstance(name, str), name))
        facts = {
            "classes": classes,
            "first_reactions_ms": {group: float(np.median(times)) for group, times in reactions.items()},
        }
        return Result(
            self, {"rates": table.reset_index(drop=True), "remarks": log.table()}, log.notes(), facts
        )

    def _class_names(self, classes: tuple[Any, ...]) -> tuple[Any, ...]:
        """A median or quartile differs between sessions, so its classes go by their order."""
        return ("lower", "upper") if isinstance(self.split, str) else classes

    def _parts(self, source: Source, session: Session) -> Iterator[tuple[str, Self]]:
        """The session under its group's name, or each of its contexts if a column marks them."""
        group, column = self.group_of(source), session.role("context")
        if column in (None, self.label, *(self.where or ())) or "context" in (self.by or ()):
            yield group, self
            return
        for value in distinct(session.trials[column]):
            name = as_text(value) if group == "all" else f"{group}, {as_text(value)}"
            yield name, self.replace(where={**(self.where or {}), column: [value]})

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} Rates in {self.bin_ms:g} ms bins were averaged over trials, "
            "then over a session's units, then over sessions."
        )


def _summary(group: str, name: Any, curves: np.ndarray, bins: Windows) -> pd.DataFrame:
    error = curves.std(axis=0, ddof=1) / np.sqrt(len(curves)) if len(curves) > 1 else np.nan
    times = {"start_ms": bins.start_ms, "stop_ms": bins.stop_ms}
    rates = {"rate_hz": curves.mean(axis=0), "error_hz": error, "sessions": len(curves)}
    return pd.DataFrame({"group": group, "class": as_text(name), **times, **rates})
