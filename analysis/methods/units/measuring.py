"""The selectivity of every unit of one session, in every window."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from ... import settings
from ...decoding.design import combine
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...work import THREADS, chunks, parallel_map
from .design import Comparison, recorded_together
from .effects import LeastSquares, Measure, effect, strength
from .model import Design
from .ranks import centred_ranks, roc_area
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


@dataclass(frozen=True, eq=False)
class _Designs:
    """Of some trials, and of the parts of them that are measured apart."""

    whole: Design
    halves: list[Design]
    jackknife: list[Design]

    @classmethod
    def of(cls, design: Design) -> Self:
        first, trials = _alternate(design), len(design.rows)
        stretch = np.arange(trials) * STRETCHES // trials
        jackknife = [design.of(stretch != each) for each in range(STRETCHES)]
        return cls(design, [design.of(first), design.of(~first)], jackknife)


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
    sets = recorded_together(selection)
    pieces = [
        (index, units[part]) for index, (_, units) in enumerate(sets) for part in chunks(len(units), size)
    ]

    @lru_cache(THREADS)  # the pieces of a set share its designs, whose bases are then found once
    def designs_of(index: int) -> _Designs:
        return _Designs.of(comparison.design.of(sets[index][0]))

    def measure_piece(piece: tuple[int, np.ndarray]) -> Measured:
        designs, units = designs_of(piece[0]), piece[1]
        counts = selection.keep_units(np.isin(np.arange(len(groups)), units)).counts(windows)
        members = groups[units] == np.arange(groups.max() + 1)[:, None]
        return _measure(counts, designs, measure, permuted[:, designs.whole.rows], len(nulls.draws), members)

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
    designs: _Designs,
    measure: Measure,
    permuted: np.ndarray,
    nulls: int,
    members: np.ndarray,
) -> Measured:
    """`counts` is [trial, unit, window]; `permuted` starts with the real labels; `members`: [group, unit]."""
    design, shape = designs.whole, counts.shape[1:]
    columns = np.ascontiguousarray(counts).reshape(len(counts), -1)
    fit, found = LeastSquares(columns, design), dict[str, np.ndarray]()
    if design.classes == 2:
        found["auroc"] = roc_area(columns, design).reshape(shape)
    if measure != "auroc":
        found[measure] = fit.explained(measure).reshape(shape)
    if design.covariates:
        terms = list(fit.terms())
        found["coefficients"] = np.concatenate([each for each, _ in terms]).T.reshape(*shape, -1)
        found["term_r2"] = np.array([r2 for each, r2 in terms for _ in each]).T.reshape(*shape, -1)
    found["p"], found["statistic"] = np.full(shape, np.nan), np.full(shape[0], np.nan)
    maxima = passing = None
    if nulls:
        tested = _residuals(columns, design) if design.covariates else centred_ranks(columns, design)
        statistics = label_statistics(tested, design, permuted).reshape(-1, *shape)
        by_null = np.insert(np.arange(1, len(permuted)).reshape(nulls, -1), 0, 0, axis=1)
        tests = UnitTests(statistics[by_null])
        found["p"], found["statistic"] = tests.p(), statistics[0].max(axis=1)
        maxima, passes = tests.statistics[:, 1:].max(axis=(2, 3)), tests.passing()
        passing = np.stack([passes[:, :, own].sum(axis=2, dtype=np.int32) for own in members], axis=2)

    is_clearest = ~(found["p"] > found["p"].min(axis=1, keepdims=True))
    peak = np.where(is_clearest, strength(measure, found[measure]), -np.inf).argmax(axis=1)
    at_peak = np.ascontiguousarray(counts[:, np.arange(shape[0]), peak])
    has_spikes = (fit.total > 0) | (columns[design.rows[0]] > 0)
    found |= {
        "peak": peak,
        "fired": has_spikes.reshape(shape).any(axis=1),
        "halves": np.stack(
            [effect(measure, columns, half).reshape(shape) for half in designs.halves], axis=1
        ),
        "jackknife": np.stack([effect(measure, at_peak, most) for most in designs.jackknife], axis=1),
    }
    return Measured(found, maxima, passing)


def _residuals(counts: np.ndarray, design: Design) -> np.ndarray:
    """[trial, column]: what the strata and covariates leave of the counts."""
    own = counts[design.rows]
    return np.asarray(own - design.fixed.T @ (design.fixed @ own))


def _alternate(design: Design) -> np.ndarray:
    """bool [trial]: every other trial of each class and stratum."""
    order = np.argsort(combine([design.strata, design.codes]), kind="stable")
    return np.asarray(np.argsort(order) % 2 == 0)
