"""An atlas, as sentences for a paper's methods."""

from collections.abc import Mapping
from typing import Any

from ...core.problem.description import describe_decoding
from ...stats.subjects import RESAMPLES
from ...text import counted, joined
from ...wording.columns import noun
from ...wording.literature import cite
from .comparison import FEWEST_SUBJECTS
from .fields import AtlasRequest, timecourse_of


def describe_atlas(request: AtlasRequest, facts: Mapping[str, Any]) -> str:
    by_label = facts["by_label"]
    folds = joined(dict.fromkeys(own["folds"] for own in by_label.values()))
    decoding = {"metric_title": facts["metric_title"], "folds": folds}
    labels = [_label_text(label, by_label[label]) for label in request.label_names if label in by_label]
    sentences = [
        f"{'Each session' if facts['sessions'] > 1 else 'The session'} was decoded on its own, for "
        f"{joined(labels, len(labels))}.",
        describe_decoding(timecourse_of(request, request.label_names[0]), decoding),
        *_group_sentences(request),
    ]
    resampled = f"Intervals of 95% came from {RESAMPLES:,} resamplings"
    if facts["subjects"] > 1:
        sentences.append(
            f"Scores were averaged over each animal's sessions and then over animals. {resampled} of "
            f"animals, and of sessions within them {cite('Saravanan et al., 2020')}."
        )
    elif facts["sessions"] > 1:
        sentences.append(f"Scores were averaged over sessions. {resampled} of them.")
    if nulls := [own["nulls"] for own in by_label.values() if own["nulls"]]:
        sentences += _test_sentences(max(nulls, key=len), facts["sessions"] > 1)
    return " ".join(sentences)


def _label_text(label: str, facts: Mapping[str, Any]) -> str:
    rules = {"median": "split at its median", "quartiles": "its outer quartiles"}
    if facts["split"] is None:
        return f"{noun(label)} ({counted(len(facts['classes']), 'class', 'classes')})"
    return f"{noun(label)} ({rules.get(facts['split']) or 'split at ' + format(facts['split'], 'g')})"


def _group_sentences(request: AtlasRequest) -> list[str]:
    sentences, whose = [], f"Each {noun(request.by)}'s units" if request.unit_column else "The units"
    if request.unit_count:
        sentences.append(
            f"{whose} were dealt into disjoint sets of {request.unit_count}, whose scores were averaged."
        )
    elif request.unit_column:
        sentences.append(f"{whose} were decoded together.")
    if request.unit_column:
        sentences.append(
            f"One with fewer than {counted(request.units_needed, 'unit')} in a session was left out of it."
        )
    if request.split_by:
        sentences.append(f"Each value of {noun(request.split_by)} was analysed apart.")
        if request.match_blocks:
            sentences.append("Any blocks of one session were matched in units, and in trials of each class.")
    return sentences


def _test_sentences(nulls: str, is_study: bool) -> list[str]:
    larger = ", and the larger p is reported" if " and " in nulls else ""
    sentences = [f"The whole cross-validation was rerun for {nulls} of the labels{larger}."]
    if is_study:
        sentences.append(
            "Each session had its own permutations, and the study's null was the same mean of each session's "
            "k-th permutation. A session in which a label could not be told from time was left out of it."
        )
    sentences += [
        "Each score was standardised together with its permutations, and p was corrected by each "
        f"permutation's maximum over all labels, groups and windows {cite('Nichols and Holmes, 2002')}.",
        "An onset is the end of the first window of a sustained significant run.",
    ]
    if is_study:
        sentences += [
            "An effect counted as seen in an animal if that animal's sessions alone passed the same test.",
            "Groups or labels were ranked by their mean score above chance after the event. The leader was "
            f"compared with each other one {cite('Hung and Fithian, 2019')} by a two-sided t test over "
            f"animals, or over sessions with fewer than {FEWEST_SUBJECTS} animals: paired within the "
            "sessions that held both, and otherwise Welch's.",
        ]
    return sentences
