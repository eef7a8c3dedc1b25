"""Information measured across two halves of the trials, so that noise in the fits adds none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...stats.claims import Evidence
from ...text import counted, listing
from .cells import Cells
from .curves import fit_curves
from .fields import Model
from .fisher import chernoff_terms
from .gaussian import FEWEST_STIMULI
from .population import FEWEST_CELLS, Population, component_cells, fitted_cells, rate_floor_hz
from .responses import Responses

SPLITS = 4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """All the recorded units of a group, tuned or not, each modelled from both halves of several splits."""

    rows: np.ndarray
    splits: list[tuple[Cells, Cells]]
    evidence: Evidence  # that the group's rates depend on the stimulus, corrected over the groups
    has_information: bool  # that test passed, or the Request turned it off

    def fisher(self, x: np.ndarray, window_s: float) -> np.ndarray:
        """[unit, position]: T·f′²/f, with one factor f′/√f from each half. It is near 0 for noise."""
        products = (
            first.slopes(x) * second.slopes(x) / np.sqrt(first.rates_hz(x) * second.rates_hz(x))
            for first, second in self.splits
        )
        return np.asarray(window_s * sum(products) / len(self.splits))

    def chernoff(self, x: np.ndarray, window_s: float) -> Iterator[np.ndarray]:
        """For each position but the last, [unit, later position]: the terms of the Chernoff distance.

        A term is the geometric mean of the halves' own, and negative if they differ on which rate is higher.
        """
        counts = window_s * np.vstack([half.rates_hz(x) for split in self.splits for half in split])
        for first in range(len(x) - 1):
            u, v = counts[:, [first]], counts[:, first + 1 :]
            roots = (np.sign(u - v) * np.sqrt(chernoff_terms(u, v))).reshape(SPLITS, 2, len(self.rows), -1)
            yield roots.prod(axis=1).mean(axis=0)


def held_out_groups(population: Population, model: Model) -> tuple[dict[str, HeldOut], int | None, list[str]]:
    """Model every unit from each half of its trials, with as many repeats in every group.

    Parameters
    ----------
    population : Population
    model : {"gaussian", "pca"}

    Returns
    -------
    groups : dict of HeldOut
    repeats : int or None
        The most repeats of a stimulus that a split uses; None for a single group, which uses all.
    notes : list of str
        On the units that have too few trials.
    """
    responses = population.responses
    is_usable = _usable_units(population, model)
    members = {group: population.rows_of(group) for group in population.groups}
    members = {group: rows[is_usable[rows]] for group, rows in members.items() if is_usable[rows].any()}
    fewest = min(_typical_repeats(responses, rows) for rows in members.values())
    repeats = fewest if len(members) > 1 else None
    halves_hz = np.vstack([responses.halves_hz(split / SPLITS, repeats) for split in range(SPLITS)])
    floor_hz, groups = rate_floor_hz(responses, fewest // 2), {}
    tests = population.test.of_groups(list(members.values()))
    for (group, rows), evidence in zip(members.items(), tests, strict=True):
        cells = _cells(population, model, halves_hz[:, rows], floor_hz)
        has_information = evidence.passes or not responses.request.permutations
        groups[group] = HeldOut(
            rows, list(zip(cells[::2], cells[1::2], strict=True)), evidence, has_information
        )
    notes = []
    if len(lacking := responses.units["name"].to_numpy()[~is_usable]):
        notes.append(
            f"Left out {counted(len(lacking), 'unit')} without {_need(model)}: {listing(lacking, 4)}."
        )
    return groups, repeats, notes


def describe_held_out(facts: Mapping[str, Any]) -> str:
    """Sentences for a paper's methods: the cross-validation."""
    text = (
        "Every recorded unit, tuned or not, was modelled from each of two halves of its trials. Its Fisher "
        "information, T·f′²/f, was cross-validated by taking one factor f′/√f from each half, and averaged "
        f"over {SPLITS} splits."
    )
    if facts["repeats"]:
        text += f" In every group, a split used at most {facts['repeats']} repeats of a stimulus."
    return text


def _need(model: Model) -> str:
    return f"two trials of {'every stimulus' if model == 'pca' else f'each of {FEWEST_STIMULI} stimuli'}"


def _usable_units(population: Population, model: Model) -> np.ndarray:
    """bool [unit]: those that each half can model."""
    responses = population.responses
    needed = len(responses.stimuli) if model == "pca" else FEWEST_STIMULI
    is_usable = (responses.trials > 1).sum(axis=1) >= needed
    if not is_usable.any():
        raise InputError(
            f"Too few trials: information is cross-validated, which needs {_need(model)}. Keep more trials"
            f"{', or choose the Gaussian model' if model == 'pca' else ''}."
        )
    if not np.nan_to_num(responses.mean_hz()).any():
        raise InputError("Every unit is silent in this window. Set the window on the response.")
    if model == "pca" and population.components is None:
        raise InputError(
            f"model: the PCA model needs {FEWEST_CELLS} tuned units with {_need(model)}, and there are "
            f"{population.in_model(model).sum()}. Move the window, or choose the Gaussian model."
        )
    return np.asarray(is_usable)


def _typical_repeats(responses: Responses, rows: np.ndarray) -> int:
    trials = responses.trials[rows]
    return int(np.median(trials[trials > 1]))


def _cells(population: Population, model: Model, halves_hz: np.ndarray, floor_hz: float) -> list[Cells]:
    """The cells of each half, from `halves_hz[half, unit, stimulus]`."""
    responses = population.responses
    if model == "gaussian":
        fits = fit_curves(responses.positions, np.vstack(list(halves_hz)), responses.scale.period)[0]
        return [fitted_cells(responses, own, floor_hz) for own in np.split(fits, len(halves_hz))]
    assert population.components is not None
    return [
        component_cells(responses, population.components.refitted(own), own, floor_hz) for own in halves_hz
    ]
