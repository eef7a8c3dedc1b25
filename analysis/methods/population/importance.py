"""Which units, and which groups of them, carry the label."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import settings
from ...core import options
from ...core.context import Context
from ...core.fields.decoding import DecodingRequest
from ...core.fields.windows import BinFields
from ...core.params import param
from ...core.problem.decoder import is_linear
from ...core.problem.description import describe_decoding
from ...core.problem.prepare import prepare
from ...core.problem.problem import Problem
from ...core.problem.reading import counted_windows, read_features, unused_time_notes
from ...core.registry import register
from ...core.result import Result
from ...core.trials import with_saved_view
from ...data.session import Session, find_column
from ...decoding.classifiers.svm import noting_unfinished_fits
from ...decoding.contributions import Contributions, contributions
from ...decoding.validation import cross_validate, null_maxima
from ...features.matrix import Features
from ...features.selection import Selection
from ...stats.claims import claim
from ...stats.finding import Finding, described
from ...text import counted
from ...wording.columns import noun
from ...wording.literature import cite
from ...work import stage
from .decode import Decode
from .findings import decodable_statement, decoding_name, evidence_of
from .group_ranking import best_group, standard_errors, with_intervals
from .training_test import describe_training_test, within_training
from .unit_groups import MOST_GROUPS, MatchedGroups, group_units


@register
class Importance(BinFields, DecodingRequest):
    """Which units carry the label, and which brain areas at equal numbers of units."""

    analysis = "importance"
    scope = "any"

    unit_column: str | None = param(
        None,
        "Group units by",
        "The units column whose groups are compared; `area`, if there is one.",
        options=options.unit_columns,
        resets=("unit_count",),
        empty="none",
    )
    unit_count: int | None = param(
        None,
        "Units per group",
        "How many units are drawn from each group; by default as many as the smallest of ten or more has.",
        ge=1,
        le=100_000,
        empty="matched",
    )
    subsets: int = param(20, "Subsets", "Random draws from each group.", ge=1, le=1000, place="folded")

    def resolve(self, context: Context) -> Self:
        session = context.session
        request = with_saved_view(self, session)
        decode = request.recast(Decode).resolve(context).recast(type(self))
        column = request.unit_column or _usual_column(session)
        column = column and find_column(session.units, column, "unit_column")
        return decode.replace(unit_column=column, unit_count=request.unit_count, subsets=request.subsets)

    def idle_fields(self, context: Context) -> set[str]:
        return super().idle_fields(context) | (set() if self.unit_column else {"unit_count", "subsets"})

    def compute(self, context: Context) -> Result[Any]:
        return measure_importance(self, context)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = (
            " A unit's activation pattern was its held-out correlation with the decoder's output "
            f"{cite('Haufe et al., 2014')}, and its loss the fall in score when its held-out activity was "
            "replaced by its training mean."
        )
        text = describe_training_test(facts) + text
        if "matched_units" not in facts:
            return describe_decoding(self, facts) + text
        group = noun(self.unit_column)
        text += (
            f" Each {group} was decoded from up to {self.subsets} random subsets of "
            f"{counted(facts['matched_units'], 'unit')}, and their mean score is reported. Its standard "
            f"error came from a jackknife over units {cite('Efron and Stein, 1981')}, together with the "
            "sampling error of the tested trials."
        )
        if facts["nulls"]:
            text += (
                f" A best {group} was named only if it beat chance, corrected over all of them by each "
                "permutation's highest mean, and every other one in a two-sided Welch test "
                f"{cite('Hung and Fithian, 2019')}."
            )
        return describe_decoding(self, facts) + text


def measure_importance(request: Importance, context: Context) -> Result[Importance]:
    """Measure each unit's part in a decoding, and decode each group of units at equal numbers of units.

    Parameters
    ----------
    request : Importance
        A resolved Request.
    context : Context
        Gives the data, and receives the tables as they are finished.

    Returns
    -------
    Result
        The tables `units` and `patterns`; with a `unit_column`, also `groups` and `subsets`.

    References
    ----------
    Haufe et al. (2014), NeuroImage 87:96–110, for activation patterns.
    """
    problem, units = _prepare_with_units(request, context)
    values, nulls, notes = problem.features.values, problem.nulls, problem.notes
    notes += unused_time_notes(request, counted_windows(request))
    settings.CELLS.check(values.shape[2] ** 2, "Features × features", "Use longer bins or fewer units")
    members = np.unique(problem.features.units)[:, None] == problem.features.units
    groups, filters = group_units(units.pop("group"))
    in_group = (groups.codes == np.arange(len(groups.categories))[:, None])[:, members.argmax(axis=0)]
    linear = is_linear(request)
    with stage("Taking each unit away", 0, 0.2), noting_unfinished_fits(notes):
        score = cross_validate(values, problem.plans, problem.decoder).scores
        found = contributions(values, problem.plans, problem.decoder, np.r_[members, in_group], linear)
    if len(groups.categories):
        units["group"] = pd.Series(groups).astype("str")
    tables = _unit_tables(units, members, found, problem.facts["classes"])
    facts: dict[str, Any] = {
        **problem.facts,
        "score": float(score[0]),
        "p": None,
        "group_filters": filters,
    }

    def so_far() -> Result[Importance]:
        return Result(
            request, dict(tables), list(notes), dict(facts), findings=_findings(request, tables, facts)
        )

    context.publish(so_far)
    matched = None
    if len(groups.categories) and request.scale == "baseline":
        notes.append("Groups are not compared under baseline division. Choose zscore to compare them.")
    elif len(groups.categories):
        matched = MatchedGroups.draw(request, problem, groups, members, request.unit_count, request.subsets)
        notes += matched.notes
        with stage("Decoding each group", 0.2, 0.3), noting_unfinished_fits(notes):
            tables |= _group_tables(matched, groups, found.losses[len(units) :], facts["chance"])
        facts |= {"matched_units": matched.count, "threshold": None}
        context.publish(so_far)
        with stage("Estimating each group's interval", 0.3, 0.4), noting_unfinished_fits(notes):
            tables["groups"] = _with_intervals(tables["groups"], matched, request.metric_name)
        context.publish(so_far)
    least_p = 0.0
    if len(nulls):
        with stage("Testing against rearranged labels", 0.4, 0.5 if matched else 1):
            maxima = null_maxima(values, problem.design, nulls, problem.decoder)
        if facts["is_transfer"]:
            least_p = within_training(request.recast(Decode), context)["p"].iloc[0]
        facts["p"] = float(np.maximum(nulls.p_values(score, maxima)[0], least_p))
    if len(nulls) and matched:
        with stage("Testing each group", 0.5, 1):
            maxima = matched.null_maxima()
        tables["groups"] = tables["groups"].assign(
            p=np.maximum(nulls.p_values(tables["groups"]["score"].to_numpy(), maxima), least_p)
        )
        facts["threshold"] = nulls.threshold(maxima)
    return so_far()


def _findings(
    request: Importance, tables: dict[str, pd.DataFrame], facts: dict[str, Any]
) -> dict[str, Finding]:
    evidence = evidence_of(facts, np.nan if facts["p"] is None else facts["p"])
    observed = f"all units together score {facts['score']:.2f}"
    if not evidence.is_testable:
        observed = f"{decoding_name(request)} scores {facts['score']:.2f} from all units together"
    best = described("no groups of units were compared")
    if "low" in tables.get("groups", ()):
        best = best_group(tables["groups"], str(request.unit_column), facts)
    return {"decodable": claim(decodable_statement(request), evidence, observed), "best": best}


def _with_intervals(groups: pd.DataFrame, matched: MatchedGroups, metric: str) -> pd.DataFrame:
    problem, jackknife = matched.problem, matched.jackknife()
    tested = np.unique(problem.truth[problem.fold >= 0], return_counts=True)[1]
    errors = standard_errors(groups["score"].to_numpy(), jackknife, metric, tested)
    return with_intervals(groups, errors, np.array([each.shape[1] for each in jackknife]), metric)


def _prepare_with_units(request: Importance, context: Context) -> tuple[Problem, pd.DataFrame]:
    """The Problem, and a row for each unit that gives it features, in the order of `features.units`."""
    parts: list[pd.DataFrame] = []

    def read(selection: Selection) -> Features:
        features = read_features(request, selection)
        rows = _unit_rows(selection, request.unit_column).iloc[np.unique(features.units)]
        parts.append(rows.assign(session=selection.session.name))
        return features

    problem = prepare(request, context, read)
    units = pd.concat(parts, ignore_index=True)
    if units["unit"].dtype == object:  # ids of mixed types, which Parquet cannot store
        units["unit"] = units["unit"].astype(str)
    return problem, units if problem.selection is None else units.drop(columns="session")


def _usual_column(session: Session) -> str | None:
    """The area, or else the first column of names that sorts the units into a few groups."""
    units = session.units.drop(columns="unit").select_dtypes(exclude=["number", "bool"])
    few = [name for name in units if 1 < units[name].nunique() <= min(30, len(units) / 3)]
    areas = [name for name in units if name.casefold() == "area" and 1 < units[name].nunique() <= MOST_GROUPS]
    return next(iter(areas + few), None)


def _unit_rows(selection: Selection, column: str | None) -> pd.DataFrame:
    """The selection's units with their groups, and after them its LFP channels."""
    units = selection.session.units.iloc[selection.units]
    rows = pd.DataFrame({"unit": units["unit"], "group": units.get(column, np.nan)})
    channels = pd.DataFrame({"unit": [f"LFP {each}" for each in getattr(selection, "channels", ())]})
    return pd.concat([rows, channels]) if len(channels) else rows


