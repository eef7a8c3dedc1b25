"""What reproduces a Result, and what says how it was made."""

from pprint import pformat
from typing import Any

from ... import __version__
from ...analysis.core.result import Result
from ...analysis.data.references import open_data
from ...analysis.data.study import as_study


def request_fields(result: Result[Any]) -> dict[str, Any]:
    """The Request with the defaults that the data gave it written out."""
    request, fields = result.request, {"analysis": result.request.analysis}
    if request.data is not None:
        data = open_data(request.data)
        fields["data"] = data.reference or f"<{data.name}, which is in memory: put it here>"
    return fields | request.parameters()


def python_snippet(result: Result[Any]) -> str:
    lines = (
        f"    {name!r}: {pformat(value, sort_dicts=False, width=10_000)},"
        for name, value in request_fields(result).items()
    )
    request = "\n".join(["{", *lines, "}"])
    return f"import spikelens  # {__version__}\n\nresult = spikelens.run({request})\nprint(result.table)\n"


def methods_paragraph(result: Result[Any]) -> str:
    request, credits = result.request, dict[str, None]()
    if request.data is not None:
        sources = as_study(open_data(request.data)).sources
        credits = dict.fromkeys(str(source.meta["credit"]) for source in sources if "credit" in source.meta)
    sentences = [
        request.methods_text(result.facts),
        *result.notes,
        *([f"Data: {'; '.join(credits)}."] if credits else []),
        f"The analysis used Spikelens {__version__}, with random seed {request.seed}.",
    ]
    return " ".join(filter(None, sentences))
