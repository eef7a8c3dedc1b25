"""From a Request to its Result."""

import json
import logging
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Protocol, TypeVar, overload
from weakref import WeakValueDictionary

from ..budget import within_budget
from ..core.request import Request
from ..core.result import Result
from ..data.derived import with_derived
from ..data.references import open_data
from ..data.session import Session
from ..data.snapshot import on_one_version
from ..data.study import Source, Study, as_study
from ..errors import InputError
from ..stats.finding import UNFINISHED
from ..text import listing
from ..work import advance, single_threaded_blas, stage
from . import cache as disk
from . import storage
from .dispatch import parse_request
from .keys import is_known, result_key

Asked = TypeVar("Asked", bound=Request)
log = logging.getLogger(__name__)
_MEMO_ENTRIES = 20_000
SIMULATED_NOTE = "The data is simulated."


@overload
def run(request: Asked, cache: bool = True) -> Result[Asked]: ...
@overload
def run(request: Mapping[str, Any], cache: bool = True) -> Result: ...
def run(request: Request | Mapping[str, Any], cache: bool = True) -> Result:
    """Run an analysis. `cache=False` recomputes it, and leaves the cache as it is.

    Bad input raises `InputError`.
    """
    return Runner(use_cache=cache).run(parse_request(request))


class CacheFiller(Protocol):
    """Computes Requests in other processes, and puts their Results in the cache."""

    def fill(self, requests: Sequence[Request]) -> Iterator[Exception | None]: ...


@dataclass(frozen=True)
class Runner:
    use_cache: bool = True
    on_partial: Callable[[Result], None] | None = None
    workers: CacheFiller | None = None  # where the Requests of `run_each` are computed

    def run(self, request: Asked) -> Result[Asked]:
        return within_budget(lambda: on_one_version(lambda: self._run(request)))

    def _run(self, request: Asked) -> Result[Asked]:
        context = self.context(request)
        key = result_key(request, context.data) if self.use_cache else None
        if key is None:
            return as_asked(context.compute(_resolved(request, context)), request)
        if (result := _recall(key, request)) is None:
            resolved = _resolved(request, context)
            # Requests that spell their defaults out differently share the one computation.
            resolved_key = result_key(resolved, context.data) or key
            with _only_one_computes(resolved_key):
                if (result := _recall(resolved_key, request)) is None:
                    result = context.compute(resolved)
                    disk.write(resolved_key, storage.to_bytes(result))
            if key != resolved_key:
                disk.write(f"alias:{key}", resolved_key.encode())
        return as_asked(result, request)

    def run_each(self, requests: Sequence[Asked]) -> Iterator[Result[Asked] | InputError]:
        """Workers only fill the cache. What they fail at is run here, so their troubles alter no Result."""
        troubles = self.workers.fill(requests) if self.workers and self.use_cache else repeat(None)
        for index, request in enumerate(requests):
            outcome: Result[Asked] | InputError
            try:
                with stage(None, index / len(requests), (index + 1) / len(requests)):
                    trouble = next(troubles)
                    outcome = self.run(request)
                if trouble is not None:
                    log.warning("Ran %s here, since a worker could not: %s", request.analysis, trouble)
            except InputError as error:
                outcome = error
            yield outcome

    def has_cached(self, request: Request) -> bool:
        """Reads neither the data nor the Result."""
        data = _open_for(request)
        key = result_key(request, data) if is_known(data) else None
        return key is not None and disk.holds(_followed(key))

    def context(self, request: Request) -> "RunContext":
        return RunContext(_open_for(request), self)


