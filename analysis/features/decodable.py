"""Making a selection fair to a decoder: no stray class, and no window whose length gives its class away."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.clock import TICKS_PER_MS
from ..errors import InputError
from ..text import joined
from .endings import differs_by_class, matched_delays
from .filters import rounding_mend
from .labels import is_continuous
from .selection import Selection


def require_two_classes(selection: Selection) -> None:
    """Refuse a selection that had several classes until trials were left out, and say which those were."""
    emptying = [left_out for left_out in selection.left_out if left_out.classes]
    if len(selection.classes) < 2 and emptying:
        raise InputError(
            f"label: no trial of {selection.label} {joined(emptying[-1].classes)} is left without those "
            f"{emptying[-1].why}, and one class cannot be decoded. Choose a range and trials that every "
            "class has."
        )


def without_stray_classes(selection: Selection, folds: int, why: str = "") -> Selection:
    """Leave out classes with fewer trials than folds, if they are exceptions.

    Balanced accuracy gives two stray trials the weight of a whole class, which hides a true effect. A class
    stays if it has half the trials of a typical one, or if fewer than two classes fill the folds.
    """
    sizes = np.bincount(selection.codes)
    is_stray = (sizes < folds) & (sizes < np.median(sizes[selection.codes]) / 2)
    if (sizes >= folds).sum() < 2:
        return selection
    why = why or f"too small for {folds} folds"
    return selection.keep_trials(~is_stray[selection.codes], f"of classes {why}")


def rounded_apart(selections: Mapping[str, Selection]) -> dict[str, list[str]]:
    """For each `rounding_mend`, the sessions whose classes differ by rounding from the most usual ones."""
    usual, mends = (
        Counter(each.classes for each in selections.values()).most_common(1)[0][0],
        defaultdict(list),
    )
    for name, selection in selections.items():
        if selection.classes != usual and (
            mend := rounding_mend(str(selection.label), selection.classes, usual)
        ):
            mends[mend].append(name)
    return mends


def with_matched_windows(selection: Selection, is_regression: bool = False) -> Selection:
    """Where windows end at an event whose time depends on the class, give all classes the same lengths.

    Rates alone would not hide the length: over a shorter window a rate varies more, takes other values, and
    holds more of the response to the onset. A regression has no classes to match, and gets the shortest.
    """
    if (ending := selection.ending) is None:
        return selection
    own, codes = ending.delays[selection.rows], selection.codes
    if is_regression:
        label = selection.column(str(selection.label), "label")
        codes = pd.factorize(pd.qcut(label, 4, duplicates="drop") if is_continuous(label) else label)[0]
    if not differs_by_class(own, codes):
        return selection
    delays = ending.delays.copy()
    delays[selection.rows] = own.min() if is_regression else matched_delays(own, codes)
    note = (
        f"The time of {ending.event} depends on {selection.label}, so windows are shortened until their "
        f"length does not. They end at a median of {np.median(delays[selection.rows]) / TICKS_PER_MS:.0f} ms."
    )
    matched = replace(ending, delays=delays, is_matched=True)
    return replace(selection, ending=matched, notes=(*selection.notes, note))
