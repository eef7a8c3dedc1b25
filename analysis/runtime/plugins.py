"""A lab's own analyses, from installed packages and from files."""

import logging
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from ..core import registry
from ..core.registry import RequestClass
from ..core.request import Request
from ..errors import InputError
from ..methods import MODULES

log = logging.getLogger(__name__)
ENTRY_POINT_GROUP = "spikelens.plugins"

loaded_files: list[Path] = []  # which a worker process must load too
failures: list[str] = []  # a sentence for each installed plugin that could not be loaded
_tried_installed = False
_loading = threading.RLock()


def register(request_class: RequestClass) -> RequestClass:
    """Let an analysis be run by name. Use it as a class decorator.

    Parameters
    ----------
    request_class : subclass of Request
        Its `analysis` is the name. A class from the same module replaces an earlier one of that name.

    Returns
    -------
    subclass of Request
        The class, unchanged.

    Raises
    ------
    InputError
        If the name is missing, or belongs to a built-in analysis or to another plugin.
    """
    if not (isinstance(request_class, type) and issubclass(request_class, Request)):
        raise InputError(f"register: {request_class!r} is not a subclass of spikelens.Request. Make it one.")
    name, title = getattr(request_class, "analysis", None), request_class.__name__
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise InputError(f'{title} needs a name of letters, digits and _, as in analysis = "my_analysis".')
    if name in MODULES:
        raise InputError(f"'{name}' is a built-in analysis. Set another name in {title}.analysis.")
    earlier = registry.registered.get(name, request_class).__module__
    if earlier != request_class.__module__:
        raise InputError(f"'{name}' is an analysis of {earlier}. Set another name in {title}.analysis.")
    return registry.register(request_class)


def load_plugin(file: str | PathLike[str]) -> None:
    """Import a Python file that registers analyses or pages. Like any import, it runs once in a process.

    Parameters
    ----------
    file : str or path
        A `.py` file. It can import others from its folder.

    Raises
    ------
    InputError
        If the file fails. The message names the file and the line.
    """
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py" or "." in path.stem or not path.is_file():
        raise InputError(f"The plugin {file} is not a Python file. Give a path such as lab/my_analysis.py.")
    with _loading, _failure_explained(str(file)), _without_bytecode():
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # last, so that its files hide no library
        invalidate_caches()
        spec = find_spec(path.stem)
        if spec is None or spec.origin is None or Path(spec.origin).resolve() != path:
            raise InputError(f"another module is called {path.stem}. Rename the file.")
        import_module(path.stem)
        if path not in loaded_files:
            loaded_files.append(path)


def load_installed_plugins() -> None:
    """Import the modules that entry points name, once. One that fails is logged, and the rest still load."""
    global _tried_installed
    with _loading:
        if _tried_installed:
            return
        _tried_installed = True
        for entry in entry_points(group=ENTRY_POINT_GROUP):
            try:
                with _failure_explained(f"'{entry.name}' ({entry.value})"):
                    entry.load()
            except InputError as error:
                failures.append(str(error))
                log.warning("%s", error)


@contextmanager
def _failure_explained(plugin: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        # The innermost line that ran at the top level of a file. A SyntaxError states its own.
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = f" (line {frames[-1].lineno} of {frames[-1].filename})" if frames else ""
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"The plugin {plugin} cannot be loaded{place}: {cause}") from error


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """Python would reuse bytecode after an edit that keeps the file's size and the second of its date."""
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = usual
