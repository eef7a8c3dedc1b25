"""Two arms that differ in one field, session key or trials column."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self, TypeVar

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...core.sessions import from_first_suitable, key_text, varying_keys
from ...data.study import Source
from ...errors import InputError
from ...features.behaviour import response_column, true_class_column
from ...features.filters import distinct
from ...text import choose_from
from ..population.decode import Decode
from . import sweeping
from .comparison import compare_arms
from .comparison_findings import describe_comparison
from .defaults import resolve_sessionwise, without_split_by
from .equalising import SIZE_FIELDS
from .fields import MatchFields, PairFields, SessionTestFields, SessionwiseRequest, idle_over_sessions
from .points import decode_request

AnyCompare = TypeVar("AnyCompare", bound="Compare")


def _vary_options(request: "Compare", context: Context) -> list[str]:
    keys = [key for key in context.study.session_keys if key not in ("subject", "date")]
    blocks = ["context"] if context.session.role("context") else []
    fields = [name for name in sweeping.offered_fields(request, Decode) if name not in sweeping.TITLES]
    return list(dict.fromkeys([*blocks, *varying_keys(context.study.sources, keys), *fields]))


def _arm_options(request: "Compare", context: Context) -> list[Any]:
    vary = str(request.vary)
    if vary in Decode.model_fields:
        return sweeping.usual_values(request, Decode, vary, context)
    column = context.session.role(vary)
    values = distinct(context.session.trials[column]) if column else []
    values += sorted({key_text(source, vary) for source in context.study.sources} - {""})
    return list(dict.fromkeys(values))


@register
class Compare(MatchFields, PairFields, SessionTestFields, SessionwiseRequest):
    """Whether one way of decoding beats another: two arms, paired by session, or by subject and day."""

    analysis = "compare"

    vary: str | None = param(
        None,
        "Compare",
        "What the arms differ in: a field of decode, a session key, or a trials column that marks blocks.",
        options=_vary_options,
        resets=("values",),
        own_words=True,
    )
    values: sweeping.Settings | None = param(
        None,
        "Arms",
        "Its two values; the first is the horizontal axis.",
        options=_arm_options,
        free=True,
        own_words=True,
    )

    def resolve(self, context: Context) -> Self:
        return _with_arms(resolve_sessionwise(self, context, _first_child), context)

    def idle_fields(self, context: Context) -> set[str]:
        idle = idle_over_sessions(self, context)
        if self.vary not in Decode.model_fields:
            return idle | {"match", "balance"}
        if self.vary == "features":
            idle -= {"units", "drop_silences"}
        if self.vary == "label" and self.label not in (self.values or ()):
            idle |= {"classes", "split"}
        return idle | {str(self.vary), "keep_lost_units"} | (set() if self.vary in SIZE_FIELDS else {"match"})

    def compute(self, context: Context) -> Result[Any]:
        values = self.values or _arm_options(self, context)[:2]
        if len(values) != 2 or sweeping.value_text(values[0]) == sweeping.value_text(values[1]):
            raise InputError(f"values: choose exactly two different values of {self.vary} to compare.")
        return compare_arms(self.replace(values=values), context, str(self.vary), values, self.match)

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return describe_comparison(self, facts)


def _first_child(request: Compare, source: Source) -> Decode:
    """With the first arm's features, since the defaults depend on the signal."""
    if request.vary == "features" and request.values:
        return decode_request(request, source, features=request.values[0])
    return decode_request(request, source)


def _with_arms(request: AnyCompare, context: Context) -> AnyCompare:
    """By default the true class is compared with the perceived one, or else two classifiers."""
    has_responses = request.label is not None and request.label == true_class_column(context.session)
    request = request.filled(vary="label" if has_responses and request.values is None else "classifier")
    vary = str(request.vary)
    if request.values is None:
        request = request.replace(values=from_first_suitable(request, context, partial(_usual_arms, request)))
    if vary in Decode.model_fields:
        sweeping.check_varied(request, Decode, [vary])
        return request
    if vary not in context.study.session_keys and context.session.role(vary) is None:
        raise InputError(
            f"vary: '{vary}' is no field of decode, session key or trials column. "
            f"{choose_from(vary, _vary_options(request, context))}"
        )
    return without_split_by(request, vary)


def _usual_arms(request: Compare, context: Context) -> list[Any] | None:
    usual: dict[str, list[Any]] = {
        "classifier": ["prototype", "lda" if request.classifier == "prototype" else request.classifier],
        "context": ["passive", "behaving"],
        "features": ["spikes", "fourier"],
        "label": [request.label, response_column(context.session)],
    }
    values = usual.get(str(request.vary))
    return None if values is None or None in values else values
