"""What `tuning` says of the population and of one unit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...errors import InputError
from ...stats.claims import Evidence, claim
from ...stats.finding import Finding, described
from ...text import as_text, counted
from ...wording.columns import noun
from ...wording.units import unit_text
from .correlations import FEWEST_TO_TEST
from .fields import StimulusRequest
from .population import FEWEST_CELLS, Population
from .stimuli import to_axis
from .von_mises import widest
from .wording import step_text, stimulus_text


def tuning_findings(population: Population, tables: Mapping[str, pd.DataFrame]) -> dict[str, Finding]:
    """A finding for each card of the page, the headline first."""
    responses, fits = population.responses, tables["fits"]
    request, row = responses.request, _best_row(fits)
    findings = {
        "tuned": _tuned(population),
        "unit": _unit(request, responses.stimuli.tolist(), fits.iloc[row], "p_corrected"),
        "parameters": _parameters(request, fits[fits["tuned"]]),
        "correlated": _correlated(tables["correlations"]),
    }
    if population.components is not None:
        count, errors = len(population.components.shapes), tables["component_errors"]
        share, best = errors["variance_share"][count], int(errors["held_out_error"].argmin())
        findings["components"] = described(
            f"the model keeps {counted(count, 'component')}, with {share:.1%} of the variance"
        )
        findings["errors"] = described(f"held-out error is least with {counted(best, 'component')}")
    if "synthetic" in tables:
        findings["synthetic"] = described(
            f"{counted(len(tables['synthetic']), 'synthetic cell')}, beside the tuned units"
        )
    return findings


def shown_row(result: Result[Any]) -> int:
    """The row of the unit that the Request names, or else of the one that is most surely tuned."""
    if (wanted := result.request.unit) is None:
        return _best_row(result.table)
    rows = np.flatnonzero(result.table["name"] == as_text(wanted))
    if not len(rows):
        raise InputError(f"unit: '{wanted}' is not among the units shown. Click a row of the heatmap.")
    return int(rows[0])


def unit_finding(result: Result[Any]) -> Finding:
    """Of the unit shown. One that the page picked is corrected over all the units."""
    if result.request.unit is None:
        return result.findings["unit"]
    return _unit(result.request, result.facts["classes"], result.table.iloc[shown_row(result)], "p")


def area_finding(result: Result[Any]) -> Finding:
    request, name = result.request, result.table["name"].iloc[shown_row(result)]
    return described(f"rates of {unit_text(name)} by {noun(request.label)} and {noun(request.second_label)}")


def _best_row(fits: pd.DataFrame) -> int:
    return int(np.lexsort((-fits["r2"].fillna(-1), fits["p_corrected"].fillna(1), ~fits["tuned"]))[0])


def _tuned(population: Population) -> Finding:
    count, total = int(population.tuned.sum()), len(population.r2)
    label, evidence = noun(population.responses.request.label), population.test.of_units(np.arange(total))
    share, min_r2 = f"{count:,} of {counted(total, 'unit')}", population.fields.min_r2
    if not evidence.passes:
        fitted = f"{(population.r2 > min_r2).sum():,} of {counted(total, 'unit')} with R² above {min_r2:g}"
        return claim(f"the units are tuned to {label}", evidence, fitted)
    if not count:
        return claim(
            f"rates depend on {label}", evidence, f"{share} with R² above {min_r2:g} and a test passed"
        )
    return claim(f"{share} {'is' if count == 1 else 'are'} tuned to {label}", evidence, "")


def _unit(request: StimulusRequest, stimuli: Sequence[float], fit: pd.Series, p_column: str) -> Finding:
    name = unit_text(fit["name"])
    if np.isnan(fit["r2"]):
        return described(f"{name} was recorded with too few stimuli for a fit")
    if fit["amplitude"] == 0:
        return described(
            f"{name} {'has equal mean rates' if fit['baseline'] else 'is silent'} in this window"
        )
    evidence = Evidence.of_permutations(fit[p_column], request.permutations or 0)
    if request.permutations and np.isnan(fit[p_column]):
        evidence = Evidence(obstacle="the order or number of trials allows no test")
    quality = f"R² {fit['r2']:.2f}"
    if not evidence.is_testable:
        quality = f"the fit of {name} has {quality}"
    found = f"the rate of {name} depends on {noun(request.label)}, but the curve fits poorly"
    if fit["tuned"]:
        found = f"{name} {_shape(request, stimuli, fit)}"
        for index in ("osi", "dsi") if request.period else ():
            quality += f", {index.upper()} {fit[index]:.2f}" if np.isfinite(fit[index]) else ""
    return claim(f"{name} is tuned to {noun(request.label)}", evidence, quality, found)


def _shape(request: StimulusRequest, stimuli: Sequence[float], fit: pd.Series) -> str:
    """The peak and width. What lies at a limit of the stimuli is given as a bound."""
    verb = "peaks" if fit["amplitude"] > 0 else "dips"
    if not request.period and not stimuli[0] < fit["peak"] < stimuli[-1]:
        side, end = ("below", stimuli[0]) if fit["peak"] <= stimuli[0] else ("above", stimuli[-1])
        return f"{verb} at or {side} {stimulus_text(request, end, 6)}"
    positions, bound = to_axis(np.array(stimuli), request.axis), ""
    most = np.ptp(positions)
    if request.period:
        most = widest(request.period, peaks=2 if fit["opposite_amplitude"] else 1)
    if fit["width"] <= 1.001 * np.diff(positions).min() / 2:
        bound = "at most "
    elif fit["width"] >= 0.999 * most:
        bound = "at least "
    return (
        f"{verb} at {stimulus_text(request, fit['peak'], 3)}, width {bound}{step_text(request, fit['width'])}"
    )


def _parameters(request: StimulusRequest, tuned: pd.DataFrame) -> Finding:
    if tuned.empty:
        return described("no unit counts as tuned")
    width = step_text(request, tuned["width"].median())
    text = f"the median width of {counted(len(tuned), 'tuned unit')} is {width}"
    return described(f"{text}, and the median OSI {tuned['osi'].median():.2f}" if request.period else text)


def _correlated(table: pd.DataFrame) -> Finding:
    statement, tested = "any two parameters are correlated", table.dropna(subset="p_corrected")
    if table.empty:
        return described(f"models of the population need {FEWEST_CELLS} tuned units in a group")
    if tested.empty:
        reason = f"a test needs {FEWEST_TO_TEST} tuned units in a group, with repeated stimuli"
        return claim(statement, Evidence(obstacle=reason), "the fitted parameters, in pairs")
    best = tested.loc[tested["p_corrected"].idxmin()]
    where = "" if best["group"] == "all" else f" in “{best['group']}”"
    pair = f"{best['first']} and {best['second']}"
    found = f"{pair} are correlated{where} (held-out ρ = {best['rho_held_out']:.2f})"
    return claim(statement, Evidence(best["p_corrected"]), "", found)
