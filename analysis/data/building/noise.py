"""Units that a curator labelled noise, which are left out whatever the format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...text import counted, listing
from ..areas import letters_of
from ..description import Description, state
from ..table import Table
from .counts import Counts
from .ids import encode, matched

_QUALITIES = ("quality", "unitquality", "clusterquality", "sortingquality")
_PHY_LABELS = ("group", "clustergroup", "label", "phylabel")
_SORTER_LABELS = ("kslabel", "ks2label")
_PHY_WORDS = {"good", "mua", "sua", "unsorted"}
_MEND = "Label some otherwise, or keep them all. " + state("keep_noise = true")


def labelled_noise(units: pd.DataFrame) -> np.ndarray:
    """bool [row]. A sorter's own label counts only in a table that has no curator's."""
    words = {
        letters_of(name): column.astype("str").str.strip().str.lower()
        for name, column in units.items()
        if letters_of(name) in (*_QUALITIES, *_PHY_LABELS, *_SORTER_LABELS)
        and column.dtype.kind not in "biuf"
    }
    labels = [words[name] for name in _QUALITIES if name in words]
    labels += [words[name] for name in _PHY_LABELS if name in words and _is_curation(words[name])]
    labels = labels or [words[name] for name in _SORTER_LABELS if name in words]
    return np.any([np.zeros(len(units), bool), *(label == "noise" for label in labels)], axis=0)


def _is_curation(words: pd.Series) -> bool:
    """A column called group may as well part the units that prefer a tone from those that prefer noise."""
    others = set(words.dropna()) - {"noise", ""}
    return not others or not others.isdisjoint(_PHY_WORDS)


@dataclass(frozen=True)
class Noise:
    """The ids of the noise units, as text."""

    ids: Sequence[str]
    description: Description

    @classmethod
    def among(cls, tables: Sequence[Table | None], description: Description) -> Self:
        """Those that any of these tables of units labels so."""
        ids: list[str] = []
        for table in tables:
            if table is None or description.reading.keep_noise:
                continue
            if (is_noise := labelled_noise(table.frame)).any():
                column = _unit_column(table, description.for_table("units"))
                codes, texts = encode(pd.Series(range(len(table))) if column is None else column)
                ids += [texts[code] for code in codes[is_noise] if code >= 0]
        return cls(list(dict.fromkeys(ids)), description)

    @property
    def notes(self) -> list[str]:
        if not self.ids:
            return []
        return [f"Left out {counted(len(self.ids), 'cluster')} labelled noise: {listing(self.ids)}."]

    def removed_from(self, table: Table | None, stem: str) -> Table | None:
        """The table without their rows, or None if it has no others."""
        if table is None or not self.ids:
            return table
        named = table.with_roles(self.description.for_table(stem), [], ["unit"])
        if "unit" not in named:
            return table
        column = named.frame["unit"]
        frame = named.frame[~self._marks(column)]
        if isinstance(column.dtype, pd.CategoricalDtype):  # whose categories count as units, spikes or none
            every = column.cat.categories
            frame = frame.assign(
                unit=frame["unit"].cat.remove_categories(every[self._marks(pd.Series(every))])
            )
        return replace(named, frame=frame) if len(frame) else None

    def removed_from_activity(
        self, activity: Table | Counts | None, units: Table | None
    ) -> tuple[Table | Counts | None, Table | None]:
        if isinstance(activity, Counts):
            return self._removed_from_counts(activity, units)
        spikes = self.removed_from(activity, "spikes")
        if activity is not None and spikes is None:
            raise activity.error(f"every cluster is labelled noise. {_MEND}")
        return spikes, self.removed_from(units, "units")

    def _removed_from_counts(self, counts: Counts, units: Table | None) -> tuple[Counts, Table | None]:
        """The units of binned counts are the table's rows, and keep their numbers if it gives no ids."""
        if units is None or not self.ids or counts.counts.shape[1:2] != (len(units),):
            return counts, units
        column = _unit_column(units, self.description.for_table("units"))
        if column is None:
            units = replace(units, frame=units.frame.assign(unit=range(len(units))))
            column = units.frame["unit"]
        kept = ~self._marks(column)
        if not kept.any():
            raise units.error(f"every cluster is labelled noise. {_MEND}")
        return replace(counts, counts=counts.counts[:, kept]), replace(units, frame=units.frame[kept])

    def _marks(self, column: pd.Series) -> np.ndarray:
        codes, texts = encode(column)
        named, noise = matched(texts, self.ids)
        return np.r_[pd.Index(named).isin(noise), False][codes]


def _unit_column(table: Table, description: Description) -> pd.Series | None:
    return table.with_roles(description, [], ["unit"]).frame.get("unit")
