"""Every benchmark but the calibration: `python benchmarks/all.py [NAME...]`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parent


def main() -> None:
    runnable = [path.stem for path in sorted(FOLDER.glob("*.py")) if "__main__" in path.read_text("utf-8")]
    for name in sys.argv[1:] or [name for name in runnable if name != "all" and "calibration" not in name]:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            private = {"SPIKELENS_CACHE_DIR": f"{scratch}/cache", "SPIKELENS_HOME": f"{scratch}/home"}
            subprocess.run([sys.executable, FOLDER / f"{name}.py"], env=os.environ | private, check=True)


if __name__ == "__main__":
    main()
