"""Each unit's scale-space map, its significance and its latencies, and the population's map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.params import param
from ...core.registry import register
from ...core.result import Result
from ...decoding.metrics import METRICS
from ...errors import InputError
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import ALPHA
from ...text import counted, listing
from ...work import stage
from .cohort import Cohort
from .maps import CRITERION, UnitMapsRequest, cell_table
from .summaries import latencies_ms, signature


@register
class ScaleSpace(UnitMapsRequest):
    """How well each unit's spike count tells the classes apart, by end time and window length."""

    analysis = "scalespace"

    end_ms: float | None = param(
        None, "Cell's end", "Where the opened cell ends; the peak by default.", place="hidden", display=True
    )
    length_ms: float | None = param(
        None, "Cell's length", "The opened cell's window length.", gt=0, place="hidden", display=True
    )
    gallery_page: int = param(
        1, "Gallery page", "Which page of units is shown.", ge=1, le=100_000, place="hidden", display=True
    )

    def compute(self, context: Context) -> Result[Self]:
        if self.criterion == CRITERION:
            return self._compute_maps(context)
        # The criterion only reads the maps, so every criterion shares one run of the permutations.
        usual = self.replace(criterion=CRITERION)
        context.publish(lambda: self._with_latencies(context.run(usual.replace(permutations=0))))
        return self._with_latencies(context.run(usual))

    def _compute_maps(self, context: Context) -> Result[Self]:
        selection = self.select(context.session)
        self.check_classes(selection)
        cells = self.cells(selection)
        cohorts, notes = self._cohorts(selection, cells)
        rows = np.concatenate([cohort.selection.units for cohort in cohorts])
        order = np.argsort(pd.Index(selection.units).get_indexer(rows))
        ids = pd.array(selection.session.units["unit"]).take(rows[order])
        with stage("Computing the maps", 0, 0.1):
            maps = [cohort.scores() for cohort in cohorts]
            scores = np.vstack(maps)[order]
            population, population_notes = self._population(selection, cohorts, cells)
        fits = np.concatenate([cohort.fits() for cohort in cohorts])[order]
        largest = max(cohorts, key=lambda cohort: len(cohort.selection.units))
        facts = {
            **selection.facts(),
            "units": len(ids),
            "chance": METRICS[self.metric].chance(len(selection.classes)),
            "folds": largest.folds.describe(),
            "nulls": largest.nulls.describe(),
        }
        notes = [*selection.notes, *self.cell_notes(cells), *notes, *population_notes]
        grid = cell_table(cells)

        def result(p: np.ndarray, thresholds: np.ndarray) -> Result[Self]:
            table = pd.DataFrame(
                {
                    "unit": ids.repeat(len(cells)),
                    **{name: np.tile(column, len(ids)) for name, column in grid.items()},
                    "score": scores.ravel(),
                    "p": p.ravel(),
                },
                copy=False,
            )
            peaks = grid.iloc[scores.argmax(axis=1)]
            units = pd.DataFrame(
                {
                    "unit": ids,
                    "peak": scores.max(axis=1),
                    "peak_stop_ms": peaks["stop_ms"].to_numpy(),
                    "peak_window_ms": peaks["window_ms"].to_numpy(),
                    "p": p.min(axis=1),
                    "threshold": thresholds,
                    "fit": fits,
                }
            )
            tables = {"maps": table, "latencies": units, "population": grid.assign(score=population)}
            return self._with_latencies(Result(self, tables, notes, facts))

        untested = np.full(scores.shape, np.nan), np.full(len(ids), np.nan)
        if not any(len(cohort.nulls) for cohort in cohorts):
            return result(*untested)
        context.publish(lambda: result(*untested))
        tests: list[tuple[np.ndarray, float | None]] = []
        for cohort, own in zip(cohorts, maps, strict=True):
            first, last = 0.1 + 0.9 * np.array([len(tests), len(tests) + len(own)]) / len(ids)
            with stage("Testing each unit's map", first, last):
                tests.extend(cohort.tests(own))
        p, thresholds = zip(*tests, strict=True)
        return result(np.array(p)[order], np.array(thresholds, np.float64)[order])

    def _cohorts(self, selection: Selection, cells: Windows) -> tuple[list[Cohort], list[str]]:
        """Each unit is mapped on all the trials on which it was recorded."""
        packed = np.packbits(selection.observed, axis=0).T
        pattern = pd.factorize(np.array([column.tobytes() for column in packed], object))[0]
        cohorts, notes, errors, left_out = [], [], [], []
        for members in (pattern == value for value in range(pattern.max() + 1)):
            own = selection.keep_units(members)
            own = own.keep_trials(own.observed[:, 0])
            try:
                if own.classes != selection.classes:
                    raise InputError(f"No unit was recorded on trials of every class of {self.label}.")
                cohort = self.cohort(own, cells)
            except InputError as error:
                errors.append(error)
                left_out += own.unit_ids.tolist()
                continue
            cohorts.append(cohort)
            notes += [*cohort.folds.notes, *cohort.nulls.notes]
        if not cohorts:
            raise errors[0]
        if left_out:
            amount = counted(len(left_out), "unit")
            notes.append(f"Left out {amount} recorded on too few trials of a class: {listing(left_out)}.")
        if partly := int((~selection.observed.all(axis=0)).sum()):
            notes.append(f"{counted(partly, 'unit')} missed some trials; a map uses its unit's own trials.")
        return cohorts, notes

    def _population(
        self, selection: Selection, cohorts: list[Cohort], cells: Windows
    ) -> tuple[np.ndarray, list[str]]:
        if (together := selection.complete()) is selection:
            return cohorts[0].joint_scores(), []
        try:
            if together.classes != selection.classes:
                raise InputError("The units share no trial of some class.")
            scores = self.replace(permutations=0).cohort(together, cells).joint_scores()
        except InputError as error:
            return np.full(len(cells), np.nan), [f"There is no population map. {error}"]
        return scores, [f"Population map: {note}" for note in together.notes[len(selection.notes) :]]

    def _with_latencies(self, result: Result[Self]) -> Result[Self]:
        units, grid = result.tables["latencies"], result.tables["population"]
        above = result.table["score"].to_numpy().reshape(len(units), -1) - result.facts["chance"]
        cells = grid["stop_ms"].to_numpy(), grid["window_ms"].to_numpy()
        p = units["p"].to_numpy()
        significant = (p <= ALPHA) & (above.max(axis=1) > 0)
        earliest, smallest = np.where(significant, latencies_ms(above, *cells, self.criterion), np.nan)
        signatures = np.where(np.isnan(p), "untested", "none").astype(object)
        signatures[significant] = [signature(row, *cells) for row in above[significant]]
        units = units.assign(earliest_ms=earliest, smallest_window_ms=smallest, signature=signatures)
        return replace(result, request=self, tables={**result.tables, "latencies": units})

    def methods_text(self, facts: Mapping[str, Any]) -> str:
        latencies = (
            " For units significant at 0.05, the earliest time and the smallest window are the first end "
            f"time and the shortest length at which any cell reached {self.criterion:.0%} of the map's "
            "peak above chance."
        )
        return super().methods_text(facts) + (latencies if facts["nulls"] else "")
