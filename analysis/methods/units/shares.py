"""The share of selective units, over time and by group, beside the share that the permutations give."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...features.windows import Windows
from .measuring import Measured
from .significance import excess_p

EVERY_UNIT = "all units"


def share_tables(
    measured: Sequence[Measured], groups: Sequence[pd.Categorical], windows: Windows
) -> dict[str, pd.DataFrame]:
    """Count the selective units of the tested sessions. A study's k-th permutation is each session's k-th.

    Parameters
    ----------
    measured : sequence of Measured
        One for each session.
    groups : sequence of Categorical [unit]
        Each session's groups, in the order in which `measured` counts them.
    windows : Windows

    Returns
    -------
    dict of DataFrame
        `groups` counts units that are selective in any window, and `shares` those in each. The first group
        is all units. Empty if no session was tested.
    """
    tested = [
        (own.passing, group) for own, group in zip(measured, groups, strict=True) if own.passing is not None
    ]
    if not tested:
        return {}
    names = pd.Index(sorted({name for _, group in tested for name in group.categories}))
    nulls, arrangements = np.max([passing.shape[:2] for passing, _ in tested], axis=0)
    counts, units = np.zeros((nulls, arrangements, len(names), len(windows) + 1)), np.zeros(len(names), int)
    for passing, group in tested:
        rows = names.get_indexer(group.categories)
        counts[:, :, rows] += passing  # a session with one null lends it to both
        units[rows] += np.bincount(group.codes)
    families = [([EVERY_UNIT], counts.sum(axis=2, keepdims=True), units.sum(keepdims=True))]
    if len(names) > 1:
        families.append((names.tolist(), counts, units))
    overall = [_table(own, passing[..., -1:], size) for own, passing, size in families]
    by_window = [_table(own, passing[..., :-1], size, windows) for own, passing, size in families]
    return {
        "groups": pd.concat(overall, ignore_index=True),
        "shares": pd.concat(by_window, ignore_index=True),
    }


def _table(
    names: list[str], counts: np.ndarray, units: np.ndarray, windows: Windows | None = None
) -> pd.DataFrame:
    """`counts` is [null, arrangement, group, window]. p is corrected over its groups and windows."""
    keys = {"group": np.repeat(names, counts.shape[3])}
    if windows is not None:
        keys |= {
            "start_ms": np.tile(windows.start_ms, len(names)),
            "stop_ms": np.tile(windows.stop_ms, len(names)),
        }
    selective, chance = counts[0, 0], counts[:, 1:].mean(axis=1).max(axis=0)
    columns = {
        "units": np.repeat(units, counts.shape[3]),
        "selective": selective.astype(int),
        "share": selective / units[:, None],
        "chance": chance / units[:, None],
        "p": excess_p(counts),
    }
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})
