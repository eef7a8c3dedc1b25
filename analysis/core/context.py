"""What the runtime hands to a Request: its data, and the means to run other Requests."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol, TypeVar

from ..data.session import Session
from ..data.study import Source, Study
from ..errors import InputError

if TYPE_CHECKING:
    from .request import Request
    from .result import Result

Child = TypeVar("Child", bound="Request")


class Context(Protocol):
    """What `resolve` and `compute` are given: the data, and the means to run other Requests."""

    @property
    def study(self) -> Study:
        """The data as a study; a single session is a study of one."""

    @property
    def session(self) -> Session:
        """The session; for a study, the first readable one, which defaults are taken from."""

    def about(self, source: Source) -> "Context":
        """The context of one of the study's sessions, to take defaults from."""

    def run(self, request: Child) -> "Result[Child]":
        """Another Request's Result, through the cache."""

    def run_each(self, requests: Sequence[Child]) -> Iterator["Result[Child] | InputError"]:
        """The Results in order as they arrive, with progress. A Request that fails yields its error."""

    def memo(self, request: "Request") -> AbstractContextManager[dict[str, list[float]]]:
        """Numbers kept in the cache beside a Request, by name. What is added is saved on leaving."""

    def publish(self, partial: Callable[[], "Result"]) -> None:
        """Offer what is known so far. `partial` is called at once, but only if someone is watching."""
