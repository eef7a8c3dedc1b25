"""The methods paragraph of `selectivity`."""

from collections.abc import Mapping
from typing import Any

from ...core.trials import describe_trials
from ...text import counted, joined
from ...wording.columns import noun
from ...wording.literature import cite
from .fields import SelectivityFields
from .measuring import STRETCHES


def describe_selectivity(fields: SelectivityFields, facts: Mapping[str, Any]) -> str:
    sentences = [describe_trials(fields, facts)]
    if fields.window_ms is not None:
        sentences.append(
            f"Spikes were counted in windows of {fields.window_ms:g} ms, every {fields.step_ms:g} ms."
        )
    sentences += _measure_sentences(fields, facts)
    if silent := facts["silent_units"]:
        sentences.append(f"Units with no spike in the range ({silent:,}) were counted as not selective.")
    sentences += _test_sentences(fields, facts) if facts["nulls"] else ["No significance test was run."]
    if fields.versus:
        sentences.append(
            f"Selectivity for {noun(fields.versus)} was measured separately. {facts['versus_methods']}"
        )
    return " ".join(sentences)


def measure_text(fields: SelectivityFields, facts: Mapping[str, Any]) -> str:
    return " ".join(_measure_sentences(fields, facts))


def _measure_sentences(fields: SelectivityFields, facts: Mapping[str, Any]) -> list[str]:
    label, strata = noun(fields.label), joined(map(noun, fields.balance_over or ()))
    measures = {
        "auroc": "the area under the ROC curve of its counts, without cross-validation",
        "omega_squared": f"the share of its counts' variance that {label} explained, as ω² "
        + cite("Olejnik and Algina, 2003"),
        "partial_r2": f"the partial R² of {label} in a least-squares model of its counts that also held "
        f"{joined(map(noun, fields.covariates or ()))}, numbers as slopes and other columns as categories",
    }
    sentences = [f"A unit's selectivity for {label} was {measures[facts['measure']]}."]
    if fields.balance_over:
        pooling = "Each combination had its own intercept."
        if facts["measure"] == "auroc":
            pooling = "All such pairs were pooled, as in a grand choice probability "
            pooling += f"{cite('Britten et al., 1996')}."
        sentences += [
            f"Only trials with the same {strata} were compared (for a measurement, the same quartile).",
            pooling,
        ]
    return sentences


def _test_sentences(fields: SelectivityFields, facts: Mapping[str, Any]) -> list[str]:
    nulls = joined(f"{fields.permutations:,} {name}s" for name in facts["nulls"])
    statistic = (
        "The partial R²"
        if fields.covariates
        else "The share of the variance of the counts' ranks that the classes explained"
    )
    within = (
        ", within the values of any discrete column held fixed"
        if fields.balance_over or fields.covariates
        else ""
    )
    sentences = [
        f"{statistic} was tested against {nulls} of the labels{within}, and corrected over each unit's "
        f"windows by the maximum statistic {cite('Nichols and Holmes, 2002')}."
    ]
    if len(facts["nulls"]) > 1:
        sentences.append(
            f"These nulls preserve slow drift {cite('Harris, 2020')}; the larger p was reported."
        )
    groups = f" and over the values of {noun(fields.by)}" if fields.unit_column else ""
    sentences += [
        "A unit was called selective at p ≤ 0.05. The number of selective units was tested against the same "
        "number in the permutations, each of which served all units of a session, with correction by the "
        f"maximum standardised count over windows{groups}.",
        "A unit was named the most selective only if it passed after correction over all units, and exceeded "
        f"every other unit in a two-sided jackknife t test over {STRETCHES} consecutive stretches of trials.",
    ]
    if facts.get("sessions", 1) > 1:
        sentences.append("Counts were summed over sessions, so the inference is about these recordings.")
    if untested := facts["untested_sessions"]:
        sentences.append(f"We did not count {counted(untested, 'session')} whose labels allowed no test.")
    return sentences
