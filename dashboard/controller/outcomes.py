"""Getting the Results that a view draws from."""

import time
from dataclasses import dataclass, field
from typing import Any

from ...analysis.core.request import Request
from ...analysis.core.result import Result
from ...analysis.errors import InputError
from ...analysis.runtime.job import FIRST_FIGURE_S, Job, sentence_for
from ...analysis.runtime.jobs import Jobs
from ...analysis.runtime.run import as_asked, run
from ..components.page import Card
from .view import View

_BRIEF_S = 0.08  # work that ends this soon is better shown once, finished
_POLL_S = 0.3


@dataclass(frozen=True)
class Outcome:
    """What a card has to draw from at this moment."""

    result: Result[Any] | None = None
    error: str | None = None
    version: object = None


class Outcomes:
    """Gives finished Results, however long they take."""

    def outcome(self, request: Request, replaces_others: bool = False) -> Outcome:
        try:
            return Outcome(run(request))
        except InputError as error:
            return Outcome(error=str(error))

    def page_outcome(self, view: View, replaces_others: bool = False) -> Outcome:
        return Outcome(error=view.error) if view.error else self.outcome(view.request, replaces_others)

    def card_outcome(self, card: Card, page: Outcome) -> Outcome:
        if card.request is None or page.result is None:
            return page
        try:
            return self.outcome(card.request(page.result))
        except Exception as error:
            return Outcome(error=sentence_for(error))


@dataclass
class Turn(Outcomes):
    """One message from a tab, and the jobs that it needs."""

    jobs: Jobs
    tab: str
    number: int
    polling: bool = False
    needed: list[Job] = field(default_factory=list)
    unfinished: list[Job] = field(default_factory=list)
    began: float = field(default_factory=time.monotonic)

    def outcome(self, request: Request, replaces_others: bool = False) -> Outcome:
        job = self.jobs.start(self.tab, self.number, request)
        if replaces_others and not job.done and job.version == 0 and not self.polling:
            self.jobs.keep_only(self.tab, self.number, [job])  # free the cores before waiting
        self.needed.append(job)
        if self.polling:
            job.go_on()
        if self.polling or job.expected_s < _BRIEF_S:
            job.wait(self.began + (_POLL_S if self.polling else _BRIEF_S) - time.monotonic())
        job.wait(self.began + FIRST_FIGURE_S - time.monotonic(), or_partial=True)
        # Read in this order, a change in between costs one more poll and never a stale figure.
        done, version, result = job.done, job.version, job.result
        if not done:
            self.unfinished.append(job)
        shown = {name: getattr(request, name) for name in request.display_fields()}
        basis = (job.key, job.started, version, sorted(shown.items()))
        return Outcome(result and as_asked(result, request), job.error, basis)


class Stopped(Turn):
    """A turn that ends in Cancel. It starts nothing, so each card goes on showing what it did."""

    def outcome(self, request: Request, replaces_others: bool = False) -> Outcome:
        return Outcome()
