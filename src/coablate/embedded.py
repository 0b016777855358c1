"""Embedded mode: the five servers as child processes on loopback, started on demand."""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from grpc import StatusCode

from coablate import SERVICES
from coablate.children import Children
from coablate.client import Client
from coablate.errors import CoablateError
from coablate.settings import Settings


class _Server:
    def __init__(self, service: str, settings: Settings, children: Children) -> None:
        self._service = service
        self._children = children
        self._environment = settings.as_environment()
        self._log = settings.home / "logs" / f"{service}.log"
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._address = ""

    def address(self) -> str:
        """Starts the server if it is not running, so that a retry also mends a crash."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = self._children.start(
                    "coablate.serving",
                    self._service,
                    "127.0.0.1:0",
                    env=self._environment,
                    log=self._log,
                    pipe=True,
                )
                assert self._process.stdout
                self._address = self._process.stdout.readline().strip()
            if not self._address:
                raise CoablateError(
                    f"The {self._service} did not start. See {self._log}.", StatusCode.UNAVAILABLE
                )
            return self._address


@contextmanager
def embedded_services(settings: Settings) -> Iterator[Client]:
    with Children() as children:
        servers = {service: _Server(service, settings, children) for service in SERVICES}
        with closing(Client(lambda service: [servers[service].address()])) as client:
            yield client
