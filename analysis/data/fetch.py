"""Downloading public recordings from their source. Only their names and checksums are shipped."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from .. import settings
from ..errors import InputError
from ..text import choose_from

MIRROR_VARIABLE = "SPIKELENS_FETCH_MIRROR"


@dataclass(frozen=True)
class Dataset:
    address: str  # of the folder that holds the files
    checksums: Path  # a line for each file: its name and its SHA-256
    credit: str


DATASETS = {
    "it-objects": Dataset(
        "https://raw.githubusercontent.com/emeyers/NeuroDecodeR/826e2119a69d7879c3f58c75854272324dead2a7/"
        "data-raw/raster/Zhang_Desimone_7object_raster_data_mat/",
        settings.SHIPPED / "data" / "checksums" / "it-objects.txt",
        "Zhang, Meyers, Bichot, Serre, Poggio and Desimone 2011, PNAS 108:8850; as distributed with "
        "NeuroDecodeR (GPL-3)",
    )
}


def fetch(name: str, folder: Path | None = None) -> Path:
    """Download a data set, with a progress bar on standard error, and return its folder.

    Files that are there already are checked and not fetched again, so an interrupted download resumes.
    """
    import pooch
    import tomli_w
    from rich.console import Console
    from rich.progress import track

    if name not in DATASETS:
        raise InputError(f"There is no data set '{name}'. {choose_from(name, DATASETS)}")
    dataset, folder = DATASETS[name], Path(folder or settings.home_folder() / "fetched" / name).absolute()
    # Until it is whole it is hidden, or half of the sites would be listed as the study.
    target = folder if folder.exists() else folder.with_name(f".{folder.name}")
    address = os.environ.get(MIRROR_VARIABLE) or dataset.address
    files = pooch.create(target, address.rstrip("/") + "/")
    files.load_registry(dataset.checksums)
    pooch.get_logger().setLevel(logging.WARNING)
    for file in track(files.registry_files, f"Fetching {name}", console=Console(stderr=True)):
        try:
            files.fetch(file)
        except OSError as error:
            raise InputError(
                f"{file} could not be fetched from {address} into {folder} ({str(error)[:200]}). Run the "
                f"command again to resume, or set {MIRROR_VARIABLE} to a mirror of that address."
            ) from None
        except ValueError:
            raise InputError(
                f"{file} from {address} does not have its published checksum, and was not kept. "
                "Run the command again."
            ) from None
    if not (description := target / "session.toml").exists():
        description.write_text(tomli_w.dumps({"credit": dataset.credit}), "utf-8")
    return target.rename(folder)
