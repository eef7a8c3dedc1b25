"""The fields of the analyses that decode each session of a study on its own."""

from typing import Any

from pydantic import BaseModel

from ...core.fields.classifier import ClassifierFields, PreprocessingFields
from ...core.fields.folds import FoldFields
from ...core.fields.signals import SignalFields
from ...core.fields.study import StudyFields
from ...core.fields.training import TrainingFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.fields.windows import BinFields
from ...core.params import param
from ...core.request import Request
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


class SessionTestFields(BaseModel, defer_build=True):
    """The permutation test of each session's own score, which is off by default."""

    permutations: int | None = param(
        0, "Permutations", "Tests each score on its own, too; 0 for none.", ge=0, le=100_000, place="hidden"
    )


def pair_param() -> Any:
    return param(None, "Pair", "The pair that is opened, by its name.", place="hidden", display=True)
