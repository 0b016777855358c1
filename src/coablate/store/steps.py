"""A step is the work behind one long call: a request in, an artifact out."""

import hashlib
import json
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import pyarrow as pa
from google.protobuf.message import Message

from coablate.libraries import library_versions
from coablate.store.artifacts import Artifacts, Recipe
from coablate.store.key_forms import key_inputs
from coablate.v1.jobs_pb2 import Artifact

Request = TypeVar("Request", bound=Message)

_MAX_FIELD_BYTES = 50_000


@dataclass
class Work:
    """A running step's context: the store, a temporary folder, and its outputs so far."""

    artifacts: Artifacts
    scratch: Path
    report_progress: Callable[[float], None]
    # The recipe key, under which a step may keep state for a later attempt.
    key: str = ""
    files: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)
    cpu_at_start: float = field(default_factory=time.process_time)
    # What other processes have spent on the step.
    helpers_cpu_seconds: float = 0.0

    def save(self, name: str, table: pa.Table) -> None:
        self.files[name] = self.artifacts.put_table(table)

    def publish(self, recipe: Recipe) -> Artifact:
        artifact = Artifact(
            files=self.files,
            counts=self.counts,
            notices=self.notices,
            versions=library_versions("numpy", "pyarrow"),
            seconds=time.monotonic() - self.started,
            cpu_seconds=time.process_time() - self.cpu_at_start + self.helpers_cpu_seconds,
            peak_memory_bytes=peak_memory_bytes(),
        )
        return self.artifacts.publish(recipe, artifact)


@dataclass(frozen=True)
class Step(Generic[Request]):
    name: str
    # Raise it whenever the same request would give another result.
    version: int
    request_type: type[Request]
    # Refuses a bad request, and names the libraries and models that shape the result.
    # It runs in the server, so it must be quick.
    check: Callable[[Request], dict[str, str]]
    run: Callable[[Request, Work], None]
    # Fields that only save work, and so stay out of the recipe.
    hints: tuple[str, ...] = ()
    # Whether a request's job is to have one of the machine's GPUs to itself.
    wants_gpu: Callable[[Request], bool] = lambda request: False

    def __post_init__(self) -> None:
        STEPS[self.request_type.DESCRIPTOR.full_name] = self

    def recipe(self, request: Request) -> Recipe:
        tools = self.check(request)
        inputs = key_inputs(request)
        for hint in self.hints:
            inputs.pop(hint, None)
        return Recipe(self.name, self.version, {n: _brief(v) for n, v in inputs.items()}, tools)


def _brief(value: Any) -> Any:
    """A value for a manifest. A hash stands for a long list, such as all of a corpus's shards."""
    if not isinstance(value, list):
        return value
    text = json.dumps(value, sort_keys=True).encode()
    return {"sha256": hashlib.sha256(text).hexdigest()} if len(text) > _MAX_FIELD_BYTES else value


# The steps that this process has imported, by the name of their request.
STEPS: dict[str, Step[Any]] = {}


def peak_memory_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux that figure starts at the parent's peak, which in a notebook can be gigabytes.
    status = Path("/proc/self/status").read_bytes()
    return int(status.partition(b"VmHWM:")[2].split()[0]) * 1024
