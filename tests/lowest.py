"""The product starts, and calls each dependency. `make lowest` runs this on the oldest allowed versions."""

import importlib
import pkgutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from driver import serving
from writers import EVERY, counts_of, recording, scores_of

import spikelens

EXAMPLE = Path(__file__).parents[1] / "data" / "example-session"


def test_every_module_imports():
    found = [module.name for module in pkgutil.walk_packages(spikelens.__path__, "spikelens.")]
    assert "spikelens.dashboard.server" in found
    for name in [*found, "distributed", "kaleido", "pooch", "statsmodels.api"]:
        if not name.endswith("__main__"):
            importlib.import_module(name)


def test_the_dashboard_serves():
    with serving(EXAMPLE) as (address, _):
        for path in ("psth", "_dash-layout", "_dash-dependencies", "assets/spikelens.js"):
            assert urllib.request.urlopen(address + path).status == 200


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [(["--help"], "serve"), (["inspect", EXAMPLE], "V1"), (["run", "psth", f"data={EXAMPLE}"], "rate_hz")],
)
def test_the_command_line_answers(arguments, printed):
    assert printed in subprocess.check_output([sys.executable, "-m", "spikelens", *arguments], text=True)


@pytest.mark.parametrize("name", sorted(EVERY.keys() - {"neo", "pynapple"}))
def test_each_format_is_read_and_decoded(name, tmp_path):
    made = recording()
    data = EVERY[name](made, tmp_path)
    assert np.array_equal(counts_of(data), made.counts(bin_ms=20))
    assert scores_of(data).table["score"].max() > 0.7
