import sys
from types import SimpleNamespace

import pytest

from coablate import api
from coablate_flows.prefect_server import LEAN_SERVER
from support import planted, studies
from support.servers import answers, free_port, running, wait_until


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One server for the tests that are not about the private one."""
    port = free_port()
    env = {
        "PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        **LEAN_SERVER,
    }
    options = ["--host", "127.0.0.1", "--port", str(port), "--no-ui"]
    with running([sys.executable, "-m", "prefect", "server", "start", *options], env):
        url = f"http://127.0.0.1:{port}/api"
        wait_until(lambda: answers(f"{url}/health"))
        yield url


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, prefect_url):
    folder = tmp_path_factory.mktemp("first")
    study, out, home = studies.write_study(folder), folder / "out", folder / "home"
    done = studies.run(study, out, home=home, prefect_url=prefect_url)
    return SimpleNamespace(study=study, out=out, home=home, done=done)


@pytest.fixture(scope="session")
def controlled(tmp_path_factory, prefect_url):
    folder = tmp_path_factory.mktemp("controlled")
    study, out, home = planted.write_study(folder), folder / "out", folder / "home"
    done = studies.run(study, out, home=home, prefect_url=prefect_url)
    return SimpleNamespace(study=study, out=out, home=home, done=done, results=api.load(out))
