"""The versions of installed packages, for recipe keys and provenance."""

import gc
import sys
from importlib import metadata

from coablate.errors import SetupError


def library_versions(*libraries: str) -> dict[str, str]:
    try:
        return {library: metadata.version(library) for library in libraries}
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
    _spare_loading_pandas()


def _spare_loading_pandas() -> None:
    """Arrow's first array loads pandas if it is installed, which takes half a second.

    Having once found none, Arrow looks again only for a call that needs it, as a plug-in's may.
    """
    import numpy  # noqa: F401 (Arrow looks for this at the same moment.)
    import pyarrow as pa

    path, sys.path = sys.path, []
    try:
        pa.array([])
    finally:
        sys.path = path
