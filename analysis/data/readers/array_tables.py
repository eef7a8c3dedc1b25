"""Tables of trials and of units, from variables with a value for each."""

from collections import Counter
from collections.abc import Sequence
from math import prod

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import counted, listing
from ..description import state
from ..table import Table, header_key
from .array_files import ArrayFiles
from .variables import Variable, usable

MOST_COLUMNS = 32  # a wider matrix is a signal, and no table


def table_of(files: ArrayFiles, names: Sequence[str], rows: int | None, what: str) -> Table:
    """`what` is "trial" or "unit". Of a struct or table, the fields that have one value a row are taken."""
    groups = {name: files.matching(name) for name in names}
    if rows is None:
        lengths = [one.shape[0] for group in groups.values() for one in group if len(one.shape) == 1]
        widest = max((max(one.shape, default=1) for group in groups.values() for one in group), default=0)
        rows = Counter(lengths).most_common(1)[0][0] if lengths else widest
    columns: dict[str, np.ndarray] = {}
    left_out = []
    for name, group in groups.items():
        named_alone = [one.name for one in group] == [name]
        found = {
            one.name: _columns(usable(one, files.name) if named_alone else one, rows, named_alone)
            for one in group
        }
        if not any(found.values()):
            held = (
                group[0].summary if named_alone else listing(f"{one.name} ({one.summary})" for one in group)
            )
            raise InputError(
                f"{files.name}: {name} holds {held}, which is not one value for each of "
                f"{counted(rows, what)}. Check it, and the order of the axes. "
                + state(f"{what}s and axes", "variables")
            )
        left_out += [name for name, own in found.items() if not own]
        columns |= {key: values for own in found.values() for key, values in own.items()}
    short = {name: name.rpartition(".")[2].replace(":", "_") for name in columns}
    uses = Counter(map(header_key, short.values()))
    frame = pd.DataFrame(
        {
            short[name] if uses[header_key(short[name])] == 1 else name.replace(".", "_"): values
            for name, values in columns.items()
        },
        index=range(rows),
    )
    notes = (
        [f"Left out variables that do not hold one value a {what}: {listing(left_out)}."] if left_out else []
    )
    return Table(frame, files.name, tuple(notes))


def _columns(variable: Variable, rows: int, may_be_several: bool) -> dict[str, np.ndarray]:
    shape = variable.shape
    if variable.problem or variable.uneven_axes or len(shape) > 2 or rows not in (shape or (1,)):
        return {}
    if len(shape) < 2:
        return {variable.name: variable.dense().reshape(rows)}
    is_one_a_cell = variable.outer == (rows,)
    if (shape[0] == shape[1] and not is_one_a_cell) or (variable.inner and prod(shape) > rows * MOST_COLUMNS):
        return {}
    matrix = pd.DataFrame(variable.dense() if shape[0] == rows else variable.dense().T)
    if all(matrix[place].equals(matrix[0]) for place in matrix):  # such as a label kept with every unit
        return {variable.name: matrix[0].to_numpy()}
    return {f"{variable.name}:{place + 1}": matrix[place].to_numpy() for place in matrix if may_be_several}


def condition_table(files: ArrayFiles, names: Sequence[str], sizes: Sequence[int], rows: int) -> Table:
    """A label for each condition axis: the values of its variable, or else its positions."""
    if len(names) > len(sizes):
        raise InputError(
            f"{files.name}: there are more variables of conditions than axes of conditions. "
            + state("conditions and axes", "variables")
        )
    places = np.indices([*sizes, rows // prod(sizes)]).reshape(len(sizes) + 1, -1)
    parts = []
    for axis, size in enumerate(sizes):
        if axis < len(names):
            values = table_of(files, [names[axis]], size, "condition").frame
        else:
            values = pd.DataFrame(
                {f"condition_{axis + 1}".removesuffix("_1"): files.first_index + np.arange(size)}
            )
        parts.append(values.iloc[places[axis]].reset_index(drop=True))
    return Table(pd.concat(parts, axis=1), files.name)
