"""Many Requests over a study, run to fill the cache."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..budget import OverBudget
from ..core.request import Request
from ..data.references import open_data
from ..data.study import Source, Study, as_study
from ..errors import InputError
from ..work import advance, stage
from .dispatch import parse_request
from .jobs import job_key
from .run import Runner
from .workers import Workers


def spread(listed: Sequence[Mapping[str, Any]], data: Source | Study | None) -> list[Request]:
    """Each Request on `data`, or else on its own, with none twice.

    One for a single session becomes one for every session. A session's Requests are put together, since
    a worker keeps what it has just read.
    """
    requests: dict[str, Request] = {}
    for number, fields in enumerate(listed, 1):
        try:
            request = parse_request(fields)
            for target in _targets(request, data):
                one = request.replace(data=target)
                requests.setdefault(job_key(one), one)
        except InputError as error:
            raise InputError(f"Request {number}: {error}") from None
    return sorted(requests.values(), key=lambda one: (_on_study(one), getattr(one.data, "name", "")))


def _targets(request: Request, data: Source | Study | None) -> Sequence[Source | Study | None]:
    if data is None and request.data is None:
        if request.scope != "optional":
            raise InputError("data: none is given. Name it in the request, or after the file.")
        return [None]
    target = open_data(request.data) if data is None else data
    if request.scope == "study" or (request.scope != "session" and _names_study(request, target)):
        return [as_study(target) if request.scope == "study" else target]
    return as_study(target).sources


def _names_study(request: Request, target: Source | Study) -> bool:
    """An analysis that can pool sessions does so only where its Request names a study."""
    with suppress(InputError):
        return request.data is not None and (
            request.data == target.name or isinstance(open_data(request.data), Study)
        )
    return False


def _on_study(request: Request) -> bool:
    return isinstance(request.data, Study)


def run_batch(
    requests: Sequence[Request], workers: Workers | None
) -> Iterator[tuple[Request, Exception | None]]:
    """Each Request with what went wrong, if anything.

    A Request on a study runs here, and sends its parts to the workers. One that is too large for a worker's
    share of the memory runs here too, when the workers are done.
    """
    sent = [request for request in requests if workers and not _on_study(request)]
    kept = [request for request in requests if not workers or _on_study(request)]
    total = len(requests)
    if workers and sent:
        with stage("Running each session", 0, len(sent) / total):
            for done, (request, problem) in enumerate(zip(sent, workers.fill(sent), strict=True), 1):
                advance(done / len(sent))
                if isinstance(problem, OverBudget):
                    kept.append(request)
                else:
                    yield request, problem
    for index, request in enumerate(kept, total - len(kept)):
        problem = None
        try:
            with stage(f"Running {request.analysis}", index / total, (index + 1) / total):
                Runner(workers=workers).run(request)
        except Exception as error:
            problem = error
        yield request, problem
