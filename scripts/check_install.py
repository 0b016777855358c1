"""Installs coablate as a user would, from its wheel and from a git URL, and runs a small study.

Each goes into a new environment outside the checkout, with the newest libraries that pip allows,
and not those of constraints.txt. The git URL gives the last commit. The models are this checkout's.
"""

import sys
import tempfile
from pathlib import Path

from coablate.settings import load_settings
from scripts.stack_test import studies
from scripts.stack_test.commands import ROOT, expect, output, say, unrelated_environment

_EXTRAS = "lemmatizer,parser,filter,trainer,evaluator,flows"


def _install_and_run(url: str, folder: Path, inputs: Path) -> None:
    environment = unrelated_environment() | {"COABLATE_HOME": str(folder / "home")}
    environment["COABLATE_MODELS"] = str(load_settings().models)
    options = {"cwd": folder, "env": environment}
    output(sys.executable, "-m", "venv", folder)
    output(folder / "bin/pip", "install", f"coablate[{_EXTRAS}] @ {url}", **options)
    output(folder / "bin/coablate", "run", inputs / "english.json", "--out", "out", **options)
    report = (folder / "out/report.html").read_text("utf-8")
    expect("Whether the report names a concept of the study", "lemon" in report, True)
    say(f"From {url}, the study ran and wrote its report.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        studies.write_inputs(folder / "inputs")
        output(sys.executable, "-m", "build", "--outdir", folder, ROOT)
        [wheel] = folder.glob("*.whl")
        _install_and_run(wheel.as_uri(), folder / "wheel", folder / "inputs")
        # The pip that comes with Python 3.11 takes no git URL without a host.
        repository = ROOT.as_uri().replace("file://", "git+file://localhost")
        _install_and_run(repository, folder / "git", folder / "inputs")


if __name__ == "__main__":
    main()
