"""The trials and units of a session that a decoding uses, and the part that each trial plays."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.session import Session, find_column
from ...decoding.design import combine
from ...errors import InputError
from ...features.filters import matching_rows
from ...features.labels import is_continuous
from ...features.lfp import LfpSelection
from ...features.selection import Selection
from ..fields.decoding import DecodingRequest
from ..fields.training import TrainingFields
from ..trials import choose_trials, for_decoding
from .reading import reach_ms


def choose_decoded(request: DecodingRequest, session: Session) -> Selection:
    """The trials that train or are tested, whether they were recorded over the range or not."""
    chosen = choose_trials(request, session)
    if request.regresses:
        chosen = replace(chosen, classes=("all trials",), codes=np.zeros_like(chosen.codes))
    for name in request.balance_over or ():
        present = chosen.column(name, "balance_over").notna().to_numpy()
        chosen = chosen.keep_trials(present, f"with no value in {name}")
    if request.train_where or request.test_where:
        chosen = chosen.keep_trials(np.logical_or(*trial_roles(request, chosen)))
    return chosen


def decoded_trials(request: DecodingRequest, session: Session) -> Selection:
    """The trials and units that are decoded: every unit and channel was recorded on every trial."""
    (start_ms, stop_ms), (before_ms, after_ms) = request.range_ms, reach_ms(request, session)
    needed_ms = start_ms - before_ms, stop_ms + after_ms
    chosen = choose_decoded(request, session)
    if request.reads_spikes:
        chosen = chosen.recorded_over(*needed_ms)
    else:
        chosen = without_units(chosen)
        if request.units:
            note = "The choice of units does not apply to the LFP; choose its channels instead."
            chosen = replace(chosen, notes=(*chosen.notes, note))
    if request.reads_lfp:
        chosen = LfpSelection.of(chosen, request.channels, *needed_ms)
    return for_decoding(request, chosen.complete(), request.regresses)


def without_units(selection: Selection) -> Selection:
    return selection.keep_units(np.zeros(len(selection.units), bool))


def trial_roles(fields: TrainingFields, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """bool [trial], twice: which may train, and which may be tested."""

    def passing(field: str) -> np.ndarray:
        passes = matching_rows(selection.session.trials, getattr(fields, field) or {}, field)[selection.rows]
        if not passes.any():
            raise InputError(f"{field}: none of the chosen trials passes this filter. Loosen it.")
        return np.asarray(passes)

    return passing("train_where"), passing("test_where")


def trial_conditions(fields: TrainingFields, selection: Selection) -> np.ndarray:
    """int [trial]: a code for each combination of the values that `train_where` and `test_where` list."""
    filters, session = {**(fields.train_where or {}), **(fields.test_where or {})}, selection.session
    listed = [name for name, wanted in filters.items() if isinstance(wanted, tuple)]
    codes = [session.coded(find_column(session.trials, name, "test_where"))[1] + 1 for name in listed]
    return combine([np.zeros_like(selection.rows), *(each[selection.rows] for each in codes)])


def trial_strata(request: DecodingRequest, selection: Selection) -> pd.Series | None:
    """Each trial's values of the labels to balance over, as a tuple. A measurement is cut into quartiles."""
    if request.balance_over is None:
        return None
    if request.regresses:
        raise InputError("balance_over: a regression has no classes to balance. Leave it out.")
    columns = [selection.column(name, "balance_over") for name in request.balance_over]
    cut = [
        pd.qcut(each, 4, labels=False, duplicates="drop") if is_continuous(each) else each for each in columns
    ]
    return pd.Series(list(zip(*(each.tolist() for each in cut), strict=True)))
