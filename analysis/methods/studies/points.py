"""The child Requests of an analysis over sessions, and what running them gathers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.result import Result
from ...core.sessions import SessionLog
from ...data.study import Source
from ...errors import InputError
from ...features.behaviour import movement_note
from .sweeping import value_text

_SIZES = ("trials", "trials_per_class", "units", "channels")


@dataclass(frozen=True)
class Point:
    """One child Request. `setting` is what was varied to get it, and `tags` is for its maker's use."""

    source: Source
    request: Any
    setting: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)

    @property
    def setting_text(self) -> str:
        return ", ".join(f"{name} {value_text(value)}" for name, value in self.setting.items())


Outcomes = Iterator[tuple[Point, Result[Any] | InputError]]
Runs = Callable[[Context, Sequence[Point]], Outcomes]


def run_apart(context: Context, points: Sequence[Point]) -> Outcomes:
    return zip(points, context.run_each([point.request for point in points]), strict=True)


@dataclass
class Run:
    """What running points gathers beside their scores."""

    log: SessionLog
    facts: dict[str, Any] = field(default_factory=dict)
    reactions_ms: list[float] = field(default_factory=list)
    grid: list[pd.DataFrame] = field(default_factory=list)
    last_stop_ms: float = -np.inf

    def gather(self, point: Point, result: Result[Any]) -> None:
        """A fact is kept while it holds for every point. Reactions are noted once, for the whole study."""
        self.log.remark(point.source, [note for note in result.notes if "decode movement" not in note])
        sizes = [name for name in _SIZES if name in result.facts]
        for name in ("metric_title", "chance", "folds", "classes", *sizes):
            value = result.facts.get(name)
            self.facts[name] = value if self.facts.get(name, value) == value else None
        self.last_stop_ms = max(self.last_stop_ms, result.request.stop_ms)

    def result(
        self, request: Any, tables: dict[str, pd.DataFrame], notes: Sequence[str] = (), **facts: Any
    ) -> Result[Any]:
        first_reactions = float(np.median(self.reactions_ms)) if self.reactions_ms else None
        # Beside several sessions or blocks, the size of one would be read as their total.
        unsaid = () if facts.get("sessions") == 1 and not facts.get("matched") else _SIZES
        shared = {name: fact for name, fact in self.facts.items() if fact is not None and name not in unsaid}
        facts = {**shared, "first_reactions_ms": first_reactions, **facts}
        moving = movement_note(first_reactions, self.last_stop_ms)
        grid = {"grid": pd.concat(self.grid, ignore_index=True)} if self.grid else {}
        if self.grid:
            notes = [*notes, "The SVM's C and gamma were chosen by validation; the table 'grid' has them."]
        every = {**tables, **grid, "remarks": self.log.table()}
        return Result(request, every, [*notes, *moving, *self.log.notes()], facts)
