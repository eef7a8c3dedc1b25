"""How much the default decoders read from real recordings, beside three tuned scikit-learn peers each.

    SPIKELENS_RECORDINGS=FOLDER python benchmarks/accuracy.py [lda] [ridge]

All get the same counts and the same 10 contiguous folds. A score is balanced accuracy, or for a regression
R², pooled over folds.
"""

import os
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import BayesianRidge, LassoCV, LogisticRegressionCV, RidgeClassifierCV, RidgeCV
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import spikelens
from spikelens.analysis.data.references import open_data
from spikelens.analysis.features.selection import Selection, select
from spikelens.analysis.features.windows import Windows

FOLDS = 10


class Task(NamedTuple):
    data: str  # a pattern of session folders
    label: str
    start_ms: float
    stop_ms: float
    bins: int = 1
    sessions: slice = slice(None)
    choice: dict[str, Any] = {}  # noqa: RUF012


BRAIN_WIDE, CHARLIE, JACOB = "neuropixels-brain-wide/*", "prefrontal-two-step/c*", "prefrontal-two-step/j*"
REINFORCER = {"align": "reinforcer_time"}
TUNED_ON = [
    Task(BRAIN_WIDE, "contrast_right", 50, 150, sessions=slice(0, None, 3)),
    Task(BRAIN_WIDE, "feedback", 200, 400, sessions=slice(0, None, 3)),
    Task("auditory-tones", "frequency_hz", 0, 100, 10),
    Task("premotor-decision", "choice", 200, 400),
    Task(CHARLIE, "reward_code", 200, 400, choice=REINFORCER),
]
HELD_OUT = [
    Task(BRAIN_WIDE, "contrast_left", 100, 300, sessions=slice(1, None, 6)),
    Task(BRAIN_WIDE, "contrast_right", 200, 400, sessions=slice(2, None, 6)),
    Task("auditory-tones", "level_db", 0, 50, 2),
    Task("auditory-tones", "frequency_hz", 10, 60),
    Task("premotor-decision", "choice", 100, 400, 6),
    Task("premotor-decision", "reaction_ms", 100, 300, choice={"split": "median"}),
    Task(JACOB, "reward_code", 100, 600, 5, choice=REINFORCER),
    Task(CHARLIE, "side", -200, 200, 4, choice={"align": "choice_time"}),
    Task(
        "ferret-engagement/*", "stimulus", 0, 300, 3, slice(0, None, 2), {"classes": ["reference", "target"]}
    ),
]
REGRESSIONS = [
    Task(BRAIN_WIDE, "contrast_right", 50, 150, sessions=slice(0, None, 3)),
    Task(BRAIN_WIDE, "contrast_left", 100, 300, sessions=slice(1, None, 6)),
    Task("auditory-tones", "level_db", 0, 50, 2),
    Task("auditory-tones", "frequency_hz", 0, 100, 10),
    Task("premotor-decision", "reaction_ms", 100, 300),
    Task("premotor-decision", "reaction_ms", 0, 300, 6),
    Task(CHARLIE, "reward_code", 200, 400, choice=REINFORCER),
    Task(JACOB, "reaction_ms", 0, 300, 3),
]


def peers(classes: int) -> list[Any]:
    return [
        LinearDiscriminantAnalysis("lsqr", shrinkage="auto", priors=np.full(classes, 1 / classes)),
        LogisticRegressionCV(
            Cs=np.logspace(-4, 1, 6), cv=3, class_weight="balanced", scoring="balanced_accuracy"
        ),
        RidgeClassifierCV(np.logspace(-1, 5, 13), class_weight="balanced"),
    ]


def sessions_of(task: Task, recordings: Path) -> list[tuple[np.ndarray, Selection]]:
    """Each session's counts [trial, feature], and its trials."""
    bins = Windows.bins(task.start_ms, task.stop_ms, (task.stop_ms - task.start_ms) / task.bins)
    found = []
    for folder in sorted(recordings.glob(task.data))[task.sessions]:
        selection = select(open_data(folder).load(), label=task.label, **task.choice)
        found.append((selection.counts(bins).reshape(len(selection.rows), -1), selection))
    return found


def scores(counts: np.ndarray, selection: Selection, classifier: str) -> list[float]:
    """Each peer's, then ours with a shrinkage of 0.1, then ours by default."""
    if classifier == "ridge":
        labels, score = np.asarray(selection.classes, float)[selection.codes], r2_score
        estimators = [RidgeCV(np.logspace(-1, 6, 15)), BayesianRidge(), LassoCV(alphas=20, eps=0.01, cv=3)]
    else:
        labels, score, estimators = selection.codes, balanced_accuracy_score, peers(len(selection.classes))
    fold = np.arange(len(labels)) * FOLDS // len(labels)
    of_peers = [
        cross_val_predict(make_pipeline(StandardScaler(), peer), counts, labels, cv=PredefinedSplit(fold))
        for peer in estimators
    ]
    ours = [
        spikelens.decode_timecourse(counts[..., None], labels, classifier, folds=fold, permutations=0, **own)
        for own in ({"shrinkage": 0.1}, {})
    ]
    return [score(labels, each) for each in of_peers] + [each.scores[0] for each in ours]


def print_table(classifier: str, peer_names: str, groups: dict[str, list[Task]], recordings: Path) -> None:
    def print_row(name: str, row: np.ndarray) -> None:
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in row)} |", flush=True)

    print(f"\n| Task | {peer_names} | Ours, `shrinkage` 0.1 | Ours |\n|---|---|---|---|---|---|")
    for name, tasks in groups.items():
        rows = []
        for task in tasks:
            rows.append(
                np.mean([scores(*each, classifier) for each in sessions_of(task, recordings)], axis=0)
            )
            window = f"{task.start_ms}…{task.stop_ms} ms" + (f", {task.bins} bins" if task.bins > 1 else "")
            print_row(f"`{task.data}`, `{task.label}`, {window}", rows[-1])
        print_row(f"**{name}**", np.mean(rows, axis=0))


def main(recordings: Path, classifiers: list[str]) -> None:
    warnings.simplefilter("ignore")  # the peers warn of constant features and coming defaults
    if "lda" in classifiers:
        groups = {
            "Mean of the tasks the rule was chosen on": TUNED_ON,
            "Mean of the tasks held out": HELD_OUT,
        }
        print_table("lda", "LDA | Logistic | Ridge", groups, recordings)
    if "ridge" in classifiers:
        print_table("ridge", "Ridge | Bayesian ridge | Lasso", {"Mean": REGRESSIONS}, recordings)


if __name__ == "__main__":
    if folder := os.environ.get("SPIKELENS_RECORDINGS"):
        main(Path(folder), sys.argv[1:] or ["lda", "ridge"])
    else:
        print("Set SPIKELENS_RECORDINGS to the folder of real recordings.")
