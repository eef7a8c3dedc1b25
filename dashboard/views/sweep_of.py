"""From the Request on a page to the sweep of one of its fields."""

from typing import cast, get_args

from spikelens.analysis.data.study import Study
from spikelens.analysis.methods import request_class
from spikelens.analysis.methods.survey import SurveyRequest
from spikelens.analysis.methods.sweep import SweepRequest, Swept
from spikelens.analysis.requests import sweeping
from spikelens.analysis.requests.base import Request


def sweep_of(request: Request, name: str) -> SweepRequest | None:
    """The sweep of one field of a Request over its usual values; None where there is no such sweep."""
    kind, swept = type(request), request.analysis
    if swept in ("survey", "compare", "contexts"):
        kind, swept = request_class("decode"), "decode"
    elif isinstance(request.data, Study) and len(request.data.sources) > 1:
        return None  # a pseudo-population, which a sweep would take apart into its sessions
    if swept not in get_args(Swept) or name not in sweeping.offered_fields(request, kind):
        return None
    skipped = {"permutations", *request.display_fields()}
    given = {field: value for field, value in request.parameters().items() if field not in skipped}
    shared = {field: value for field, value in given.items() if field in SurveyRequest.model_fields}
    fixed = {field: value for field, value in given.items() if field in kind.model_fields.keys() - shared}
    return SweepRequest(data=request.data, of=cast(Swept, swept), vary=name, fixed=fixed or None, **shared)
