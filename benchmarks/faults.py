"""One fault at a time, during a run on the stack. A full disk needs root, to mount a small one.

Usage: python -m benchmarks.faults NEW_FOLDER [WORD_OF_A_FAULT'S_NAME]...
"""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.common import WIKIPEDIA, print_table, study_keys
from benchmarks.on_stack import start_stack, start_study
from coablate.store.artifacts import Artifacts, blob_key
from tests.support import faults, grammar
from tests.support.servers import wait_until
from tests.support.stack import Stack
from tests.support.studies import command, environment

_SIGNS_OF_NOTICE = ("Trying again", "was damaged", "went silent", "is full", "exited with")
_SECONDS_FULL = 30
_SECONDS_UNTIL_FROZEN = 30
_SECONDS_UNTIL_HUNG = 900


class Workload(NamedTuple):
    keys: dict[str, Any]
    verb: tuple[str, ...] = ("run",)
    # The trainer's step that a fault strikes, and which of them.
    step: str = "train"
    nth: int = 3


def tables(out: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (*out.glob("*.csv"), *out.glob("*.jsonl"))}


class Trial:
    """A run under way, and what may be done to it."""

    def __init__(self, stack: Stack, work: Workload, out: Path) -> None:
        faults.empty_store(stack)
        self.stack, self.work, self.out = stack, work, out
        self.watcher = faults.Watcher(stack)
        self.commands = {out: self.start(out)}
        self.struck = float("inf")

    def start(self, out: Path, **changes: str) -> "subprocess.Popen[str]":
        return start_study(self.stack, self.work.keys | changes, out, self.work.verb)

    def strike_during(self, service: str, step: str | None = None, nth: int = 1) -> Any:
        container = self.watcher.started(service, step, nth)
        self.struck = time.time()
        return container

    def strike_in_training(self) -> Any:
        return self.strike_during("trainer", self.work.step, self.work.nth)

    def notices(self) -> list[float]:
        times = (
            datetime.fromisoformat(record["timestamp"]).timestamp()
            for _, record in self.watcher.records()
            if any(sign in str(record) for sign in _SIGNS_OF_NOTICE)
        )
        return sorted(each - self.struck for each in times if each >= self.struck)

    def wait_for_notice(self) -> None:
        wait_until(self.notices, _SECONDS_UNTIL_HUNG)

    def outcome(self, expected: dict[str, bytes]) -> list[object]:
        reruns = 0
        for out, process in self.commands.items():
            if process.wait(_SECONDS_UNTIL_HUNG):
                reruns += 1
                self.start(out).wait(_SECONDS_UNTIL_HUNG)
        same = all(tables(out) == expected for out in self.commands)
        started = [record["key"] for _, record in self.watcher.jobs("started")]
        return [
            f"{self.notices()[0]:.0f} s" if self.notices() else "",
            len(started) - len(set(started)),
            "after one rerun" if reruns else "by itself",
            "yes" if same else "NO",
        ]


def service_killed(service: str, trial: Trial) -> None:
    is_trainer = service == "trainer"
    container = trial.strike_in_training() if is_trainer else trial.strike_during(service)
    faults.kill_and_restart(trial.stack, container, pause=2)


def trainer_frozen(trial: Trial) -> None:
    faults.freeze(trial.strike_in_training(), trial.wait_for_notice)


def job_frozen(trial: Trial) -> None:
    """Its server goes on answering. Nothing resumes the job's process."""
    _, *jobs = trial.strike_in_training().family()
    for process in jobs:
        process.suspend()


def collected_while_queued(trial: Trial) -> None:
    """The user has left the run on the stack. It must end with no second upload."""

    def newest() -> dict[str, Any]:
        return trial.stack.prefect("flow_runs/filter", {"sort": "EXPECTED_START_TIME_DESC"})[0]

    def collect() -> None:
        log = trial.out / "command.log"
        wait_until(lambda: "Starting the run" in log.read_text(), _SECONDS_UNTIL_HUNG)
        time.sleep(2)
        trial.commands[trial.out].send_signal(signal.SIGINT)
        trial.commands[trial.out].wait()
        assert trial.stack.user(*command("store", "gc", "--unused-for", 0)).wait() == 0

    faults.freeze(trial.stack.containers["worker"][0], collect)
    wait_until(lambda: newest()["end_time"], _SECONDS_UNTIL_HUNG, every=1)
    assert newest()["state_name"] == "Completed", newest()["state"]
    # Only to fetch the results.
    trial.commands[trial.out] = trial.start(trial.out)


def restarted(name: str, trial: Trial) -> None:
    trial.strike_in_training()
    faults.kill_and_restart(trial.stack, trial.stack.containers[name][0], pause=20)


def minio_frozen(trial: Trial) -> None:
    trial.strike_in_training()
    faults.freeze(trial.stack.containers["minio"][0], trial.wait_for_notice)


def flow_killed(trial: Trial) -> None:
    trial.strike_in_training()
    for process in faults.flow_processes(trial.stack):
        process.send_signal(signal.SIGKILL)


def disk_full(volume: str, trial: Trial) -> None:
    trial.strike_in_training()
    filler = trial.stack.volume(volume) / "filler"
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=1M"], capture_output=True)
    trial.struck = time.time()
    trial.wait_for_notice()
    time.sleep(_SECONDS_FULL)
    filler.unlink()


