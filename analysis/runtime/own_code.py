"""A fingerprint of the code behind a Request that was defined outside Spikelens.

It is taken from the objects in memory and not from files: a notebook has no file, and a file may have been
edited since it was imported. It follows the class to the functions, classes, modules and values that they
name. Installed libraries count by their version.
"""

import builtins
import dis
import logging
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

import xxhash

from ..core.registry import registered
from ..core.request import Request
from ..data.fingerprint import fingerprint
from ..data.session import Session
from .plugins import load_installed_plugins

log = logging.getLogger(__name__)
_METHODS = (FunctionType, staticmethod, classmethod, property, cached_property)
# With these, code can reach other code that it does not name.
_DYNAMIC = (builtins.eval, builtins.exec, builtins.globals, builtins.__import__, import_module)


def is_built_in(request_class: type[Request]) -> bool:
    return _package(request_class.__module__) == "spikelens"


def code_fingerprint(request: Request) -> str | None:
    """Changes with any code that the Request may run. None if that code cannot all be followed."""
    bases = [base for base in type(request).__mro__ if issubclass(base, Request) and not is_built_in(base)]
    if not bases:
        return ""
    load_installed_plugins()  # the code may run one of them by name
    digest = xxhash.xxh3_128(sys.version.encode())  # bytecode differs between versions of Python
    pickler = _CodePickler(SimpleNamespace(write=digest.update), {_package(one.__module__) for one in bases})
    values = [value for name, value in request if name not in ("data", *request.display_fields())]
    try:
        pickler.dump([type(request), values])
    except Exception as error:  # pickling runs the objects' own methods, which may raise anything
        log.info("%s is not cached, since its code cannot be fingerprinted: %s", request.analysis, error)
        return None
    return digest.hexdigest()


class _CodePickler(pickle.Pickler):
    """Writes code by its content, where pickle would write its name. The output is hashed, never loaded."""

    def __init__(self, file: Any, own_packages: set[str]) -> None:
        super().__init__(file, protocol=4)
        self.fast = True  # no memo, so equal values give equal bytes whether or not they are one object
        self._own_packages = own_packages
        self._seen: dict[int, tuple[int, object]] = {}  # holding an object keeps its id from being reused

    def persistent_id(self, value: Any) -> Any:
        """What to write in place of the value, or None to write the value itself."""
        if isinstance(value, ModuleType | type | FunctionType):
            if id(value) in self._seen:
                return "seen", self._seen[id(value)][0]
            self._seen[id(value)] = len(self._seen), value
        match value:
            case ModuleType():
                return self._module(value)
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case str() if value in registered and not is_built_in(registered[value]):
                return (registered[value],)  # an analysis that may be run by this name
            case CodeType():
                arguments = value.co_argcount, value.co_kwonlyargcount, value.co_flags, value.co_varnames
                return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, arguments
            case property():
                return "property", value.fget
            case cached_property():
                return "cached_property", value.func
            case set() | frozenset():  # their order differs between processes
                return "set", sorted(value, key=repr)
            case MappingProxyType():
                return "mapping", dict(value)
            case Session():
                return "session", value.fingerprint
            case staticmethod() | classmethod():
                return type(value), value.__func__
        if callable(value) and hasattr(value, "__wrapped__"):  # as numba and functools.cache leave it
            return type(value), getattr(value, "targetoptions", None), value.__wrapped__
        if callable(value) and getattr(value, "__module__", None) in sys.modules:
            self._check_not_compiled(sys.modules[value.__module__])
        return None

    def _is_library(self, module_name: str | None) -> bool:
        package = _package(module_name or "")
        if package in self._own_packages or package == "__main__" or package not in sys.modules:
            return False
        return package == "spikelens" or _is_installed(package)

    def _check_not_compiled(self, module: ModuleType) -> None:
        file = getattr(module, "__file__", None) or ""
        if file.endswith((".so", ".pyd")) and not self._is_library(module.__name__):
            raise ValueError(f"{module.__name__} is compiled")

    def _module(self, module: ModuleType) -> object:
        if self._is_library(module.__name__):
            return module.__name__, _version(module.__name__)
        self._check_not_compiled(module)
        return sorted((name, value) for name, value in vars(module).items() if not name.startswith("__"))

    def _class(self, cls: type) -> object:
        if self._is_library(cls.__module__):
            return cls.__module__, cls.__qualname__, _version(cls.__module__)
        # Python, abc and pydantic keep their own records in a class; what they record is read elsewhere.
        members = {
            name: value
            for name, value in vars(cls).items()
            if isinstance(value, _METHODS) or not name.startswith(("__", "_abc_"))
        }
        private = getattr(cls, "__private_attributes__", {})
        defaults = {name: (one.default, one.default_factory) for name, one in private.items()}
        return cls.__qualname__, cls.__bases__, members, defaults

    def _function(self, function: FunctionType) -> object:
        module = function.__globals__.get("__name__")  # a decorator's wrapper has another's `__module__`
        closure = [variable.cell_contents for variable in function.__closure__ or ()]
        if self._is_library(module):
            wrapped = getattr(function, "__wrapped__", None)
            is_public = self._is_library(function.__module__) and "<locals>" not in function.__qualname__
            inner = None if is_public else [wrapped, getattr(function, "registry", None) or closure]
            return module, function.__qualname__, _version(module), inner
        defaults = function.__defaults__, function.__kwdefaults__
        return function.__code__, defaults, closure, vars(function), list(_named_by(function))


def _named_by(function: FunctionType) -> Iterator[object]:
    """The global values that a function reads, and the modules that it imports when it runs."""
    for instructions in _instructions(function.__code__):
        for index, instruction in enumerate(instructions):
            name = instruction.argval
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                value = function.__globals__.get(name, getattr(builtins, name, None))
                if any(value is dynamic for dynamic in _DYNAMIC):
                    raise ValueError(f"{function.__qualname__} uses {name}")
                yield value
            elif instruction.opname == "IMPORT_NAME":
                level, members = (earlier.argval for earlier in instructions[index - 2 : index])
                absolute = resolve_name("." * level + name, function.__globals__.get("__package__"))
                yield __import__(absolute, fromlist=members or ())
            elif name == "import_module":
                raise ValueError(f"{function.__qualname__} uses {name}")


def _instructions(code: CodeType) -> Iterator[list[dis.Instruction]]:
    """Those of the code, and of each function or comprehension inside it."""
    yield [one for one in dis.get_instructions(code) if one.opname != "EXTENDED_ARG"]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _package(module_name: str) -> str:
    return module_name.partition(".")[0]


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


@cache
def _is_installed(package: str) -> bool:
    """An editable install is not: its files stay in the folder where they are edited."""
    module = sys.modules[package]
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if place is None:
        return package in sys.stdlib_module_names
    return any(Path(place).resolve().is_relative_to(folder) for folder in _library_folders())


def _version(module_name: Any) -> str:
    return _package_version(_package(module_name))


@cache
def _package_version(package: str) -> str:
    """A library that states no version counts by its source."""
    module = sys.modules[package]
    if package in sys.stdlib_module_names or hasattr(module, "__version__"):
        return "" if package in sys.stdlib_module_names else str(module.__version__)
    folders = getattr(module, "__path__", ())
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
    return fingerprint([file.read_bytes() for file in (files if folders else [Path(str(module.__file__))])])
