"""Checking the trials table, and placing trials on the session's clock."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ...text import as_text, counted, listing
from ..clock import FOREVER, TICKS_PER_SECOND, Intervals, seconds_to_ticks
from ..description import Description, state
from ..session import find_column
from ..table import Table, as_float64, header_key, rows_text
from .ids import encode, matched

LONGEST_S = 0.9 * FOREVER / TICKS_PER_SECOND
_ROLES = ("trial", "group", "context", "start_time", "stop_time")
_UNIT_OR_TIME = re.compile(r"(?<=[a-z\d])Times?$|(?i:(?<=.)([ _]times?)?[ _]*[ _(\[][mu]?s(ec)?[)\]]?$)")


def tidy_labels(table: Table) -> Table:
    """Every column as numbers, booleans or text, which is all that the analyses have to know."""
    columns, notes = {}, list(table.notes)
    for name, column in table.frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        inferred = pd.api.types.infer_dtype(column, skipna=True)
        if inferred == "boolean":
            columns[name] = column.astype("boolean" if column.hasnans else bool)
        elif inferred == "integer" and not column.hasnans:
            columns[name] = column.astype(np.int64)
        elif inferred in ("integer", "floating", "mixed-integer-float", "integer-na", "decimal", "empty"):
            numbers = as_float64(column)
            columns[name] = np.where(np.isinf(numbers), np.nan, numbers) + 0.0  # -0 is 0
        elif column.dtype.kind == "m":
            columns[name] = column.dt.total_seconds()
        elif column.dtype != object or column.map(pd.api.types.is_scalar).all():
            codes, texts = encode(column)
            texts = [unicodedata.normalize("NFC", text) for text in texts]  # macOS spells é as two marks
            columns[name] = pd.array([*texts, None], dtype="str")[codes]
        else:
            notes.append(f"Left out the column {name} of {table.name}, which holds several values a row.")
    return Table(pd.DataFrame(columns, index=table.frame.index), table.name, tuple(notes))


def checked_trials(given: Table, description: Description) -> Table:
    """With its events in seconds and its labels tidy, still in the order given."""
    named = description.for_table("trials")
    table = _with_stated_times(given, named).with_roles(named, ["onset"], _ROLES)
    if not len(table):
        raise table.error("there are no trials. Add a row for each.")
    frame = table.frame
    # ALF, and tables made from it, name events in the plural.
    frame.columns = [
        name[:-1] if name.endswith("_times") and name[:-1] not in frame else name for name in frame
    ]
    per_second = description.reading.per_second(description.reading.trial_times)
    for name in [name for name in frame.columns if _is_event(table, name)]:
        seconds = table.numbers(name) / per_second
        frame[name] = seconds = np.where(np.isinf(seconds), np.nan, seconds)
        if (far := np.abs(seconds) > LONGEST_S).any():
            raise table.error(
                f"{name} is {seconds[far][0]:g} in {rows_text(far)}, too large for seconds. If it has "
                "another unit, say so. " + state('trial_times = "ms", "us" or "samples"')
            )
    if frame["onset"].isna().all():
        raise table.error("onset is empty in every row. Fill in each trial's time.")
    if "start_time" in table and "stop_time" in table:
        check_spans(table, frame["start_time"].to_numpy(), frame["stop_time"].to_numpy())
    if "trial" in table:
        codes, texts = encode(frame["trial"])
        frame["trial"] = pd.Series([*matched(texts)[0], None], dtype=object).to_numpy()[codes]
    table = tidy_labels(table)
    if "context" in table and table.frame["context"].dtype == "str":
        known = table.frame["context"].str.lower()
        table.frame["context"] = known.where(known.isin(["passive", "behaving"]), table.frame["context"])
    return replace(table, notes=(*table.notes, *_spelling_notes(table.frame)))


def _with_stated_times(table: Table, description: Description) -> Table:
    """With stated events under names that end in `_time`, and reaction times in seconds as `reaction_ms`."""
    reading, frame = description.reading, table.frame.copy(deep=False)
    roles = {header_key(description.column(role)) for role in ("onset", *_ROLES)}
    for stated in reading.events:
        name = find_column(frame, stated, f"{table.name}, events")
        if not header_key(name).endswith(("_time", "_times")):
            event = f"{_UNIT_OR_TIME.sub('', name.strip())}_time"
            if header_key(event) in map(header_key, frame.columns):
                event = f"{name}_event_time"
            frame[event] = table.numbers(name)
            frame = frame if header_key(name) in roles else frame.drop(columns=name)
    if reading.reaction_s:
        name = find_column(frame, reading.reaction_s, f"{table.name}, reaction_s")
        frame = frame.drop(columns=name).assign(reaction_ms=np.round(1000.0 * table.numbers(name), 6))
    return replace(table, frame=frame)


def _is_event(table: Table, name: str) -> bool:
    """A `_time` column of words or dates is a label; one with any number in it must be all numbers."""
    if name in ("onset", "start_time", "stop_time"):
        return True
    column = table.frame[name]
    if not name.endswith("_time") or column.dtype.kind in "bM":
        return False
    return column.dtype.kind in "iufm" or pd.to_numeric(column.astype("str"), errors="coerce").notna().any()


def _plain_spelling(value: str) -> str:
    plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".\0")
    return repr(float(plain)) if re.fullmatch(r"\d{1,9}(\.\d+)?", plain) else plain


def _spelling_notes(frame: pd.DataFrame) -> list[str]:
    notes = []
    for name, column in frame.items():
        values = column.dropna().unique().tolist() if column.dtype == "str" else []
        plain = {value: _plain_spelling(value) for value in values}
        spellings = Counter(plain.values())
        if alike := sorted(value for value in values if spellings[plain[value]] > 1):
            notes.append(f"In {name}, values that are spelt almost alike are kept apart: {listing(alike)}.")
        words = [value for value in values if not re.fullmatch(r"[-+.\d]+", value)]
        if len(values) > 8 and 0 < len(words) <= len(values) / 5:
            notes.append(f"{name} is read as text, not numbers, because it holds {listing(words, 3)}.")
        elif name.endswith("_ms") and words:
            notes.append(
                f"{name} is read as text, because it holds {listing(words, 3)}. Write plain numbers."
            )
    return notes


def check_spans(table: Table, starts: np.ndarray, stops: np.ndarray) -> None:
    if (backwards := stops < starts).any():
        row = backwards.argmax()
        raise table.error(
            f"the stop precedes the start in {rows_text(backwards)} ({as_text(stops[row])} before "
            f"{as_text(starts[row])}). Mend or delete those rows."
        )


def _event_times(trials: Table) -> pd.DataFrame:
    """The event columns, onset first."""
    dtypes = trials.frame.dtypes.items()
    return trials.frame[
        ["onset", *(name for name, dtype in dtypes if name.endswith("_time") and dtype == "float64")]
    ]


def onsets_share_a_clock(trials: Table, span_s: float) -> bool:
    """For data cut into trials: whether the onsets are times in the session, and not within each trial."""
    gaps = np.diff(np.sort(trials.frame["onset"].dropna()))
    return bool(len(gaps)) and float(np.median(gaps)) >= min(0.05, span_s / 2)


def order_on_one_clock(trials: Table) -> tuple[np.ndarray, list[str]]:
    """The rows in recorded order, and notes. A trial with no onset is placed by another of its events."""
    events, notes = _event_times(trials), []
    for name, column in events.items():
        times = column.dropna()
        if len(times) > 1 and (times == (times.iloc[0] if name == "onset" else 0)).all():
            raise trials.error(
                f"{name} is {as_text(times.iloc[0])} in {rows_text(column.notna().to_numpy())}, though all "
                "trials share one clock. Give each its time on that clock; or, if every trial has a clock of "
                "its own, give the spikes a trial column."
                + (" It can also be left out. " + state(f'ignore_columns = ["{name}"]'))
                * (name != "onset")
            )
    if (shared := (events["onset"].duplicated(keep=False) & events["onset"].notna()).to_numpy()).any():
        notes.append(
            f"{counted(int(shared.sum()), 'trial')} share an onset with another: {rows_text(shared)}."
        )
    return np.argsort(events.bfill(axis=1)["onset"].to_numpy(), kind="stable"), notes


def own_clocks(trials: Table, lanes: np.ndarray, reach_s: float) -> tuple[np.ndarray, Intervals]:
    """The origin of each row's clock, and what its bounds say was observed.

    Rows with the same number in `lanes` share a clock; nothing lies further than `reach_s` from its zero.
    """
    half_s = np.ceil(max(1000.0, 2 * reach_s, 2 * np.nanmax(np.abs(_event_times(trials).to_numpy()))))
    if 4 * half_s * (lanes.max() + 1) > LONGEST_S:
        raise trials.error(
            f"times reach {half_s / 2:g} s, too far for clocks that start anew with each trial. "
            "Give times within the trial, or put all on one clock and drop the spikes' trial column."
        )
    origins = lanes.astype(np.int64) * 4 * int(half_s) * TICKS_PER_SECOND
    starts, stops = (
        origins + seconds_to_ticks(trials.frame[name].fillna(unbounded) if name in trials else unbounded)
        for name, unbounded in (("start_time", -half_s), ("stop_time", half_s))
    )
    return origins, Intervals.merged(starts, stops)
