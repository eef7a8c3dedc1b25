"""From the sessions of a study to one pseudo-population."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.study import Study
from ..decoding.pseudo import PseudoDesign, joint_nulls
from ..errors import InputError
from ..features.matrix import Features, side_by_side
from ..features.selection import Selection
from ..stats.nulls import Nulls, make_nulls
from ..text import counted, listing
from ..work import advance, stage
from .design import DesignRequest
from .scoring import FOLDS
from .unit_pool import class_names, in_order, own_units

# What pseudo-trials must agree on beside the class: whether it trains, whether it is tested, the label to
# balance over, and the columns that the two filters list values of.
Setting = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class _Member:
    name: str
    selection: Selection
    conditions: list[tuple[Any, Setting]]  # each trial's class and setting


def pool_sessions(
    request: DesignRequest, study: Study, read: Callable[[Selection], Features]
) -> tuple[Features, PseudoDesign, Nulls, dict[str, Any], list[str]]:
    """The features, design, nulls, facts and notes of a study's pseudo-population."""
    if request.regresses or request.score_label or isinstance(request.folds, str):
        raise InputError(
            f"data: {study.name} is a study, and its pseudo-population cannot take a regression, "
            "score_label or folds from a column. Choose one session."
        )
    members, notes = _members(request, study)
    members, conditions, folds = _in_common(members, request.folds or FOLDS, notes)
    classes = in_order({name for name, _ in conditions})
    settings = sorted({setting for _, setting in conditions}, key=str)
    if len(classes) < 2:
        raise InputError(
            f"label: the sessions share fewer than two values of '{request.label}'. Choose another."
        )

    index = {pair: place for place, pair in enumerate(conditions)}
    pairs = np.array([(classes.index(name), settings.index(setting)) for name, setting in conditions])
    selections, codes, parts = [], [], []
    for member in members:
        places = np.array([index.get(pair, -1) for pair in member.conditions])
        shared = places >= 0
        selections.append(member.selection.keep_trials(shared, "of a kind that most sessions lack"))
        codes.append(pairs[places[shared]])
        parts.append(read(selections[-1]))
    features, sizes = side_by_side(parts), [len(each) for each in codes]
    groups = [request.groups(selection) for selection in selections]
    trainable, testable, strata = zip(*(setting[:3] for setting in settings), strict=True)
    design = PseudoDesign(
        session=np.repeat(np.arange(len(sizes)), sizes),
        labels=np.concatenate(codes)[:, 0],
        setting=np.concatenate(codes)[:, 1],
        groups=_joint_groups(groups, sizes),
        trainable=np.array(trainable),
        testable=np.array(testable),
        strata=pd.factorize(pd.Series(strata))[0] if request.balance_over else None,
        classes=len(classes),
        folds=folds,
        most_per_fold=request.pseudo_trials or None,
        repeats=request.repeats or 1,
        sampling=request.sampling(),
        feature_session=np.repeat(np.arange(len(parts)), [len(part.units) for part in parts]),
        shuffled_units=features.units if request.shuffle_noise else None,
    )
    nulls = [
        make_nulls(
            code[:, 0],
            request.permutations or 0,
            request.seed + number,
            ordered=selection.session.ordered,
            groups=group,
            strata=code[:, 1],
        )
        for number, (selection, code, group) in enumerate(zip(selections, codes, groups, strict=True))
    ]
    per_class = np.bincount(design.plans()[0].labels[0], minlength=len(classes))
    facts = {
        "trials": int(per_class.sum()),
        "units": sum(len(selection.units) for selection in selections),
        "classes": classes,
        "trials_per_class": per_class.tolist(),
        "events_ms": selections[0].facts()["events_ms"],
        "folds": f"{folds} stratified folds",
        "sessions": len(members),
        "pseudo_population": True,
    }
    opening = (
        f"This is a pseudo-population of {counted(len(members), 'session')}: its trials are pieced together "
        "from trials of the same class, so it has no noise correlations between sessions."
    )
    if request.pseudo_trials:
        opening += (
            f" Each fold holds {counted(request.pseudo_trials, 'pseudo-trial')} of each class, scored "
            f"over {counted(design.repeats, 'draw')}. Set pseudo_trials to 0 to use all trials at once."
        )
    else:
        opening += " It uses as many trials as the smallest session has."
    return features, design, joint_nulls(nulls, sizes), facts, [opening, *notes, *_left_out(selections)]


def _members(request: DesignRequest, study: Study) -> tuple[list[_Member], list[str]]:
    members, failures = [], dict[str, list[str]]()
    filters = {**(request.train_where or {}), **(request.test_where or {})}
    listed = [column for column, wanted in filters.items() if not isinstance(wanted, Mapping)]
    with stage("Reading sessions", 0, 0.05):
        for number, source in enumerate(study.sources):
            advance(number / len(study.sources))
            try:
                session = source.load()
                if (units := own_units(request, source, session)) == ():
                    continue
                own = request if units is request.units else request.replace(units=units)
                selection = own.decoded_trials(session)
                strata = request.strata(selection)
                columns = [
                    *(role.tolist() for role in request.roles(selection)),
                    [None] * len(selection.rows) if strata is None else strata.tolist(),
                    *(
                        selection.column(name, "train_where").astype(str).fillna("").tolist()
                        for name in listed
                    ),
                ]
            except InputError as error:
                failures.setdefault(str(error), []).append(source.short_name)
                continue
            names = class_names(request, selection)
            labels = [names[code] for code in selection.codes.tolist()]
            conditions = list(zip(labels, zip(*columns, strict=True), strict=True))
            members.append(_Member(source.short_name, selection, conditions))
    if not members:
        raise InputError(next(iter(failures), "units: no session has any of these. Choose others."))
    return members, [*study.notes, *(f"Left out {listing(names)}: {why}" for why, names in failures.items())]


def _in_common(
    members: list[_Member], folds: int, notes: list[str]
) -> tuple[list[_Member], list[tuple[Any, Setting]], int]:
    """The conditions of most sessions, as many folds as half the sessions can fill, and those that can."""
    counts = [Counter(member.conditions) for member in members]
    held_by = Counter(condition for count in counts for condition in count)
    conditions = [condition for condition, sessions in held_by.items() if 2 * sessions > len(members)]
    fewest = np.array([min((count[condition] for condition in conditions), default=0) for count in counts])
    possible = min(folds, int(np.quantile(fewest, 0.5, method="higher")))
    if possible < 2:
        raise InputError(
            "classes: most sessions lack a class, or have one trial of it. Keep classes that they share."
        )
    if possible < folds:
        notes.append(
            f"Used {possible} folds instead of {folds}, since most sessions have a class that small."
        )
    if short := [member.name for member, count in zip(members, fewest, strict=True) if count < possible]:
        notes.append(f"Left out sessions with fewer than {possible} trials of some class: {listing(short)}.")
    return [member for member in members if member.name not in short], conditions, possible


def _joint_groups(groups: list[np.ndarray | None], sizes: list[int]) -> np.ndarray | None:
    if all(group is None for group in groups):
        return None
    own = [np.arange(size) if group is None else group for group, size in zip(groups, sizes, strict=True)]
    return np.concatenate([group * len(own) + session for session, group in enumerate(own)])


def _left_out(selections: list[Selection]) -> list[str]:
    """The sessions' own notes, each once, with the sessions that it concerns."""
    by_note: dict[str, list[str]] = {}
    for selection in selections:
        for note in selection.notes:
            by_note.setdefault(note, []).append(selection.session.name)
    return [f"{listing(names, 3)}: {note}" for note, names in by_note.items()]
