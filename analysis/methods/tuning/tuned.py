"""Fitting a population's tuning curves, and the rule that says which units a model is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.result import Result
from ...core.sessions import SessionLog
from ...errors import InputError
from ...text import counted, listing
from .cells import Cells, ComponentCells, GaussianCells
from .components import Components, fit_components
from .gathering import ResponseRequest
from .gaussian import FEWEST_STIMULI, fit_gaussians
from .responses import Responses
from .stimuli import to_axis

Model = Literal["gaussian", "pca"]
FEWEST_CELLS = 3  # of a group, for a model of it
_ALPHA = 0.05


class TunedRequest(ResponseRequest):
    min_r2: float = param(
        0.6,
        "R² above",
        "Units whose Gaussian fit explains no more than this stay out of the population models.",
        ge=0,
        le=1,
        slider=(0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    )
    components: int | None = param(
        None,
        "Components",
        "How many the PCA model keeps; by default as many as predict held-out trials best.",
        ge=1,
        le=200,
        empty="best",
        place="folded",
    )

    def fit(self, context: Context, second_label: str | None = None) -> "Population":
        responses, log = self.gather(context, second_label)
        positions = to_axis(responses.stimuli, self.axis)
        parameters, r2 = fit_gaussians(positions, responses.mean_hz())
        return Population(self, responses, log, positions, parameters, r2, responses.p_flat())

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        return (
            f"{super().methods_text(facts)} Each unit's mean rates were fitted by least squares with "
            f"f(x) = a·exp(−((x − b)/c)²) + d. The {facts['tuned']} units with R² > {self.min_r2:g} whose "
            f"rate depended on the stimulus (one-way ANOVA, p ≤ {_ALPHA}) entered the population models."
        )


@dataclass(frozen=True, eq=False)
class Population:
    request: TunedRequest
    responses: Responses
    log: SessionLog
    positions: np.ndarray  # of the stimuli, on the axis
    parameters: np.ndarray  # [unit, 4], with peak and width on the axis
    r2: np.ndarray
    p: np.ndarray

    @property
    def tuned(self) -> np.ndarray:
        """With few stimuli a Gaussian fits noise well too, so the rate must also differ between them."""
        return (self.r2 > self.request.min_r2) & ~(self.p > _ALPHA)

    @cached_property
    def groups(self) -> list[str]:
        return list(self.responses.units["group"].unique())

    def in_model(self, model: Model) -> np.ndarray:
        """bool [unit]. Components need every stimulus, on trials that can be held out."""
        if model == "gaussian":
            return self.tuned
        return self.tuned & ((self.responses.by_fold[1] > 0).sum(axis=0) > 1).all(axis=1)

    @cached_property
    def components(self) -> Components | None:
        usable = self.in_model("pca")
        if usable.sum() < FEWEST_CELLS:
            return None
        sums, trials = self.responses.by_fold
        return fit_components(sums[:, usable], trials[:, usable], self.request.components)

    def members(self, model: Model) -> dict[str, np.ndarray]:
        """The rows of each group's units in the model, for the groups that have enough."""
        usable, names = self.in_model(model), self.responses.units["group"].to_numpy()
        rows = {group: np.flatnonzero(usable & (names == group)) for group in self.groups}
        return {group: own for group, own in rows.items() if len(own) >= FEWEST_CELLS}

    def cells(self, model: Model, rows: np.ndarray) -> Cells:
        # Half a spike in all the trials of one stimulus: the least rate that they could tell from none.
        trials = self.responses.trials[rows]
        floor_hz = 0.5 / (float(np.median(trials[trials > 0])) * self.request.span_ms / 1000)
        if model == "gaussian":
            return GaussianCells(self.parameters[rows], self.positions, floor_hz)
        assert self.components is not None
        scores = self.components.scores(self.responses.mean_hz()[rows])
        return ComponentCells(scores, self.positions, floor_hz, self.components)

    def modelled(self, model: Model) -> tuple[dict[str, np.ndarray], list[str]]:
        """`members`, for an analysis that needs some, and a note on the groups that it lacks."""
        members = self.members(model)
        if not members:
            mend = "Set the window on the response, lower min_r2, or split by fewer keys."
            if model == "pca" and self.members("gaussian"):
                mend = "The PCA model needs two trials of every stimulus; choose the Gaussian model."
            raise InputError(
                f"{self.in_model(model).sum()} of {counted(len(self.r2), 'unit')} can be modelled as tuned "
                f"to {self.request.label}, and a group needs {FEWEST_CELLS}. {mend}"
            )
        lacking = [f"'{group}'" for group in self.groups if group not in members]
        return members, [f"Left out {listing(lacking)}: fewer than {FEWEST_CELLS} tuned units."] * bool(
            lacking
        )

    def _notes(self) -> list[str]:
        names, threshold = self.responses.units["name"].to_numpy(), self.request.min_r2
        silent, flat = ~np.nan_to_num(self.responses.mean_hz()).any(axis=1), self.parameters[:, 0] == 0
        passes = self.r2 > threshold
        reasons = {
            "silent in this window": silent,
            "with the same rate for every stimulus": flat & ~silent,
            f"recorded with fewer than {FEWEST_STIMULI} stimuli": np.isnan(self.r2) & ~silent,
            f"with R² ≤ {threshold:g}": ~passes & ~flat & ~np.isnan(self.r2),
            f"with a good fit to what may be noise (ANOVA p > {_ALPHA})": passes & ~self.tuned,
        }
        return [
            f"The population model leaves out {counted(int(which.sum()), 'unit')} {why}: "
            f"{listing(names[which], 4)}."
            for why, which in reasons.items()
            if which.any()
        ]

    def result(
        self,
        tables: dict[str, pd.DataFrame],
        notes: list[str],
        facts: dict[str, Any],
        arrays: dict[str, np.ndarray] | None = None,
    ) -> Result[Any]:
        """With the notes and facts that all analyses of a tuned population share."""
        codes = np.concatenate([each.codes for each in self.responses.sessions])
        shared = {
            "trials": len(codes),
            "units": len(self.r2),
            "tuned": int(self.tuned.sum()),
            "classes": self.responses.stimuli.tolist(),
            "trials_per_class": np.bincount(codes).tolist(),
            "groups": self.groups,
        }
        every = [*notes, *self._notes(), *self.log.notes()]
        return Result(
            self.request, {**tables, "remarks": self.log.table()}, every, shared | facts, arrays or {}
        )
