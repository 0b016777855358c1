"""Points Prefect at a server: a private one, unless the settings name another.

Prefect's own temporary server would lose the task history, hang on Ctrl-C and outlive SIGTERM.
"""

import fcntl
import importlib
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from threading import Timer

import httpx
import urllib3
from grpc import StatusCode
from pydantic import SecretStr

from coablate.errors import CoablateError, SetupError
from coablate.rpc.children import Children
from coablate.settings import Settings
from coablate_flows.prefect.proxies import bypass_proxies
from coablate_flows.terminal import stderr

_SECONDS_TO_START = 180
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_QUIET_AND_OFFLINE = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    # The run's logs still reach the server. The terminal is for progress and one-line errors.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_INTERNAL_LOGGING_LEVEL": "CRITICAL",
}


def prefect_server(settings: Settings) -> AbstractContextManager[str]:
    """Gives the server's URL. Enter it before importing Prefect, which reads its settings then."""
    # The private server never migrates its database, so each version of Prefect has its own.
    home = settings.private_folder("prefect") / version("prefect")
    home.mkdir(parents=True, exist_ok=True)
    if settings.prefect_url and not settings.avoids_the_stack:
        return _named_server(settings.prefect_url, settings.prefect_auth, home)
    return _private_server(home, settings.private_folder("logs") / "prefect.log")


@contextmanager
def _named_server(url: str, login: SecretStr | None, home: Path) -> Iterator[str]:
    _point_at(url, login.get_secret_value() if login else None, home)
    await_answer(url)
    yield url


@contextmanager
def _private_server(home: Path, log: Path) -> Iterator[str]:
    # It must not write to the database, or use the keys, of the user's own Prefect. Those can be
    # named by variables, and by .env, prefect.toml and pyproject.toml in the working folder.
    for variable in [name for name in os.environ if name.upper().startswith("PREFECT_")]:
        del os.environ[variable]
    os.environ["PREFECT_PROFILES_PATH"] = str(home / "profiles.toml")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    url, login = f"http://127.0.0.1:{port}/api", f"coablate:{secrets.token_urlsafe()}"
    _point_at(url, login, home)
    # Other users of this machine can reach loopback too, and so can any page in a browser.
    private = {"PREFECT_SERVER_API_AUTH_STRING": login, "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": ""}
    with Children() as children:
        # Two runs must not create the database's tables at the same moment.
        with (home / "start.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            module = "coablate_flows.prefect.lean_server"
            server = children.start(module, port, env=private, log=log, cwd=home)
            with chdir(home):
                importlib.import_module("prefect.flows")  # Seconds of work, done while waiting.
            deadline = time.monotonic() + _SECONDS_TO_START
            while not _is_healthy(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise CoablateError(f"The Prefect server did not start. See {log}.")
                time.sleep(0.1)
        yield url


def _point_at(url: str, login: str | None, home: Path) -> None:
    os.environ.update(_QUIET_AND_OFFLINE, PREFECT_HOME=str(home), PREFECT_API_URL=url)
    if login:
        os.environ["PREFECT_API_AUTH_STRING"] = login
    bypass_proxies(url)


def await_answer(url: str) -> None:
    """Prefect's client waits for a busy server, and asks it again, for a minute or more."""
    from prefect.client.orchestration import get_client

    try:
        # A server that is there takes a connection at once, however busy it is.
        address = httpx.URL(url)
        port = address.port or (443 if address.scheme == "https" else 80)
        socket.create_connection((address.host, port), timeout=5).close()
        with get_client(sync_client=True) as client, _saying_if_slow(url):
            client.read_flows(limit=1)
    # A ValueError comes from an impossible host, or from an answer that is not Prefect's JSON.
    except (OSError, ValueError, httpx.RequestError, httpx.InvalidURL):
        raise CoablateError(
            f"No Prefect server answers at {url}. Start it, or unset COABLATE_PREFECT_URL.",
            StatusCode.UNAVAILABLE,
        ) from None
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        answer = f"The server at {url} answers with HTTP {status}."
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise SetupError(
                f"{answer} Check COABLATE_PREFECT_AUTH, which is USER:PASSWORD."
            ) from None
        if error.response.is_server_error or status in _BUSY:
            raise CoablateError(f"{answer} See Prefect's log.", StatusCode.UNAVAILABLE) from None
        raise SetupError(f"{answer} Check COABLATE_PREFECT_URL, which ends in /api.") from None


@contextmanager
def _saying_if_slow(url: str) -> Iterator[None]:
    timer = Timer(5, stderr.print, [f"Waiting for the Prefect server at {url}"])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _is_healthy(url: str) -> bool:
    try:
        return urllib3.request("GET", f"{url}/health", timeout=5, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False
