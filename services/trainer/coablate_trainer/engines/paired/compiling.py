"""Caches a compiled function for as long as the modules that are compiled into it stay the same."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from numba import njit

from coablate.store.artifacts import digest_of_files


def cached_njit(*inlined: ModuleType, **options: Any) -> Callable[[Any], Any]:
    """A `njit` whose cache depends on all the kernel's files.

    numba watches only a function's own file, and names its cache after the function.
    """

    def compile_(function: Any) -> Any:
        function.__qualname__ += "_" + digest_of_files(Path(inspect.getfile(m)) for m in inlined)
        return njit(cache=True, **options)(function)

    return compile_
