"""Runs a release's programs against five servers, in a folder that has its inputs."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support.forking import with_forked_children
from support.servers import all_services

FIRST = Path(__file__).parent / "release-1"
SECOND = Path(__file__).parent / "release-2"
PROGRAMS = ("use_api", "use_commands", "use_stubs")
# In the second release's records, it stands for the folder that they were written in.
FOLDER_MARK = "/FOLDER"


def folder_of(release, home):
    """Both releases share the home's store. The first has its other files beside that."""
    return home if release == FIRST else home / release.name


@contextmanager
def program_runner(python, home, **settings):
    """Yields a function that runs a program, given its release and its name."""
    env = {f"COABLATE_{name.upper()}": str(value) for name, value in settings.items()}
    env |= {"COABLATE_HOME": str(home), "COABLATE_WORKERS": "1"}
    with all_services(python, **env) as addresses:
        env |= {f"COABLATE_{name.upper()}": address for name, address in addresses.items()}
        yield lambda release, name: subprocess.run(
            with_forked_children(python, release / f"{name}.py"),
            cwd=folder_of(release, home),
            env=os.environ | env,
            capture_output=True,
            text=True,
        )


def replace_in_records(folder, old, new):
    for record in [*folder.rglob("provenance.json"), *folder.rglob("manifest.json")]:
        record.write_text(record.read_text().replace(old, new))
