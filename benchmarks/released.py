"""The two slowest analyses of 0.1.0 beside that release itself, which is taken from the repository's history.

SPIKELENS_RECORDINGS=FOLDER python benchmarks/released.py
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from timing import Comparison, report

COMMIT = "3956117"
ROOT = Path(__file__).parents[1]
WORK = {
    "Tested time course of `it-objects`": ("timecourse", "it-objects", {"label": "stimulus_ID"}),
    "`reaction` on `premotor-decision`": ("reaction", "premotor-decision", {}),
}
TIMED = """
import json, sys, spikelens, timing
print(timing.seconds(lambda: spikelens.run(json.loads(sys.argv[1]), cache=False), repeats=3))
"""


def seconds_in(tree: Path, request: dict[str, object]) -> float:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tree / "src", ROOT / "benchmarks")))}
    command = [sys.executable, "-c", TIMED, json.dumps(request)]
    return float(subprocess.check_output(command, env=environment, cwd=tree / "src"))


def comparisons() -> Iterator[Comparison]:
    if not (recordings := os.environ.get("SPIKELENS_RECORDINGS")):
        return
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-xC", released], input=archive, check=True)
        for work, (analysis, name, fields) in WORK.items():
            request = {"analysis": analysis, "data": str(Path(recordings, name).resolve()), **fields}
            ours_s, released_s = (seconds_in(tree, request) for tree in (ROOT, Path(released)))
            yield Comparison(work, "Spikelens 0.1.0", ours_s, released_s, 4)


if __name__ == "__main__":
    report(comparisons())
