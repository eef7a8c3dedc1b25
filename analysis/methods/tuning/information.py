"""Fisher information, thresholds and Chernoff distances of groups of units, cross-validated and matched."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...data.session import Session
from ...text import counted, listing
from ...wording.literature import cite
from ...work import advance, stage
from .coding import compared_position, describe_cells, idle_coding_fields, position_facts, resampled_units
from .coding_findings import best_group_finding, information_finding, measure_findings
from .comparison import Comparison
from .defaults import idle_stimulus_fields, resolve_stimulus, second_labels
from .fields import CodingFields, PopulationFields, StimulusRequest
from .fisher import threshold, with_interval
from .gathering import describe_responses, gather_responses
from .held_out import HeldOut, describe_held_out, held_out_groups
from .linear_fisher import linear_fisher_table
from .population import Population, describe_fits, fit_population, population_result
from .responses import Responses
from .stimuli import difference
from .wording import at_stimulus

_CURVE_POINTS = 121


@register
class Information(CodingFields, PopulationFields, StimulusRequest):
    """How finely each group of units tells stimuli apart: Fisher information and Chernoff distance."""

    analysis = "information"

    matched_units: int | None = param(
        None,
        "Matched units",
        "Every group is scaled to this many recorded units; by default as many as the smallest has.",
        ge=1,
        le=1_000_000,
        empty="auto",
        place="folded",
    )
    linear_units: int | None = param(
        None,
        "Units per set",
        "How many units, recorded together, linear Fisher information is measured in. "
        "By default half the trials of a stimulus, and at most 20.",
        ge=1,
        le=2000,
        empty="auto",
        place="folded",
    )

    def resolve(self, context: Context) -> Self:
        return resolve_stimulus(self, context)

    def idle_fields(self, context: Context) -> set[str]:
        return idle_stimulus_fields(self, context) | idle_coding_fields(self)

    def compute(self, context: Context) -> Result[Self]:
        with stage("Fitting tuning curves", 0, 0.5):
            responses = gather_responses(self, context, self.by)
            population = fit_population(responses, self)
            groups, repeats, notes = held_out_groups(population, self.model)
        size = self.matched_units or min(len(own.rows) for own in groups.values())
        position, rng = compared_position(responses, self.stimulus), np.random.default_rng(self.seed)
        comparison = Comparison.of(responses, _by_unit(groups, position, self.window_s))
        with stage("Resampling units", 0.5, 0.8):
            tables, chernoff = _poisson_tables(population, groups, comparison, size, position, rng)
        with stage("Linear Fisher information", 0.8, 1):
            linear, linear_notes = linear_fisher_table(responses, self.linear_units, rng)
        tables |= {"linear_fisher": linear, "chernoff": chernoff}
        notes += [*linear_notes, *_other_label_notes(self, context.session)]
        nearest = np.abs(difference(responses.positions, position, responses.scale.period)).argmin()
        facts: dict[str, Any] = position_facts(responses, position) | {
            "nearest_stimulus": float(responses.stimuli[nearest]),
            "matched_units": size,
            "repeats": repeats,
            "compared_over": comparison.over if len(groups) > 1 else None,
        }
        findings = {"information": information_finding(population, groups)}
        if len(groups) > 1:
            place = at_stimulus(self, facts["stimulus"])
            findings = {"best": best_group_finding(place, groups, tables["groups"], comparison), **findings}
        return population_result(
            population, tables, notes, facts, findings | measure_findings(self, tables, facts)
        )

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            f"{describe_responses(self, facts)} {describe_fits(self, facts)} {describe_cells(self)} "
            f"{describe_held_out(facts)} Chernoff distances were cross-validated likewise. Both were "
            f"averaged over a group's units and scaled to {counted(facts['matched_units'], 'unit')}. The "
            f"threshold was 1/√J {cite('Seung and Sompolinsky, 1993')}"
        )
        text += ", given only for a group that passed the test of tuning." if self.permutations else "."
        if over := facts["compared_over"]:
            text += (
                f" The groups' tests were corrected by their maximum {cite('Nichols and Holmes, 2002')}. The "
                f"group with the most information at {at_stimulus(self, facts['stimulus'])} was compared "
                f"with each other group by a two-sided t test over {over}s, paired where the two shared at "
                f"least three and Welch's otherwise {cite('Hung and Fithian, 2019')}."
            )
        return text + (
            " Linear Fisher information was measured between neighbouring stimuli in disjoint sets of "
            "simultaneously recorded units, and corrected for the bias of finite trials "
            f"{cite('Kanitscheider et al., 2015')}."
        )


def _by_unit(groups: Mapping[str, HeldOut], position: float, window_s: float) -> pd.Series:
    """Each unit's Fisher information at one position, by its row."""
    x = np.array([position])
    return pd.concat([pd.Series(own.fisher(x, window_s)[:, 0], own.rows) for own in groups.values()])


