"""The groups of fields that every decoding has."""

from ..context import Context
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

    def idle_fields(self, context: Context) -> set[str]:
        is_pooled = len(context.study.sources) > 1
        is_drawn = is_pooled or self.subsamples or self.shuffle_noise or self.fold_scheme == "random"
        idle_if = {
            ("units", "drop_silences", "smoothing", "smoothing_ms"): not self.reads_spikes,
            ("pseudo_trials",): not is_pooled,
            ("fold_scheme",): is_pooled or isinstance(self.folds, str),
            ("repeats",): not is_drawn,
            ("match_means",): not self.transfers,
            ("balance",): bool(self.train_per_class or self.balance_over),
            ("scale",): self.classifier == "poisson",
            ("split",): self.regresses,
            ("stop_ms", "bin_ms"): getattr(self, "stop_event", None) is not None,
        }
        idle = {name for names, is_idle in idle_if.items() if is_idle for name in names}
        return idle & type(self).model_fields.keys()