def _unit_tables(
    units: pd.DataFrame, members: np.ndarray, found: Contributions, classes: list[Any]
) -> dict[str, pd.DataFrame]:
    """The tables `units` and `patterns`. A unit with several features gets the strongest one's pattern."""
    best = [own[np.abs(found.patterns[:, own]).max(axis=0).argmax()] for own in map(np.flatnonzero, members)]
    patterns, names = found.patterns[:, best].T, pd.Series(classes).array
    ranked = units.assign(
        pattern=np.abs(patterns).max(axis=1),
        prefers=names.take(patterns.argmax(axis=1)),
        loss=found.losses[: len(units)],
    )
    order = np.argsort(-ranked["pattern"].to_numpy(), kind="stable")
    by_class = units.iloc[np.repeat(order, len(classes))].reset_index(drop=True)
    by_class["class"], by_class["pattern"] = (
        names.take(np.tile(range(len(classes)), len(units))),
        patterns[order].ravel(),
    )
    if len(classes) < 2:  # a regression, where a unit rises or falls with the prediction
        ranked["prefers"] = np.where(patterns[:, 0] < 0, "low", "high")
    return {"units": ranked.iloc[order].reset_index(drop=True), "patterns": by_class}


def _group_tables(
    matched: MatchedGroups, groups: pd.Categorical, losses: np.ndarray, chance: float
) -> dict[str, pd.DataFrame]:
    scores, places = matched.scores(), groups.categories.get_indexer(matched.names)
    columns = {
        "group": matched.names,
        "units": groups.value_counts().to_numpy()[places],
        "score": [each.mean() for each in scores],
        "chance": chance,
        "p": np.nan,
        "loss": losses[places],
    }
    subsets = {
        "group": np.repeat(matched.names, [len(each) for each in scores]),
        "score": np.concatenate(scores),
    }
    return {"groups": pd.DataFrame(columns), "subsets": pd.DataFrame(subsets)}
