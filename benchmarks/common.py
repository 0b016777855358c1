"""The benchmarks' data, and how they run a study and print a table."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from coablate.data import tables
from coablate.rpc.client import Client
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest, MeasureLiftsRequest
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.pipeline import study as pipeline
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan, resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_flows.study.protocols import PAPER_TRAINING

ROOT = Path(__file__).parent.parent
WIKIPEDIA = ROOT / "data/wikipedia-en"


class Run(NamedTuple):
    record: dict[str, Any]
    cpu_seconds: float
    wall_seconds: float


def example(name: str) -> Study:
    return load_study(ROOT / f"examples/{name}.yaml")


def study_keys(files: Iterable[Path], datasets: Iterable[str], **keys: Any) -> dict[str, Any]:
    """A study of English McRae datasets, under the sentence rule.

    Its training is the paper's unless `keys` say otherwise, so that its cost does not follow the
    size of the corpus.
    """
    mcrae = example("mcrae-en").datasets
    return {
        "corpora": {"wikipedia": {"path": list(map(str, files)), "language": "en"}},
        "datasets": {name: {"path": str(mcrae[name].path), "language": "en"} for name in datasets},
        "rules": "sentence",
        **keys,
        "embedding": PAPER_TRAINING | keys.get("embedding", {}),
    }


def cpu_of_children() -> float:
    """It counts their children too, since every process here waits for its own."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_study(study: Path | dict[str, Any], folder: Path, **variables: str) -> Run:
    """By the command, with a store of its own in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(study, dict):
        (folder / "study.yaml").write_text(json.dumps(study))
        study = folder / "study.yaml"
    cpu, wall = cpu_of_children(), time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "coablate_flows", "run", study, "--out", folder],
        env={**os.environ, "COABLATE_HOME": str(folder / "home"), **variables},
        stdout=sys.stderr,
        check=True,
    )
    record = json.loads((folder / "provenance.json").read_bytes())
    return Run(record, cpu_of_children() - cpu, time.monotonic() - wall)


@dataclass(frozen=True)
class Bench:
    """Runs studies as the command does, but with one set of servers for them all."""

    folder: Path
    settings: Settings
    client: Client

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts.from_settings(self.settings)

    def runner(self) -> Runner:
        executor = partial(on_threads, self.settings.workers)
        return Runner(self.settings, self.client, executor, quiet=True)

    def plan(self, study: Path | dict[str, Any]) -> Plan:
        if isinstance(study, dict):
            (self.folder / "study.yaml").write_text(json.dumps(study))
            study = self.folder / "study.yaml"
        keys = load_study(study)
        return resolve(keys, Inputs.load(keys), Plugins.of(keys, Catalogue(self.client)))

    def run(self, study: Path | dict[str, Any]) -> Outcome:
        return pipeline.run_study(self.plan(study), self.runner())

    def answers(self, request: MeasureLiftsRequest) -> list[dict[str, Any]]:
        """The rows of knowledge.csv for one dataset, judged alone."""
        files = self.client.run(request).artifact.files
        measured = {name: files.get(name) for name in ("lifts", "tests", "resamples")}
        answered = self.client.run(AnswerQuestionsRequest(datasets=[measured])).artifact
        return self.artifacts.read_table(answered.files["knowledge"], tables.KNOWLEDGE).to_pylist()


@contextmanager
def open_bench(folder: Path) -> Iterator[Bench]:
    """With a store of its own in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(home=folder / "home")
    with open_services(settings) as client:
        yield Bench(folder, settings, client)


def spread(values: Iterable[float], format: str) -> str:
    values = list(values)
    return f"{fmean(values):{format}} ({min(values):{format}} to {max(values):{format}})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)