def blob_corrupted(trial: Trial) -> None:
    """During the first training, so that a later one has yet to fetch it."""
    trial.strike_during("trainer", "train")
    faults.corrupt(trial.stack, trial.watcher.ended("trainer", "encode"), "main")


def disk_corrupted(trial: Trial) -> None:
    trial.strike_during("trainer", "train")
    artifacts = Artifacts.from_settings(faults.settings_of(trial.stack))
    encoded = artifacts.find_key(trial.watcher.ended("trainer", "encode"))
    assert encoded
    [part] = trial.stack.volume("store").glob(f"*/{blob_key(encoded.files['main'])}/*/part.1")
    with part.open("r+b") as file:
        file.seek(part.stat().st_size // 2)
        file.write(b"damage")


def twin(trial: Trial) -> None:
    """Under another name, or the second command would only follow the first one's run."""
    out = trial.out / "twin"
    trial.commands[out] = trial.start(out, name="twin")


def collected(trial: Trial) -> None:
    trial.watcher.started("lemmatizer")
    while len(trial.watcher.jobs("ended", "evaluate")) == 0:
        assert trial.stack.user(*command("store", "gc", "--unused-for", 0)).wait() == 0


FAULTS: dict[str, Callable[[Trial], None]] = {
    "none": lambda trial: None,
    **{
        f"{service} killed": partial(service_killed, service)
        for service in ("lemmatizer", "parser", "filter", "trainer", "evaluator")
    },
    "trainer frozen": trainer_frozen,
    "job frozen": job_frozen,
    "MinIO killed, back after 20 s": partial(restarted, "minio"),
    "MinIO frozen": minio_frozen,
    "flow killed": flow_killed,
    "worker killed with its flow, back after 20 s": partial(restarted, "worker"),
    "Prefect killed, back after 20 s": partial(restarted, "prefect"),
    "MinIO's disk full": partial(disk_full, "store"),
    "the services' disk full": partial(disk_full, "services"),
    "a blob corrupted": blob_corrupted,
    "a blob corrupted on MinIO's disk": disk_corrupted,
    "two identical studies": twin,
    "`store gc --unused-for 0` in a loop": collected,
    "`store gc --unused-for 0` while queued": collected_while_queued,
}
# A language model's study and an explanation differ from the first in the trainer and the flow.
_FOR_OTHER_WORK = ("trainer killed", "job frozen", "worker killed with its flow, back after 20 s")


def workloads(folder: Path) -> dict[str, Workload]:
    files = sorted((WIKIPEDIA / "AA").iterdir())[:3]
    keys = study_keys(files, ["colour"], rules="syntactic", parser="spacy", seeds=2, repeats=1)
    keys |= {"arms": ["with", "without", "placebo"], "probes": "margin"}
    (folder / "grammar").mkdir(parents=True)
    model = yaml.safe_load(grammar.write_study(folder / "grammar").read_text())
    model["corpora"]["toy"]["path"] = str(folder / "grammar/corpus.txt")
    model["datasets"] = {
        "gender": {"minimal_pairs": str(folder / "grammar/gender.jsonl"), "language": "en"}
    }
    model["edits"] = {"there": {"pattern": str(folder / "grammar/there.yaml")}}
    model |= {"seeds": 1, "arms": ["with", "without"]}
    model |= {"embedding": {"epochs": 5}, "options": {"transformer": {"batch": 16}}}
    model.pop("rules", None)
    explained = keys | {"rules": "sentence", "seeds": 1}
    return {
        "study": Workload(keys),
        "transformer": Workload(model, nth=2),
        "explain": Workload(explained, ("explain", "--no-verify"), "explain", 1),
    }


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2g", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def undisturbed(work: Workload, out: Path) -> dict[str, bytes]:
    """The tables of embedded mode."""
    out.mkdir(parents=True)
    (out / "study.yaml").write_text(json.dumps(work.keys))
    run = command(*work.verb, out / "study.yaml", "--out", out)
    subprocess.run(run, env=environment(home=out / "home"), stdout=sys.stderr, check=True)
    assert tables(out)
    return tables(out)


def main(folder: Path, *words: str) -> None:
    stack = start_stack(folder / "stack", COABLATE_FROZEN_SECONDS=str(_SECONDS_UNTIL_FROZEN))

    def rows() -> Iterator[list[object]]:
        for kind, work in workloads(folder).items():
            expected = cache(partial(undisturbed, work, folder / kind / "embedded"))
            for number, fault in enumerate(FAULTS if kind == "study" else _FOR_OTHER_WORK):
                name = f"{kind}: {fault}"
                if "full" in name and os.getuid():
                    print(f"Left out, as it needs root: {name}", file=sys.stderr)
                elif not words or any(word in name for word in words):
                    wanted, trial = expected(), Trial(stack, work, folder / kind / str(number))
                    FAULTS[fault](trial)
                    row = [name, *trial.outcome(wanted)]
                    print(*row, sep=" | ", file=sys.stderr)
                    yield row

    with ExitStack() as disks:
        for volume in () if os.getuid() else ("store", "services"):
            disks.enter_context(small_disk(stack.volume(volume)))
        with stack:
            header = ["fault", "noticed after", "steps repeated", "ended", "same tables"]
            print_table("Faults", header, rows())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
