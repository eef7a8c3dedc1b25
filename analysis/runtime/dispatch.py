"""From an analysis's name and fields to its Request."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ..core.registry import registered
from ..core.request import Request
from ..errors import InputError
from ..methods import MODULES
from ..text import choose_from
from . import plugins

_LABEL_FIELDS = ("label", "classes", "split")
# Stored requests, addresses, views and tours may hold these fields, which never had an effect.
IGNORED_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("drift", "trial", "driven", "clusters", "association"), _LABEL_FIELDS),
    "behaviour": (*_LABEL_FIELDS, "units", "drop_silences"),
    "lfp": ("units",),
    "generalisation": ("inner_scores",),
    "grid": ("C", "gamma", "tune", "permutations", "shrinkage", "k", "estimator"),
    **dict.fromkeys(("survey", "sweep", "compare", "contexts"), ("pseudo_trials",)),
    **dict.fromkeys(("breakdown", "ablation"), ("pseudo_trials", "permutations")),
    **dict.fromkeys(("tuning", "information", "discrimination"), ("split",)),
    "learning": ("split", "by"),
}


def analysis_names() -> list[str]:
    plugins.load_installed_plugins()
    return sorted({*MODULES, *registered})


def is_analysis(name: str) -> bool:
    """A built-in name is known without importing any plugin."""
    return name in MODULES or name in analysis_names()


def request_class(analysis: object) -> type[Request]:
    if not isinstance(analysis, str) or not is_analysis(analysis):
        cause = "the request names none" if analysis is None else f"there is no '{analysis}'"
        mend = choose_from(analysis, analysis_names())
        raise InputError(" ".join([f"analysis: {cause}.", mend, *plugins.failures]))
    if analysis in MODULES:
        import_module(MODULES[analysis])
    return registered[analysis]


def without_ignored_fields(analysis: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields, less those that the analysis accepts and has no use for."""
    ignored = IGNORED_FIELDS.get(analysis, ())
    return {name: value for name, value in fields.items() if name not in ignored}


def parse_request(fields: Request | Mapping[str, Any]) -> Request:
    """Make the Request that a mapping describes.

    Parameters
    ----------
    fields : mapping or Request
        The name under "analysis", and that analysis's fields. A Request is returned as it is.

    Returns
    -------
    Request
        Validated, but not yet resolved against its data.

    Raises
    ------
    InputError
        If the analysis or a field is unknown, or a value is not allowed.
    """
    if isinstance(fields, Request):
        if not hasattr(fields, "analysis"):
            raise InputError(f'{type(fields).__name__} needs a name, as in analysis = "my_analysis".')
        return fields
    if not isinstance(fields, Mapping):
        raise InputError('A request names its fields, as in {"analysis": "psth", "data": "my/session"}.')
    given = {str(name): value for name, value in fields.items()}
    named = request_class(given.pop("analysis", None))
    return named(**without_ignored_fields(named.analysis, given))
