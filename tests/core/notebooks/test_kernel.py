"""In a real kernel of Jupyter."""

import shutil
from pathlib import Path

import nbformat
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

from support import studies
from support.servers import wait_until

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(autouse=True)
def own_jupyter_folders(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))


def test_the_example_goes_from_a_data_frame_to_a_figure(tmp_path, warm):
    notebook = nbformat.read(EXAMPLES / "colours.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    shutil.copytree(EXAMPLES / "tutorial", tmp_path / "examples/tutorial")
    folder = {"metadata": {"path": tmp_path / "examples"}}
    NotebookClient(notebook, resources=folder).execute(env=studies.environment(**warm))

    *_, run, figure, vectors = (cell.outputs for cell in cells)
    progress = "".join(each.text for each in run[:-1])
    assert "train        ░░░░░░░░░░░░░░░░░░░░ 0%, 0/6\r" in progress
    assert "\rtrain        6 steps" in progress
    assert not {"\x1b", "\x01"} & set(progress)
    shown = run[-1].data["text/html"]
    assert "<h1>colours</h1>" in shown
    assert '<img alt="What the model knew' in shown
    assert "image/png" in figure[-1].data

    # The very vectors that were scored: the margin is the right cosine less the others' mean.
    cosines = eval(vectors[-1].data["text/plain"])
    margin = cosines.pop("yellow") - sum(cosines.values()) / 3
    items = studies.rows(tmp_path / "build/notebook/results/knowledge_items.csv")
    [lemon] = (r for r in items if (r["concept"], r["arm"], r["seed"]) == ("lemon", "blind", "1"))
    assert margin == pytest.approx(float(lemon["score"]), abs=2e-4)


def test_interrupting_the_kernel_stops_the_servers(tmp_path, prefect_url):
    study = studies.write_study(tmp_path)
    env = studies.environment(home=tmp_path / "home", prefect_url=prefect_url)
    manager, client = start_new_kernel(env=env, cwd=tmp_path)
    try:
        kernel = psutil.Process(manager.provisioner.pid)
        # Otherwise the kernel would abort a request that comes just after the interrupt.
        cell = f"from coablate import api; api.run({str(study)!r}, 'out')"
        client.execute(cell, stop_on_error=False)

        def with_a_server():
            started = kernel.children(recursive=True)
            return any("coablate.rpc.serving" in each.cmdline() for each in started) and started

        started = wait_until(with_a_server)
        manager.interrupt_kernel()
        replies = iter(lambda: client.get_shell_msg(timeout=120), None)
        reply = next(each for each in replies if each["msg_type"] == "execute_reply")
        assert reply["content"]["ename"] == "KeyboardInterrupt"
        assert not any(each.is_running() for each in started)
        assert client.execute("api.run", reply=True, timeout=120)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
