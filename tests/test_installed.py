"""The built wheel, and a git URL, installed apart from this checkout."""

import os
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest
from driver import running

ROOT = Path(__file__).parents[1]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_serves_the_demo_beside_a_users_own_analysis_module(origin, tmp_path):
    if origin == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, ROOT], check=True)
        package = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git repository")
    site, lab = tmp_path / "site", tmp_path / "lab"
    pip("install", "--no-deps", "--target", site, package)
    assert {path.name for path in site.iterdir() if not path.name.endswith("-info")} == {"bin", "spikelens"}

    lab.mkdir()
    for name in ("analysis", "dashboard"):
        (lab / f"{name}.py").write_text("raise SystemExit('the user’s own module was imported')", "utf-8")
    # -S ignores the editable install, so only the dependencies come from this environment.
    options = {
        "cwd": lab,
        "env": os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"},
    }
    (script,) = (site / "bin").glob("spikelens*")  # on Windows an .exe, which Python runs as a zip file
    command = [sys.executable, "-S", script]
    with running(*command, "--port", 0, "--no-browser", **options) as (address, _):
        for path in ("psth", "_dash-layout", "assets/spikelens.js", "assets/icons/download.svg"):
            assert urllib.request.urlopen(address + path).status == 200
    printed = subprocess.check_output(
        [*command, "run", "psth", "data=demo-v1/monkey-a-2024-05-06"], **options
    )
    assert printed.startswith(b"unit,start_ms,stop_ms,rate_hz")
