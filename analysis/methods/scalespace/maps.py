"""The fields of a scale-space map: its grid of windows, and how counts are fitted."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import field_validator

from ... import settings
from ...core import options
from ...core.context import Context
from ...core.params import DURATIONS_MS, Numbers, param
from ...core.scoring import ScoringRequest
from ...data.clock import TICKS_PER_MS, ms_to_ticks
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import resolution_ms, round_duration_ms
from ...features.filters import Value
from ...features.selection import Selection
from ...features.windows import Windows
from ...text import listing
from .bayes import Bayes, Distribution
from .cohort import Cohort
from .model_free import Information, RocArea

BAYES_METRICS = ("balanced_accuracy", "accuracy", "peirce")
_MOST_WINDOWS = 200
_HOUR_MS = 3_600_000
CRITERION = 0.9
# Trials × units × classes, from which the default has half the end times and half the permutations.
_LARGE = 400_000


class MapRequest(ScoringRequest):
    distribution: Distribution = param(
        "poisson",
        "Fit",
        "The distribution fitted to each class's counts; auto takes the likelier for each unit.",
        when={"metric": BAYES_METRICS},
    )
    windows_ms: Numbers | None = param(
        None, "Windows", "The window lengths: one row of the map each.", unit="ms"
    )
    step_ms: float | None = param(
        None,
        "Step",
        "The time from one window's end to the next.",
        unit="ms",
        ge=0.001,
        le=_HOUR_MS,
        slider=DURATIONS_MS[:12],
    )

    @field_validator("windows_ms")
    @classmethod
    def _check_windows(cls, lengths: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if lengths is None:
            return None
        if not all(0.001 <= length <= _HOUR_MS for length in lengths) or len(lengths) > _MOST_WINDOWS:
            raise ValueError(f"give at most {_MOST_WINDOWS} lengths, each from 0.001 ms to an hour")
        return tuple(sorted(set(lengths)))

    def resolve(self, context: Context) -> Self:
        request, session = super().resolve(context), context.session
        chosen = request.choose(session)
        large = chosen.observed.size * len(chosen.classes) > _LARGE
        if large and self._with_saved_view(session).permutations is None:
            request = request.replace(permutations=99)
        return request.filled(
            step_ms=round_duration_ms(session, request.span_ms / (20 if large else 40)),
            windows_ms=_default_windows_ms(session, request.span_ms),
        )

    def cells(self, selection: Selection) -> Windows:
        """Every window that ends on a step and lies inside the range, by length and then by end."""
        assert self.windows_ms is not None and self.step_ms is not None, "resolve the request first"
        start, stop, step = ms_to_ticks([*self.range_ms, self.step_ms])
        lengths, steps = ms_to_ticks(self.windows_ms), (stop - start) // step
        settings.BINS.check(steps * len(lengths), "This map", "Use longer steps or fewer windows")
        ends = start + step * np.arange(1, steps + 1)
        starts = ends - lengths[:, None]
        inside = starts >= start
        if not inside.any():
            raise InputError(
                f"windows_ms: no window of {listing(self.windows_ms)} ms that ends on a step of "
                f"{self.step_ms:g} ms fits between {self.start_ms:g} and {self.stop_ms:g} ms. "
                "Shorten the windows or step_ms, or widen the range."
            )
        size = selection.observed.size * int(inside.sum())
        settings.CELLS.check(size, "Trials × units × map cells", "Use longer steps or fewer units")
        return Windows(starts[inside], np.broadcast_to(ends, starts.shape)[inside])

    def cell_notes(self, cells: Windows) -> list[str]:
        longest = (cells.stops - cells.starts).max()
        unfit = [length for length in self.windows_ms or () if ms_to_ticks(length) > longest]
        return [f"Left out windows of {listing(unfit)} ms, which do not fit the range."] if unfit else []

    @property
    def bayes_metric(self) -> str:
        """Several units have no one count to rank or tabulate, so they are always classified."""
        return self.metric if self.metric in BAYES_METRICS else "balanced_accuracy"

    def cohort(self, selection: Selection, cells: Windows) -> Cohort:
        """For units that were all recorded on every selected trial."""
        folds, classes = self.make_folds(selection), len(selection.classes)
        bayes = Bayes(folds.index[0], classes, self.bayes_metric, self.distribution)
        model_free: dict[str, RocArea | Information] = {
            "roc_auc": RocArea(folds.index[0], classes),
            "information": Information(classes),
        }
        nulls = self.make_nulls(selection, folds)
        return Cohort(selection, cells, folds, nulls, bayes, model_free.get(self.metric))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        fits = {
            "poisson": "Poisson fits",
            "normal": "normal fits",
            "auto": "Poisson or normal fits, whichever made a unit's training counts likelier",
        }
        scoring = {
            "roc_auc": "Each count was scored by its ROC area, with the direction taken from the training "
            f"trials of {facts['folds']}",
            "information": "Each count was scored by its mutual information with the class, less the mean "
            "over all shuffles of the labels",
        }.get(
            self.metric,
            "Trials were classified by Bayes' rule with equal priors under "
            f"{fits[self.distribution]}, "
            f"cross-validated over {facts['folds']}",
        )
        test = (
            f" Significance was measured against {facts['nulls']}, corrected by the maximum over each map."
            if facts["nulls"]
            else ""
        )
        return (
            f"{super().methods_text(facts)} Spikes were counted in windows of "
            f"{listing(self.windows_ms or (), _MOST_WINDOWS)} ms ending every {self.step_ms:g} ms. "
            f"{scoring} (after Cassidente, Yan and Lee 2000).{test}"
        )


class UnitMapsRequest(MapRequest):
    """What the analyses that are read unit by unit add to a map's fields."""

    criterion: float = param(
        CRITERION,
        "Latency criterion",
        "The share of a map's peak above chance that counts as reaching it, for the latencies.",
        gt=0,
        le=1,
        slider=(0.5, 0.6, 0.7, 0.8, 0.9, 1),
    )
    unit: Value | None = param(
        None,
        "Unit",
        "The unit shown; the best one by default.",
        options=options.units,
        empty="the best",
        display=True,
    )


def cell_table(cells: Windows) -> pd.DataFrame:
    lengths_ms = (cells.stops - cells.starts) / TICKS_PER_MS
    return pd.DataFrame({"start_ms": cells.start_ms, "stop_ms": cells.stop_ms, "window_ms": lengths_ms})


def _default_windows_ms(session: Session, span_ms: float) -> list[float]:
    """Round lengths, or round numbers of bins, from a hundredth of the range to a half."""
    grain = resolution_ms(session)
    lengths = ((grain or 0.1) * np.outer(10 ** np.arange(7), [1, 2, 3, 5])).ravel().round(6)
    fitting = (lengths >= span_ms / 100) & (lengths <= min(span_ms / 2, _HOUR_MS))
    return list(lengths[fitting].tolist()) or [grain or span_ms]
