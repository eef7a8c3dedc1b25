"""What a map of training time × test time shows, as a whole and in one of its rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...core.fields.decoding import DecodingRequest
from ...core.result import Result
from ...stats.claims import claim
from ...stats.finding import Finding
from ...stats.onsets import find_onset
from ...stats.permutation import ALPHA
from .findings import decodable_statement, decoding_name, evidence_of


def as_grids(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The windows' ends, and the scores and p as [train, test]."""
    time_ms = table["test_stop_ms"].unique()
    scores, p = (table[name].to_numpy().reshape(len(time_ms), -1) for name in ("score", "p"))
    return time_ms, scores, p


def best_pair(scores: np.ndarray, p: np.ndarray) -> tuple[int, int]:
    """The training and test window of the best score; of the best significant one, if there is any."""
    eligible = np.where(p <= ALPHA, scores, np.nan) if (p <= ALPHA).any() else scores
    train, test = np.unravel_index(np.nanargmax(eligible), scores.shape)
    return int(train), int(test)


def map_finding(request: DecodingRequest, table: pd.DataFrame, facts: Mapping[str, Any]) -> Finding:
    """Whether any pair of times is significant; if so, from when, and how widely one code holds."""
    (stop_ms, scores, p), start_ms = as_grids(table), table["test_start_ms"].unique()
    statement, evidence = decodable_statement(request), evidence_of(facts, p)
    found, peak = statement, f"{scores[best_pair(scores, p)]:.2f}"
    if onset := find_onset(start_ms, stop_ms, np.diag(p)).phrase:
        found += f"{',' if request.transfers else ''} {onset}"
    # Count only pairs that do not overlap: windows that share spikes always generalise.
    decodable = np.diag(p) <= ALPHA
    apart = (start_ms[:, None] >= stop_ms) & np.outer(decodable, decodable)
    if apart.any() and not request.transfers:
        share = (p <= ALPHA)[apart | apart.T].mean()
        found += f"; one decoder is significant at {share:.0%} of the pairs of decodable times"
    observed = f"peak {peak}" if evidence.is_testable else f"{decoding_name(request)} scores up to {peak}"
    return claim(statement, evidence, observed, found)


def row_finding(result: Result[Any], row: int) -> Finding:
    """Whether and when the decoder of one training window works. Its p is corrected over the whole map."""
    (stop_ms, scores, p), start_ms = as_grids(result.table), result.table["test_start_ms"].unique()
    decoder, evidence = f"the decoder trained at {stop_ms[row]:g} ms", evidence_of(result.facts, p[row])
    peak = f"{scores[row].max():.2f} at {stop_ms[scores[row].argmax()]:g} ms"
    observed = f"peak {peak}" if evidence.is_testable else f"{decoder} scores up to {peak}"
    onset = find_onset(start_ms, stop_ms, p[row]).phrase
    return claim(f"{decoder} beats chance", evidence, observed, f"{decoder} beats chance {onset}")
