"""What an atlas keeps of each session as it finishes, and the Result so far."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.result import Result
from ...core.sessions import SessionLog, key_text
from ...data.study import Source, Study
from ...features.behaviour import movement_note
from ...stats.finding import UNFINISHED
from ...text import as_sentence, counted, listing
from ...wording.columns import noun
from .findings import atlas_findings, label_key
from .session import SessionAtlas
from .significance import StudyNull
from .tables import Curve, atlas_tables

if TYPE_CHECKING:
    from .atlas import Atlas


class Gathering:
    """The sessions' time courses, and the sums of their permutations. They must come subject by subject."""

    def __init__(self, request: "Atlas", study: Study, expected: int) -> None:
        self.request, self.log, self._expected = request, SessionLog(study), expected
        self._null = StudyNull()
        self._curves: list[Curve] = []
        self._untestable: list[tuple[Source, Curve, str]] = []  # each with its obstacle
        self._facts: dict[str, dict[str, Any]] = {}  # by session
        self._too_small: list[tuple[str, str, int]] = []

    def __bool__(self) -> bool:
        return bool(self._facts)

    def add(self, source: Source, result: Result[SessionAtlas]) -> None:
        name, subject, facts = source.short_name, key_text(source, "subject"), result.facts
        if name in self._facts:
            name = f"{name} ({len(self._facts) + 1})"
        self._facts[name] = facts
        self._too_small += [(name, group, units) for group, units in facts["too_small"].items()]
        self.log.remark(source, result.notes)
        for label, reason in facts["failures"].items():
            self.log.leave_out(source, reason, at=label)
        of_session = key_text(source, self.request.split_by) if self.request.split_by else ""
        rows = zip(
            result.table.to_dict("records"), result.arrays["scores"], result.arrays["nulls"], strict=True
        )
        for own, scores, nulls in rows:
            row = (own["label"], own["unit_group"], own["block"] or of_session)
            curve = Curve(
                row, name, subject, own["block"], own["units"], own["trials"], own["chance"], scores
            )
            if own["obstacle"]:
                self._untestable.append((source, curve, own["obstacle"]))
                continue
            self._curves.append(curve)
            if nulls.size:
                self._null.add(subject, row, scores, nulls)

    def result(self, is_finished: bool) -> Result["Atlas"]:
        """Until it is finished, the Result has scores but no tests or intervals."""
        request, (curves, obstacles) = self.request, self._usable(is_finished)
        used = [self._facts[name] for name in dict.fromkeys(curve.session for curve in curves)]
        windows = np.array(used[0]["start_ms"]), np.array(used[0]["stop_ms"])
        if is_finished:
            tables = atlas_tables(curves, windows, self._null.finish(), self._null.seen, request.seed)
            findings = atlas_findings(request, tables, obstacles)
        else:
            tables = atlas_tables(curves, windows, {}, {}, None)
            findings = dict.fromkeys(["decodable", *map(label_key, request.label_names)], UNFINISHED)
        tables["left_out"] = pd.DataFrame(self._too_small, columns=["session", "group", "units"])
        tables["remarks"] = self.log.table()
        reactions_ms = [each["first_reactions_ms"] for each in used if each["first_reactions_ms"] is not None]
        facts = {
            "sessions": len(used),
            "expected_sessions": self._expected,
            "subjects": len({curve.subject for curve in curves} - {""}),
            **{name: sum(each[name] for each in used) for name in ("units", "trials")},
            **{name: used[0][name] for name in ("metric_title", "events_ms")},
            "by_label": {label: own for each in reversed(used) for label, own in each["by_label"].items()},
            "obstacles": obstacles,
            "first_reactions_ms": float(np.median(reactions_ms)) if reactions_ms else None,
        }
        notes = [
            *self._size_notes(tables),
            *(f"{as_sentence(why)}, so {label} has no p." for label, why in obstacles.items()),
            *movement_note(facts["first_reactions_ms"], request.range_ms[1]),
            *self.log.notes(),
        ]
        return Result(request, tables, notes, facts, findings=findings)

    def _usable(self, is_finished: bool) -> tuple[list[Curve], dict[str, str]]:
        """The curves in the tables' order, and the obstacle of each label that no session can test.

        Where other sessions can test a label, one that cannot is left out, since its score may be drift.
        """
        curves, obstacles = list(self._curves), {}
        testable = {(curve.row[0], curve.row[2]) for curve in curves}
        for source, curve, obstacle in self._untestable:
            label, _, condition = curve.row
            if (label, condition) not in testable:
                curves.append(curve)
                obstacles[label] = obstacle
            elif is_finished:
                self.log.leave_out(source, f"{obstacle}.", at=label)
        labels = self.request.label_names
        return sorted(curves, key=lambda curve: (labels.index(curve.row[0]), *curve.row[1:])), obstacles

    def _size_notes(self, tables: dict[str, pd.DataFrame]) -> list[str]:
        request, notes = self.request, []
        small, shown = tables["left_out"], set(tables["rows"]["unit_group"])
        kind, needed = noun(request.unit_column or "group"), counted(request.units_needed, "unit")
        if absent := sorted(set(small["group"]) - shown):
            notes.append(
                f"Left out {counted(len(absent), kind)} with fewer than {needed}: {listing(absent)}."
            )
        if partly := sorted(set(small["group"]) & shown):
            notes.append(
                f"Sessions with fewer than {needed} there are left out of {listing(partly)}; the table "
                "'left_out' lists them."
            )
        if not request.unit_count and len(shown) > 1:
            notes.append(f"Each {kind} is decoded from all its units, so a larger one has an advantage.")
        return notes
