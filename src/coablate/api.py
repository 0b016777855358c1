"""For notebooks and lab tools: run a study, load its tables, call a service."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa
from google.protobuf.message import Message
from grpc import StatusCode

from coablate import SERVICES
from coablate.data.outputs import ATTRIBUTE_SCORES, SCHEMAS, read_table
from coablate.errors import ERROR_FILE, CoablateError, InputError, require
from coablate.rpc.client import Client
from coablate.rpc.connection import Replica
from coablate.rpc.embedded import open_services
from coablate.rpc.replicas import resolve
from coablate.settings import load_settings

__all__ = ["CoablateError", "Results", "Services", "connect", "discriminate", "load", "run"]


@dataclass(frozen=True, repr=False)
class Results:
    """A study's files. Each table is a `pyarrow.Table`, which has `to_pandas` and `to_pylist`."""

    removals: pa.Table
    results: pa.Table
    effects: pa.Table
    items: pa.Table
    concepts: pa.Table
    left_out: pa.Table
    second_order: pa.Table
    provenance: dict[str, Any]
    report: Path
    # These are empty for a folder that is older than they are.
    near_misses: pa.Table = field(default_factory=SCHEMAS["near_misses"].empty_table)
    knowledge: pa.Table = field(default_factory=SCHEMAS["knowledge"].empty_table)
    knowledge_scores: pa.Table = field(default_factory=SCHEMAS["knowledge_scores"].empty_table)
    knowledge_items: pa.Table = field(default_factory=SCHEMAS["knowledge_items"].empty_table)
    knowledge_concepts: pa.Table = field(default_factory=SCHEMAS["knowledge_concepts"].empty_table)
    knowledge_left_out: pa.Table = field(default_factory=SCHEMAS["knowledge_left_out"].empty_table)
    arms: pa.Table = field(default_factory=SCHEMAS["arms"].empty_table)
    exposures: pa.Table = field(default_factory=SCHEMAS["exposures"].empty_table)

    def __repr__(self) -> str:
        return f"<Results in {self.report.parent}: {', '.join(SCHEMAS)}, provenance, report>"


def run(study: str | Path, out: str | Path) -> Results:
    """Do what `coablate run` does, with its progress on standard error, and load the results."""
    _run_command(study, out)
    return load(out)


def discriminate(study: str | Path, out: str | Path) -> pa.Table:
    """Run a study file that has the key `discriminate`, and load its scores.csv."""
    _run_command(study, out)
    require(Path(out, "scores.csv").exists(), f"{study} is an ablation study. Use `api.load`.")
    return read_table(Path(out, "scores.csv"), ATTRIBUTE_SCORES)


def _run_command(study: str | Path, out: str | Path) -> None:
    # In a process of its own, because Prefect reads its settings only once, from the environment.
    command = [sys.executable, "-P", "-m", "coablate_flows", "run", f"--out={out}", "--", study]
    with (
        tempfile.NamedTemporaryFile("r", encoding="utf-8") as error_file,
        subprocess.Popen(
            command,
            env={**os.environ, ERROR_FILE: error_file.name},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        assert process.stderr
        last_line = ""
        try:
            for last_line in process.stderr:
                print(last_line, end="", file=sys.stderr)
        except BaseException:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
        process.wait()
        # A command that crashed has written none, and ends on its exception.
        message = error_file.read() or last_line.strip()
    if process.returncode:
        status = StatusCode.INVALID_ARGUMENT if process.returncode == 2 else StatusCode.INTERNAL
        raise CoablateError(message, status)


def load(out: str | Path) -> Results:
    """Read the folder that a study wrote."""
    folder = Path(out).absolute()
    optional = {each.name for each in fields(Results) if each.default_factory is not MISSING}
    paths = {name: folder / f"{name}.csv" for name in SCHEMAS}
    try:
        return Results(
            **{
                name: read_table(path, SCHEMAS[name])
                for name, path in paths.items()
                if name not in optional or path.exists()
            },
            provenance=json.loads((folder / "provenance.json").read_bytes()),
            report=folder / "report.html",
        )
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} does not hold a study's files as written: {error}") from None


class Services:
    """A connection to the services, from `connect`."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def call(self, request: Message) -> Any:
        """Send a request of `coablate.v1`. A short call gives its response, a long one its
        `Artifact`."""
        return self._client.send(request)


@contextmanager
def connect(**addresses: str) -> Iterator[Services]:
    """With addresses, such as `filter="127.0.0.1:50053"`, call those servers. With none, call
    those that the settings name, start the others on this machine when they are first called, and
    end these afterwards."""
    for name in addresses:
        require(name in SERVICES, f"There is no service {name!r}. Use {', '.join(SERVICES)}.")

    settings = load_settings()

    def replicas(service: str) -> list[Replica]:
        require(service in addresses, f"Give connect() the {service}'s address.")
        return resolve(addresses[service], service, settings)

    with closing(Client(replicas)) if addresses else open_services(settings) as client:
        yield Services(client)
