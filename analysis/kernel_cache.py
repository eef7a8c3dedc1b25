"""Where compiled kernels are kept. numba refuses to define one that it has nowhere to keep."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

_VARIABLE = "NUMBA_CACHE_DIR"


def ensure_kernel_cache() -> None:
    """If neither the installation nor numba's folders can be written to, use a private, temporary one."""
    if _is_writable(Path(__file__).parent / "__pycache__"):
        return
    import platformdirs

    folders = os.environ.get(_VARIABLE), platformdirs.user_cache_dir("numba")
    if any(_is_writable(Path(folder)) for folder in folders if folder):
        return
    try:
        folder = tempfile.mkdtemp(prefix="spikelens-kernels-")
    except OSError:
        raise ImportError(
            f"Spikelens needs one folder that it can write to. Set {_VARIABLE} to one."
        ) from None
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ[_VARIABLE] = folder
    if "numba" in sys.modules:
        sys.modules["numba"].config.reload_config()


def _is_writable(folder: Path) -> bool:
    """Whether it can be written to, or made."""
    nearest = next(filter(os.path.exists, (folder, *folder.absolute().parents)), folder)
    return os.path.isdir(nearest) and os.access(nearest, os.W_OK)  # noqa: PTH112 (Path's raises if denied)
