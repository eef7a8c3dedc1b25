"""The data that a server offers, by name. An address can reach nothing else."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...analysis import settings
from ...analysis.data.readers import open_all
from ...analysis.data.references import Reference, open_data
from ...analysis.data.simulate import demo_studies
from ...analysis.data.study import Source, Study, as_study
from ...analysis.errors import InputError
from ...analysis.text import choose_from

log = logging.getLogger(__name__)


class Catalog:
    """What the server was started with (else the demos), then what was uploaded or fetched."""

    def __init__(self, references: Sequence[Reference] = ()) -> None:
        self._references = list(references or demo_studies())
        self._lock = threading.Lock()
        self._studies: list[Study] = []
        self._fresh_until = 0.0
        for reference in self._references:
            open_data(reference)  # a mistyped path should stop the start

    def studies(self, again: bool = False) -> list[Study]:
        """Listed anew every so often, so that added and changed files show up."""
        with self._lock:
            if again or time.monotonic() >= self._fresh_until:
                began = time.monotonic()
                self._studies = self._list()
                self._fresh_until = time.monotonic() + max(1.0, 20 * (time.monotonic() - began))
            return self._studies

    def find(self, name: str) -> tuple[Study, Source | None]:
        """The study of that name, or the session of that name and its study."""
        for again in (False, True):
            # The shipped tours need the demos, listed or not.
            for study in (*self.studies(again), *demo_studies()):
                for source in study.sources:
                    if source.name == name:
                        return study, source
                if study.name == name:
                    return study, None
        names = [study.name for study in self.studies()]
        names += [each.name for study in self.studies() for each in study.sources if each.short_name == name]
        raise InputError(f"data: this server lists nothing called '{name}'. {choose_from(name, names)}")

    def data(self, name: str) -> Study | Source:
        study, source = self.find(name)
        return source or study

    def _list(self) -> list[Study]:
        home = settings.home_folder()
        added = sorted([*home.glob("uploads/[!.]*"), *home.glob("fetched/[!.]*")])
        studies: dict[str, Study] = {}
        for study in (study for reference in [*self._references, *added] for study in _opened(reference)):
            name, copies = study.name, 1
            while name in studies:
                copies += 1
                name = f"{study.name} ({copies})"
            if study.sources:
                studies[name] = study if name == study.name else _renamed(study, name)
        return list(studies.values())


def _opened(reference: Reference) -> list[Study]:
    """A folder of studies is listed whole, and study by study."""
    try:
        is_path = isinstance(reference, str | os.PathLike) and Path(reference).exists()
        return [
            as_study(data) for data in (open_all(Path(str(reference))) if is_path else [open_data(reference)])
        ]
    except InputError as error:
        log.warning("%s", error)
        return []


def _renamed(study: Study, name: str) -> Study:
    sources = (replace(source, name=name + source.name.removeprefix(study.name)) for source in study.sources)
    return replace(study, name=name, sources=tuple(sources))
