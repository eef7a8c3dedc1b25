"""Spikelens: explore what neural recordings encode."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# The wheel holds `analysis` and `dashboard` inside this package, and a clone at its root.
if not (Path(__file__).parent / "analysis").is_dir():
    __path__.append(str(Path(__file__).parents[2]))

if TYPE_CHECKING:
    from spikelens.analysis.core.request import Request as Request
    from spikelens.analysis.data.lfp import Lfp as Lfp
    from spikelens.analysis.data.memory import from_counts as from_counts
    from spikelens.analysis.data.memory import from_neo as from_neo
    from spikelens.analysis.data.memory import from_pynapple as from_pynapple
    from spikelens.analysis.data.memory import from_spikes as from_spikes
    from spikelens.analysis.data.references import open_data as open_data
    from spikelens.analysis.data.session import Session as Session
    from spikelens.analysis.data.study import Study as Study
    from spikelens.analysis.errors import InputError as InputError
    from spikelens.api import Result as Result
    from spikelens.api import run as run
    from spikelens.dashboard.server import serve as serve

# Public names load on first use, so that `spikelens --help` imports no numerical library.
_HOMES = {
    "InputError": "analysis.errors",
    "Lfp": "analysis.data.lfp",
    "Request": "analysis.core.request",
    "Result": "api",
    "Session": "analysis.data.session",
    "Study": "analysis.data.study",
    "from_counts": "analysis.data.memory",
    "from_neo": "analysis.data.memory",
    "from_pynapple": "analysis.data.memory",
    "from_spikes": "analysis.data.memory",
    "open_data": "analysis.data.references",
    "run": "api",
    "serve": "dashboard.server",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spikelens' has no attribute {name!r}")
    return getattr(import_module(f"spikelens.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
