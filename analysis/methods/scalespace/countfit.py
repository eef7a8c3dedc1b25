"""One window of a scale-space map in detail: the counts, their fits and the decision boundary."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ...core import options
from ...core.context import Context
from ...core.fields.folds import FOLDS
from ...core.fields.trials import LabelFields, TrialFields
from ...core.folds import MOST_CLASSES
from ...core.params import param
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials, select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.decodable import without_stray_classes
from ...features.filters import Value
from ...features.windows import Windows
from ...stats.finding import Finding, described
from ...wording.columns import value_name
from ...wording.literature import cite
from ...wording.options import written
from ...wording.units import unit_text
from .likelihood import fit


@register
class CountFit(TrialFields, LabelFields, Request):
    """One unit's spike counts in one window, by class, with their fits and the decision that they lead to."""

    analysis = "countfit"

    unit: Value | None = param(None, "Unit", "The unit; the first by default.", options=options.units)
    distribution: Literal["poisson", "normal"] = param("poisson", "Fit", "The distribution that is fitted.")
    end_ms: float | None = param(
        None, "Window's end", "Where the window ends; with the range by default.", unit="ms"
    )
    length_ms: float | None = param(
        None, "Window's length", "By default it starts with the range.", unit="ms", gt=0
    )

    def resolve(self, context: Context) -> Self:
        request = resolve_trials(self, context.session)
        start_ms, stop_ms = request.range_ms
        end_ms = stop_ms if request.end_ms is None else request.end_ms
        length_ms = request.length_ms or end_ms - start_ms
        if not start_ms - 1e-6 <= end_ms - length_ms < end_ms <= stop_ms:
            raise InputError(
                f"end_ms and length_ms give a window outside the range from {start_ms:g} to {stop_ms:g} ms. "
                "Move the window, or widen the range."
            )
        return request.filled(unit=options.units(request, context)[0], end_ms=end_ms, length_ms=length_ms)

    def compute(self, context: Context) -> Result[Any]:
        return _fit_counts(self, context.session)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        start_ms, stop_ms = facts["window_ms"]
        return (
            f"{describe_trials(self, facts)} The spike counts of {unit_text(self.unit)} from {start_ms:g} to "
            f"{stop_ms:g} ms were fitted per class on all trials ({written(self.distribution)} "
            "distribution), and each count was assigned to the class under which it was likeliest "
            f"{cite('Cassidente et al., 2000')}. This rule was neither cross-validated nor tested."
        )


def _fit_counts(request: CountFit, session: Session) -> Result[CountFit]:
    from scipy.special import gammaln

    assert request.end_ms is not None and request.length_ms is not None
    selection = select_trials(request.replace(units=[request.unit]), session)
    if not request.classes:
        selection = without_stray_classes(selection, FOLDS)  # as the map does
    classes = len(selection.classes)
    if classes > MOST_CLASSES:
        raise InputError(f"label: '{request.label}' has over {MOST_CLASSES} values. Use classes or split.")
    start_ms = request.end_ms - request.length_ms
    counts = selection.counts(Windows.single(start_ms, request.end_ms))[:, 0]
    terms = np.empty((3, 2, classes, 1))
    normal, one_fold = np.full(2, request.distribution == "normal"), np.zeros(len(counts), np.int64)
    fit(counts, selection.codes.astype(np.uint8), one_fold, normal, terms)

    values = np.arange(max(0, int(counts.min()) - 2), int(counts.max()) + 3)
    constant, linear, square = terms[:, -1]
    log_likelihoods = constant + values * (linear + values * square)  # [class, count]
    # `fit` leaves out the term that is the same for every class.
    shared = np.log(2 * np.pi) / 2 if normal[0] else gammaln(values + 1)
    fitted = np.exp(log_likelihoods - shared) if counts.any() else np.tile(1.0 * (values == 0), (classes, 1))
    seen = np.zeros(log_likelihoods.shape, np.int64)
    np.add.at(seen, (selection.codes, counts[:, 0].astype(np.int64) - values[0]), 1)
    decided = log_likelihoods.round(10).argmax(axis=0)
    table = pd.DataFrame(
        {
            "class": np.repeat(selection.classes, len(values)),
            "count": np.tile(values, classes),
            "trials": seen.ravel(),
            "share": (seen / seen.sum(axis=1, keepdims=True)).ravel(),
            "fitted": fitted.ravel(),
            "chosen": (decided == np.arange(classes)[:, None]).ravel(),
        }
    )
    facts = {
        **selection.facts(),
        "window_ms": [start_ms, request.end_ms],
        "boundaries": (values[1:][np.diff(decided) != 0] - 0.5).tolist(),
    }
    winners = [value_name(request.label, selection.classes[code]) for code in decided]
    findings = {"rule": _rule_finding(request, winners, facts)}
    return Result(request, {"counts": table}, list(selection.notes), facts, findings=findings)


def _rule_finding(request: CountFit, winners: list[str], facts: Mapping[str, Any]) -> Finding:
    """`winners` names the class that each count is read as, from the lowest count up."""
    boundaries, fits = facts["boundaries"], f"the fits to {unit_text(request.unit)}"
    if not boundaries:
        return described(f"{fits} read every count in this window as {winners[0]}")
    if len(boundaries) == 1:
        least = int(boundaries[0] + 0.5)
        return described(
            f"{fits} read counts of {least} or more as {winners[-1]}, and lower ones as {winners[0]}"
        )
    return described(
        f"{fits} divide the counts among {len(set(winners))} of the {len(facts['classes'])} classes"
    )
