"""Messages for the machine's failures: a missing library, or a file that cannot be used."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coablate.errors import CoablateError, SetupError
from coablate.libraries import not_installed
from coablate.settings import load_settings

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)


@contextmanager
def worded_failures() -> Iterator[None]:
    """Raise each as a `CoablateError`, which is shown as one message and with no traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise not_installed(error.name) from None
    except OSError as error:
        raise _worded(error) from None


def _worded(error: OSError) -> CoablateError:
    if not isinstance(error.filename, str | Path):
        return CoablateError(f"{error.strerror or error}.")
    file = Path(error.filename)
    with suppress(CoablateError):
        home = load_settings().home
        # Making the folder can fail at one above it.
        is_home = file.is_relative_to(home) or home.is_relative_to(file)
        if is_home and error.errno in _UNWRITABLE:
            return SetupError(
                f"Cannot write to {home}, where coablate keeps its work ({error.strerror}: "
                f"{file}). Set COABLATE_HOME to a folder that you may write to."
            )
    return CoablateError(f"Cannot use {file}: {error.strerror}.")
