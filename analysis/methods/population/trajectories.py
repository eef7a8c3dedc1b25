"""Each class's path through the population's principal components, and the distance between classes."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core.context import Context
from ...core.fields.folds import PERMUTATIONS, PermutationFields
from ...core.fields.rates import SmoothingFields, bin_param
from ...core.fields.trials import LabelFields, TrialFields
from ...core.folds import check_classes, label_nulls
from ...core.params import param
from ...core.problem.defaults import with_room_for
from ...core.problem.description import describe_nulls
from ...core.problem.reading import range_bins, unused_time_notes
from ...core.registry import register
from ...core.request import Request
from ...core.result import Result
from ...core.trials import describe_trials, resolve_trials, select_trials
from ...data.session import Session
from ...errors import InputError
from ...features.defaults import round_duration_ms
from ...features.labels import rank_within
from ...features.selection import Selection
from ...features.smoothing import smoothed_counts
from ...features.windows import Windows
from ...stats.claims import claim, least_p
from ...stats.finding import described
from ...stats.nulls import Nulls
from ...text import counted, listing
from ...wording.columns import noun
from ...wording.literature import cite
from ...wording.numbers import rounded
from ...work import advance, parallel_map, stage
from .findings import onset_phrase
from .geometry import Distances, class_means, principal_axes, soft_gains

_USUAL_BINS = 24
_FEWEST_TRIALS = 4  # of a class: two in each half
_BATCH_VALUES = 4_000_000


@register
class Trajectories(PermutationFields, SmoothingFields, TrialFields, LabelFields, Request):
    """Each class's path through the population's leading components, and when the paths part."""

    analysis = "trajectories"

    components: int = param(
        2, "Components", "How many principal components; three or more are drawn in depth.", ge=1, le=20
    )
    bin_ms: float | None = bin_param()
    remove_common: bool = param(
        False, "Remove the common response", "Subtracts the mean over classes at each time from the paths."
    )
    scale: Literal["soft", "none"] = param(
        "soft",
        "Scaling",
        "Divides each unit's rate by the root of its variance plus the units' mean variance, or keeps Hz.",
        place="folded",
    )

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = resolve_trials(self, session)
        request = with_room_for(request.kernel.reach_ms(session), request, self, session)
        bin_ms = round_duration_ms(session, request.span_ms / _USUAL_BINS)
        return request.filled(bin_ms=bin_ms, permutations=PERMUTATIONS)

    def compute(self, context: Context) -> Result[Any]:
        return trace_population(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        smoothed = f", after smoothing with {self.kernel}" if self.kernel else ""
        sentences = [
            describe_trials(self, facts),
            f"Rates were taken in bins of {self.bin_ms:g} ms{smoothed}.",
        ]
        if self.scale == "soft":
            sentences.append(
                "Each unit's rate was divided by the square root of the sum of its variance over trials and "
                "the units' mean variance."
            )
        common = ", less their mean at each time" if self.remove_common else ""
        sentences.append(
            f"Each class's trials were dealt alternately into two halves. The class means of one{common} "
            f"gave {counted(facts['components'], 'principal component')}, and those of the other were "
            "projected on them. The squared Euclidean distance between class means, per unit, was estimated "
            f"on all trials from products of different trials only {cite('Walther et al., 2016')}, and "
            "averaged over pairs of classes."
        )
        if facts["nulls"]:
            sentences.append(f"It was recomputed for {facts['nulls']} of the labels.")
            sentences.append(describe_nulls(facts["nulls"], "distance, relative to the bin's variance"))
        sentences.append(
            "Classes were joined by average linkage of the root of their mean distance from "
            f"{facts['tree_start_ms']:g} ms on."
        )
        return " ".join(sentences)


def trace_population(request: Trajectories, context: Context) -> Result[Trajectories]:
    """Project each class's mean activity on principal axes from other trials, and test when classes differ.

    Parameters
    ----------
    request : Trajectories
        A resolved Request.
    context : Context
        Gives the session, and receives the paths before the test.

    Returns
    -------
    Result
        The tables `paths`; `components`, with each one's share of the held-out variance; `distance`, with a
        row a bin and p corrected over bins; and `pairs`, with the mean distance of each pair of classes.

    References
    ----------
    Cunningham and Yu (2014), Nature Neuroscience 17:1500–1509. Walther et al. (2016), NeuroImage 137:188–200.
    """
    session, bins = context.session, range_bins(request, request.bin_ms)
    selection, rates_hz = _read_rates(request, session, bins)
    windows, codes = bins.widened(*request.kernel.reach_ms(session)), selection.codes
    edges = pd.DataFrame({"start_ms": windows.start_ms, "stop_ms": windows.stop_ms})
    paths, shares = _paths(request, rates_hz, codes)
    scaled = rates_hz * soft_gains(rates_hz) if request.scale == "soft" else rates_hz
    distances = Distances(scaled, len(selection.classes))
    distance = distances.mean_over_pairs(codes[None])[:, 0]
    is_after = bins.stop_ms > 0 if bins.stop_ms[-1] > 0 else np.ones(len(bins), bool)
    pairs = distances.between_pairs(codes)[is_after].mean(axis=0)
    nulls = label_nulls(selection, request.permutations, request.seed)
    notes = [*selection.notes, *unused_time_notes(request, bins), *nulls.notes]
    if len(shares) < request.components:
        notes.append(f"The class means span only {counted(len(shares), 'dimension')}.")
    facts = {
        **selection.facts(),
        "components": len(shares),
        "nulls": nulls.describe(),
        "tree_start_ms": float(bins.start_ms[is_after][0]),
    }
    tables = _tables(selection, edges, paths, shares, pairs)
    label, shown = noun(request.label), shares[:3]
    leading = f"{counted(len(shown), 'component')}, with {shown.sum():.0%} of the held-out variance"
    descriptions = {
        "paths": described(f"paths for each {label} in {leading}"),
        "tree": described(f"{counted(len(pairs), 'class', 'classes')} of {label}, joined by their distance"),
    }

    def as_result(p: np.ndarray | float = np.nan, threshold: float | None = None) -> Result[Trajectories]:
        needed = np.where(np.isfinite(distances.spread), distances.spread, np.nan) * (threshold or np.nan)
        table = edges.assign(distance=distance, threshold=needed, p=p)
        statement, evidence = (
            f"the population's activity differs by {label}",
            nulls.evidence(least_p(table["p"])),
        )
        peak = f"peak squared distance {rounded(distance.max(), 2)}"
        finding = claim(statement, evidence, peak, f"{statement} {onset_phrase(table)}")
        findings = {"distance": finding, **descriptions}
        return Result(request, {**tables, "distance": table}, notes, facts, _tree(pairs), findings)

    if not len(nulls):
        return as_result()
    context.publish(as_result)
    maxima = _null_maxima(distances, codes, nulls, rates_hz.shape)
    return as_result(nulls.p_values(distance / distances.spread, maxima), nulls.threshold(maxima))


def _read_rates(request: Trajectories, session: Session, bins: Windows) -> tuple[Selection, np.ndarray]:
    """The usable trials and units, and their rates [bin, trial, unit] in Hz."""
    selection = select_trials(request, session, *request.kernel.reach_ms(session)).complete()
    check_classes(selection)
    is_small = np.bincount(selection.codes) < _FEWEST_TRIALS
    if np.count_nonzero(~is_small) < 2:
        small = [name for name, each in zip(selection.classes, is_small, strict=True) if each]
        raise InputError(
            f"label: {selection.label} {listing(small)} has fewer than {_FEWEST_TRIALS} trials, and paths "
            "need two classes with that many. Keep more trials, or choose another label."
        )
    selection = selection.keep_trials(
        ~is_small[selection.codes], f"of classes with under {_FEWEST_TRIALS} trials"
    )
    settings.CELLS.check(
        len(bins) * len(selection.classes) ** 2, "Bins × pairs of classes", "Use longer bins"
    )
    counts = smoothed_counts(selection, bins, request.kernel)
    fires = np.asarray(counts.any(axis=(0, 2)))
    if not fires.any():
        raise InputError("units: every chosen unit is silent in this range. Choose other units or times.")
    rates_hz = counts[:, fires].transpose(2, 0, 1) / np.float32(bins.length_s[0])
    return selection.keep_units(fires, "silent throughout the range"), np.ascontiguousarray(rates_hz)


def _paths(request: Trajectories, rates_hz: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Paths [class, bin, component] of the second half, and each component's share of their variance."""
    is_first = rank_within(codes) % 2 == 0
    gains = soft_gains(rates_hz[:, is_first]) if request.scale == "soft" else 1
    first, second = (class_means(rates_hz[:, half], codes[half]) * gains for half in (is_first, ~is_first))
    over = 0 if request.remove_common else (0, 1)
    first, second = first - first.mean(axis=over), second - second.mean(axis=over)
    if not first.any() or not second.any():
        raise InputError(
            "units: in half of the trials they are silent or constant. Choose other units or times."
        )
    paths = second @ principal_axes(first.reshape(-1, first.shape[2]), request.components)
    return paths, (paths**2).sum(axis=(0, 1)) / (second**2).sum()


