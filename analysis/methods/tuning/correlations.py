"""Correlations between the fitted parameters, tested against what fitting alone would produce."""

from itertools import combinations

import numpy as np
import pandas as pd

from ...stats.corrections import holm
from ...stats.paired import spearman
from ...wording.literature import cite
from .curves import curve_rates, fit_curves
from .gaussian import PARAMETERS
from .population import Population

FEWEST_TO_TEST = 10  # with fewer units, a rank correlation is far from normal
_FEWEST_SIMULATED, _MOST_SIMULATED = 150, 1000
_COLUMNS = ["group", "first", "second", "rho", "p", "units", "rho_held_out", "rho_null", "p_corrected"]


def correlated_parameters(period: float) -> tuple[str, ...]:
    """A peak on a circle has no rank."""
    return tuple(name for name in PARAMETERS if not (period and name == "peak"))


def correlation_table(population: Population, rng: np.random.Generator) -> pd.DataFrame:
    """Correlate each two parameters over each group's tuned units.

    The errors of one fit are correlated: a baseline that is too low goes with an amplitude that is too high.
    So the test takes the two parameters from different halves of the trials, and compares their correlation
    with that of simulated cells whose parameters are independent.

    Parameters
    ----------
    population : Population
    rng : Generator

    Returns
    -------
    DataFrame
        `rho` and `p` are Spearman's, of the plain fits. `p_corrected` tests `rho_held_out` against both 0 and
        `rho_null`, with Holm's correction over the table.
    """
    responses, rows = population.responses, []
    halves_hz = responses.halves_hz(0)
    for group, members in population.members("gaussian").items():
        # A dip's high baseline follows from its negative amplitude, so only bumps are tested.
        bumps = members[population.parameters[members, 0] > 0]
        recorded = _fit_halves(population, halves_hz[:, bumps])
        is_testable = recorded.shape[1] >= FEWEST_TO_TEST
        simulated = _independent_cells(population, bumps, rng) if is_testable else recorded[:, :0]
        for names in combinations(correlated_parameters(responses.scale.period), 2):
            first, second = map(PARAMETERS.index, names)
            rho, p = spearman(*population.parameters[members][:, [first, second]].T)
            plain = rho, p if len(members) >= FEWEST_TO_TEST else np.nan, len(members)
            rows.append((group, *names, *plain, *_test(recorded, simulated, first, second)))
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"p_corrected": float})
    is_tested = table["p_corrected"].notna()
    table.loc[is_tested, "p_corrected"] = holm(table.loc[is_tested, "p_corrected"])
    return table


def describe_correlations(tests: int) -> str:
    """Sentences for a paper's methods."""
    return (
        "Spearman correlations between two parameters took each from a different half of the trials. They "
        "were tested against zero and against simulated cells with independent parameters and the same "
        f"noise, by a normal approximation, and corrected over {tests} tests {cite('Holm, 1979')}."
    )


def _fit_halves(population: Population, halves_hz: np.ndarray) -> np.ndarray:
    """[2, cell, parameter], of the cells that have a peak in both halves."""
    responses = population.responses
    fits = np.array([fit_curves(responses.positions, half, responses.scale.period)[0] for half in halves_hz])
    return np.asarray(fits[:, np.isfinite(fits).all(axis=(0, 2))])


def _independent_cells(population: Population, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`_fit_halves` of simulated cells that take each parameter from another unit, and pass the R² rule."""
    responses, period, order = (
        population.responses,
        population.responses.scale.period,
        population.responses.along_axis,
    )
    count = np.clip(4 * len(rows), _FEWEST_SIMULATED, _MOST_SIMULATED)
    parameters = np.column_stack([rng.choice(column, count) for column in population.parameters[rows].T])
    # The variance of a mean rate grows with the rate, by a factor that each unit's own trials give.
    variances = np.nansum(responses.standard_error_hz()[rows] ** 2, axis=1)
    spike_hz = 2 * rng.choice(variances / np.nansum(responses.mean_hz()[rows], axis=1), (count, 1)).clip(1e-6)
    rates_hz = curve_rates(parameters, responses.positions[order], period).clip(0)
    halves_hz = (spike_hz * rng.poisson(rates_hz / spike_hz, (2, *rates_hz.shape)))[..., np.argsort(order)]
    fits, r2 = fit_curves(responses.positions, halves_hz.mean(axis=0), period)
    return _fit_halves(population, halves_hz[:, (r2 > population.fields.min_r2) & (fits[:, 0] > 0)])


def _test(recorded: np.ndarray, simulated: np.ndarray, first: int, second: int) -> tuple[float, float, float]:
    """The correlation across halves in both sets, and the two-sided p of what the first has beyond."""
    from scipy.special import ndtr

    rho, null = (
        float(np.mean([spearman(fits[half, :, first], fits[1 - half, :, second])[0] for half in (0, 1)]))
        for fits in (recorded, simulated)
    )
    if simulated.shape[1] < FEWEST_TO_TEST:
        return rho, null, np.nan
    beyond = np.maximum(abs(rho) - np.maximum(np.sign(rho) * null, 0), 0)
    error = np.sqrt(1 / (recorded.shape[1] - 1) + 1 / (simulated.shape[1] - 1))
    return rho, null, float(2 * ndtr(-beyond / error))
