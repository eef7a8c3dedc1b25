"""The groups of fields that every decoding has."""

from ..request import Request
from .classifier import ClassifierFields, PreprocessingFields
from .folds import FoldFields, PermutationFields
from .signals import SignalFields
from .training import PoolingFields, TrainingFields
from .trials import LabelFields, TrialFields


class DecodingRequest(
    PoolingFields,
    TrainingFields,
    SignalFields,
    PreprocessingFields,
    FoldFields,
    PermutationFields,
    ClassifierFields,
    TrialFields,
    LabelFields,
    Request,
):
    """What the functions of `core.problem` take. An analysis adds the windows in which spikes are counted."""
