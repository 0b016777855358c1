"""The installed libraries: their versions, and how a process loads and runs them cheaply."""

import atexit
import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata

from coablate.errors import SetupError

# Cores are filled with processes. Threads in the numeric libraries would only spin and compete.
# A library reads these when it is loaded.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# A look-up takes longer than a small shard's step.
_version = cache(metadata.version)


def library_versions(*libraries: str) -> dict[str, str]:
    try:
        return {library: _version(library) for library in libraries}
    except metadata.PackageNotFoundError as error:
        raise not_installed(error.name) from None


def not_installed(package: str | None) -> SetupError:
    return SetupError(
        f"The package {package} is not installed. Install coablate with the extra `all`: "
        "in its source folder, `pip install '.[all]'`."
    )


def prepare_own_process() -> None:
    """Save time in ways that would be out of place in a user's process."""
    # Looking for cycles takes a quarter of the time to load spaCy.
    gc.set_threshold(50_000)
    # Searching the libraries' objects for cycles would take a second at the exit.
    atexit.register(gc.freeze)
    _spare_loading_pandas()


def _spare_loading_pandas() -> None:
    """Keep Arrow's first array from loading pandas, which takes half a second.

    Having once found none, Arrow looks again only for a call that needs it, as a plug-in's may.
    """
    import pyarrow as pa

    with as_if_missing("pandas"):
        pa.array([])


class _Hider(threading.local):
    """An import hook. Each thread has its own list, so that no other loses a package."""

    packages: tuple[str, ...] = ()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.partition(".")[0] in self.packages:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


_hider = _Hider()
sys.meta_path.insert(0, _hider)


@contextmanager
def as_if_missing(*packages: str) -> Iterator[None]:
    """Import a library in here, and it goes without these, which it would load only in case."""
    before, _hider.packages = _hider.packages, (*_hider.packages, *packages)
    try:
        yield
    finally:
        _hider.packages = before
