"""The contract against that of the last release."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BASELINE = ROOT / "tests/compatibility/protos.binpb"
FIELD = "  int32 start = 3;\n"


def check(*options):
    command = [sys.executable, ROOT / "scripts/compatibility.py", *options]
    return subprocess.run(command, capture_output=True, text=True)


def edited(folder, field):
    """The options for copies of the baseline and the protos, with `Token.start` replaced."""
    shutil.copytree(ROOT / "protos", folder / "protos", dirs_exist_ok=True)
    proto = folder / "protos/coablate/v1/text.proto"
    proto.write_text(proto.read_text().replace(FIELD, field))
    if not (folder / BASELINE.name).exists():
        shutil.copy(BASELINE, folder)
    return "--protos", folder / "protos", "--baseline", folder / BASELINE.name


def test_the_protos_serve_the_last_releases_clients():
    done = check()
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "field", ["", "int32 start = 99;", "string start = 3;", "int32 offset = 3;"], ids=repr
)
def test_a_breaking_change_fails_and_cannot_become_the_baseline(tmp_path, field):
    done = check(*edited(tmp_path, field), "--refresh")
    assert done.returncode == 1
    assert '"3"' in done.stdout
    assert '"Token"' in done.stdout
    assert (tmp_path / BASELINE.name).read_bytes() == BASELINE.read_bytes()


def test_an_added_field_is_binding_once_it_is_released(tmp_path):
    assert check(*edited(tmp_path, FIELD + "int32 end = 99;"), "--refresh").returncode == 0
    assert '"end"' in check(*edited(tmp_path, FIELD)).stdout
