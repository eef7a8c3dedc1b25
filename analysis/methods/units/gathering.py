"""The selectivity of the units of a session or a study, as tables and findings."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.context import Context
from ...core.folds import label_nulls
from ...core.result import Result
from ...core.sessions import SessionLog, chosen_sources, key_text
from ...core.trials import select_trials
from ...core.unit_pool import UnitPool, class_names, from_usable_sessions, missing_unit_notes
from ...data.session import Session
from ...errors import InputError
from ...features.selection import Selection
from ...features.windows import Windows
from ...stats.nulls import Nulls
from ...stats.permutation import ALPHA
from ...text import as_sentence, as_text, listing
from ...work import stage
from .design import Comparison, compare_classes
from .effects import Measure
from .findings import best_unit, share_findings
from .measuring import Measured, measure_units
from .quality import unit_quality
from .shares import share_tables

if TYPE_CHECKING:
    from .selectivity import Selectivity


def measure_selectivity(request: "Selectivity", context: Context) -> Result["Selectivity"]:
    """Measure and test each unit in each window, and count the selective units.

    Parameters
    ----------
    request : Selectivity
        A resolved Request.
    context : Context
        Holds the session or study.

    Returns
    -------
    Result
        The tables `selectivity` (by unit and window) and `units`; with a test, `groups` and `shares`; with
        covariates, `model`.
    """
    pool, windows = _gather(request, context), request.windows
    measure: Measure = "auroc" if len(pool.classes) == 2 else "omega_squared"
    if request.covariates:
        measure = "partial_r2"
    groups = [_groups(selection, request.unit_column) for selection in pool.selections]
    nulls, measured = [], []
    for index, (source, comparison) in enumerate(zip(pool.sources, pool.measured, strict=True)):
        with stage("Testing units", index / len(groups), (index + 1) / len(groups)):
            own = label_nulls(
                comparison.selection, request.permutations, request.seed, alike=comparison.alike
            )
            measured.append(measure_units(comparison, windows, measure, own, groups[index].codes))
        nulls.append(own)
        pool.log.remark(source, _notes(comparison.selection, own, measured[-1]))

    def of_units(name: str) -> np.ndarray:
        return np.concatenate([each.by_unit[name] for each in measured])

    if not of_units("fired").any():
        raise InputError("units: every chosen unit is silent in this range. Choose other units, or widen it.")
    columns = {name: of_units(name) for name in dict.fromkeys(_measures(pool, measure))}
    if request.covariates and len(pool.classes) == 2:
        columns["coefficient"] = of_units("coefficients")[..., 0]
    columns["p"] = of_units("p")
    units = _units_table(request, pool, groups, windows, columns, of_units("peak"))
    tables = {"selectivity": _by_window(pool.unit_ids, windows, columns), "units": units}
    tables |= share_tables(measured, groups, windows)
    if request.covariates:
        tables["model"] = _model_table(pool, measured, windows)

    test = next((own for own in nulls if len(own)), nulls[0])
    facts = {
        **pool.facts(),
        "measure": measure,
        # In the order of the ROC area. A study's `classes` are sorted by name, which a split's are not.
        "compared": list(class_names(request, pool.selections[0])),
        "nulls": list(dict.fromkeys(name for own in nulls for name in own.draws)),
        "untested_sessions": sum(not len(own) for own in nulls),
        "silent_units": int((~of_units("fired")).sum()),
    }
    if all(subjects := {key_text(source, "subject") for source in pool.sources}):
        facts["subjects"] = len(subjects)
    findings = share_findings(request, tables, test, pool.pooled)
    maxima = [each.maxima for each in measured if each.maxima is not None]
    findings["best"] = best_unit(units, measure, of_units("statistic"), of_units("jackknife"), maxima, test)
    ids = [
        unit for each in (pool.unit_ids, *(own.unit_ids for own in pool.selections)) for unit in each.tolist()
    ]
    notes = [*missing_unit_notes(request, context, ids), *pool.log.notes()]
    arrays = {"halves": of_units("halves").astype(np.float32)}
    return Result(request, tables | pool.tables(), notes, facts, arrays, findings)


def _gather(request: "Selectivity", context: Context) -> UnitPool[Comparison]:
    def take(own: "Selectivity", session: Session) -> Comparison:
        balance_over, covariates = (
            list(dict.fromkeys(each or ())) for each in (own.balance_over, own.covariates)
        )
        return compare_classes(select_trials(own, session), balance_over, covariates, bool(own.classes))

    log = SessionLog(context.study)
    found = from_usable_sessions(request, context, chosen_sources(request, context), log, take)
    sources, comparisons = zip(*found, strict=True)
    return UnitPool(request, context, log, sources, [each.selection for each in comparisons], comparisons)


def _measures(pool: UnitPool[Comparison], measure: Measure) -> list[str]:
    """The ROC area is given for any two classes, though a model's partial R² then ranks the units."""
    return ["auroc", measure] if len(pool.classes) == 2 else [measure]


