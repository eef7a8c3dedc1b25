"""One file a format."""

from pathlib import Path

from spikelens.analysis.data.study import Source, Study


def open_path(path: Path) -> Source | Study:
    raise NotImplementedError
