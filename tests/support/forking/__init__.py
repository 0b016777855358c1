"""A Python that starts with the libraries loaded, since imports are most of a small study's cost.

During the tests, `sys.executable` is `stand_in.py`. For a command, a server or a worker, it has
`server.py` fork a process, and stands for that process until it ends. The process has the
stand-in's arguments, environment, folder and streams, gets its signals, and starts its own children
in the same way.

It is not the caller's child, though. A test that looks at processes, or at how they start, uses the
fixture `fresh_processes` or starts `FRESH_PYTHON`, whose children are fresh too.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

FRESH_PYTHON = sys.executable
_WITH_EXECUTABLE = (
    "import runpy, sys; _, sys.executable, *sys.argv = sys.argv; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


def with_forked_children(python, script, *arguments):
    """A command that runs the script in a fresh process, whose own children `python` starts."""
    return [python, "-P", "-c", _WITH_EXECUTABLE, python, script, *arguments]


def _write_script(path, *command):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o700)


@contextmanager
def forking_python():
    """Yields the path of the program. Beside it lies a `coablate` that starts in the same way."""
    here = Path(__file__).parent
    # A socket's path must be shorter than those that pytest makes.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        python, address = Path(folder, "python"), Path(folder, "socket")
        listener.bind(str(address))
        listener.listen(100)
        _write_script(python, FRESH_PYTHON, "-I", "-S", here / "stand_in.py", address)
        _write_script(python.with_name("coablate"), python, "-P", "-m", "coablate_flows")
        with subprocess.Popen(
            [FRESH_PYTHON, "-P", here / "server.py", str(listener.fileno()), python],
            env=os.environ | {"PREFECT_HOME": folder},
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            start_new_session=True,
        ):
            # If the server should die, a stand-in is then refused and does not wait for ever.
            listener.close()
            yield python
