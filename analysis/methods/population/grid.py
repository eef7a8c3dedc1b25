"""The support-vector machine's score over a grid of C and gamma."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from ...core.context import Context
from ...core.fields.classifier import MetricName, PreprocessingFields, metric_param
from ...core.fields.folds import FoldFields
from ...core.fields.signals import SignalFields
from ...core.fields.training import PoolingFields, TrainingFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.fields.windows import BinFields
from ...core.params import Numbers, param
from ...core.problem.decoder import svm_candidates
from ...core.problem.defaults import starting_at_event, with_decoding_defaults
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.reading import counted_windows, unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import resolve_trials, with_saved_view
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.tally import Tally
from ...errors import InputError
from ...stats.claims import Evidence, claim
from ...text import counted, joined
from ...work import stage
from .decode import Decode
from .findings import decoding_name

Axis = Annotated[Numbers, Field(max_length=64)]


def powers_of_two(first: int, last: int) -> tuple[float, ...]:
    """Every second power from 2^first to 2^last, as is usual for a coarse search."""
    return tuple(2.0**power for power in range(first, last + 1, 2))


_GAMMA_FACTORS = powers_of_two(-8, 4)


@register
class SvmGrid(
    BinFields,
    PoolingFields,
    TrainingFields,
    SignalFields,
    PreprocessingFields,
    FoldFields,
    TrialFields,
    LabelFields,
    Request,
):
    """How a support-vector machine's cross-validated score depends on C and gamma."""

    analysis = "grid"
    scope = "any"

    classifier: Literal["svm", "svr"] = param(
        "svm", "Classifier", "Classes, or a regression of a number.", resets=("metric",)
    )
    metric: MetricName | None = metric_param()
    kernel: Literal["poly", "rbf"] = param("rbf", "Kernel", "Cubic or Gaussian.")
    C_values: Axis = param(powers_of_two(-5, 7), "C values", "The costs of a training error.", place="folded")
    gamma_values: Axis | None = param(
        None,
        "Gamma values",
        "The kernel's inverse squared widths; by default seven, from about 1/256 to 16 times 1 / features.",
        empty="around 1 / features",
        place="folded",
    )

    @property
    def regresses(self) -> bool:
        return self.classifier == "svr"

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = resolve_trials(self, session, split_measurement=not self.regresses)
        decode = with_decoding_defaults(_as_decode(request), _as_decode(self), context)
        decode = starting_at_event(decode, with_saved_view(self, session))
        return decode.recast(type(self), C_values=request.C_values, gamma_values=request.gamma_values)

    def idle_fields(self, context: Context) -> set[str]:
        return _as_decode(self).idle_fields(context) & type(self).model_fields.keys()

    def compute(self, context: Context) -> Result[Any]:
        return score_grid(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        decode, grids = _as_decode(self), (self.C_values, _gammas(self, facts["features"]))
        Cs, gammas = (joined([f"{each:.4g}" for each in values], 64) for values in grids)
        grid = f" The same folds served C of {Cs}, with gamma of {gammas}. No setting was tested."
        return describe_decoding(decode, {**facts, "varied": ["C", "gamma"]}) + grid


def score_grid(request: SvmGrid, context: Context) -> Result[SvmGrid]:
    """Cross-validate a support-vector machine for every pair of C and gamma, on the same folds.

    Parameters
    ----------
    request : SvmGrid
        A resolved Request.
    context : Context
        Gives the data, and receives a partial Result after each fold.

    Returns
    -------
    Result
        Its table has `C`, `gamma`, `score` and `chance`. The scores are not tested.
    """
    for field in ("C_values", "gamma_values"):
        if not all(1e-9 <= value <= 1e9 for value in getattr(request, field) or ()):
            raise InputError(f"{field}: every value must lie between 1e-9 and 1e9.")
    decode = _as_decode(request)
    problem = prepare(decode, context)
    gammas = _gammas(request, problem.facts["features"])
    candidates = svm_candidates(decode, sorted(set(request.C_values)), gammas, problem.features)
    notes = unused_time_notes(decode, counted_windows(decode))
    notes.append("The highest score is optimistic, since it is picked on the trials that test it.")
    repeats: list[list[Tally]] = []

    def as_result(by_repeat: list[list[Tally]]) -> Result[SvmGrid]:
        scores = np.mean([[tally.scores().item() for tally in each] for each in by_repeat], axis=0)
        table = pd.DataFrame(candidates.settings).assign(score=scores, chance=problem.facts["chance"])
        span = f"{scores.min():.2f} to {scores.max():.2f}"
        observed = f"{decoding_name(decode)} scores {span} over {counted(len(scores), 'setting')}"
        untested = Evidence(obstacle="their order is not tested")
        findings = {"best": claim("one setting is best", untested, observed)}
        return Result(request, {"scores": table}, [*problem.notes, *notes], problem.facts, findings=findings)

    def publish(so_far: list[Tally]) -> None:
        context.publish(lambda: as_result(repeats or [so_far]))

    for repeat, plan in enumerate(problem.plans):
        share = repeat / len(problem.plans), (repeat + 1) / len(problem.plans)
        with stage("Fitting the grid", *share), noting_unfinished_fits(problem.notes):
            trainings = problem.decoder.trainings(problem.features.values, plan)
            repeats.append(candidates.tallies(trainings, problem.decoder.metric, publish))
    return as_result(repeats)


def _as_decode(request: SvmGrid) -> Decode:
    """The untested decoding that the grid repeats for each pair."""
    return request.recast(Decode, permutations=0)


def _gammas(request: SvmGrid, feature_count: int) -> list[float]:
    """The given values, or else multiples of the power of two nearest to 1 / features."""
    centre = 2.0 ** -round(math.log2(min(feature_count, request.components or math.inf)))
    return sorted(set(request.gamma_values or [centre * factor for factor in _GAMMA_FACTORS]))
