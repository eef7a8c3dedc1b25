"""The fields that a study's atlas shares with the atlas of each of its sessions."""

from typing import Any

from ...core import options
from ...core.context import Context
from ...core.fields.classifier import ClassifierFields, PreprocessingFields
from ...core.fields.folds import FoldFields, PermutationFields
from ...core.fields.signals import SignalFields
from ...core.fields.training import TrainingFields
from ...core.fields.trials import LabelFields, TrialFields
from ...core.fields.windows import SlidingFields
from ...core.params import Values, param
from ...core.request import Request
from ...text import as_text
from ..population.timecourse import Timecourse

UNIT_COUNT = 10
MOST_BLOCKS = 12
ALL_UNITS = "all"  # the name of the one group, if units are not grouped


def _unit_columns(request: Any, context: Context) -> list[str]:
    return [*options.unit_columns(request, context), "none"]


def _split_options(request: Any, context: Context) -> list[str]:
    session, sources = context.session, context.study.sources
    keys = [key for key in context.study.session_keys if len({str(s.meta.get(key)) for s in sources}) > 1]
    columns = [name for name in session.labels if 1 < len(session.coded(name)[0]) <= MOST_BLOCKS]
    return list(dict.fromkeys([*keys, *columns]))


class AtlasRequest(
    SlidingFields,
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
    """The fields of `timecourse`, for several labels and groups of units."""

    labels: Values | None = param(
        None,
        "Labels",
        "The trials columns to decode: `label` if that is given, or else every one that suits.",
        options=options.labels,
        resets=("label", "classes", "split"),
        empty="all",
    )
    by: str | None = param(
        None,
        "Group units by",
        'A units column: `area` if there is one. "none" decodes all units together.',
        options=_unit_columns,
        resets=("unit_count",),
    )
    unit_count: int | None = param(
        None,
        "Units in a set",
        "A group's units are dealt into sets of this size, whose scores are averaged; 0 uses all at once.",
        ge=0,
        le=100_000,
        slider=(0, 2, 5, 10, 20, 40, 80),
    )
    fewest_units: int = param(
        UNIT_COUNT,
        "Fewest units",
        "Where all of a group's units are used at once, a group with fewer in a session is left out of it.",
        ge=1,
        le=100_000,
        when={"unit_count": [0]},
        place="folded",
    )
    split_by: str | None = param(
        None,
        "Split by",
        "A session key, or a trials column that marks blocks. Each of its values gets rows of its own.",
        options=_split_options,
        empty="nothing",
    )
    match_blocks: bool = param(
        True,
        "Match blocks",
        "Gives the blocks of a session the same units, and equally many trials of each class.",
        place="folded",
    )

    @property
    def label_names(self) -> list[str]:
        return list(dict.fromkeys(map(as_text, self.labels or ())))

    @property
    def unit_column(self) -> str | None:
        return None if self.by == "none" else self.by

    @property
    def units_needed(self) -> int:
        """The fewest units that a group must have in a session."""
        return self.unit_count or (self.fewest_units if self.unit_column else 0)


def timecourse_of(request: AtlasRequest, label: str, **changes: Any) -> Timecourse:
    """One label's time course. `classes` and `split` belong to `label`, or with none to every label."""
    own = {} if request.label in (None, label) else {"classes": None, "split": None}
    return request.recast(Timecourse, label=label, **own, **changes)
