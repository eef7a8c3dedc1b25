"""Cache keys: the data's content, the Request, and the code that computes it."""

import json
from functools import cache as memoised
from importlib.metadata import version
from pathlib import Path

from pydantic_core import PydanticSerializationError

from ..core.request import Request
from ..data.fingerprint import fingerprint
from ..data.snapshot import on_one_version
from ..data.study import Source, Study
from . import cache
from .own_code import code_fingerprint


@memoised
def code_version() -> str:
    sources = sorted(Path(__file__).resolve().parents[1].rglob("*.py"))
    libraries = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "statsmodels")
    return fingerprint([[path.read_bytes() for path in sources], [version(name) for name in libraries]])


def _content_key(source: Source) -> str:
    return f"content:{code_version()}:{source.stamp()}"


def is_known(data: Source | Study | None) -> bool:
    """Whether a key for this data can be made without reading it."""
    return not isinstance(data, Source) or cache.holds(_content_key(data))


def _content(source: Source) -> str:
    """Remembered on disk by the files' stamp, so that a cached Result needs no session loaded."""
    key = _content_key(source)
    if (known := cache.read(key)) is None:
        known = source.load().fingerprint.encode()
        cache.write(key, known)
    return fingerprint([known, source.meta])


def _study_content(study: Study) -> str:
    """Uses the files' stamps, since reading every session first would delay partial results."""
    return fingerprint(
        [study.notes, [(source.short_name, source.stamp(), source.meta) for source in study.sources]]
    )


def result_key(request: Request, data: Source | Study | None) -> str | None:
    """None for a Request that cannot be cached: it holds an estimator, or its code has no fingerprint."""
    if (own_code := code_fingerprint(request)) is None:
        return None
    try:
        parameters = request.parameters(defaults=True)
    except PydanticSerializationError:
        return None
    display = request.display_fields()
    computed = {name: value for name, value in parameters.items() if name not in display}
    # A listing's `meta` may be older than the files, so it is part of the content.
    content = (
        _study_content(data) if isinstance(data, Study) else data and on_one_version(lambda: _content(data))
    )
    return "result:" + fingerprint(
        [code_version(), own_code, request.analysis, json.dumps(computed), content]
    )
