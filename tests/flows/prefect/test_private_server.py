"""The private Prefect server, started among a user's own Prefect settings and proxies."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from types import SimpleNamespace

import httpx
import pytest
import urllib3
from requests.utils import get_environ_proxies

from coablate_flows.prefect.proxies import bypass_proxies
from support import studies
from support.servers import ask_prefect, dead_proxy

PROGRAM = """
import json, os, sys
from coablate.settings import Settings
from coablate_flows.prefect.server import prefect_server

with prefect_server(Settings()) as url:
    from prefect import flow, task
    from prefect.events.worker import EventsWorker
    from prefect.settings import get_current_settings
    from coablate_flows.prefect.flows import send_logs

    retries = task(lambda: get_current_settings().tasks.default_retries)
    seen = flow(lambda: retries.submit().result(), name="private")()
    send_logs()
    EventsWorker.drain_all(timeout=10)
    print(json.dumps([url, os.environ["PREFECT_API_AUTH_STRING"], seen, os.getcwd()]), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, shared_home):
    folder = tmp_path_factory.mktemp("project")
    database = f"sqlite+aiosqlite:///{folder}/users.db"
    table = f'server.database.connection_url = "{database}"\ntasks.default_retries = 7\n'
    variables = f'PREFECT_API_DATABASE_CONNECTION_URL = "{database}"\n'
    variables += 'PREFECT_TASKS_DEFAULT_RETRIES = "7"\n'
    (folder / "prefect.toml").write_text(table)
    (folder / "pyproject.toml").write_text(f"[tool.prefect]\n{table}")
    (folder / "profiles.toml").write_text(f'active = "mine"\n[profiles.mine]\n{variables}')
    (folder / ".env").write_text(f"{variables}PREFECT_PROFILES_PATH={folder}/profiles.toml\n")
    own = {"prefect_api_database_connection_url": database, "PREFECT_HOME": str(folder)}
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM],
        env=studies.environment(home=shared_home) | own | dead_proxy("socks5"),
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        url, login, retries, cwd = json.loads(process.stdout.readline())
        yield SimpleNamespace(url=url, login=login, retries=retries, cwd=cwd, folder=folder)


def flows(server, login=None, **headers):
    headers |= urllib3.make_headers(basic_auth=login)
    return ask_prefect(f"{server.url}/flows/filter", {}, headers)


def test_only_the_runs_own_secret_opens_it(server):
    assert [flows(server, login).status for login in (None, "coablate:")] == [401, 401]
    assert "private" in [flow["name"] for flow in flows(server, server.login).json()]


def test_no_web_page_may_call_it(server):
    origin = {"Origin": "https://example.org"}
    asking = origin | {"Access-Control-Request-Method": "DELETE"}
    preflight = urllib3.request("OPTIONS", f"{server.url}/flows/filter", headers=asking)
    assert preflight.status == 400
    for reply in (preflight, flows(server, server.login, **origin)):
        assert "access-control-allow-origin" not in reply.headers


def test_the_users_own_prefect_settings_are_ignored(server, shared_home):
    assert (shared_home / "prefect" / version("prefect") / "prefect.db").exists()
    assert not (server.folder / "users.db").exists()
    assert server.retries == 0
    assert server.cwd == str(server.folder)


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks5h", "socks4", "socks"])
def test_prefect_is_reached_directly_and_downloads_keep_their_proxy(
    prefect_url, monkeypatch, scheme
):
    for name, value in (dead_proxy(scheme) | {"NO_PROXY": "lab.example.org"}).items():
        monkeypatch.setenv(name, value)
    bypass_proxies(prefect_url)
    assert httpx.get(f"{prefect_url}/health").status_code == 200
    assert get_environ_proxies("https://example.com")["https"] == os.environ["https_proxy"]
    assert get_environ_proxies("https://lab.example.org") == {}


def test_a_user_who_spares_every_host_still_does(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    bypass_proxies("http://prefect:4200/api")
    assert os.environ["no_proxy"] == "*"
