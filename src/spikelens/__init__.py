"""Spikelens: explore what neural recordings encode."""

from pathlib import Path

import lazy_loader

__version__ = "0.2.0"

# The wheel holds `analysis` and `dashboard` inside this package, and a clone at its root.
if not (Path(__file__).parent / "analysis").is_dir():
    __path__.append(str(Path(__file__).parents[2]))

# The public names are listed in __init__.pyi. Each loads on first use, so that `--help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
