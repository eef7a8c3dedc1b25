"""From the Request on a page to the sweep of one of its fields."""

from typing import cast, get_args

from ...analysis.core.request import Request
from ...analysis.data.study import Study
from ...analysis.methods.studies import sweeping
from ...analysis.methods.studies.survey import Survey
from ...analysis.methods.studies.sweep import Sweep
from ...analysis.methods.studies.swept import Swept
from ...analysis.runtime.dispatch import request_class


def sweep_of(request: Request, name: str) -> Sweep | None:
    """The sweep of one field of a Request over its usual values; None where there is no such sweep."""
    swept_class, swept = type(request), request.analysis
    if swept in ("survey", "compare", "contexts"):
        swept_class, swept = request_class("decode"), "decode"
    elif isinstance(request.data, Study) and len(request.data.sources) > 1:
        return None  # a pseudo-population, which a sweep would take apart into its sessions
    if swept not in get_args(Swept) or name not in sweeping.offered_fields(request, swept_class):
        return None
    skipped = {"permutations", *request.display_fields()}
    given = {field: value for field, value in request.parameters().items() if field not in skipped}
    shared = {field: value for field, value in given.items() if field in Survey.model_fields}
    fixed = {
        field: value for field, value in given.items() if field in swept_class.model_fields.keys() - shared
    }
    return Sweep(data=request.data, of=cast(Swept, swept), vary=name, fixed=fixed or None, **shared)
