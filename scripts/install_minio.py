"""Put a `minio` server, for the tests, at the given path: the one on PATH, or conda-forge's."""

import shutil
import sys
import tempfile
from pathlib import Path

from coablate.errors import SetupError
from coablate_flows.downloads import unpack_from_conda_forge


def main(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if installed := shutil.which("minio"):
        target.symlink_to(installed)
        return
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        try:
            unpack_from_conda_forge("minio-server", Path(folder))
        except SetupError as error:
            sys.exit(f"The tests need a `minio` server, and {error}.")
        Path(folder, "prefix", "bin", "minio").replace(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
