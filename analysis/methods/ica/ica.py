"""Independent components of a few units' mean rates, condition by condition."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Self

import numpy as np

from ...core.context import Context
from ...core.fields.rates import bin_param
from ...core.fields.trials import LabelFields, TrialFields
from ...core.params import DURATIONS_MS, param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import choose_trials, resolve_trials, select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.filters import Value
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.claims import Evidence
from ...stats.finding import described
from ...stats.permutation import ALPHA, critical_value
from ...text import as_text, counted, listing
from ...wording.options import written
from ...work import parallel_map, stage
from . import splines
from .components import Algorithm, Components, demix, shifted_apart
from .curves import Curves
from .description import describe_demixing
from .findings import dependency_finding, separation_finding
from .ranking import most_dependent
from .tables import condition_tables, separation_table, surrogate_maxima

_MOST_UNITS, _MOST_CONDITIONS, _MOST_BINS = 16, 200, 10_000
_MOST_UNLISTED = 4  # up to so many units are all demixed, even if they are not listed by id
_FEWEST_BINS_PER_UNIT = 4


def _conditions(request: "Ica", context: Context) -> list[Value]:
    """The classes of the chosen trials, by the names that a split gives them."""
    with suppress(InputError):  # the analysis says why
        return list(choose_trials(request, context.session).classes)
    return []


def _set_sizes(request: "Ica", context: Context) -> list[int]:
    with suppress(InputError):
        return list(range(2, 1 + min(len(choose_trials(request, context.session).units), _MOST_UNITS)))
    return []


@register
class Ica(TrialFields, LabelFields, Request):
    """Independent sources behind the mean rates of two or more units, in each condition."""

    analysis = "ica"

    bin_ms: float | None = bin_param("The width of the bins under the spline.", slider=DURATIONS_MS[:10])
    algorithm: Algorithm = param("potts", "Algorithm", "PottsICA, or scikit-learn's FastICA as a check.")
    set_size: int | None = param(
        None,
        "Units demixed",
        "How many of the chosen units, the most reliable first: all if they are listed by id or at most "
        "four, or else a pair.",
        ge=2,
        le=_MOST_UNITS,
        options=_set_sizes,
    )
    spline_ms: float | None = param(
        None,
        "Spline period",
        "The spline halves a fluctuation of this period, and removes faster ones. Cross-validated if empty.",
        unit="ms",
        gt=0,
        le=1e7,
        empty="best",
    )
    separation_start_ms: float | None = param(
        None, "Separation from", "Start of the window in which conditions are told apart.", unit="ms"
    )
    separation_stop_ms: float | None = param(
        None, "Separation to", "End of that window, not included.", unit="ms"
    )
    condition: Value | None = param(
        None,
        "Condition",
        "The condition whose curves stand out.",
        options=_conditions,
        empty="most dependent",
        display=True,
    )
    surrogates: int = param(
        19,
        "Surrogates",
        "How often each condition is demixed again with its curves shifted apart in time; 0 for never.",
        ge=0,
        le=199,
        place="folded",
    )

    @property
    def bins(self) -> Windows:
        assert self.bin_ms is not None, "resolve the request first"
        return Windows.bins(*self.range_ms, self.bin_ms)

    @property
    def separation_ms(self) -> tuple[float, float]:
        """The part of the separation window that lies in the range."""
        assert self.separation_start_ms is not None and self.separation_stop_ms is not None
        first, last = self.range_ms
        start, stop = max(self.separation_start_ms, first), min(self.separation_stop_ms, last)
        if stop - start < 0.001:
            raise InputError(
                f"separation_start_ms: the window from {self.separation_start_ms:g} to "
                f"{self.separation_stop_ms:g} ms lies outside the range, {first:g} to {last:g} ms. Move it."
            )
        return start, stop

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        start, stop = request.range_ms
        request = request.filled(
            bin_ms=round_duration_ms(context.session, request.span_ms / 200),
            separation_start_ms=0 if start < 0 < stop else start,
            separation_stop_ms=stop,
        )
        set_size = request.set_size or _default_set_size(request, context.session)
        return request.replace(set_size=min(set_size, max(_set_sizes(request, context), default=2)))

    def idle_fields(self, context: Context) -> set[str]:
        idle = set() if len(_set_sizes(self, context)) > 1 else {"set_size"}
        if len(_conditions(self, context)) < 2:
            idle |= {"condition", "separation_start_ms", "separation_stop_ms"}
        return idle

    def compute(self, context: Context) -> Result[Any]:
        return demix_conditions(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_demixing(self, facts)


def demix_conditions(request: Ica, context: Context) -> Result[Ica]:
    """Demix the units' smooth mean rates in each condition, and compare with time-shifted surrogates.

    Parameters
    ----------
    request : Ica
        A resolved Request.
    context : Context
        Gives the session, and receives a partial Result after each condition.

    Returns
    -------
    Result
        The tables `dependency`, `curves`, `demixing` and `separation`.
    """
    assert request.set_size is not None
    selection, bins = select_trials(request, context.session), request.bins
    window = Windows.single(*request.separation_ms)
    _check_sizes(selection, request.set_size, len(bins))
    curves = Curves.measure(selection, bins, request.set_size, request.spline_ms, window)
    usable, rates_hz = curves.usable, splines.thinned(curves.rates_hz, curves.period)
    shared = demix(np.hstack(list(rates_hz[usable])), request.algorithm)

    def demix_condition(code: int) -> Components | None:
        if not usable[code]:
            return None
        # Shift before smoothing. A spline is noisier at its ends, and those must line up in the surrogates
        # as they do in the data.
        surrogates = splines.smooth(shifted_apart(curves.binned_hz[code], request.surrogates), curves.period)
        return demix(
            rates_hz[code], request.algorithm, splines.thinned(surrogates, curves.period), shared.matrix
        )

    found: list[Components | None] = []
    with stage("Demixing each condition"):
        for components in parallel_map(demix_condition, range(len(usable))):
            found.append(components)
            if len(found) < len(usable) and any(found):
                context.publish(partial(_result, request, curves, shared, found))
    return _result(request, curves, shared, found)


def _default_set_size(request: Ica, session: Session) -> int:
    """All the chosen units if they are listed by id, or few and recorded together; otherwise two."""
    chosen, most = len(choose_trials(request, session).units), _MOST_UNITS
    if not isinstance(request.units, tuple):
        most = min(_MOST_UNLISTED, len(request.bins) // _FEWEST_BINS_PER_UNIT)
        if chosen <= most and not select_trials(request, session).observed.all(axis=1).any():
            most = 2
    return chosen if 2 <= chosen <= most else 2


def _check_sizes(selection: Selection, set_size: int, bin_count: int) -> None:
    if len(selection.classes) > _MOST_CONDITIONS:
        raise InputError(
            f"label: {selection.label} has {len(selection.classes):,} values, more than {_MOST_CONDITIONS} "
            "conditions. Keep some with classes, or choose another label."
        )
    units = max(2, min(set_size, len(selection.units)))
    fewest = _FEWEST_BINS_PER_UNIT * units
    if not fewest <= bin_count <= _MOST_BINS:
        raise InputError(
            f"bin_ms: the range holds {counted(bin_count, 'bin')}, and demixing {units} units takes from "
            f"{fewest} to {_MOST_BINS:,}. Change bin_ms or the range."
        )


def _result(request: Ica, curves: Curves, shared: Components, found: list[Components | None]) -> Result[Ica]:
    """The Result of the conditions finished so far. `shared` demixes all conditions together."""
    selection = curves.selection
    tables = condition_tables(str(request.label), request.bins, curves, shared, found)
    notes = [*selection.notes, *curves.notes]
    stuck = [
        as_text(selection.classes[code]) for code, each in enumerate(found) if each and not each.converged
    ]
    if not shared.converged:
        stuck.append("all conditions together")
    if stuck:
        notes.append(f"The algorithm did not converge for {listing(stuck)}; those sources are uncertain.")
    spline_ms = curves.period * float(request.bin_ms or 0)
    facts = {
        **selection.facts(),
        "unit_ids": selection.unit_ids.tolist(),
        "candidates": curves.candidates,
        "spline_ms": spline_ms,
        "obstacle": _obstacle(request),
        "threshold": critical_value(surrogate_maxima(found)),
    }
    table = tables["dependency"]
    findings = {"dependency": dependency_finding(table, facts)}
    if len(found) == len(selection.classes):
        findings["best"] = most_dependent(curves, request.bins, request.algorithm, table, facts["obstacle"])
        facts["ranked"] = bool(curves.usable.sum() > 1 and findings["dependency"].verdict == "supported")
        tables["separation"], tested = separation_table(
            curves, shared, found, request.separation_ms, request.seed
        )
        if tested:
            facts |= tested
            findings["separation"] = separation_finding(request.label, tables["separation"], facts)
    demixed = counted(table["dependency_removed"].count(), "condition")
    findings["convergence"] = described(
        f"{written(request.algorithm)} converged in {table['converged'].sum()} of {demixed}"
    )
    return Result(request, tables, notes, facts, findings=findings)


def _obstacle(request: Ica) -> str:
    """Why the surrogates cannot give p ≤ 0.05; empty if they can."""
    if 1 / len(request.bins) > ALPHA and request.surrogates:
        return f"{counted(len(request.bins), 'bin')} allow too few shifts to reach p ≤ {ALPHA}"
    return Evidence.of_permutations(1, request.surrogates).obstacle.replace("permutation", "surrogate")
