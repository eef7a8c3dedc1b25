"""An ALF object's attributes as the columns of one table."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listing
from ..description import Description
from ..table import Table, with_distinct_names
from .alf_files import ON_ANOTHER_CLOCK, Collection, Dataset
from .files import left_out_if_bad, read_npy, shown
from .tables import read_table

ONSETS = ("stimOn_times", "visualStim_times", "onset_times", "goCue_times", "start_time")
_PLACE_TRIALS = ("table", "intervals", *ONSETS)


@dataclass(frozen=True, eq=False)
class _Piece:
    """The columns that one attribute gives."""

    dataset: Dataset
    frame: pd.DataFrame


def trials_table(collection: Collection, name: str) -> Table:
    """Files that were written together must agree in length. Older ones that do not are left out."""
    notes: list[str] = []
    pieces = []
    for attribute, parts in collection.attributes("trials", _PLACE_TRIALS, notes).items():
        if attribute in _PLACE_TRIALS:  # or another event would become the onset
            pieces.append(_piece(parts))
            continue
        with left_out_if_bad(parts[0].path.name, notes):
            pieces.append(_piece(parts))
    if not pieces:
        raise InputError(
            f"{name}: none can be read. {' '.join(notes)} Save them as .npy on the spikes' clock."
        )
    leader = max(pieces, key=lambda piece: (piece.dataset.attribute in _PLACE_TRIALS, piece.dataset.revision))
    sizes = {
        len(piece.frame): f"{piece.dataset.path.name} has {len(piece.frame):,}"
        for piece in pieces
        if piece.dataset.namespace == leader.dataset.namespace
        and piece.dataset.revision >= leader.dataset.revision
    }
    if len(sizes) > 1:
        raise InputError(f"{name} differ in length: {listing(sizes.values())}. Export them again together.")
    if wide := [piece.dataset for piece in pieces if not len(piece.frame.columns)]:
        notes.append(f"Left out {collection.shown(wide)}, with several values a trial.")
    frame = _joined(pieces, len(leader.frame), notes)
    return Table(frame, name, tuple(notes))


def described(collection: Collection, object_name: str, least_rows: int, notes: list[str]) -> pd.DataFrame:
    """What is known of clusters or channels, by row. The spikes open without any file that does not fit."""
    pieces = []
    for attribute, parts in collection.attributes(object_name, ["channels"], []).items():
        if not re.search("waveforms", attribute, re.IGNORECASE):  # bulky, and no column
            with left_out_if_bad(parts[0].path.name, notes):
                pieces.append(_piece(parts))
    by_id = [piece for piece in pieces if _has_ids(piece.frame)]
    by_row = [piece for piece in pieces if piece not in by_id]
    votes = Counter(len(piece.frame) for piece in by_row)
    ranks = [
        (len(p.frame) >= least_rows, p.dataset.revision, votes[len(p.frame)], len(p.frame)) for p in by_row
    ]
    rows = max(ranks)[-1] if ranks else max((len(piece.frame) for piece in by_id), default=0)
    if by_id and not by_row:
        rows = max(rows, least_rows)
    return _joined([*by_row, *(_by_cluster_id(piece, rows) for piece in by_id)], rows, notes)


def _by_cluster_id(piece: _Piece, rows: int) -> _Piece:
    """A table of metrics may lack a cluster's row. A whole one may instead keep the sorter's own ids."""
    if len(piece.frame) == rows and piece.frame["cluster_id"].max() >= rows:
        return piece
    return _Piece(piece.dataset, piece.frame.set_index("cluster_id", drop=False).reindex(range(rows)))


def _has_ids(frame: pd.DataFrame) -> bool:
    ids = frame.get("cluster_id")
    return len(frame.columns) > 1 and ids is not None and ids.dtype.kind in "iuf" and ids.is_unique


def _joined(pieces: list[_Piece], rows: int, notes: list[str]) -> pd.DataFrame:
    """A column comes from the latest revision; within one, from the table, as ONE has it."""
    columns: dict[str, np.ndarray] = {}
    for piece in sorted(
        pieces, key=lambda piece: (piece.dataset.revision, piece.dataset.attribute == "table")
    ):
        if len(piece.frame) == rows:
            columns.update({name: column.array for name, column in piece.frame.items()})
        else:
            notes.append(
                f"Left out {shown(piece.dataset.path)}, which has {len(piece.frame):,} rows where the other "
                f"files have {rows:,}."
            )
    return with_distinct_names(pd.DataFrame(columns, index=range(rows)))


def _piece(parts: list[Dataset]) -> _Piece:
    frame = pd.concat(map(_columns, parts), ignore_index=True)
    frame = frame[[name for name in frame if not ON_ANOTHER_CLOCK.fullmatch(str(name))]]
    frame = frame.rename(columns=lambda name: re.sub("intervals_0$", "start_time", str(name)))
    frame = frame.rename(columns=lambda name: re.sub("intervals_1$", "stop_time", name))
    return _Piece(max(parts, key=lambda part: part.revision), frame)


def _columns(dataset: Dataset) -> pd.DataFrame:
    """None, but as many rows, for an array with several values a row."""
    if dataset.extension != "npy":
        return read_table(dataset.path, Description()).frame
    values, name = np.atleast_1d(read_npy(dataset.path)), dataset.attribute
    if name.endswith("intervals") and values.shape[1:] == (2,):
        return pd.DataFrame(values, columns=[f"{name}_0", f"{name}_1"])
    return pd.DataFrame({name: values} if values.ndim == 1 else {}, index=range(len(values)))
