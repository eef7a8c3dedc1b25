"""The selectivity of every unit of one session, in every window."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ... import settings
from ...decoding.design import combine
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...work import chunks, parallel_map
from .design import Comparison, recorded_together
from .effects import Design, Measure, centred_ranks, effect, explained, linear_model, roc_area, strength
from .significance import UnitTests, label_statistics

STRETCHES = 10  # of trials, left out in turn to compare two units
_CHUNK_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Measured:
    """What was measured of some units, and how the permutations fared.

    `by_unit` holds arrays [unit, ...]: each measure and `p` by window; `peak`, the window that stands for the
    unit; `statistic`, its largest; `fired`; `halves` [unit, half, window]; `jackknife` [unit, stretch]; and
    with covariates `coefficients` and `term_r2` [unit, window, regressor].
    """

    by_unit: dict[str, np.ndarray]
    maxima: np.ndarray | None = None  # [null, permutation], over units and windows
    passing: np.ndarray | None = None  # int [null, arrangement, group, window + 1]


def measure_units(
    comparison: Comparison, windows: Windows, measure: Measure, nulls: Nulls, groups: np.ndarray
) -> Measured:
    """Measure and test every unit, on the trials on which it was recorded.

    Parameters
    ----------
    comparison : Comparison
        The session's trials, units and design.
    windows : Windows
    measure : str
        What stands for a unit's selectivity.
    nulls : Nulls
        Every unit gets the same permutations, which keeps the correlations between units.
    groups : int array [unit]
        Selective units are counted in each group.

    Returns
    -------
    Measured
    """
    selection, codes = comparison.selection, comparison.design.codes.astype(np.uint8)
    settings.CELLS.check(len(nulls) * len(codes), "Permutations × trials", "Use fewer permutations")
    permuted = np.concatenate([codes[None], *(codes[batch] for batch in nulls.batches(1000))])
    size = _CHUNK_VALUES // (len(windows) * max(len(codes), len(nulls)))
    pieces = [
        (trials, units[part])
        for trials, units in recorded_together(selection)
        for part in chunks(len(units), size)
    ]

    def measure_piece(piece: tuple[np.ndarray, np.ndarray]) -> Measured:
        trials, units = piece
        counts = selection.keep_units(np.isin(np.arange(len(groups)), units)).counts(windows)[trials]
        members = groups[units] == np.arange(groups.max() + 1)[:, None]
        design = comparison.design.of(trials)
        return _measure(counts, design, measure, permuted[:, trials], len(nulls.draws), members)

    parts, maxima, passing = [], None, None
    for part in parallel_map(measure_piece, pieces):
        parts.append(part.by_unit)
        if part.maxima is not None:
            maxima = part.maxima if maxima is None else np.maximum(maxima, part.maxima)
            passing = part.passing if passing is None else passing + part.passing
    order = np.argsort(np.concatenate([units for _, units in pieces]))
    by_unit = {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
    return Measured(by_unit, maxima, passing)


def _measure(
    counts: np.ndarray,
    design: Design,
    measure: Measure,
    permuted: np.ndarray,
    nulls: int,
    members: np.ndarray,
) -> Measured:
    """`counts` is [trial, unit, window]; `permuted` starts with the real labels; `members`: [group, unit]."""
    shape, columns = counts.shape[1:], counts.reshape(len(counts), -1)
    ranks = centred_ranks(columns, design)
    found: dict[str, np.ndarray] = {
        name: each.reshape(shape) for name, each in explained(columns, design).items()
    }
    if design.classes == 2:
        found["auroc"] = roc_area(ranks, design).reshape(shape)
    if design.covariates:
        terms = list(linear_model(columns, design))
        found["coefficients"] = np.concatenate([each for each, _ in terms]).T.reshape(*shape, -1)
        found["term_r2"] = np.array([r2 for each, r2 in terms for _ in each]).T.reshape(*shape, -1)
    found["p"], found["statistic"] = np.full(shape, np.nan), np.full(shape[0], np.nan)
    maxima = passing = None
    if nulls:
        tested = columns - design.fixed.T @ (design.fixed @ columns) if design.covariates else ranks
        statistics = label_statistics(tested, design, permuted).reshape(-1, *shape)
        by_null = np.insert(np.arange(1, len(permuted)).reshape(nulls, -1), 0, 0, axis=1)
        tests = UnitTests(statistics[by_null])
        found["p"], found["statistic"] = tests.p(), statistics[0].max(axis=1)
        maxima, passes = tests.statistics[:, 1:].max(axis=(2, 3)), tests.passing()
        passing = np.stack([passes[:, :, own].sum(axis=2, dtype=np.int32) for own in members], axis=2)

    is_clearest = ~(found["p"] > found["p"].min(axis=1, keepdims=True))
    peak = np.where(is_clearest, strength(measure, found[measure]), -np.inf).argmax(axis=1)
    at_peak, stretch = counts[:, np.arange(shape[0]), peak], np.arange(len(counts)) * STRETCHES // len(counts)
    of_trials = partial(_effect_of_trials, measure, design)
    first = _alternate(design)
    found |= {
        "peak": peak,
        "fired": counts.max(axis=0).max(axis=1) > 0,
        "halves": np.stack([of_trials(columns, half).reshape(shape) for half in (first, ~first)], axis=1),
        "jackknife": np.stack([of_trials(at_peak, stretch != each) for each in range(STRETCHES)], axis=1),
    }
    return Measured(found, maxima, passing)


def _effect_of_trials(measure: Measure, design: Design, counts: np.ndarray, trials: np.ndarray) -> np.ndarray:
    return effect(measure, counts[trials], design.of(trials))


def _alternate(design: Design) -> np.ndarray:
    """bool [trial]: every other trial of each class and stratum."""
    order = np.argsort(combine([design.strata, design.codes]), kind="stable")
    return np.asarray(np.argsort(order) % 2 == 0)
