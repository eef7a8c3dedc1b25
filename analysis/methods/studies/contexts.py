"""Passive against behaving: the comparison whose arms are the two contexts."""

from collections.abc import Mapping
from typing import Any, Self

from ...core.context import Context
from ...core.registry import register
from ...core.result import Result
from .comparison import compare_arms
from .comparison_findings import describe_comparison
from .defaults import resolve_sessionwise, without_split_by
from .fields import PairFields, SessionTestFields, SessionwiseRequest, idle_over_sessions


@register
class Contexts(PairFields, SessionTestFields, SessionwiseRequest):
    """Whether a stimulus is better encoded while the animal works: passive against behaving, matched."""

    analysis = "contexts"
    usual_split = ("task",)

    def resolve(self, context: Context) -> Self:
        return without_split_by(resolve_sessionwise(self, context), "context")

    def idle_fields(self, context: Context) -> set[str]:
        return idle_over_sessions(self, context) | {"balance"}

    def compute(self, context: Context) -> Result[Any]:
        return compare_arms(self, context, "context", ("passive", "behaving"))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_comparison(self, facts)
