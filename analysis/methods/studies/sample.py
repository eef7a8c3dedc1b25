"""How many animals, sessions, units and trials an analysis over sessions used."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from ...core.sessions import key_text
from ...features.selection import Selection
from .points import Point


class Sample:
    """Totals in which a unit or trial counts once, however many settings it was decoded with."""

    def __init__(self) -> None:
        self._subjects: dict[str, str] = {}
        # By what is counted, then by session, then by its block or the ids that are known to be used.
        self._most: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._ids: dict[tuple[str, str], set[int]] = defaultdict(set)

    def add(self, point: Point, facts: Mapping[str, Any]) -> None:
        """Count a point that was decoded, by the facts of its Result."""
        session = point.source.name
        self._subjects[session] = key_text(point.source, "subject")
        block = key_text(point.source, "context") + point.tags.get("where", "")
        electrodes = point.tags.get("same_units_as", session)
        for name, owner, part in (
            ("trials", session, block),
            ("units", electrodes, ""),
            ("channels", electrodes, ""),
        ):
            most = self._most[name][owner]
            most[part] = max(most[part], facts.get(name) or 0)

    def add_selection(self, point: Point, selection: Selection) -> None:
        """Count by their rows the trials and units of a point whose setting chooses among them."""
        self._ids["trials", point.source.name].update(selection.rows.tolist())
        self._ids["units", point.source.name].update(selection.units.tolist())

    def facts(self) -> dict[str, int]:
        totals = {
            name: sum(max(parts.total(), len(self._ids[name, owner])) for owner, parts in by_owner.items())
            for name, by_owner in self._most.items()
        }
        totals |= {"sessions": len(self._subjects), "subjects": len(set(self._subjects.values()) - {""})}
        return {name: total for name, total in totals.items() if total}
