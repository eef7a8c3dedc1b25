"""What an analysis returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd

from ..stats.finding import Finding, described

if TYPE_CHECKING:
    from .request import Request

Asked = TypeVar("Asked", bound="Request", covariant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[Asked]):
    """What an analysis found, and the Request that found it.

    Parameters
    ----------
    request : Request
        With every default filled in.
    tables : dict of str to DataFrame
        Tidy tables by name. The first is the main one, `table`.
    notes : list of str
        Sentences for the reader: what was left out, and why.
    facts : dict
        JSON values that figures and the methods paragraph need, such as the number of trials.
    arrays : dict of str to ndarray
        What figures need in bulk.
    findings : dict of str to Finding
        What the tables show, as sentences with their verdicts, by name. The first is the headline, `finding`.
    partial : bool
        Whether the work is still under way.
    """

    request: Asked
    tables: dict[str, pd.DataFrame]
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    findings: dict[str, Finding] = field(default_factory=dict)
    partial: bool = False

    @property
    def table(self) -> pd.DataFrame:
        return next(iter(self.tables.values()))

    @property
    def finding(self) -> Finding:
        return next(iter(self.findings.values()), described(f"Result of {self.request.analysis}"))

    @property
    def simulated(self) -> bool:
        return bool(self.facts.get("simulated", False))

    def __repr__(self) -> str:
        return "\n".join([self.finding.text, repr(self.table), *self.notes])