@dataclass(frozen=True)
class RunContext:
    """The `Context` of one Request."""

    data: Source | Study | None
    runner: Runner

    @property
    def study(self) -> Study:
        if self.data is None:
            raise InputError("data: none is given. Give the path of a session or study.")
        return as_study(self.data)

    @cached_property
    def session(self) -> Session:
        errors = []
        for source in self.study.sources:
            try:
                return source.load()
            except InputError as error:
                errors.append(error)
        raise errors[0] if errors else InputError(f"data: {self.study.name} holds no session.")

    def about(self, source: Source) -> "RunContext":
        return replace(self, data=source)

    def run(self, request: Asked) -> Result[Asked]:
        return replace(self.runner, on_partial=None).run(request)

    def run_each(self, requests: Sequence[Asked]) -> Iterator[Result[Asked] | InputError]:
        return replace(self.runner, on_partial=None).run_each(requests)

    @contextmanager
    def memo(self, request: Request) -> Iterator[dict[str, list[float]]]:
        key = self.runner.use_cache and result_key(request, self.runner.context(request).data)
        known: dict[str, list[float]] = {}
        if key and (stored := disk.read(f"memo:{key}")):
            with suppress(ValueError, zlib.error):  # zlib's checksum reveals damage
                known = json.loads(zlib.decompress(stored))
        size = len(known)
        try:
            yield known
        finally:
            if key and len(known) > size:
                latest = dict(list(known.items())[-_MEMO_ENTRIES:])
                disk.write(f"memo:{key}", zlib.compress(json.dumps(latest).encode()))

    def publish(self, partial: Callable[[], Result]) -> None:
        if self.runner.on_partial is not None:
            result = self._finished(partial())
            findings = dict.fromkeys(result.findings, UNFINISHED)  # no claim until the work is done
            self.runner.on_partial(replace(result, findings=findings, partial=True))

    def compute(self, request: Asked) -> Result[Asked]:
        with single_threaded_blas():
            return self._finished(request.compute(self))

    def _finished(self, result: Result[Asked]) -> Result[Asked]:
        simulated = result.simulated or (self.data is not None and self.data.simulated)
        notes = dict.fromkeys([SIMULATED_NOTE, *result.notes] if simulated else result.notes)
        return replace(result, notes=list(notes), facts={**result.facts, "simulated": simulated})


def as_asked(result: Result[Asked], request: Asked) -> Result[Asked]:
    """The Result with the asker's own reference to the data, and their display fields."""
    own = {name: getattr(request, name) for name in ("data", *request.display_fields())}
    return replace(result, request=result.request.model_copy(update=own))


def _resolved(request: Asked, context: RunContext) -> Asked:
    resolved, fields = request.resolve(context), type(request).model_fields
    return resolved.model_copy(update={name: fields[name].default for name in request.display_fields()})


def _open_for(request: Request) -> Source | Study | None:
    if request.data is None:
        if request.scope == "optional":
            return None
        raise InputError("data: none is given. Give the path of a session or study, or the name of a demo.")
    data = with_derived(open_data(request.data), getattr(request, "derive", None))
    if request.scope != "session" or isinstance(data, Source):
        return data
    if len(data.sources) != 1:
        raise InputError(
            f"data: {data.name} is a study, and {request.analysis} works on one session. "
            f"Name one of: {listing(source.name for source in data.sources)}."
        )
    return data.sources[0]


def _followed(key: str) -> str:
    """A Request's Result is kept under the key of its resolved form."""
    alias = disk.read(f"alias:{key}")
    return key if alias is None else alias.decode(errors="replace")


def _recall(key: str, request: Asked) -> Result[Asked] | None:
    content = disk.read(key) or disk.read(_followed(key))
    if content is None:
        return None
    try:
        return storage.from_bytes(content, request)
    except Exception as error:  # damage can surface as any error of zip, Arrow or NumPy
        log.warning("Recomputing a damaged cache entry: %s", error)
        return None


_computing: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
_computing_lock = threading.Lock()


@contextmanager
def _only_one_computes(key: str) -> Iterator[None]:
    with _computing_lock:
        turn = _computing.setdefault(key, threading.Semaphore())
    while not turn.acquire(timeout=0.05):
        advance(0.0)  # a waiting request can be cancelled too
    try:
        yield
    finally:
        turn.release()
