"""From whatever a Request's `data` holds to the session or study that it means."""

import os
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..text import listing
from .readers import open_path
from .session import Session
from .simulate import demo_studies
from .snapshot import first_seen
from .study import Source, Study

Reference = str | os.PathLike[str] | Session | Source | Study


def open_data(reference: Reference) -> Source | Study:
    """List a session or a study, without reading its spikes.

    Parameters
    ----------
    reference : str, path, Session, Source or Study
        A path, the name of a demo study or of one of its sessions, or data that is already in memory.

    Returns
    -------
    Source or Study
        A Source is one session, which `load()` reads. A Study has one in `sources` for each session.
    """
    if isinstance(reference, Source | Study):
        return reference
    if isinstance(reference, Session):
        return Source.of(reference)
    path = Path(reference).expanduser()
    if os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return first_seen(path, partial(open_path, path))
    for study in demo_studies():
        candidates: list[Source | Study] = [study, *study.sources]
        for candidate in candidates:
            if candidate.name == reference:
                return candidate
    raise InputError(
        f"data: '{reference}' does not exist. Give the path of a session or study, or one of the "
        f"simulated demos: {listing(study.name for study in demo_studies())}."
    )
