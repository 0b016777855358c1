"""Embedded mode: the five servers as child processes on loopback, started on demand."""

import secrets
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from grpc import StatusCode
from pydantic import SecretStr

from coablate import SERVICES
from coablate.errors import CoablateError
from coablate.libraries import ONE_THREAD
from coablate.rpc.children import Children
from coablate.rpc.client import Client
from coablate.rpc.connection import Replica
from coablate.rpc.replicas import resolve
from coablate.settings import Settings


class _Server:
    def __init__(self, service: str, settings: Settings, children: Children) -> None:
        self._service = service
        self._children = children
        # Other users of this machine can reach loopback too.
        self._token = secrets.token_urlsafe()
        private = dict.fromkeys(["tls_cert", "tls_key", "metrics_listen"]) | {
            "token": SecretStr(self._token),
            "drain_seconds": 0,
        }
        self._environment = settings.model_copy(update=private).as_environment() | ONE_THREAD
        self._settings = settings
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._address = ""

    def replica(self) -> Replica:
        """The server's address. It is started if it is not running, so a retry mends a crash."""
        log = self._settings.private_folder("logs") / f"{self._service}.log"
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = self._children.start(
                    "coablate.rpc.serving",
                    self._service,
                    "127.0.0.1:0",
                    env=self._environment,
                    log=log,
                    pipe=True,
                )
                assert self._process.stdout
                self._address = self._process.stdout.readline().strip()
            if not self._address:
                raise CoablateError(
                    f"The {self._service} did not start. See {log}.", StatusCode.ABORTED
                )
            return Replica(self._address, token=self._token)


@contextmanager
def open_services(settings: Settings, run_id: str = "") -> Iterator[Client]:
    """A client of all services. Those with no address in the settings are started here."""
    with Children() as children:
        servers = {service: _Server(service, settings, children) for service in SERVICES}

        def replicas(service: str) -> list[Replica]:
            if addresses := settings.address_of(service):
                return resolve(addresses, f"COABLATE_{service.upper()}_ADDRESS", settings)
            return [servers[service].replica()]

        with closing(Client(replicas, settings.patience_seconds, run_id)) as client:
            yield client