def _null_maxima(distances: Distances, codes: np.ndarray, nulls: Nulls, shape: tuple[int, ...]) -> np.ndarray:
    """[permutation]: its highest distance over the bins, each relative to its spread."""
    bins, trials, units = shape

    def highest(sources: np.ndarray) -> np.ndarray:
        return np.asarray((distances.mean_over_pairs(codes[sources]) / distances.spread[:, None]).max(axis=0))

    size = max(1, _BATCH_VALUES // (distances.classes * (bins * units + trials)))
    maxima: list[float] = []
    with stage("Testing against rearranged labels", 0, 1):
        for batch in parallel_map(highest, list(nulls.batches(size))):
            maxima.extend(batch)
            advance(len(maxima) / len(nulls))
    return np.array(maxima)


def _tables(
    selection: Selection, edges: pd.DataFrame, paths: np.ndarray, shares: np.ndarray, pairs: np.ndarray
) -> dict[str, pd.DataFrame]:
    names, components = pd.Series(selection.classes), pd.DataFrame({"component": 1 + np.arange(len(shares))})
    rows = edges.merge(components, how="cross")
    is_taken = selection.label in (*rows, "value")
    column = f"{selection.label}_class" if is_taken else selection.label
    first, second = np.triu_indices(len(names), 1)
    return {
        "paths": names.to_frame(column).merge(rows, how="cross").assign(value=paths.ravel()),
        "components": components.assign(variance_share=shares),
        "pairs": pd.DataFrame(
            {"first": names.array[first], "second": names.array[second], "distance": pairs[first, second]}
        ),
    }


def _tree(pairs: np.ndarray) -> dict[str, np.ndarray]:
    """SciPy's linkage matrix of the classes."""
    from scipy.cluster.hierarchy import linkage

    lengths = np.sqrt(pairs[np.triu_indices(len(pairs), 1)].clip(min=0))
    return {"linkage": linkage(lengths, "average", optimal_ordering=True)}
