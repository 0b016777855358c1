"""Real servers on loopback."""

import itertools
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from coablate import SERVICES


def wait_until(condition, seconds=120, every=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result


# Below those that the system hands out, which a connection could take before the server starts.
_PORTS = itertools.count(10_000 + os.getpid() % 41 * 500)


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def dead_proxy(scheme):
    """The variables of a proxy through which nothing gets, with no host spared."""
    proxies = dict.fromkeys(
        ["http_proxy", "https_proxy", "all_proxy"], f"{scheme}://127.0.0.1:{free_port()}"
    )
    variables = proxies | {"no_proxy": ""}
    return variables | {name.upper(): value for name, value in variables.items()}


def answers(url):
    try:
        return urllib3.request("GET", url, retries=False, timeout=2).status == 200
    except urllib3.exceptions.HTTPError:
        return False


def ask_prefect(url, body=None, headers=None):
    """Its server answers 503 while its database is locked, and expects to be asked again."""
    again = urllib3.Retry(
        10, read=0, status_forcelist=[503], allowed_methods=None, backoff_factor=0.1
    )
    method = "GET" if body is None else "POST"
    return urllib3.request(method, url, json=body, headers=headers, timeout=60, retries=again)


@contextmanager
def running(command, env, **options):
    with subprocess.Popen(command, env={**os.environ, **env}, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def minio_server(folder, **variables):
    """Yields the settings that reach it."""
    address, secret = f"127.0.0.1:{free_port()}", secrets.token_hex(12)
    env = {
        "MINIO_ROOT_USER": "tests",
        "MINIO_ROOT_PASSWORD": secret,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        **variables,
    }
    command = ["minio", "server", "--quiet", "--address", address]
    with running([*command, "--certs-dir", folder / "certs", folder / "data"], env):
        wait_until(lambda: answers(f"http://{address}/minio/health/cluster"))
        yield {
            "s3_url": f"http://{address}/coablate",
            "s3_access_key": "tests",
            "s3_secret_key": secret,
        }


@contextmanager
def service(name, **env):
    """Yields the process of `coablate serve` and its address."""
    command = [sys.executable, "-m", "coablate_flows", "serve", name, "--listen", "127.0.0.1:0"]
    with running(command, env, stdout=subprocess.PIPE) as process:
        yield process, process.stdout.readline().strip()


@contextmanager
def all_services(python=None, **env):
    """Starts the five servers together, and yields the settings that reach them."""
    command = [python or sys.executable, "-m", "coablate_flows", "serve"]
    with ExitStack() as stack:
        started = {
            name: stack.enter_context(running([*command, name], env, stdout=subprocess.PIPE))
            for name in SERVICES
        }
        yield {f"{name}_address": each.stdout.readline().strip() for name, each in started.items()}


@contextmanager
def web_server(folder):
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    )
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def self_signed(folder, name):
    """Gives a server's settings for TLS. The certificate is its own authority."""
    folder.mkdir(exist_ok=True)
    certificate, key = str(folder / "cert"), str(folder / "key")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    options = ["-addext", f"subjectAltName={name}", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *options], check=True, capture_output=True)
    return {"COABLATE_TLS_CERT": certificate, "COABLATE_TLS_KEY": key}
