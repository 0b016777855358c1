"""The part that runs beside the engine, in the work folder. It needs only the standard library.

It leaves each run's files in `stack/`, and the file `passed` at its end.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.error import HTTPError

from scripts.stack_test import containers
from scripts.stack_test.commands import attempt, expect, output, say
from scripts.stack_test.stack import Stack

_LONGEST_WAIT_SECONDS = 3600


def _wait_for(what: str, look: Callable[[], Any], pause: float) -> Any:
    deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        if found := look():
            return found
        time.sleep(pause)
    sys.exit(f"Gave up waiting for {what}.")


def _finish(stack: Stack, process: subprocess.Popen[str]) -> None:
    if process.wait(_LONGEST_WAIT_SECONDS):
        sys.exit(f"{(stack.work / 'user.log').read_text()}A user's command failed.")


def _up(stack: Stack) -> None:
    stack.compose("up", "--detach", "--wait")
    containers.check_health(stack)
    say("All containers are healthy.")


def _run_remote(stack: Stack, out: str) -> subprocess.Popen[str]:
    return stack.start_as_user("coablate", "run", "inputs/english.json", "--remote", "--out", out)


def _wait_for_training(trainer: str, run: subprocess.Popen[str]) -> None:
    """Follows the log, since a small training could begin and end between two requests for it."""
    with NamedTemporaryFile() as log:

        def has_begun() -> bool:
            return '"step": "train"' in Path(log.name).read_text()

        follower = subprocess.Popen(["docker", "logs", "-f", trainer], stdout=log, stderr=log)
        _wait_for("a training", lambda: run.poll() is not None or has_begun(), pause=0.1)
        follower.kill()


def _run_and_kill_trainer(stack: Stack) -> None:
    trainer = stack.running()["trainer"]["Id"]
    run = _run_remote(stack, "stack/english")
    _wait_for_training(trainer, run)
    # As a crash would. After `docker kill`, the engine takes it that the container is not wanted.
    attempt("docker", "exec", trainer, "sh", "-c", "kill -KILL -1")
    _finish(stack, run)
    expect("The trainer's restarts", stack.running()["trainer"]["RestartCount"], 1)
    keys = [job["key"] for job in stack.started_jobs()["trainer"] if job["step"] == "train"]
    expect("The trainings that were started twice", len(keys) - len(set(keys)), 1)
    say("`run --remote` has ended, though its trainer was killed during a training.")


def _run_deployment(stack: Stack) -> None:
    study = (stack.work / "inputs/spanish.json").read_text()
    command = ["prefect", "deployment", "run", "ablation-study/stack", "--param", f"study={study}"]
    _finish(stack, stack.start_as_user(*command))

    def ended_run() -> Any:
        newest = {"sort": "EXPECTED_START_TIME_DESC", "limit": 1}
        try:
            [run] = json.loads(stack.fetch("PREFECT_PORT", "/api/flow_runs/filter", newest))
        except HTTPError as error:
            # A busy Prefect asks its callers to come back.
            if error.code == HTTPStatus.SERVICE_UNAVAILABLE:
                return None
            raise
        return run if run["end_time"] else None

    run = _wait_for("the deployment's run", ended_run, pause=20)
    expect(f"The run with the state {run['state']}", run["state_name"], "Completed")
    listing = stack.fetch("RESULTS_PORT", f"/runs/{run['id']}/").decode()
    for name in re.findall(r'href="([^"/]+)"', listing):
        file = stack.work / "stack/spanish" / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(stack.fetch("RESULTS_PORT", f"/runs/{run['id']}/{name}"))
    expect("Prefect's page", b"<title>Prefect" in stack.fetch("PREFECT_PORT", "/"), True)
    say("A run from Prefect's deployment has ended.")


def _rerun_after_down(stack: Stack) -> None:
    def working() -> set[str]:
        return {name for name, jobs in stack.started_jobs().items() if jobs}

    expect("The services that have had a job", working(), set(containers.SERVICES))
    stack.compose("down")
    _up(stack)
    _finish(stack, _run_remote(stack, "stack/english-again"))
    expect("The services that have had a job in the rerun", working(), set())
    say("After `down` and `up`, a rerun has started no job.")


def main(work: Path) -> None:
    engine = output("docker", "version", "--format={{.Server.Version}}")
    say(f"Docker Engine {engine}, {output('docker', 'compose', 'version')}. Building and starting.")
    stack = Stack(work)
    stack.remove()
    # So that `up` builds them, as it must on a new machine.
    stack.remove_images()
    try:
        _up(stack)
        containers.check_confinement(stack)
        containers.check_libraries(stack)
        containers.check_ports(stack)
        containers.print_costs(stack)
        stack.take_settings()
        containers.check_token(stack)
        _run_and_kill_trainer(stack)
        _run_deployment(stack)
        _rerun_after_down(stack)
    finally:
        try:
            (work / "containers.log").write_text(stack.compose("logs"))
        finally:
            stack.remove()
    (work / "passed").touch()


if __name__ == "__main__":
    main(Path.cwd())