def _poisson_tables(
    population: Population,
    groups: Mapping[str, HeldOut],
    comparison: Comparison,
    size: int,
    position: float,
    rng: np.random.Generator,
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables of Fisher information, and that of Chernoff distances, for `size` units of each group."""
    responses = population.responses
    fisher, chernoff, summaries, at_position = [], [], [], {}
    for index, (group, own) in enumerate(groups.items()):
        advance(index / len(groups))
        weights = size * resampled_units(responses, own.rows, rng)
        x = np.unique(np.r_[own.splits[0][0].grid(_CURVE_POINTS), position])
        information = weights @ own.fisher(x, responses.request.window_s)
        curve = _with_group(group, _fisher(responses.scale.values(x), information, own.has_information))
        place = int(np.searchsorted(x, position))
        at_position[group] = information[:, place]
        sizes = {"tuned": int(population.tuned[own.rows].sum()), "units": len(own.rows)}
        summaries.append(
            curve.iloc[[place]].assign(**sizes, p=np.nan if own.evidence.obstacle else own.evidence.p)
        )
        fisher.append(curve.sort_values("stimulus"))
        chernoff.append(_with_group(group, _chernoff(responses, own, weights)))
    stimulus = position_facts(responses, position)["stimulus"]
    tables = {
        "fisher": pd.concat(fisher, ignore_index=True),
        "groups": pd.concat(summaries, ignore_index=True).assign(stimulus=stimulus),
        "ratios": _ratios(at_position, comparison),
    }
    return tables, pd.concat(chernoff, ignore_index=True)


def _chernoff(responses: Responses, group: HeldOut, weights: np.ndarray) -> pd.DataFrame:
    """A row for each pair of stimuli.

    Resamples keep the whole group's α. The distance is at its maximum there, so α barely affects it.
    """
    by_first = group.chernoff(responses.positions, responses.request.window_s)
    rows = [with_interval(weights @ terms) for terms in by_first]
    firsts, seconds = responses.stimuli[np.array(np.triu_indices(len(responses.stimuli), 1))]
    columns = dict(zip(("distance", "low", "high"), np.hstack(rows), strict=True))
    return pd.DataFrame({"first": firsts, "second": seconds, **columns})


def _other_label_notes(request: Information, session: Session) -> list[str]:
    varied = [name for name in second_labels(session, request.label) if name not in (request.where or {})]
    if not varied:
        return []
    return [f"Rates are averaged over {listing(varied)}, which linear Fisher information counts as noise."]


def _with_group(group: str, table: pd.DataFrame) -> pd.DataFrame:
    table.insert(0, "group", group)
    return table


def _fisher(stimuli: np.ndarray, information: np.ndarray, has_information: bool) -> pd.DataFrame:
    """Information and threshold with their intervals, from `information[1 + resample, row]`.

    There is no threshold without evidence of information, or where its estimate is not above 0.
    """
    estimate, low, high = with_interval(information)
    table = {"stimulus": stimuli, "information": estimate, "low": low, "high": high}
    bounds = {"threshold": estimate, "threshold_low": high, "threshold_high": low}
    is_given = has_information & (estimate > 0)
    thresholds = {name: np.where(is_given, threshold(own.clip(0)), np.nan) for name, own in bounds.items()}
    return pd.DataFrame(table | thresholds)


def _ratios(information: Mapping[str, np.ndarray], comparison: Comparison) -> pd.DataFrame:
    """For each pair of groups, the larger information over the smaller; the top two come first."""
    ranked = sorted(information, key=lambda group: -information[group][0])
    rows = []
    for larger, smaller in combinations(ranked, 2):
        with np.errstate(divide="ignore", invalid="ignore"):  # a group without information gives ∞
            ratio = information[larger].clip(0) / information[smaller].clip(0)
        rows.append((larger, smaller, *with_interval(ratio), comparison.evidence(larger, smaller).p))
    return pd.DataFrame(rows, columns=["group", "against", "ratio", "low", "high", "p"])
