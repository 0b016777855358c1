import compileall
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.settings import Settings
from support import planted, studies
from support.forking import FRESH_PYTHON

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """A folder with the contents of the wheel."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "site")
    compileall.compile_dir(folder / "site", quiet=1)
    return folder / "site"


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, prefect_url, wheel):
    """From the wheel, with an empty store, and servers that it starts itself."""
    folder = tmp_path_factory.mktemp("first")
    study, out, home = studies.write_study(folder), folder / "out", folder / "home"
    # A module of the user's that is named like a library must not be imported by the servers.
    (folder / "spacy.py").write_text("raise SystemExit('shadowed')")
    done = subprocess.run(
        [Path(FRESH_PYTHON).with_name("coablate"), "run", "study.yaml", "--out", "out"],
        cwd=folder,
        env=studies.environment(home=home, prefect_url=prefect_url) | {"PYTHONPATH": str(wheel)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(study=study, out=out, home=home, done=done)


@pytest.fixture(scope="session")
def controlled(tmp_path_factory, warm):
    folder = tmp_path_factory.mktemp("controlled")
    study, out, home = planted.write_study(folder), folder / "out", Settings().home
    done = studies.run(study, out, **warm)
    return SimpleNamespace(study=study, out=out, home=home, done=done, results=api.load(out))


@pytest.fixture
def warm_here(warm, monkeypatch):
    """For the Python API, and for commands that are called in the tests' own process."""
    for name, value in warm.items():
        monkeypatch.setenv(f"COABLATE_{name.upper()}", value)
