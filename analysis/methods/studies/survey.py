"""One decoding score for each session of a study. Sweep, compare and breakdown are built on it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ...core.blocks import within
from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import SessionLog, StudyRequest, key_text
from ...data.session import Session
from ...data.study import Source
from ...errors import InputError
from ...features.behaviour import first_reactions_ms, stimulus_label
from ...features.filters import distinct
from ...features.labels import is_continuous
from ...text import as_text, counted
from ...work import stage
from ..population.decode import Decode
from ..population.grid import SvmGrid
from . import protocol, shared_pair
from .points import Point, Run, Runs, run_apart

_PUBLISH_EVERY_S = 0.5


@register
class Survey(protocol.ProtocolFields, StudyRequest, Decode):
    """A decoding score for every session of a study, by default or by the protocol of Houck (2012)."""

    analysis = "survey"
    scope: ClassVar[Any] = "study"

    permutations: int | None = param(
        0, "Permutations", "Tests each score on its own, too; 0 for none.", ge=0, le=100_000, place="hidden"
    )

    def resolve(self, context: Context) -> Self:
        request = self.resolved_for_all(context, self._with_defaults)
        if request.preset == "houck":
            request = request.filled(kind="task" if "task" in context.study.session_keys else None)
        return request

    def _with_defaults(self, context: Context) -> Self:
        session, request = context.session, self
        if self.preset == "houck":
            request = request.replace(**protocol.FIXED)
            request = request.filled(**protocol.paper_window(session)) if self.stop_ms is None else request
        request = request._with_saved_view(session)
        request = request.filled(label=stimulus_label(session))
        child = request.child(context.study.sources[0], request.first_setting()).resolve(context)
        start_ms, stop_ms = child.range_ms
        own = {"metric": child.metric, "features": child.features} if request.scores_one_window() else {}
        return request.filled(split=child.split, start_ms=start_ms, stop_ms=stop_ms, **own)

    def first_setting(self) -> dict[str, Any]:
        """Fields without which a session that suits the request might be refused."""
        return {}

    def scores_one_window(self) -> bool:
        return True

    def child(self, source: Source, changes: Mapping[str, Any]) -> Any:
        return self.derive(Decode, **{**self._cleared_by(changes), **changes, "data": source})

    def _cleared_by(self, changes: Mapping[str, Any]) -> dict[str, None]:
        """Classes and a split belong to their label."""
        return {} if changes.get("label", self.label) == self.label else {"classes": None, "split": None}

    def point(
        self,
        source: Source,
        setting: Mapping[str, Any],
        changes: Mapping[str, Any] | None = None,
        **tags: Any,
    ) -> Point:
        """`changes` are the fields that the setting stands for, if it does not name them itself."""
        request = within(source, self.child(source, setting if changes is None else changes))
        if self.preset == "houck":
            request = request.replace(
                data=protocol.with_trial_filters(source, request.label),
                validation="test",
                train_where={**(request.train_where or {}), protocol.TRAINS: [True]},
                test_where={**(request.test_where or {}), protocol.TESTED: [True]},
            )
        return Point(source, request, setting, tags)

    def with_every_label(self, source: Source, session: Session, labels: Sequence[Any], run: Run) -> Self:
        """On the trials that have a value in all of these columns, so that their scores can be compared."""
        columns = session.trials[list(dict.fromkeys(session.role(as_text(label)) for label in labels))]
        known = columns.notna()
        if not (lacking := int((known.any(axis=1) & ~known.all(axis=1)).sum())):
            return self
        both = " and ".join(columns)
        run.log.remark(source, [f"Left out {counted(lacking, 'trial')} with a value in only one of {both}."])
        present = {
            name: {"min": float(column.min())} if is_continuous(column) else distinct(column)
            for name, column in columns.items()
            if column.hasnans
        }
        return self.replace(where=present | dict(self.where or {}))

    def admitted(self, context: Context, run: Run) -> Iterator[tuple[Source, Session]]:
        """The chosen sessions that can be read and, under the preset, pass its inclusion rules."""
        for source, session in run.log.readable(self.sources(context)):
            if self.preset == "houck" and (reasons := self.inclusion.reasons(session)):
                run.log.leave_out(source, f"{'; '.join(reasons)}.")
                continue
            if self.align in session.events:
                first = first_reactions_ms(session, self.align, np.arange(len(session.trials)))
                run.reactions_ms += [] if first is None else [first]
            yield source, session

    def outcomes(
        self,
        context: Context,
        run: Run,
        points: Sequence[Point],
        so_far: Callable[[], Result[Any]],
        run_points: Runs = run_apart,
    ) -> Iterator[tuple[Point, Result[Any]]]:
        """Each point that can be run, with its Result. `so_far` is published between them."""
        tunes = self.preset == "houck" and any(map(shared_pair.is_open, points))
        if tunes:
            with stage("Choosing C and gamma", 0.05, 0.9):
                points = shared_pair.choose(context, run, points, self.kind, self._grid_request)
        failures: dict[Source, list[tuple[Point, InputError]]] = defaultdict(list)
        served, published = set(), time.monotonic()
        with stage("Decoding each session", 0.9 if tunes else 0.05, 1):
            for point, result in run_points(context, points):
                if isinstance(result, InputError):
                    failures[point.source].append((point, result))
                    continue
                served.add(point.source)
                run.gather(point, result)
                yield point, result
                if time.monotonic() - published > _PUBLISH_EVERY_S:
                    context.publish(so_far)
                    published = time.monotonic()
        for source, failed in failures.items():
            for point, error in failed if source in served else failed[:1]:
                run.log.leave_out(source, error, point.setting_text if source in served else "")
        if not served:
            raise run.log.nothing_left()

    def _grid_request(self, point: Point) -> Any:
        return point.request.derive(SvmGrid, validation="validate", **self.grid(point.request.features))

    def compute(self, context: Context) -> Result[Self]:
        run, rows = Run(SessionLog(context.study)), list[dict[str, Any]]()
        with stage("Reading sessions", 0, 0.05):
            admitted = self.admitted(context, run)
            points = [self.point(block, {}) for each in admitted for block in run.log.blocks(*each, self)]

        def so_far() -> Result[Self]:
            sessions = len({row["session"] for row in rows})
            return run.result(self, {"scores": pd.DataFrame(rows)}, self.unmatched(points), sessions=sessions)

        for point, result in self.outcomes(context, run, points, so_far):
            rows.append(self.score_row(point.source, result))
        return so_far()

    def unmatched(self, points: Sequence[Point]) -> list[str]:
        """More trials to train on would pass for an effect of context."""
        contexts = {key_text(point.source, "context") for point in points}
        note = "Contexts are not matched in training examples here, as they are on the Contexts page."
        return [note] * (len(contexts) > 1 and self.train_per_class is None)

    def score_row(self, source: Source, decoded: Result[Any]) -> dict[str, Any]:
        sizes = {name: decoded.facts[name] for name in ("trials", "units", "train_per_class")}
        row = dict(zip(decoded.table.columns.tolist(), decoded.table.to_numpy()[0], strict=True))
        return {**self.identity(source), **{name: row[name] for name in ("score", "chance", "p")}, **sizes}

    def identity(self, source: Source) -> dict[str, str]:
        """The columns that say which session a row is of."""
        keys = {key: key_text(source, key) for key in ("subject", "date", "context")}
        return {"session": source.short_name, **keys, "group": self.group_of(source)}

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        text = super().methods_text(facts)
        if facts.get("sessions", 0) > 1:
            text += f" Each of {facts['sessions']} sessions was decoded on its own."
        if self.preset != "houck":
            return text
        return (
            f"{text} Following Houck (2012), 18 folds trained, one validated and one tested; training left "
            "out each trial's first three stimuli and testing its first; and an SVM's C and gamma were "
            "replaced by one pair for all sessions of a kind, chosen by mean validation score. "
            "A behaving session needed "
            f"{self.min_stimuli} stimuli and a skill score above {self.min_skill:g}, and any session "
            f"{counted(self.min_driven, 'driven channel')}."
        )
