"""Imports the code that registers plug-ins: the built-in packages, and a lab's own."""

import hashlib
import importlib
import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import ModuleType

from coablate.errors import SetupError
from coablate.settings import load_settings

_ENTRY_POINTS = "coablate.plugins"
_lock = threading.RLock()


def import_all(package: str) -> None:
    """Import each module and subpackage of a package, so that a new file needs no listing."""
    for module in pkgutil.iter_modules(sys.modules[package].__path__, f"{package}."):
        importlib.import_module(module.name)


def load_installed() -> None:
    """Run a lab's plug-ins, each once: first the entry points, then COABLATE_PLUGINS."""
    with _lock:
        variables = tuple(
            (name, value) for name, value in os.environ.items() if "COABLATE_" in name.upper()
        )
        if problem := _load(_setting(variables)):
            raise SetupError(problem)


@cache
def _setting(variables: tuple[tuple[str, str], ...]) -> str:
    """The setting COABLATE_PLUGINS, cached by the environment's variables.

    Reading the settings takes ten milliseconds, and a step asks for its rule at every shard.
    """
    return load_settings().plugins


@cache
def _load(setting: str) -> str:
    """Load the plug-ins, and return the error message if one fails, or else an empty string."""
    loaders: dict[str, Callable[[], object]] = {
        f"{point.value} (the entry point {point.name})": point.load
        for point in metadata.entry_points(group=_ENTRY_POINTS)
    }
    for name in filter(None, map(str.strip, setting.split(","))):
        is_file = name.endswith(".py") or "/" in name
        loaders[f"{name} (in COABLATE_PLUGINS)"] = (
            partial(_run_file, Path(name).expanduser().resolve())
            if is_file
            else partial(importlib.import_module, name)
        )
    for name, load in loaders.items():
        try:
            load()
        except (Exception, SystemExit) as error:  # A plug-in's code may raise anything.
            cause = error if isinstance(error, SetupError) else f"{type(error).__name__}: {error}"
            return f"The plug-in {name} could not be loaded. {str(cause).rstrip('.')}."
    return ""


@cache
def _run_file(path: Path) -> None:
    # Not imported, because Python's bytecode misses an edit that is made within the same second.
    module = ModuleType(f"coablate_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
