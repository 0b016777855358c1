"""The stack of docker-compose.yml as processes on loopback, with its own commands and environment.

A volume becomes a folder, and each container's port a free one.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import takewhile
from pathlib import Path

import psutil
import urllib3

from coablate_flows.prefect.lean_server import SHORT_START

from .forking import with_forked_children
from .servers import ask_prefect, dead_proxy, free_port, listens, wait_until

ROOT = Path(__file__).parents[2]
_PORTS = ("9000", "5432", "4200", "4300", "50051", "9464")
_PORT = "|".join(_PORTS)
_FOREIGN = ("COABLATE_", "PREFECT_", "MINIO_", "PG")
# No test has an automation, a schedule or a pause, and SQLite pays for each write.
_FEWER_WRITES = {
    f"PREFECT_SERVER_SERVICES_{service}_ENABLED": "false"
    for service in ("TRIGGERS", "EVENT_PERSISTER", "SCHEDULER", "PAUSE_EXPIRATIONS")
} | {"PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "300"}
_TOOLS = [Path(sys.executable).parent, Path(sys.prefix, "tools", "bin")]


@dataclass
class Container:
    service: str
    log: Path
    ports: dict = field(default_factory=lambda: {port: free_port() for port in _PORTS})
    process: subprocess.Popen | None = None
    _records: list = field(default_factory=list)
    _bytes_read: int = 0

    def family(self):
        with suppress(psutil.NoSuchProcess):
            leader = psutil.Process(self.process.pid)
            return [leader, *leader.children(recursive=True)]
        return []

    def signal(self, signum):
        """To all its processes, as `docker kill` and `docker pause` have it."""
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signum)
        if signum == signal.SIGKILL:
            self.process.wait()

    def records(self):
        with suppress(FileNotFoundError), self.log.open("rb") as log:
            log.seek(self._bytes_read)
            for line in takewhile(lambda line: line.endswith(b"\n"), log):
                self._bytes_read += len(line)
                self._records += [json.loads(line)] if line.startswith(b"{") else []
        return list(self._records)


class Stack:
    def __init__(self, folder, scale=None, postgres=None, forking=(), **variables):
        """`variables` are the user's, for compose. Without `postgres`, the folder of that server's
        programs, Prefect uses SQLite. The services in `forking` have forked children."""
        self._forking = forking
        self.folder, self._postgres, self._proxy = folder, postgres, dead_proxy("http")
        self.base = {k: v for k, v in os.environ.items() if not k.startswith(_FOREIGN)}
        self.base["PATH"] = os.pathsep.join([*map(str, _TOOLS), os.environ["PATH"]])
        self.base["COABLATE_MODELS"] = os.environ.get("COABLATE_MODELS", "")
        config = ["docker-compose", "--profile", "tools", "config", "--format", "json"]
        described = subprocess.check_output(config, cwd=ROOT, env=self.base | variables)
        self.services = json.loads(described)["services"]
        (folder / "logs").mkdir(parents=True, exist_ok=True)
        self.containers = {
            name: [
                Container(name, folder / "logs" / f"{name}-{number}.log")
                for number in range((scale or {}).get(name, 1))
            ]
            for name in self.services
        }

    def __enter__(self):
        needs = {
            name: each.get("depends_on", {})
            for name, each in self.services.items()
            if "profiles" not in each
        }
        order = TopologicalSorter(needs)
        order.prepare()
        try:
            while names := order.get_ready():
                wanted = [name for name in names if name != "postgres" or self._postgres]
                self.start(*(each for name in wanted for each in self.containers[name]))
                order.done(*names)
        except BaseException:
            self.__exit__()
            raise
        exports = shlex.split(self.run_once("env").stdout)[1::2]
        self.settings = dict(each.split("=", 1) for each in exports)
        return self

    def __exit__(self, *exception):
        for container in (each for own in self.containers.values() for each in own):
            if container.process and container.process.poll() is None:
                container.signal(signal.SIGKILL)

    def volume(self, name):
        folder = self.folder / "volumes" / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def start(self, *containers):
        """Returns once they are healthy."""
        for container in containers:
            if container.service == "postgres":
                command, options = self._as_postgres_image(container)
            else:
                command, options = self._command(container), {}
            if container.service == "prefect" and not self._postgres:
                create = [sys.executable, "-m", "support.prefect_tables"]
                env = self.environment(container)
                subprocess.run(create, env=env, cwd=ROOT / "tests", check=True)
            with container.log.open("a") as log:
                container.process = subprocess.Popen(
                    command,
                    env=self.environment(container),
                    cwd=self.folder,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    **options,
                )
        for container in containers:
            wait_until(lambda container=container: self._is_up(container), 240)

    def run_once(self, name):
        [container] = self.containers[name]
        command, environment = self._command(container), self.environment(container)
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def user(self, *command, **options):
        """Starts a command on the host, in a shell that has the stack's settings."""
        homes = {
            name: str(self.folder / "user" / name) for name in ("COABLATE_HOME", "PREFECT_HOME")
        }
        return subprocess.Popen(
            list(map(str, command)),
            env=self.base | self.settings | homes | {"DO_NOT_TRACK": "1"},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )

    def login(self):
        return urllib3.make_headers(basic_auth=self.settings["PREFECT_API_AUTH_STRING"])

    def prefect(self, path, body=None):
        reply = ask_prefect(f"{self.settings['PREFECT_API_URL']}/{path}", body, self.login())
        assert reply.status < 300, reply.data
        return reply.json()

    def records(self, *names):
        own = (container for name in names for container in self.containers[name])
        return [record for container in own for record in container.records()]

    def environment(self, container):
        given = self.services[container.service].get("environment", {})
        own = {name: self._translate(container, value) for name, value in given.items()}
        if not self._postgres:
            own.pop("PREFECT_SERVER_DATABASE_CONNECTION_URL", None)
            if container.service == "prefect":
                own |= SHORT_START | _FEWER_WRITES
        # Docker gives containers the user's proxy. Nothing listens at this one.
        return self.base | self._proxy | own

    def _command(self, container):
        service = self.services[container.service]
        words = [*(service.get("entrypoint") or []), *(service.get("command") or [])]
        program, *arguments = (self._translate(container, word) for word in words)
        if container.service in self._forking:
            script = shutil.which(program, path=self.base["PATH"])
            return with_forked_children(sys.executable, script, *arguments)
        return [program, *arguments]

    def _is_up(self, container):
        ended, check = container.process.poll(), self.services[container.service].get("healthcheck")
        assert ended is None or (ended == 0 and not check), container.log.read_text()
        if not check:
            return ended == 0
        # Trying the ports is cheaper than running the check in a loop.
        if not any(map(listens, container.ports.values())):
            return False
        test = [self._translate(container, word) for word in check["test"][1:]]
        if container.service == "postgres":
            test[0] = self._postgres / test[0]
        done = subprocess.run(test, env=self.environment(container), capture_output=True)
        return done.returncode == 0

    def _translate(self, container, text):
        mounts = {"/tmp": self.volume(f"tmp-{container.service}"), "/opt/coablate": ROOT}
        for mount in self.services[container.service].get("volumes", []):
            is_named = mount["type"] == "volume"
            mounts[mount["target"]] = self.volume(mount["source"]) if is_named else mount["source"]
        for target, folder in mounts.items():
            if Path(text).is_relative_to(target):
                return str(folder / Path(text).relative_to(target))
        if text in _PORTS or text == "0.0.0.0":
            return str(container.ports.get(text, "127.0.0.1"))
        published = {
            port["published"]: name
            for name, service in self.services.items()
            for port in service.get("ports", [])
            if "published" in port
        }

        def address(found):
            host, port = found.groups()
            if host == "127.0.0.1":
                host = published[port]
            owners = [container] if host in ("0.0.0.0", "localhost") else self.containers[host]
            return ",".join(f"127.0.0.1:{owner.ports[port]}" for owner in owners)

        return re.sub(rf"([\w.]+):({_PORT})\b", address, text)

    def _as_postgres_image(self, container):
        """What that image does at its start. The server refuses to be root."""
        given, data = self.environment(container), self.volume("postgres")
        options = {"user": "nobody"} if os.getuid() == 0 else {}
        if options:
            subprocess.run(["chown", "nobody", data], check=True)
        if not any(data.iterdir()):
            user, password = given["POSTGRES_USER"], given["POSTGRES_PASSWORD_FILE"]
            create = ["--auth=scram-sha-256", f"--username={user}", f"--pwfile={password}", data]
            quietly = {"check": True, "capture_output": True, "text": True, **options}
            subprocess.run([self._postgres / "initdb", "--encoding=UTF8", *create], **quietly)
            alone = [self._postgres / "postgres", "--single", "-D", data, "postgres"]
            subprocess.run(alone, input=f"CREATE DATABASE {user}\n", **quietly)
        port = str(container.ports["5432"])
        return [self._postgres / "postgres", "-D", data, "-p", port, "-k", ""], options
