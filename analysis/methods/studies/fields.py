"""The fields of the analyses that decode each session of a study on its own."""

from typing import Literal

from pydantic import BaseModel

from ...core.context import Context
from ...core.fields.classifier import ClassifierFields, PreprocessingFields
from ...core.fields.folds import FoldFields
from ...core.fields.signals import SignalFields
from ...core.fields.study import StudyFields
from ...core.fields.training import TrainingFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.fields.windows import BinFields
from ...core.params import param
from ...core.request import Request
from ..population.decode import Decode
from .protocol import ProtocolFields


class SessionwiseRequest(
    ProtocolFields,
    StudyFields,
    BinFields,
    TrainingFields,
    SignalFields,
    PreprocessingFields,
    FoldFields,
    ClassifierFields,
    TrialFields,
    LabelFields,
    Request,
):
    """What the functions of this package take: the fields of `decode`, and the sessions to run it on."""

    scope = "study"

    replicate: Literal["subject", "session"] = param(
        "subject",
        "Test over",
        "What a difference is tested over. With fewer than three subjects it is sessions anyway.",
        place="folded",
    )


class SessionTestFields(BaseModel, defer_build=True):
    """The permutation test of each session's own score, which is off by default."""

    permutations: int | None = param(
        0, "Permutations", "Tests each score on its own, too; 0 for none.", ge=0, le=100_000, place="hidden"
    )


class MatchFields(BaseModel, defer_build=True):
    """Whether what is compared is first made equal in size."""

    match: bool = param(
        True,
        "Match sizes",
        "Draws equally many units and training trials for all that is compared, and averages the draws.",
        place="folded",
    )


class PairFields(BaseModel, defer_build=True):
    """The fields of a comparison of two arms."""

    keep_lost_units: bool = param(
        False,
        "Keep lost units",
        "Keeps the units that fall silent on one side of a pair of recordings, which favours the other side.",
        place="folded",
    )
    pair: str | None = param(
        None, "Pair", "The pair that is opened, by its name.", place="hidden", display=True
    )


def idle_over_sessions(request: SessionwiseRequest, context: Context) -> set[str]:
    """The fields that no analysis over sessions can make use of here."""
    sources = context.study.sources
    idle = request.recast(Decode).idle_fields(context.about(sources[0])) & type(request).model_fields.keys()
    idle.discard("repeats")  # which also counts the draws of matching
    if len({source.meta.get("subject") for source in sources}) < 3:
        idle.add("replicate")
    if len(sources) == 1:
        idle.add("sessions")
    return idle | ({"folds", "metric", "balance"} if request.preset == "houck" else set())
