"""Fetches archives from their publishers, and packages from conda-forge."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

from coablate.errors import SetupError

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")


def unpack_from_publisher(url: str, folder: Path) -> None:
    """Download a zip archive and unpack it into the folder."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    try:
        archive = pooch.retrieve(
            url, None, path=folder, downloader=pooch.HTTPDownloader(timeout=30)
        )
        shutil.unpack_archive(archive, folder, "zip")
    except (OSError, zipfile.BadZipFile) as error:
        raise SetupError(f"{url} could not be downloaded ({type(error).__name__})") from None


def unpack_from_conda_forge(package: str, folder: Path) -> None:
    """Unpack one package, without its dependencies, below the folder."""
    client = next(filter(None, map(shutil.which, _CONDA_CLIENTS)), None)
    if client is None:
        raise SetupError(f"conda-forge needs one of {', '.join(_CONDA_CLIENTS)} on PATH")
    options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    done = subprocess.run(
        [client, "create", *options, "--prefix", str(folder / "prefix"), package],
        # The package cache goes when the folder does: nltk_data alone unpacks to 3.6 GB.
        env={**os.environ, "CONDA_PKGS_DIRS": str(folder / "cache")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        last_line = (done.stderr.strip().splitlines() or ["no message"])[-1]
        raise SetupError(f"conda-forge did not give {package} ({last_line})")
