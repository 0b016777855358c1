"""A corpus's text stays its user's."""

import stat
import subprocess
import sys

import pytest

from coablate.settings import Settings
from coablate.store import open_store
from coablate.store.folder import FolderStore

STACK = {"s3_url": "http://127.0.0.1:1/coablate", "prefect_url": "http://127.0.0.1:1/api"}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o1777, 0o1777)])
def test_an_existing_home_is_closed_unless_it_is_everyones(tmp_path, before, after):
    (tmp_path / "store").mkdir(0o755)
    tmp_path.chmod(before)
    open_store(Settings(home=tmp_path))
    assert (mode(tmp_path), mode(tmp_path / "store")) == (after, 0o700)


def test_a_stacks_store_is_used_only_when_it_is_asked_for(tmp_path):
    assert isinstance(open_store(Settings(home=tmp_path, **STACK)), FolderStore)
    assert Settings(share=True, **STACK).stores_in_bucket
    assert Settings(trainer_address="127.0.0.1:1", **STACK).stores_in_bucket
    assert Settings(s3_url=STACK["s3_url"]).stores_in_bucket


def test_windows_is_told_to_use_wsl():
    code = (
        "import sys; sys.modules['resource'] = None; import coablate_flows.__main__ as m; m.main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "run"], capture_output=True, text=True)
    assert (done.returncode, "inside it" in done.stderr, "WSL" in done.stderr) == (2, True, True)
