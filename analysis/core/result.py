"""What an analysis returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from .request import Request

Asked = TypeVar("Asked", bound="Request", covariant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[Asked]):
    """Tidy tables, notes for the reader, and the Request with every default filled in.

    The first table is the main one. `facts` holds JSON values, and `arrays` what figures need in bulk.
    """

    request: Asked
    tables: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    partial: bool = False

    @property
    def table(self) -> pd.DataFrame:
        return next(iter(self.tables.values()))

    @property
    def simulated(self) -> bool:
        return bool(self.facts.get("simulated", False))

    def __repr__(self) -> str:
        return "\n".join([f"Result of {self.request.analysis}", repr(self.table), *self.notes])
