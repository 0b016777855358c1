"""What can go wrong before a command has begun its work."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from support import studies

pytestmark = pytest.mark.usefixtures("fresh_processes")

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
SCRIPT = EntryPoint("coablate", PROJECT["scripts"]["coablate"], "console_scripts")

# The installed command, with Ctrl-C pressed just as a library begins to load.
INTERRUPTED = f"""
import signal, sys
library, how = sys.argv[1:3]
del sys.argv[1:3]

class Finder:
    def find_spec(self, name, *rest):
        if name == library:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                if how == "plainly":
                    raise
            raise ImportError("as an extension module reports it")

sys.meta_path.insert(0, Finder())
from {SCRIPT.module} import {SCRIPT.attr} as main
main()
"""


@pytest.mark.parametrize(
    ("library", "how"),
    [("typer", "plainly"), ("grpc", "disguised"), ("coablate.data.outputs", "plainly")],
)
def test_ctrl_c_while_libraries_load_gives_one_line(library, how):
    command = [sys.executable, "-c", INTERRUPTED, library, how, "dataset", "show", "pairs.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


@pytest.mark.parametrize("below", ["", "new", "file"])
def test_a_home_that_cannot_be_written_to_gives_one_line(tmp_path, below):
    study, locked = studies.write_study(tmp_path), tmp_path / "locked"
    locked.mkdir()
    (locked / "file").touch()
    locked.chmod(0o555)
    # Root may write anywhere, unless it gives that right up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*as_user, *studies.command("run", study, "--out", tmp_path / "out")],
        env=studies.environment(home=locked / below),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(f"Error: Cannot write to {locked / below},")
    assert "Set COABLATE_HOME" in done.stderr
    assert "Traceback" not in done.stderr and "Errno" not in done.stderr


# With `preexec_fn`, Linux starts a child by `fork`, as macOS always does.
FORKING = """
import coablate, concurrent.futures, grpc, os, subprocess
server = grpc.server(concurrent.futures.ThreadPoolExecutor(1))
server.add_insecure_port("127.0.0.1:0")
server.start()
subprocess.run(["true"], preexec_fn=lambda: None)
server.stop(0)
print(os.environ["GRPC_ENABLE_FORK_SUPPORT"])
"""


def test_grpc_runs_no_fork_handlers():
    env = {name: value for name, value in os.environ.items() if not name.startswith("GRPC_")}
    env |= {"GRPC_VERBOSITY": "info"}
    done = subprocess.run([sys.executable, "-c", FORKING], env=env, capture_output=True, text=True)
    assert done.stdout == "0\n"
    assert "fork" not in done.stderr
