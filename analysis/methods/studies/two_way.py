"""The two-way ANOVA of scores, over subjects where it can be, and what it finds."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ...stats import anova
from ...stats.claims import Evidence, claim, least_p
from ...stats.corrections import bonferroni
from ...stats.finding import Finding
from ...stats.permutation import ALPHA
from ...text import counted, joined
from ...wording.literature import cite
from .ranking import FEWEST_REPLICATES, Replicate, scope_of
from .summaries import compared_column


def anova_tables(
    points: pd.DataFrame, first: str, second: str, replicate: Replicate
) -> dict[str, pd.DataFrame]:
    """A two-way ANOVA, and the t tests that follow it.

    Parameters
    ----------
    points : DataFrame
        With the columns `session`, `subject`, `group`, the two factors and those of `score_columns`.
    first, second : str
        The factors. Each group is tested on its own, unless `second` is "group".
    replicate : {"subject", "session"}
        Subjects' means are the replicates only if every group that can be tested has three.

    Returns
    -------
    dict of str to DataFrame
        `anova` and `follow_ups`, with `p_corrected` over all groups; empty if no group can be tested.
    """
    column = compared_column(points)
    parts = {"all": points} if second == "group" else dict(iter(points.groupby("group", sort=False)))
    over, testable = "session", _testable(parts, "session", first, second, column)
    if replicate == "subject" and (points["subject"] != "").all():
        by_subject = _testable(parts, "subject", first, second, column)
        enough = all(scores["session"].nunique() >= FEWEST_REPLICATES for scores in by_subject.values())
        if by_subject and enough and by_subject.keys() >= testable.keys():
            over, testable = "subject", by_subject
    effects, follow_ups = [], []
    for group, scores in testable.items():
        used = parts[group][parts[group][over].isin(scores["session"])]
        sizes = {"sessions": used["session"].nunique(), "subjects": len(set(used["subject"]) - {""})}
        table = anova.two_way_anova(scores).assign(effect=[first, second, f"{first} × {second}"])
        effects.append(table.assign(**sizes, over=over, group=group))
        follow_ups.append(anova.follow_ups(scores).rename(columns={"first": first}).assign(group=group))
    if not effects:
        return {}
    every_effect, every_test = (pd.concat(tables, ignore_index=True) for tables in (effects, follow_ups))
    return {
        "anova": every_effect.assign(p_corrected=bonferroni(every_effect["p_sphericity"])),
        "follow_ups": every_test.assign(p_corrected=bonferroni(every_test["p"])),
    }


def _testable(
    parts: Mapping[Any, pd.DataFrame], over: str, first: str, second: str, column: str
) -> dict[Any, pd.DataFrame]:
    """Each group's table as `stats.anova` takes it, where it can be tested."""
    tables = {}
    for group, part in parts.items():
        sessions = part.groupby(list(dict.fromkeys([over, "session", first, second])), sort=False)[
            column
        ].mean()
        means = sessions.groupby([over, first, second], sort=False).mean().rename("score")
        scores = anova.complete_sessions(means.rename_axis(["session", "first", "second"]).reset_index())
        if anova.is_testable(scores):
            tables[group] = scores
    return tables


def anova_scope(tables: Mapping[str, pd.DataFrame]) -> str:
    points = tables["points"]
    return scope_of(points["subject"], points["session"].nunique(), tables["anova"]["over"].iloc[0])


def anova_findings(
    tables: Mapping[str, pd.DataFrame], nouns: Mapping[str, str], obstacle: str = ""
) -> dict[str, Finding]:
    """The findings `anova` and `follow_ups`, if there are those tables. `nouns` name the two factors."""
    if "anova" not in tables:
        return {}
    effects, tests, scope = tables["anova"], tables["follow_ups"], anova_scope(tables)
    first, second = (nouns[factor] for factor in effects["effect"].iloc[:2])
    names = pd.Series([first, second, f"{first} × {second}"] * (len(effects) // 3))
    if effects["group"].nunique() > 1:
        names += " (" + effects["group"] + ")"
    found = joined(names[effects["p_corrected"] <= ALPHA], 4)
    differing = f"{(tests['p_corrected'] <= ALPHA).sum()} of {counted(len(tests), 'comparison')}"
    return {
        "anova": claim(
            f"the score depends on {first} or {second}, {scope}",
            Evidence(least_p(effects["p_corrected"].to_numpy()), obstacle),
            "",
            f"the score depends on {found}, {scope}",
        ),
        "follow_ups": claim(
            f"{second} matters at any one {first}, {scope}",
            Evidence(least_p(tests["p_corrected"].to_numpy()), obstacle),
            "",
            f"{second} matters in {differing}, {scope}",
        ),
    }


def anova_facts(tables: Mapping[str, pd.DataFrame], nouns: Mapping[str, str]) -> dict[str, Any]:
    """What `describe_anova` and the figures need."""
    if "anova" not in tables:
        return {}
    factors = {factor: nouns[factor] for factor in tables["anova"]["effect"].iloc[:2]}
    return {"anova_factors": factors, "anova_over": tables["anova"]["over"].iloc[0]}


def describe_anova(facts: Mapping[str, Any]) -> list[str]:
    """Sentences for a paper's methods; none if no ANOVA ran."""
    if "anova_over" not in facts:
        return []
    first, second = facts["anova_factors"].values()
    replicates = "the animals' mean scores" if facts["anova_over"] == "subject" else "sessions"
    return [
        f"A two-way ANOVA with repeated measures tested {first}, {second} and their interaction over "
        f"{replicates}, with a correction for sphericity {cite('Greenhouse and Geisser, 1959')}.",
        f"At each {first}, the levels of {second} were compared by paired t tests, or by Welch's where "
        "they were independent. Both sets of tests had Bonferroni's correction.",
    ]
