import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
gc.set_threshold(50_000)  # importing and compiling make many lasting objects, and little garbage


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the cache, uploads or saved views of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPIKELENS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SPIKELENS_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("SPIKELENS_COMPILE_AHEAD", "0")  # each of the many servers would begin it
        yield


@pytest.fixture(scope="session")
def recordings():
    folder = os.environ.get("SPIKELENS_RECORDINGS")
    if not folder:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("set SPIKELENS_RECORDINGS to the folder of real recordings")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def formats(recordings):
    """Samples written by other tools, which lie beside the recordings."""
    return recordings.parent / "formats"
