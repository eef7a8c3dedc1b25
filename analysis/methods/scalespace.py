"""Each unit's scale-space map, its significance and its latencies, and the population's map."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from spikelens.analysis.decoding.folds import Folds
from spikelens.analysis.decoding.metrics import METRICS
from spikelens.analysis.decoding.nulls import ALPHA
from spikelens.analysis.errors import InputError
from spikelens.analysis.features.selection import Selection
from spikelens.analysis.features.windows import Windows
from spikelens.analysis.models.scalespace.bayes import Bayes
from spikelens.analysis.models.scalespace.cohort import Cohort
from spikelens.analysis.models.scalespace.model_free import Information, RocArea
from spikelens.analysis.models.scalespace.summaries import latencies_ms, signature
from spikelens.analysis.requests.context import Context
from spikelens.analysis.requests.fields import param
from spikelens.analysis.requests.maps import CRITERION, UnitMapsRequest, cell_table
from spikelens.analysis.requests.result import Result
from spikelens.analysis.text import counted, listing
from spikelens.analysis.work import stage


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
        order = np.argsort(np.concatenate([cohort.positions for cohort in cohorts]))
        ids = pd.array(selection.session.units["unit"]).take(
            np.concatenate([cohort.selection.units for cohort in cohorts])[order]
        )
        with stage("Computing the maps", 0, 0.05):
            scores = np.vstack([cohort.scores() for cohort in cohorts])[order]
            population, population_notes = self._population(selection, cohorts, cells)
        fits = np.concatenate([cohort.fits() for cohort in cohorts])[order]
        largest = max(cohorts, key=lambda cohort: len(cohort.positions))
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
        done = 0
        for cohort in cohorts:
            own = scores[np.argsort(order)[done : done + len(cohort.positions)]]
            first, last = 0.05 + 0.95 * np.array([done, done + len(own)]) / len(ids)
            with stage("Testing each unit's map", first, last):
                tests.extend(cohort.tests(own))
            done += len(own)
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
                folds = self.make_folds(own)
            except InputError as error:
                errors.append(error)
                left_out += own.unit_ids.tolist()
                continue
            edges, first, last = cells.as_edges()
            nulls, positions = self.make_nulls(own, folds), np.flatnonzero(members)
            scorer = self._scorer(own, folds)
            cohorts.append(Cohort(own, positions, folds, nulls, scorer, own.cumulative(edges), first, last))
            notes += [*folds.notes, *nulls.notes]
        if not cohorts:
            raise errors[0]
        if left_out:
            amount = counted(len(left_out), "unit")
            notes.append(f"Left out {amount} recorded on too few trials of a class: {listing(left_out)}.")
        if partly := int((~selection.observed.all(axis=0)).sum()):
            notes.append(f"{counted(partly, 'unit')} missed some trials; a map uses its unit's own trials.")
        return cohorts, notes

    def _scorer(self, selection: Selection, folds: Folds) -> Bayes | RocArea | Information:
        if self.metric == "roc_auc":
            return RocArea(folds.index[0], len(selection.classes))
        if self.metric == "information":
            return Information(len(selection.classes))
        return self.bayes(selection, folds)

    def _population(
        self, selection: Selection, cohorts: list[Cohort], cells: Windows
    ) -> tuple[np.ndarray, list[str]]:
        together, (edges, first, last) = selection.complete(), cells.as_edges()
        if together is selection:
            folds, cumulative = cohorts[0].folds, cohorts[0].cumulative
        else:
            try:
                if together.classes != selection.classes:
                    raise InputError("The units share no trial of some class.")
                folds, cumulative = self.make_folds(together), together.cumulative(edges)
            except InputError as error:
                return np.full(len(cells), np.nan), [f"There is no population map. {error}"]
        units, labels = np.arange(len(together.units)), together.codes.astype(np.uint8)
        scores = self.bayes(together, folds).joint_scores(cumulative, first, last, units, labels)
        return scores[0], [f"Population map: {note}" for note in together.notes[len(selection.notes) :]]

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
