"""`make` on machines whose Python will not do."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.prepare_venv import problem

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("python", "advice"),
    [
        (((3, 10), False, "Linux", "x86_64", True), "this is 3.10."),
        (((3, 14), False, "Linux", "x86_64", True), "make PYTHON=python3.13"),
        (((3, 13), True, "Linux", "x86_64", True), "this is 3.13t."),
        (((3, 12), False, "Darwin", "x86_64", True), "make PINS=--prefer-binary"),
    ],
)
def test_a_python_that_will_not_do_is_told_what_to_do(python, advice):
    assert advice in problem(*python)


def test_other_pythons_are_taken():
    assert problem((3, 11), False, "Linux", "x86_64", True) is None
    assert problem((3, 13), False, "Darwin", "arm64", True) is None
    assert problem((3, 12), False, "Darwin", "x86_64", False) is None


def test_a_retry_with_another_python_starts_afresh_and_keeps_the_models(fresh_processes, tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    venv = tmp_path / ".venv"
    for name in ("pyvenv.cfg", "installed-core", "lib/python3.14/old", "share/model", "bin/pip"):
        (venv / name).parent.mkdir(parents=True, exist_ok=True)
        (venv / name).touch()
    (venv / "bin/python").write_text("#!/bin/sh\necho 3.14\n")
    (venv / "bin/python").chmod(0o755)

    def make(*variables):
        subprocess.run(["make", ".venv/pyvenv.cfg", *variables], cwd=tmp_path, check=True)
        return (venv / "pyvenv.cfg").stat().st_mtime_ns

    made = make(f"PYTHON={sys.executable}")
    assert (venv / "bin/python").samefile(sys.executable)
    assert not (venv / "installed-core").exists() and not (venv / "lib/python3.14").exists()
    assert (venv / "share/model").exists()
    assert make() == made
