"""An analysis over sessions in words: its methods paragraph, and its caveat about contexts."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...core.problem.description import describe_decoding
from ...core.sessions import key_text
from ..population.decode import Decode
from .fields import SessionwiseRequest
from .points import Point
from .protocol import describe_protocol


def describe_sessionwise(request: SessionwiseRequest, facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the decoding, the number of sessions, and the preset."""
    sentences = [describe_decoding(request.recast(Decode), facts)]
    if facts.get("sessions", 0) > 1:
        sentences.append(f"Each of {facts['sessions']} sessions was decoded on its own.")
    if request.preset == "houck":
        sentences.append(describe_protocol(request))
    return " ".join(sentences)


def unmatched_contexts_note(request: SessionwiseRequest, points: Sequence[Point]) -> list[str]:
    """A note if contexts may differ in training examples, which would look like an effect of context."""
    contexts = {key_text(point.source, "context") for point in points}
    if len(contexts) > 1 and request.train_per_class is None:
        return ["Contexts are not matched in training examples here, as they are on the Contexts page."]
    return []