def _groups(selection: Selection, column: str | None) -> pd.Categorical:
    units = selection.session.units.iloc[selection.units]
    values = units[column] if column in units else [None] * len(units)
    return pd.Categorical([f"no {column}" if pd.isna(value) else as_text(value) for value in values])


def _notes(selection: Selection, nulls: Nulls, measured: Measured) -> list[str]:
    notes = list(selection.notes)
    if nulls.obstacle:
        mend = f" {as_sentence(nulls.mend)}." if nulls.mend else ""
        notes.append(f"{as_sentence(nulls.cause or nulls.obstacle)}, so the units have no p.{mend}")
    if silent := selection.unit_ids[~measured.by_unit["fired"]].tolist():
        notes.append(f"Silent units, with no spike in the range, count as not selective: {listing(silent)}.")
    return notes


def _by_window(
    unit_ids: np.ndarray, windows: Windows, columns: dict[str, np.ndarray], **of_items: list[str]
) -> pd.DataFrame:
    """`columns` are [unit, window], or all [unit, window, item]; `of_items` then name the items."""
    shape = next(iter(columns.values())).shape
    unit, window, *item = np.indices(shape).reshape(len(shape), -1)
    keys = {
        "unit": pd.Index(unit_ids)[unit],
        "start_ms": windows.start_ms[window],
        "stop_ms": windows.stop_ms[window],
        **{name: pd.Index(values)[item[0]] for name, values in of_items.items()},
    }
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()}, copy=False)


def _units_table(
    request: "Selectivity",
    pool: UnitPool[Comparison],
    groups: list[pd.Categorical],
    windows: Windows,
    columns: dict[str, np.ndarray],
    peak: np.ndarray,
) -> pd.DataFrame:
    """A row a unit, with the measures of its clearest window."""
    table: dict[str, Any] = {"unit": pool.unit_ids}
    if pool.pooled:
        table["session"] = np.repeat([source.short_name for source in pool.sources], list(map(len, groups)))
    for name in filter(None, ("area", request.unit_column)):
        if any(name in own.session.units for own in pool.selections):
            table[name] = np.concatenate([_groups(own, name) for own in pool.selections])
    table |= {name: values[np.arange(len(peak)), peak] for name, values in columns.items()}
    table |= {
        "selective": table["p"] <= ALPHA,
        "start_ms": windows.start_ms[peak],
        "stop_ms": windows.stop_ms[peak],
    }
    quality = [unit_quality(own.session, own.units) for own in pool.selections]
    return pd.DataFrame(table | {name: np.concatenate([own[name] for own in quality]) for name in quality[0]})


def _model_table(pool: UnitPool[Comparison], measured: list[Measured], windows: Windows) -> pd.DataFrame:
    """A row for each unit, window and coefficient. `level` is the class that is set against the first."""
    tables, first = [], 0
    for comparison, own in zip(pool.measured, measured, strict=True):
        columns = {"coefficient": own.by_unit["coefficients"], "partial_r2": own.by_unit["term_r2"]}
        term = [name for name, levels in comparison.levels.items() for _ in levels]
        level = [each for levels in comparison.levels.values() for each in levels]
        unit_ids = pool.unit_ids[first : first + len(columns["coefficient"])]
        tables.append(_by_window(unit_ids, windows, columns, term=term, level=level))
        first += len(unit_ids)
    return pd.concat(tables, ignore_index=True)
