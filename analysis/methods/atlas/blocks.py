"""The blocks of a session that an atlas keeps apart, and the matching that lets them be compared."""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from ...data.session import Session, find_column
from ...errors import InputError
from ...features.filters import Filter, matching_rows
from ...features.labels import rank_within
from ...features.selection import Selection
from ...text import as_text, counted
from .fields import MOST_BLOCKS


def block_filters(session: Session, split_by: str | None, where: Filter | None) -> dict[str, Filter | None]:
    """The trials of each block as a filter, by the block's name. A session that is not split has no name."""
    if split_by is None or (session.role(split_by) is None and split_by in session.meta):
        return {"": where}
    column = session.role(split_by) or find_column(session.trials, split_by, "split_by")
    values, codes = session.coded(column)
    present = np.unique(codes[matching_rows(session.trials, where or {}, "where") & (codes >= 0)])
    if not 0 < len(present) <= MOST_BLOCKS:
        raise InputError(
            f"split_by: '{column}' has {counted(len(present), 'value')} in the chosen trials, and blocks "
            f"need 1 to {MOST_BLOCKS}. Choose another column."
        )
    return {as_text(values[code]): {**(where or {}), column: [values[code]]} for code in present}


def matched(blocks: Mapping[str, Selection]) -> dict[str, Selection]:
    """The blocks with the units that all have, and of each class as many trials as the poorest has.

    Trials are thinned evenly, so that each block keeps its extent in time. Blocks with different classes are
    returned as they are.
    """
    if len(blocks) < 2 or len({block.classes for block in blocks.values()}) > 1:
        return dict(blocks)
    units = reduce(np.intersect1d, [block.units for block in blocks.values()])
    fewest = np.min([np.bincount(block.codes) for block in blocks.values()], axis=0)

    def thinned(block: Selection) -> Selection:
        rank, wanted, size = (
            rank_within(block.codes),
            fewest[block.codes],
            np.bincount(block.codes)[block.codes],
        )
        block = block.keep_units(np.isin(block.units, units), "not recorded in every block")
        return block.keep_trials((rank + 1) * wanted // size > rank * wanted // size)

    return {name: thinned(block) for name, block in blocks.items()}
