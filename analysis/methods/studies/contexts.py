"""Passive against behaving: the comparison whose arms are the two contexts."""

from collections.abc import Mapping
from typing import Any, Self

from ...core.context import Context
from ...core.registry import register
from ...core.result import Result
from .compare import PAIR, compare, describe_comparison
from .survey import Survey


@register
class Contexts(Survey):
    """Whether a stimulus is better encoded while the animal works: passive against behaving, matched."""

    analysis = "contexts"
    usual_split = ("task",)

    pair: str | None = PAIR

    def resolve(self, context: Context) -> Self:
        request = super().resolve(context)
        return request.replace(by=[key for key in request.by or () if key != "context"] or ["none"])

    def compute(self, context: Context) -> Result[Self]:
        return compare(self, context, "context", ("passive", "behaving"))

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return super().methods_text(facts) + describe_comparison(facts)
