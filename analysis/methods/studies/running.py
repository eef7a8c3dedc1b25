"""The one loop of every analysis over sessions: admit sessions, run their points, and reduce the Results."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.result import Result
from ...core.sessions import SessionLog, chosen_sources
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.behaviour import first_reactions_ms, movement_note
from ...work import stage
from . import shared_pair
from .averaging import run_with_subsets
from .fields import SessionwiseRequest
from .points import Point, PointRunner
from .sample import Sample

Measured = TypeVar("Measured")
_PUBLISH_EVERY_S = 0.5
_AGREED = ("metric_title", "chance", "folds", "classes", "trials_per_class")


class StudyRun:
    """One run of an analysis over sessions, with the notes and facts that it gathers beside the scores."""

    def __init__(self, request: SessionwiseRequest, context: Context) -> None:
        self.request, self.context = request, context
        self.log = SessionLog(context.study)
        self.svm_grids: list[pd.DataFrame] = []
        self.sample = Sample()
        self._facts: dict[str, Any] = {}
        self._matched: dict[str, Any] = {}
        self._reactions_ms: list[float] = []
        self._last_stop_ms = -np.inf

    def admitted(self) -> Iterator[tuple[Source, Session]]:
        """The chosen sessions that can be read and, under the preset, pass its inclusion rules."""
        request = self.request
        for source, session in self.log.readable(chosen_sources(request, self.context)):
            if request.preset == "houck" and (reasons := request.inclusion.reasons(session)):
                self.log.leave_out(source, f"{'; '.join(reasons)}.")
                continue
            if request.align in session.events:
                first_ms = first_reactions_ms(session, request.align, np.arange(len(session.trials)))
                if first_ms is not None:
                    self._reactions_ms.append(first_ms)
            yield source, session

    def blocks(self, source: Source, session: Session) -> list[Source]:
        """The session's blocks of each context, or the session alone."""
        return self.log.blocks(source, session, self.request)

    def gather(self, point: Point, result: Result[Any]) -> None:
        """Keep a point's notes, and each fact for as long as all points agree on it."""
        # `result` notes reactions once, for the whole study.
        self.log.remark(point.source, [note for note in result.notes if "decode movement" not in note])
        self.sample.add(point, result.facts)
        for name in _AGREED:
            value = result.facts.get(name)
            self._facts[name] = value if self._facts.get(name, value) == value else None
        self._last_stop_ms = max(self._last_stop_ms, result.request.stop_ms)

    def note_matched(self, point: Point) -> None:
        """Keep the number of draws, and the range of the sizes that points were cut to."""
        assert point.draws is not None
        self._matched["draws"] = point.draws.repeats
        for name, size in (
            ("matched_units", point.draws.units),
            ("matched_trials", point.request.train_per_class),
        ):
            if size is not None:
                sizes = [size, *self._matched.get(name, ())]
                self._matched[name] = [min(sizes), max(sizes)]

    def result(self, tables: dict[str, pd.DataFrame], notes: Sequence[str] = (), **facts: Any) -> Result[Any]:
        """A Result of these tables, notes and facts, with those gathered so far added."""
        reactions_ms = float(np.median(self._reactions_ms)) if self._reactions_ms else None
        agreed = {name: fact for name, fact in self._facts.items() if fact is not None}
        totals = self.sample.facts()
        if sum(agreed.get("trials_per_class", ())) != totals.get("trials"):  # those of one session or block
            agreed.pop("trials_per_class", None)
        tables, notes = dict(tables), list(notes)
        if self.svm_grids:
            tables["grid"] = pd.concat(self.svm_grids, ignore_index=True)
            notes.append("The SVM's C and gamma were chosen by validation; the table 'grid' has them.")
        tables["remarks"] = self.log.table()
        notes += [*movement_note(reactions_ms, self._last_stop_ms), *self.log.notes()]
        return Result(
            self.request,
            tables,
            notes,
            {**agreed, **totals, **self._matched, "first_reactions_ms": reactions_ms, **facts},
        )


def list_points(run: StudyRun, points_of: Callable[[Source, Session], list[Point]]) -> list[Point]:
    """The points that `points_of` gives for each admitted session."""
    with stage("Reading sessions", 0, 0.05):
        return [point for source, session in run.admitted() for point in points_of(source, session)]


def sweep_points(
    run: StudyRun,
    points: Sequence[Point],
    measure: Callable[[Point, Result[Any]], Measured],
    summarise: Callable[[list[Measured], bool], Result[Any]],
    run_points: PointRunner = run_with_subsets,
) -> Result[Any]:
    """Run every point, and reduce their Results to one. Partial Results are published on the way.

    Parameters
    ----------
    run : StudyRun
        Gathers the notes and facts. A point that fails is left out, with a note.
    points : sequence of Point
        What to run.
    measure : callable
        From a point and its Result to what is kept of them.
    summarise : callable
        From what has been kept, and whether that is all, to the Result.
    run_points : callable
        How the points are run: by default each on its own. `variants` has faster ways.

    Returns
    -------
    Result
        What `summarise` makes of all the points.

    Raises
    ------
    InputError
        If no point can be run.
    """
    tunes = run.request.preset == "houck" and any(map(shared_pair.needs_pair, points))
    if tunes:
        with stage("Choosing C and gamma", 0.05, 0.9):
            points, run.svm_grids = shared_pair.choose_pairs(run.request, run.context, points)
    measured: list[Measured] = []
    failures: dict[Source, list[tuple[Point, InputError]]] = defaultdict(list)
    scored_sources, published_at = set(), time.monotonic()
    with stage("Decoding each session", 0.9 if tunes else 0.05, 1):
        for point, result in run_points(run.context, points):
            if isinstance(result, InputError):
                failures[point.source].append((point, result))
                continue
            scored_sources.add(point.source)
            run.gather(point, result)
            measured.append(measure(point, result))
            if time.monotonic() - published_at > _PUBLISH_EVERY_S:
                run.context.publish(lambda: summarise(measured, False))
                published_at = time.monotonic()
    for source, failed in failures.items():
        if source in scored_sources:
            for point, error in failed:
                run.log.leave_out(source, error, at=point.setting_text)
        else:
            run.log.leave_out(source, failed[0][1])
    if not measured:
        raise run.log.nothing_left()
    return summarise(measured, True)
