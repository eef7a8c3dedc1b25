"""What each session gives to a pseudo-population: its trials, their blocks, and their nulls."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...features.selection import Selection
from ...stats.nulls import Nulls
from ...stats.rearranging import block_starts
from ...text import listing
from ..fields.decoding import DecodingRequest
from ..folds import label_nulls, trial_groups


@dataclass(frozen=True, eq=False)
class Share:
    """The trials that one session gives. Arrays are [trial]."""

    name: str
    selection: Selection
    codes: np.ndarray  # [trial, class or setting]
    nulls: Nulls
    groups: np.ndarray | None
    blocks: np.ndarray | None  # None unless the label has blocks, and they can be held out
    fewest_blocks: int  # of any condition; 0 if the label has none


def share_of(
    request: DecodingRequest, name: str, selection: Selection, codes: np.ndarray, number: int
) -> Share:
    """Nulls are set up even with no test, so that a test does not change which sessions are used."""
    labels, settings = codes.T
    groups, seed = trial_groups(selection, request.group_by), request.seed + number
    nulls = label_nulls(
        selection, request.permutations or 1, seed, group_by=request.group_by, codes=labels, alike=[settings]
    )
    starts, blocks, fewest = block_starts(labels), None, 0
    if selection.session.ordered and len(starts) < len(labels):
        blocks = np.searchsorted(starts, np.arange(len(labels)), side="right")
        fewest = int(pd.Series(blocks).groupby([labels, settings]).nunique().min())
    return Share(name, selection, codes, nulls, groups, blocks if fewest > 1 else None, fewest)


def least_confounded(shares: list[Share], notes: list[str]) -> list[Share]:
    """Leave out sessions whose label cannot be told from time, as long as others remain."""
    reasons: list[Callable[[Share], str]] = [
        lambda share: "a class is one block, which cannot be held out" if share.fewest_blocks == 1 else "",
        lambda share: share.nulls.obstacle,
    ]
    for reason_of in reasons:
        if all(map(reason_of, shares)):
            continue
        for reason in dict.fromkeys(filter(None, map(reason_of, shares))):
            names = [share.name for share in shares if reason_of(share) == reason]
            notes.append(f"Left out {listing(names)}: {reason}.")
        shares = [share for share in shares if not reason_of(share)]
    return shares


def joint_blocks(blocks: list[np.ndarray | None], sizes: list[int]) -> np.ndarray | None:
    """Like `joint_groups`, with −1 for the trials of a session that has no blocks."""
    joint = joint_groups(blocks, sizes)
    return None if joint is None else np.where(np.repeat([own is None for own in blocks], sizes), -1, joint)


def joint_groups(groups: list[np.ndarray | None], sizes: list[int]) -> np.ndarray | None:
    """The sessions' groups in one array, with codes that differ between sessions."""
    if all(group is None for group in groups):
        return None
    own = [np.arange(size) if group is None else group for group, size in zip(groups, sizes, strict=True)]
    return np.concatenate([group * len(own) + session for session, group in enumerate(own)])
