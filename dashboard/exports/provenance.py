"""What reproduces a Result, and what says how it was made."""

from pprint import pformat
from typing import Any

from ... import __version__
from ...analysis.core.result import Result
from ...analysis.data.references import open_data
from ...analysis.data.study import as_study
from ...analysis.text import counted, joined
from ...analysis.wording.literature import references_in

_COUNTED = {
    "subjects": "animal",
    "sessions": "session",
    "units": "unit",
    "channels": "LFP channel",
    "trials": "trial",
}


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
    """What ran, on how much data, as prose for a paper, followed by the works that it cites."""
    request = result.request
    sources = () if request.data is None else as_study(open_data(request.data)).sources
    credits = dict.fromkeys(
        str(source.meta["credit"]).rstrip(".") for source in sources if "credit" in source.meta
    )
    sentences = [_sample(result, len(sources)), request.methods_text(result.facts)]
    if credits:
        sentences.append(f"Data: {'; '.join(credits)}.")
    sentences.append(f"The analysis used Spikelens {__version__}, with random seed {request.seed}.")
    paragraph = " ".join(filter(None, sentences))
    references = references_in(paragraph)
    return "\n".join([paragraph, "", "References", *references]) if references else paragraph


def _sample(result: Result[Any], sessions_given: int) -> str:
    """How much was analysed, from the facts that `_COUNTED` names."""
    facts = {"subjects": 1, "sessions": 1, **result.facts} if sessions_given == 1 else result.facts
    counts = [
        counted(facts[name], noun)
        for name, noun in _COUNTED.items()
        if isinstance(facts.get(name), int) and facts[name]
    ]
    data = "simulated data" if result.simulated else "data"
    return f"The {data} comprised {joined(counts)}." if counts else ""
