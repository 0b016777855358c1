import gc
import os
import sys
from collections import defaultdict
from pathlib import Path

# As in a command. It must be set before numpy is loaded.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# So that models train with 32 bits on every processor. bf16 would drown the small changes by which
# tests measure a slope.
os.environ["ATEN_CPU_CAPABILITY"] = "avx2"

import numpy as np
import pytest
from hypothesis import settings as hypothesis_settings

from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from support.browser import Browser, chromium
from support.forking import FRESH_PYTHON, forking_python
from support.servers import all_services, answers, free_port, minio_server, running, wait_until

gc.set_threshold(50_000)
hypothesis_settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
hypothesis_settings.load_profile("seeded")


# By group, the folders and files whose tests load the same large things or cache the same steps.
_ALIKE = {
    "torch": {
        *("language_models", "lab", "test_systems", "test_transformer", "test_surprisals"),
        "test_vector_sources",
    },
    "spanish": {"lemmatizer", "parser", "test_run"},
    "tutorial": {"test_manual", "test_kernel"},
    "studies": {"test_attribute_studies"},
}


def _group(item):
    """Tests that share a whole study stay in one process, so that it is run once."""
    if "shared_home" in item.fixturenames and item.path.parent.name == "compatibility":
        return "release"
    if {"first_run", "controlled", "shared_home"} & set(item.fixturenames):
        return "studies"
    for group, names in _ALIKE.items():
        if names & {item.path.parent.name, item.path.stem}:
            return group
    return item.path.stem


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The long groups start first and the short ones fill in, so all processes end together."""
    needs = defaultdict(set)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
        needs[_group(item)].update(item.fixturenames)
    # The fixtures of the costliest groups come first.
    costly = ["first_run", "stack", "valid", "finished_programs", "prefect_url", "services"]
    items.sort(key=lambda item: [name not in needs[_group(item)] for name in costly])


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the developer's own store."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("COABLATE_") and name not in (
                "COABLATE_TEST_DATA",
                "COABLATE_MODELS",
            ):
                patch.delenv(name)
        patch.setenv("COABLATE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("COABLATE_WORKERS", "2")
        patch.setenv("COABLATE_IDLE_SECONDS", "600")
        yield


@pytest.fixture(scope="session", autouse=True)
def forked_processes(private_home):
    with forking_python() as python, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        yield


@pytest.fixture
def fresh_processes(monkeypatch):
    """For a test that looks at processes, or at how they start."""
    monkeypatch.setattr(sys, "executable", FRESH_PYTHON)


@pytest.fixture(autouse=True)
def no_sharing_left_over():
    """A command that is called in the tests' own process may have asked for the stack."""
    yield
    os.environ.pop("COABLATE_SHARE", None)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("COABLATE_TEST_DATA"):
        pytest.skip("COABLATE_TEST_DATA is not set")
    return Path(os.environ["COABLATE_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def services(forked_processes):
    """The settings that reach five servers on the session's store, which load each model once."""
    # A second slot would load every model a second time.
    with all_services(COABLATE_WORKERS="1") as addresses:
        yield addresses


@pytest.fixture(scope="session")
def warm(services, prefect_url):
    """The settings for a study whose test is not about the starting of servers."""
    return services | {"prefect_url": prefect_url}


@pytest.fixture(scope="session")
def client(services):
    with open_services(Settings(**services)) as client:
        yield client


@pytest.fixture(scope="session")
def artifacts(private_home):
    return Artifacts.from_settings(Settings())


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with minio_server(tmp_path_factory.mktemp("minio")) as settings:
        yield settings


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One server for the tests that are not about the private one."""
    port = free_port()
    env = {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")), "DO_NOT_TRACK": "1"}
    with running([sys.executable, "-m", "coablate_flows.prefect.lean_server", str(port)], env):
        url = f"http://127.0.0.1:{port}/api"
        wait_until(lambda: answers(f"{url}/health"), 600)
        yield url


@pytest.fixture(scope="session")
def shared_chromium():
    with chromium() as launched:
        yield launched


@pytest.fixture
def browser(shared_chromium):
    """Every page that it opens must work without an error or a request."""
    browser = Browser(*shared_chromium)
    yield browser
    browser.close()
    assert browser.problems == []


@pytest.fixture(scope="session")
def glove(data):
    lines = (data / "vectors/glove.6B.50d.semeval10.txt").read_text().splitlines()
    return {word: np.array(rest, np.float32) for word, *rest in map(str.split, lines)}
