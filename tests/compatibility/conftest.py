import json
import sys
import tarfile

import pytest

from compatibility.programs import (
    FIRST,
    FOLDER_MARK,
    PROGRAMS,
    SECOND,
    folder_of,
    program_runner,
    replace_in_records,
)


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """The releases' inputs, store, outputs and stubs. The name keeps its tests in one process."""
    home = tmp_path_factory.mktemp("release")
    for release in (FIRST, SECOND):
        with tarfile.open(release / "files.tar.xz") as archive:
            archive.extractall(home, filter="data")
    second = folder_of(SECOND, home)
    replace_in_records(second, FOLDER_MARK, str(second))
    upgrade(home / "inputs/controlled.yaml")
    return home


def upgrade(path):
    """The changelog's steps for a study that is to keep its training and its probes."""
    study = json.loads(path.read_text())
    paper = {"dimensions": 300, "epochs": 5, "sample": 0.001, "alpha": 0.025}
    study["embedding"] = paper | study["embedding"]
    study["probes"] = ["multiclass", "binary", "margin", "rank", "swapped", "association"]
    path.write_text(json.dumps(study))


@pytest.fixture(scope="session")
def finished_programs(shared_home, prefect_url):
    """The releases' programs, run once by today's code. They leave their studies in `out`."""
    with program_runner(sys.executable, shared_home, prefect_url=prefect_url) as run:
        return {(each, name): run(each, name) for each in (FIRST, SECOND) for name in PROGRAMS}
