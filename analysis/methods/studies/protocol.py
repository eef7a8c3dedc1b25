"""The protocol of Houck (2012) as a preset: its fields, its trial filters and its grids."""

from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from ...core import options
from ...core.params import param
from ...core.sessions import with_columns
from ...data.session import Session, find_column
from ...data.study import Source
from ...features.behaviour import response_column, stated_reactions_ms, true_class_column
from ...features.filters import is_numeric
from ...text import counted
from .inclusion import Inclusion

FIXED = {"folds": 20, "metric": "peirce", "balance": "subsample"}
TRAINS, TESTED = "preset_trains", "preset_tested"
_SMALL_SHIFT_PERCENT = 10
_HASTY_MS = 180
_UNDER_PRESET: dict[str, Any] = {"when": {"preset": ["houck"]}, "place": "folded"}


class ProtocolFields(BaseModel, defer_build=True):
    """The preset, and its rules for admitting sessions and for choosing an SVM's C and gamma."""

    preset: Literal["none", "houck"] = param(
        "none",
        "Preset",
        "houck: 20 folds as 18 + 1 + 1, subsampled classes, Peirce skill score, the paper's trial filters "
        "and inclusion rules, and for an SVM one C and gamma for all sessions of a kind.",
    )
    kind: str | None = param(
        None,
        "Kind of session",
        "The session key whose values each get their own C and gamma; `task`, if there is one.",
        options=options.session_keys,
        **_UNDER_PRESET,
    )
    grid_step: int = param(
        4,
        "Grid step",
        "Powers of two between the values tried for C and gamma.",
        ge=1,
        le=10,
        **_UNDER_PRESET,
    )
    min_stimuli: int = param(
        Inclusion.min_stimuli, "Fewest stimuli", "That a behaving session needs.", ge=0, **_UNDER_PRESET
    )
    min_skill: float = param(
        Inclusion.min_skill,
        "Least skill",
        "The Peirce skill score that a behaving animal must exceed; below 0, none need be known.",
        ge=-1,
        le=1,
        **_UNDER_PRESET,
    )
    min_driven: int = param(
        Inclusion.min_driven, "Fewest driven channels", "That any session needs.", ge=0, **_UNDER_PRESET
    )
    deviations: float = param(
        Inclusion.deviations,
        "Driven above",
        "Standard deviations by which a driven channel's peak exceeds its baseline.",
        ge=0,
        le=100,
        **_UNDER_PRESET,
    )

    @property
    def inclusion(self) -> Inclusion:
        return Inclusion(self.min_stimuli, self.min_skill, self.min_driven, self.deviations)


def svm_grid(features: str, step: int) -> dict[str, list[float]]:
    """The paper's ranges of C and gamma, at every `step`-th power of two.

    For the LFP, gamma reaches as low as for spikes, which z-scored features need.
    """
    ranges = [(-5, 15), (-15, 5)] if features == "spikes" else [(-3, 25), (-15, 15)]
    costs, gammas = ((2.0 ** np.arange(low, high + 1, step)).tolist() for low, high in ranges)
    return {"C_values": costs, "gamma_values": gammas}


def describe_protocol(fields: ProtocolFields) -> str:
    """Sentences for a paper's methods."""
    return (
        "Following Houck (2012), 18 folds trained, one validated and one tested; training left out each "
        "trial's first three stimuli and testing its first; and an SVM's C and gamma were replaced by one "
        "pair for all sessions of a kind, chosen by mean validation score. A behaving session needed "
        f"{fields.min_stimuli} stimuli and a skill score above {fields.min_skill:g}, and any session "
        f"{counted(fields.min_driven, 'driven channel')}."
    )


def is_speech(session: Session) -> bool:
    return session.role("word") is not None or session.meta.get("task") == "speech"


def paper_window(session: Session) -> dict[str, float]:
    stop_ms, bin_ms = (128, 4) if is_speech(session) else (50, 10)
    return {"start_ms": 0, "stop_ms": stop_ms, "bin_ms": bin_ms}


def with_trial_filters(source: Source, label: str) -> Source:
    """The session with two more columns, which say whether a trial may train and whether it is tested."""
    return with_columns(source, f"houck:{label}", partial(_filter_columns, label))


def _filter_columns(label: str, session: Session) -> dict[str, np.ndarray]:
    trains, tested = trial_filters(session, find_column(session.trials, label, "label"))
    return {TRAINS: trains, TESTED: tested}


def trial_filters(session: Session, label: str) -> tuple[np.ndarray, np.ndarray]:
    """Which trials the protocol trains on, and which it tests. A rule whose column is missing keeps all.

    Parameters
    ----------
    session : Session
        Its trials give each stimulus's position in its group, frequency shift and reaction time.
    label : str
        The decoded column. The animal's response has other rules than the stimulus.

    Returns
    -------
    trains, tested : ndarray of bool, [trial]

    References
    ----------
    Houck, K. C. (2012). Automatically identifying stimuli from firing patterns in the auditory cortex of rat.
    MSc thesis, University of Oklahoma.
    """
    earlier, reaction_ms = _earlier_in_group(session), stated_reactions_ms(session)
    trains, tested = ~(earlier < 3), ~(earlier < 1)
    if is_speech(session):
        hasty = _is_target(session, true_class_column(session) or label) & (reaction_ms < _HASTY_MS)
        trains, tested = trains & ~hasty, tested & ~hasty
    if label != response_column(session):
        shift = session.role("shift_percent")
        if shift is not None and shift != label and is_numeric(session.trials[shift]):
            percent = np.abs(session.trials[shift].to_numpy(np.float64, na_value=np.nan))
            trains &= ~(_is_target(session, label) & (percent <= _SMALL_SHIFT_PERCENT))
    elif np.isfinite(reaction_ms).any():
        fast, slow = np.nanquantile(reaction_ms, [0.1, 0.9])
        trains &= ~((reaction_ms < fast) | (reaction_ms > slow))
    return trains, tested


def _earlier_in_group(session: Session) -> np.ndarray:
    """How many stimuli came before each in its group; NaN where that is unknown."""
    trials, position, group = session.trials, session.role("position"), session.role("group")
    if position is not None and is_numeric(trials[position]):
        places = trials[position].to_numpy(np.float64, na_value=np.nan)
        return places - (0 if (places == 0).any() else 1)
    if group is not None and trials[group].dropna().duplicated().any():
        return trials.groupby(group).cumcount().to_numpy(np.float64)
    return np.full(len(trials), np.nan)


def _is_target(session: Session, label: str) -> np.ndarray:
    """The class called "target", or else the rarest."""
    sizes = session.trials[label].value_counts().sort_index()
    named = [name for name in sizes.index if str(name).casefold() == "target"]
    return session.trials[label].isin(named or sizes.nsmallest(1).index).to_numpy(bool)
