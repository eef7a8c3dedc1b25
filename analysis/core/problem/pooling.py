"""From the sessions of a study to one pseudo-population."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.session import Session
from ...data.study import Study
from ...decoding.pseudo import PseudoDesign, joint_nulls
from ...errors import InputError
from ...features.decodable import rounded_apart
from ...features.matrix import Features, side_by_side
from ...features.selection import Selection
from ...stats.nulls import Nulls
from ...text import counted, listing
from ...work import stage
from ..fields.decoding import DecodingRequest
from ..fields.folds import FOLDS
from ..sessions import SessionLog
from ..unit_pool import class_names, from_each_session, in_order
from .decoder import takes_diagonal_covariance
from .design import sampling_of
from .shares import joint_blocks, joint_groups, least_confounded, share_of
from .trials import decoded_trials, trial_roles, trial_strata

# The trials joined into one pseudo-trial share their class and this: whether they train, whether they are
# tested, their value of `balance_over`, and their values in the columns of `train_where` and `test_where`.
Setting = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class _Member:
    name: str
    selection: Selection
    conditions: list[tuple[Any, Setting]]  # each trial's class and setting


def pool_sessions(
    request: DecodingRequest, study: Study, read: Callable[[Selection], Features]
) -> tuple[Features, PseudoDesign, Nulls, dict[str, Any], list[str]]:
    """Join the units of a study's sessions into one pseudo-population.

    Parameters
    ----------
    request : DecodingRequest
        A resolved Request.
    study : Study
        Sessions that cannot be used are left out, with a note.
    read : callable
        Takes the features from one session's selected trials.

    Returns
    -------
    features, design, nulls, facts, notes
        The arguments of `prepare.assemble`.
    """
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
    shares = []
    for number, member in enumerate(members):
        places = np.array([index.get(pair, -1) for pair in member.conditions])
        selection = member.selection.keep_trials(places >= 0, "of a kind that most sessions lack")
        shares.append(share_of(request, member.name, selection, pairs[places[places >= 0]], number))
    shares = least_confounded(shares, notes)
    in_blocks = [share.fewest_blocks for share in shares if share.blocks is not None]
    if in_blocks and min(in_blocks) < folds:
        notes.append(
            f"Used {min(in_blocks)} folds instead of {folds}, to hold out whole blocks of the label."
        )
    folds = min([folds, *in_blocks])
    selections, codes = [share.selection for share in shares], [share.codes for share in shares]
    parts = [read(selection) for selection in selections]
    features, sizes = side_by_side(parts), [len(each) for each in codes]
    trainable, testable, strata = zip(*(setting[:3] for setting in settings), strict=True)
    design = PseudoDesign(
        session=np.repeat(np.arange(len(sizes)), sizes),
        labels=np.concatenate(codes)[:, 0],
        setting=np.concatenate(codes)[:, 1],
        groups=joint_groups([share.groups for share in shares], sizes),
        blocks=joint_blocks([share.blocks for share in shares], sizes),
        trainable=np.array(trainable),
        testable=np.array(testable),
        strata=pd.factorize(pd.Series(strata))[0] if request.balance_over else None,
        classes=len(classes),
        folds=folds,
        most_per_fold=request.pseudo_trials or None,
        repeats=request.repeats or 1,
        sampling=sampling_of(request),
        feature_session=np.repeat(np.arange(len(parts)), [len(part.units) for part in parts]),
        shuffled_units=features.units if request.shuffle_noise else None,
    )
    nulls = joint_nulls([share.nulls for share in shares], sizes) if request.permutations else Nulls({}, 0)
    per_class = np.bincount(design.plans()[0].labels[0], minlength=len(classes))
    first = selections[0].facts()
    excluded: Counter[tuple[str, str]] = Counter()
    for each in (each for selection in selections for each in selection.left_out):
        excluded[each.noun, each.why] += each.size
    if len(shares) < len(members):
        excluded["session", "in which the label could not be told from time"] = len(members) - len(shares)
    facts = {
        **{name: first[name] for name in ("events_ms", "derived", "matched_windows")},
        "left_out": [[size, noun, why] for (noun, why), size in excluded.items()],
        "subjects": len({selection.session.meta.get("subject") for selection in selections} - {None, ""}),
        "trials": int(per_class.sum()),
        "units": sum(len(selection.units) for selection in selections),
        "classes": classes,
        "trials_per_class": per_class.tolist(),
        "folds": f"{folds} stratified folds{' of whole blocks' if in_blocks else ''}",
        "sessions": len(shares),
        "pseudo_population": True,
        "diagonal_covariance": design.has_independent_features and takes_diagonal_covariance(request),
    }
    opening = (
        f"This is a pseudo-population of {counted(len(shares), 'session')}: its trials are pieced together "
        "from trials of the same class, so it has no noise correlations between sessions."
    )
    if request.pseudo_trials:
        opening += (
            f" Each fold holds {counted(request.pseudo_trials, 'pseudo-trial')} of each class, scored "
            f"over {counted(design.repeats, 'draw')}. Set pseudo_trials to 0 to use all trials at once."
        )
    else:
        opening += " It uses as many trials as the smallest session has."
    return features, design, nulls, facts, [opening, *notes, *_left_out(selections)]


def _members(request: DecodingRequest, study: Study) -> tuple[list[_Member], list[str]]:
    """The sessions that can be used, and notes on the others."""
    log = SessionLog(study)
    with stage("Reading sessions", 0, 0.05):
        found = list(from_each_session(request, study.sources, log, _with_conditions))
    if not found:
        raise log.nothing_left("No session has the chosen units and trials.")
    return [_Member(source.short_name, *own) for source, own in found], log.notes()


def _with_conditions(
    request: DecodingRequest, session: Session
) -> tuple[Selection, list[tuple[Any, Setting]]]:
    """A session's trials, and the class and setting of each."""
    selection = decoded_trials(request, session)
    filters = {**(request.train_where or {}), **(request.test_where or {})}
    listed = [column for column, wanted in filters.items() if not isinstance(wanted, Mapping)]
    strata = trial_strata(request, selection)
    columns = [
        *(role.tolist() for role in trial_roles(request, selection)),
        [None] * len(selection.rows) if strata is None else strata.tolist(),
        *(selection.column(name, "train_where").astype(str).fillna("").tolist() for name in listed),
    ]
    names = class_names(request, selection)
    labels = [names[code] for code in selection.codes.tolist()]
    return selection, list(zip(labels, zip(*columns, strict=True), strict=True))


def _in_common(
    members: list[_Member], folds: int, notes: list[str]
) -> tuple[list[_Member], list[tuple[Any, Setting]], int]:
    """The sessions to keep, the conditions that most sessions have, and the number of folds.

    There are at most as many folds as half the sessions can fill. Sessions that cannot are left out.
    """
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
    short = [member.name for member, count in zip(members, fewest, strict=True) if count < possible]
    rounded = rounded_apart({member.name: member.selection for member in members})
    for mend, names in rounded.items():
        fate = "Left out" if set(names) <= set(short) else "Left out some classes of"
        notes.append(f"{fate} {listing(names)}. {mend}")
    if few := [name for name in short if not any(name in names for names in rounded.values())]:
        notes.append(f"Left out sessions with fewer than {possible} trials of some class: {listing(few)}.")
    return [member for member in members if member.name not in short], conditions, possible


def _left_out(selections: list[Selection]) -> list[str]:
    """The sessions' own notes, each once, with the sessions that it concerns."""
    by_note: dict[str, list[str]] = {}
    for selection in selections:
        for note in selection.notes:
            by_note.setdefault(note, []).append(selection.session.name)
    return [f"{listing(names, 3)}: {note}" for note, names in by_note.items()]
