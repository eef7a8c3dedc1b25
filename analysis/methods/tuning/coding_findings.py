"""What `information` and `discrimination` say. Only `information` and `best` are claims."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...stats.claims import claim, winner
from ...stats.finding import Finding, described
from ...text import counted
from ...wording.columns import noun
from ...wording.numbers import rounded
from .comparison import Comparison
from .fields import StimulusRequest
from .held_out import HeldOut
from .population import Population
from .readouts import DISCRIMINATORS
from .wording import at_stimulus, extent, step_text, stimulus_text

_LIKELIEST = DISCRIMINATORS[0]
_two_digits = partial(rounded, digits=2)


def information_finding(population: Population, groups: Mapping[str, HeldOut]) -> Finding:
    """That the rates of all the units, taken together, depend on the stimulus."""
    rows, label = (
        np.concatenate([own.rows for own in groups.values()]),
        noun(population.responses.request.label),
    )
    observed = f"{population.tuned.sum():,} of {counted(len(rows), 'unit')} counted as tuned"
    return claim(f"the rates carry information about {label}", population.test.of_units(rows), observed)


def best_group_finding(
    place: str, groups: Mapping[str, HeldOut], table: pd.DataFrame, comparison: Comparison
) -> Finding:
    """That one group has the most information per recorded unit at the compared stimulus, `place`."""
    means = pd.Series({group: own.mean() for group, own in comparison.means.items()})
    leader, *rivals = means.sort_values(ascending=False, kind="stable").index
    tests = {f"“{rival}”": comparison.evidence(leader, rival) for rival in rivals}
    observed = f"Fisher information {extent(table['information'], _two_digits)}"
    found = f"at {place}, “{leader}” has the most information per unit, {comparison.scope}"
    evidence = groups[leader].evidence
    if not evidence.passes and any(own.evidence.passes for own in groups.values()):
        # Another group is informative, so all that fails is the leader's claim to be the best.
        return claim("one group is best", evidence, observed)
    return winner("group", f"“{leader}”", evidence, tests, observed, found)


def measure_findings(
    request: StimulusRequest, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]
) -> dict[str, Finding]:
    """What the threshold, linear Fisher information and Chernoff distances come to, over the groups."""
    place, units = at_stimulus(request, facts["stimulus"]), counted(facts["matched_units"], "unit")
    thresholds, linear = tables["groups"]["threshold"], tables["linear_fisher"]
    threshold = f"no threshold at {place}, for lack of measurable information"
    if len(known := thresholds.dropna()):
        threshold = f"at {place}, the threshold of {units} is {extent(known, partial(step_text, request))}"
        if len(known) < len(thresholds):
            threshold += f"; {len(thresholds) - len(known)} of {len(thresholds)} groups without one"
    trials = "linear Fisher information needs more than 4 trials of two neighbouring stimuli together"
    if len(linear):
        means = extent(linear.groupby("group")["information"].mean(), _two_digits)
        together = counted(linear["units"].iloc[0], "unit")
        trials = f"measured on trials, the information of {together} averages {means}"
    distance = _two_digits(tables["chernoff"]["distance"].median())
    return {
        "threshold": described(threshold),
        "linear": described(trials),
        "chernoff": described(f"the median Chernoff distance between two stimuli is {distance}, for {units}"),
        "distances": described(
            f"distances from {stimulus_text(request, facts['nearest_stimulus'])} to every stimulus"
        ),
    }


def discrimination_findings(
    request: StimulusRequest, size: int, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]
) -> dict[str, Finding]:
    """What the simulated observers achieve, as a range over the groups."""
    step = partial(step_text, request)

    def errors(table: str, against: str, at: float) -> pd.DataFrame:
        rows = tables[table][tables[table]["against"] == against]
        return rows[rows[against] == at].pivot_table("error", "group", "readout")

    smallest, largest = tables["discrimination"]["step"].min(), tables["estimation"]["size"].max()
    usual, hardest = errors("discrimination", "size", size), errors("discrimination", "step", smallest)
    estimated = errors("estimation", "size", largest)
    d_prime = tables["d_prime"].groupby("readout")["d_prime"].mean()
    d_prime /= d_prime["theory"] or np.inf
    by_stimulus = (
        tables["estimation"]
        .query("against == 'stimulus'")
        .pivot_table("error", ["group", "stimulus"], "readout")
    )
    typical = by_stimulus.median()
    percent = "{:.1%}".format
    texts = {
        "size": f"{size} simulated cells confuse stimuli {step(facts['step'], 3)} apart on "
        f"{extent(usual[_LIKELIEST], percent)} of trials; theory says {extent(usual['theory'], percent)}",
        "step": f"at a step of {step(smallest)}, {size} simulated cells err on "
        f"{extent(hardest[_LIKELIEST], percent)} of trials",
        "d_prime": f"fitted d′ is {d_prime[_LIKELIEST]:.0%} of theory for maximum likelihood, and "
        f"{d_prime['SVM']:.0%} for the SVM",
        "estimation": f"{largest} simulated cells estimate {at_stimulus(request, facts['stimulus'])} "
        f"to within {extent(estimated[_LIKELIEST], step)}",
        "range": f"the median {'angular ' if request.period else ''}error is {step(typical[_LIKELIEST])} for "
        f"maximum likelihood, and {step(typical['optimal linear'])} for the linear estimate",
    }
    return {name: described(text) for name, text in texts.items()}
