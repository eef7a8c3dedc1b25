"""Simulated demo studies, each generated from a parameter file in `data/demos`.

The file's `generator` names a module here with two functions:

    sessions(parameters) -> {session name: its metadata}
    simulate(parameters, meta, rng) -> Simulated
"""

import tomllib
import zlib
from collections.abc import Mapping
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from ... import settings
from ...work import stage
from ..fingerprint import fingerprint
from ..session import Session
from ..study import Source, Study
from .spiking import Simulated

_FOLDER = settings.SHIPPED / "data" / "demos"


def demo_parameters(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))


@cache
def demo_studies() -> tuple[Study, ...]:
    parameters = {path.stem: demo_parameters(path.stem) for path in _FOLDER.glob("*.toml")}
    names = sorted(parameters, key=lambda name: parameters[name]["order"])
    return tuple(simulated_study(f"demo-{name}", parameters[name], is_demo=True) for name in names)


def simulated_study(name: str, parameters: Mapping[str, Any], is_demo: bool = False) -> Study:
    """A study from a demo's parameters, or from changed ones. Sessions are generated when first used."""
    generator = import_module(f"{__name__}.{parameters['generator']}")
    identity = fingerprint(parameters)
    sources = []
    for session, own_meta in generator.sessions(parameters).items():
        meta = {"simulated": True, "view": parameters.get("view", {}), **own_meta}
        read = partial(_simulate, parameters, session, meta)
        stamp = partial(str, f"simulated:{identity}:{session}")
        sources.append(
            Source(f"{name}/{session}", read, stamp, meta, f"{name}/{session}" if is_demo else None)
        )
    return Study(name, tuple(sources), name if is_demo else None, description=parameters["description"])


def _simulate(parameters: Mapping[str, Any], name: str, meta: Mapping[str, Any]) -> Session:
    generator = import_module(f"{__name__}.{parameters['generator']}")
    rng = np.random.default_rng([parameters["seed"], zlib.crc32(name.encode())])
    with stage(f"Simulating {name}", 0, 0):
        made: Simulated = generator.simulate(parameters, meta, rng)
    return Session(name, made.trials, made.units, made.spikes, made.lfp, observed=made.observed, meta=meta)
