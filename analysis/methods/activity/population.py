"""The mean firing rate over units and sessions."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.blocks import within
from ...core.context import Context
from ...core.rates import BinnedRequest
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog, StudyRequest
from ...core.unit_pool import class_names, in_order
from ...errors import InputError
from ...features.behaviour import first_reactions_ms, stimulus_label
from ...features.defaults import round_duration_ms
from ...features.smoothing import Kernel, mean_rates
from ...features.windows import Windows
from ...text import as_text

MOST_CLASSES = 50


@register
class PopulationRates(StudyRequest, BinnedRequest):
    """The firing rate averaged over all units and sessions, for each class and context."""

    analysis = "population"

    def resolve(self, context: Context) -> Self:
        return self.resolved_for_all(context, self._with_defaults)

    def _with_defaults(self, context: Context) -> Self:
        request = self._with_saved_view(context.session).filled(label=stimulus_label(context.session))
        request = super(PopulationRates, request).resolve(context)
        return request.filled(bin_ms=round_duration_ms(context.session, request.span_ms / 80))

    def compute(self, context: Context) -> Result[Self]:
        log, bins = SessionLog(context.study), self.bins
        curves: dict[tuple[str, Any], list[np.ndarray]] = {}
        reactions: dict[str, list[float]] = {}
        for source, session in log.readable(self.sources(context)):
            for block in log.blocks(source, session, self):
                group = self.group_of(block)
                try:
                    selection = within(block, self).select(session)
                    if len(selection.classes) > MOST_CLASSES:
                        raise InputError(f"it has over {MOST_CLASSES} classes. Choose some, or use split.")
                    rates_hz = np.nanmean(mean_rates(selection, bins, Kernel()), axis=1)
                except InputError as error:
                    log.leave_out(block, error)
                    continue
                log.remark(source, selection.notes)
                for name, curve in zip(class_names(self, selection), rates_hz, strict=True):
                    curves.setdefault((group, name), []).append(curve)
                if (first := first_reactions_ms(session, self.align, selection.rows)) is not None:
                    reactions.setdefault(group, []).append(first)
        if not curves:
            raise log.nothing_left()
        table = pd.concat([_summary(*key, np.array(each), bins) for key, each in curves.items()])
        classes = in_order({name for _, name in curves})
        facts = {
            "classes": classes,
            "first_reactions_ms": {group: float(np.median(times)) for group, times in reactions.items()},
        }
        return Result(
            self, {"rates": table.reset_index(drop=True), "remarks": log.table()}, log.notes(), facts
        )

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
