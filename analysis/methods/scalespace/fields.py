"""The fields of a scale-space map, their defaults and their description."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, field_validator

from ...core.context import Context
from ...core.fields.folds import PERMUTATIONS, FoldFields, PermutationFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.folds import resolved_folds
from ...core.params import DURATIONS_MS, Numbers, param
from ...core.problem.description import describe_nulls
from ...core.request import Request
from ...core.trials import choose_trials, describe_trials, resolve_trials, select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import resolution_ms, round_duration_ms
from ...features.filters import Value
from ...text import joined
from ...wording.literature import cite
from ...wording.options import written
from .bayes import BayesMetric, Distribution

AnyMap = TypeVar("AnyMap", bound="MapRequest")
CRITERION = 0.9
_MOST_LENGTHS = 200
_HOUR_MS = 3_600_000
# Above this many trials × units × classes, the defaults have half the end times and half the permutations.
_LARGE = 400_000
_FITS = {
    "poisson": "Poisson fits",
    "normal": "normal fits",
    "auto": "Poisson or normal fits, whichever made a unit's training counts likelier",
}


def score_param() -> Any:
    return param("balanced_accuracy", "Score", "How the held-out predictions, pooled over folds, are scored.")


def mapped_units(request: Any, context: Context) -> list[Value]:
    """The ids of the units that were recorded over the range; for a joint map, on the same trials."""
    with suppress(InputError):  # the analysis says why
        selection = select_trials(request, context.session)
        return list(
            (selection if isinstance(request, LatencyFields) else selection.complete()).unit_ids.tolist()
        )
    return []


class MapRequest(FoldFields, PermutationFields, TrialFields, LabelFields, Request):
    """What every map needs: its grid of windows, and how the counts in a window are scored."""

    metric: Literal[BayesMetric, "roc_auc", "information"] = score_param()
    distribution: Distribution = param(
        "poisson",
        "Fit",
        "The distribution fitted to each class's counts; auto takes the likelier for each unit.",
        when={"metric": get_args(BayesMetric)},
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
        if not all(0.001 <= length <= _HOUR_MS for length in lengths) or len(lengths) > _MOST_LENGTHS:
            raise ValueError(f"give at most {_MOST_LENGTHS} lengths, each from 0.001 ms to an hour")
        return tuple(sorted(set(lengths)))

    @property
    def bayes_metric(self) -> str:
        """The score of a joint map. ROC area and information need a single count, so it cannot use them."""
        return self.metric if self.metric in get_args(BayesMetric) else "balanced_accuracy"


class LatencyFields(BaseModel, defer_build=True):
    """How latencies are read from the units' maps, and whose map is shown."""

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
        "The unit shown. By default it is the one that scores highest, tested against all the others.",
        options=mapped_units,
        empty="highest scoring",
        display=True,
    )


def resolve_map(request: AnyMap, session: Session) -> AnyMap:
    """The Request with its label, range, folds, permutations and grid filled in."""
    request = resolve_trials(request, session)
    request = request.replace(**resolved_folds(request, session))
    chosen = choose_trials(request, session)
    is_large = chosen.observed.size * len(chosen.classes) > _LARGE
    return request.filled(
        permutations=PERMUTATIONS // 2 if is_large else PERMUTATIONS,
        step_ms=round_duration_ms(session, request.span_ms / (20 if is_large else 40)),
        windows_ms=_default_windows_ms(session, request.span_ms),
    )


def idle_map_fields(request: MapRequest, context: Context) -> set[str]:
    """With one unit there is none to choose or to order, and without a test there are no latencies."""
    idle = set() if len(mapped_units(request, context)) > 1 else {"unit", "order"}
    if not request.permutations:
        idle.add("criterion")
    return idle & type(request).model_fields.keys()


def _default_windows_ms(session: Session, span_ms: float) -> list[float]:
    """Round lengths, or round numbers of bins, from a hundredth of the range to a half."""
    bin_ms = resolution_ms(session)
    lengths = ((bin_ms or 0.1) * np.outer(10 ** np.arange(7), [1, 2, 3, 5])).ravel().round(6)
    fitting = (lengths >= span_ms / 100) & (lengths <= min(span_ms / 2, _HOUR_MS))
    return list(lengths[fitting].tolist()) or [bin_ms or span_ms]


def describe_map(request: MapRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the trials, the windows, the score and its test."""
    if request.metric == "roc_auc":
        scoring = (
            "Each count was scored by its ROC area, with the direction taken from the training trials of "
            f"{facts['folds']}"
        )
    elif request.metric == "information":
        scoring = (
            "Each count was scored by its mutual information with the class, less the mean over all "
            "shuffles of the labels"
        )
    else:
        scoring = (
            f"Trials were classified by Bayes' rule with equal priors under {_FITS[request.distribution]}, "
            f"cross-validated over {facts['folds']}, and scored by the {written(request.metric)} of the "
            "pooled predictions"
        )
    text = (
        f"{describe_trials(request, facts)} Spikes were counted in windows of "
        f"{joined(facts['lengths_ms'], _MOST_LENGTHS)} ms, ending every {request.step_ms:g} ms, to make a "
        f"scale-space map {cite('Cassidente et al., 2000')}. {scoring}."
    )
    if not facts["nulls"]:
        return f"{text} Significance was not tested."
    return (
        f"{text} The whole map was recomputed for {facts['nulls']}. {describe_nulls(facts['nulls'], 'score')}"
    )
