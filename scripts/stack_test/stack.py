"""The compose file's stack on the engine at hand, as its keeper and its users reach it."""

import base64
import json
import os
import shlex
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from scripts.stack_test.commands import attempt, expect, output, unrelated_environment

# A project, a tag and ports of its own keep the test off a stack that is in use on this machine.
PROJECT = "coablate-stack-test"
TAG = "stack-test"
_PORTS = ("MINIO_PORT", "PREFECT_PORT", "RESULTS_PORT")
_USERS_CONTAINER = f"{PROJECT}-user"


def _free_ports() -> dict[str, str]:
    with ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
        ports = [str(server.getsockname()[1]) for server in servers]
    return dict(zip(_PORTS, ports, strict=True))


class Stack:
    def __init__(self, work: Path) -> None:
        """The folder has `checkout`, `override.json` and `inputs`."""
        self.work = work
        self.ports = _free_ports()
        self.settings: dict[str, str] = {}
        # One slot, because each further one starts another Python.
        chosen = {"COABLATE_INPUTS": str(work / "inputs"), "COABLATE_SLOTS": "1"}
        self._environment = unrelated_environment() | self.ports | chosen

    def compose(self, *arguments: str) -> str:
        files = ["-f", "checkout/docker-compose.yml", "-f", "override.json"]
        command = ["docker", "compose", "--project-name", PROJECT, *files, *arguments]
        return output(*command, cwd=self.work, env=self._environment, stdin=subprocess.DEVNULL)

    def remove(self) -> None:
        """Delete the containers and the volumes."""
        attempt("docker", "rm", "--force", _USERS_CONTAINER)
        self.compose("down", "--volumes", "--remove-orphans")

    def remove_images(self) -> None:
        """Delete the images that an earlier test built."""
        for image in set(self.compose("config", "--images").split()):
            if image.endswith(f":{TAG}"):
                attempt("docker", "image", "rm", image)

    def has_stanza(self) -> bool:
        services = json.loads(self.compose("config", "--format", "json"))["services"]
        return bool(services["parser"]["build"]["args"]["STANZA"] == "yes")

    def containers(self) -> dict[str, Any]:
        """What Docker knows of each service's container."""
        found = json.loads(output("docker", "inspect", *self.compose("ps", "-aq").split()))
        return {one["Config"]["Labels"]["com.docker.compose.service"]: one for one in found}

    def running(self) -> dict[str, Any]:
        return {name: one for name, one in self.containers().items() if one["State"]["Running"]}

    def take_settings(self) -> None:
        """As `eval "$(docker compose run --rm -T env)"` does."""
        exports = shlex.split(self.compose("run", "--rm", "-T", "env"))[1::2]
        self.settings = dict(export.split("=", 1) for export in exports)

    def start_as_user(self, *command: str) -> subprocess.Popen[str]:
        """Start a command that reaches the stack as the host does, by its published ports."""
        options = [
            *("--rm", "--init", "--network=host", f"--user={os.getuid()}:{os.getgid()}"),
            *(f"--name={_USERS_CONTAINER}", "--no-healthcheck"),
            *(f"--volume={self.work}:/work", "--workdir=/work"),
            *("--env=COABLATE_HOME=/tmp/home", "--env=DO_NOT_TRACK=1"),
            *(f"--env={name}" for name in self.settings),
        ]
        with (self.work / "user.log").open("a") as log:
            return subprocess.Popen(
                ["docker", "run", *options, f"coablate-flows:{TAG}", *command],
                env=os.environ | self.settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                text=True,
            )

    def fetch(self, port: str, path: str, body: object = None) -> bytes:
        """A page of Prefect's or of the worker's, with the login."""
        login = base64.b64encode(self.settings["COABLATE_PREFECT_AUTH"].encode()).decode()
        request = Request(
            f"http://127.0.0.1:{self.ports[port]}{path}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Basic {login}", "Content-Type": "application/json"},
        )
        with build_opener(ProxyHandler({})).open(request, timeout=600) as answer:
            return bytes(answer.read())

    def started_jobs(self) -> dict[str, list[dict[str, str]]]:
        """For each container, its log's records of the jobs that it has started."""
        jobs = {}
        for name, container in self.containers().items():
            # Not `compose logs`, which can put a terminal's codes before a line.
            log = attempt("docker", "logs", container["Id"])
            expect(f"The exit status of `docker logs` for {name}", log.returncode, 0)
            lines = log.stderr.splitlines()
            jobs[name] = [json.loads(line) for line in lines if '"job started"' in line]
        return jobs
