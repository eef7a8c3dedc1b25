"""What captions and notes say of some chosen trials."""

import numpy as np

from ..data.session import Session, find_column
from ..text import as_text
from .endings import differs_by_class
from .filters import Value


def all_classes(session: Session, label: str | None, classes: tuple[Value, ...]) -> list[Value]:
    """The label's classes before any filter, which fix each one's colour."""
    every = session.coded(find_column(session.trials, label, "label"))[0] if label else []
    return list(every if len(every) <= 100 and set(classes) <= set(every) else classes)


def typical_events_ms(session: Session, align: str, rows: np.ndarray) -> dict[str, float]:
    """The median time of each event after `align`, but for the trials' bounds."""
    zero = session.event_seconds(align)[rows]
    events = [event for event in session.events if event not in ("start_time", "stop_time")]
    delays = {event: session.event_seconds(event)[rows] - zero for event in events}
    return {
        event: round(1000 * float(np.median(delay[np.isfinite(delay)])), 3)
        for event, delay in delays.items()
        if np.isfinite(delay).any()
    }


def uneven_loss_notes(is_lost: np.ndarray, codes: np.ndarray, classes: tuple[Value, ...]) -> list[str]:
    """A note, if a range leaves out more of some classes, whose other trials are then not typical."""
    if is_lost.sum() < 5 or not differs_by_class(is_lost.astype(float), codes):
        return []
    shares = np.bincount(codes, is_lost) / np.bincount(codes)
    most, least = (
        f"{shares[code]:.0%} of {as_text(classes[code])}" for code in (shares.argmax(), shares.argmin())
    )
    return [f"That is {most} but {least}. For a fair comparison, choose a range that all trials recorded."]
