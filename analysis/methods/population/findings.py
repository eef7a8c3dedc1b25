"""What the decoding of a label shows, as sentences with their verdicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.fields.decoding import DecodingRequest
from ...core.trials import stop_event
from ...features.filters import in_words
from ...stats.claims import Evidence, claim, least_p
from ...stats.finding import Finding
from ...stats.onsets import find_onset
from ...wording.columns import event_name, noun, span_text


def evidence_of(facts: Mapping[str, Any], p: Any) -> Evidence:
    """The evidence that any of `p`, which are corrected over each other, passes a Problem's test."""
    return Evidence(least_p(np.asarray(p)), facts["obstacle"])


def transfer_text(request: DecodingRequest) -> str:
    """As in "from context passive to context behaving"."""
    sides = []
    for side, conditions in (("train", request.train_where), ("test", request.test_where)):
        parts = [getattr(request, f"{side}_session", None), in_words(conditions or {})]
        sides.append(" with ".join(filter(None, parts)) or "all trials")
    return "from {} to {}".format(*sides)


def decodable_statement(request: DecodingRequest) -> str:
    """What a decoding's test is of: "choice is decodable", or that it transfers between two conditions."""
    label = noun(request.label)
    if request.transfers:
        return f"{label} transfers {transfer_text(request)}"
    if request.score_label not in (None, request.label):
        return f"a decoder of {label} predicts {noun(request.score_label)}"
    return f"{label} is decodable"


def onset_phrase(table: pd.DataFrame) -> str:
    """When a table of windows is significant, by the onset rule."""
    return find_onset(table["start_ms"], table["stop_ms"], table["p"]).phrase


def peak_text(table: pd.DataFrame) -> str:
    """As in "0.87 at 240 ms", among the windows that are scored so far."""
    best = table.iloc[int(np.argmax(np.nan_to_num(table["score"].to_numpy(), nan=-np.inf)))]
    return f"{best['score']:.2f} at {best['stop_ms']:g} ms"


def timecourse_finding(request: DecodingRequest, table: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    """Whether and from when the label is decodable, from a table with a row a window."""
    statement, evidence = decodable_statement(request), evidence_of(facts, table["p"])
    lead = "peak" if evidence.is_testable else f"{decoding_name(request)} scores up to"
    observed = f"{lead} {peak_text(table)}"
    pause = "," if request.transfers else ""
    return claim(statement, evidence, observed, f"{statement}{pause} {onset_phrase(table)}")


def window_finding(request: DecodingRequest, table: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    """Whether the label is decodable in the one window of a table."""
    row, evidence = table.iloc[0], evidence_of(facts, table["p"])
    span, score = f"at {span_text(row['start_ms'], row['stop_ms'])}", f"{row['score']:.2f}"
    if (event := stop_event(request)) is not None:
        span = f"from {row['start_ms']:g} ms to {event_name(event)}"
    observed = f"score {score}" if evidence.is_testable else f"{decoding_name(request)} scores {score} {span}"
    return claim(f"{decodable_statement(request)} {span}", evidence, observed)


def decoding_name(request: DecodingRequest) -> str:
    """The subject of a sentence that gives a score and claims nothing."""
    return f"{noun(request.label)} decoding{f' {transfer_text(request)}' if request.transfers else ''}"
