"""`python -m scripts.stack_test FOLDER`: prepares the work folder, and has an engine check it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scripts.stack_test import guest, studies
from scripts.stack_test.builders import BUILDAH, DOCKER
from scripts.stack_test.commands import ROOT, attempt, expect, output, require_programs, say
from scripts.stack_test.stack import TAG
from scripts.stack_test.stand_ins import starting_images

_TOOLS = ROOT / ".venv/tools/bin"
_ON_ENGINE = "scripts.stack_test.on_engine"
# Not `.env` or an override file, which belong to a stack that is in use.
_NEEDED = (
    *("Dockerfile", ".dockerignore", "docker-compose.yml"),
    *("pyproject.toml", "constraints.txt", "README.md"),
    *("src", "services", "orchestration", "protos", "scripts", "examples/demo"),
)


def _prepare(work: Path) -> None:
    """Copy what the test needs of the checkout, and write the studies."""
    shutil.rmtree(work, ignore_errors=True)
    # The containers' user must be able to read the inputs.
    os.umask(0o022)
    not_ignored = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in output(*not_ignored, *_NEEDED, cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (work / "checkout" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, work / "checkout" / name)
    shutil.copy(_TOOLS / "grpcurl", work)
    studies.write_inputs(work / "inputs")


def _write_override(
    work: Path,
    postgres: str,
    arguments: Mapping[str, str],
    stages: Mapping[str, str],
    is_emulated: bool,
) -> None:
    """Write all that the test changes of the compose file."""
    config = ["--profile", "tools", "config", "--format", "json"]
    described = output(_TOOLS / "docker-compose", *config, cwd=work / "checkout", env={})
    contexts = {stage: f"docker-image://{image}" for stage, image in stages.items()}
    services: dict[str, Any] = {}
    for name, service in json.loads(described)["services"].items():
        services[name] = {"image": f"{service['image']}:{TAG}"}
        if "build" in service:
            services[name]["build"] = {"args": dict(arguments), "additional_contexts": contexts}
        if is_emulated and "healthcheck" in service:
            services[name] |= guest.sparing_settings(name)
    services["postgres"]["image"] = postgres
    (work / "override.json").write_text(json.dumps({"services": services}, indent=2))


def _check_on_this_engine(work: Path, cache: Path) -> None:
    require_programs("The check of the ports", "ss")
    cgroups = output("docker", "info", "--format={{.CgroupVersion}}")
    expect("The version of cgroups, from which the test reads the containers' costs", cgroups, "2")
    arguments = starting_images(DOCKER, cache)
    _write_override(work, arguments.pop("POSTGRES_IMAGE"), arguments, stages={}, is_emulated=False)
    environment = os.environ | {"PYTHONPATH": "checkout"}
    subprocess.run([sys.executable, "-m", _ON_ENGINE], cwd=work, env=environment)


def _check_in_guest(work: Path, cache: Path) -> None:
    say("No Docker Engine answers here, so an emulated guest will run one, without Stanza.")
    arguments = starting_images(BUILDAH, cache) | {"STANZA": "no"}
    postgres = arguments.pop("POSTGRES_IMAGE")
    stages = guest.build_downloading_stages(work / "checkout", arguments)
    _write_override(work, postgres, arguments, stages, is_emulated=True)
    job = f"PYTHONPATH=checkout python3 -m {_ON_ENGINE}"
    guest.run_in_guest(job, work, [postgres, *stages.values()], cache)


def main(folder: Path) -> None:
    work, cache = folder / "work", folder / "cache"
    has_engine = bool(shutil.which("docker")) and attempt("docker", "version").returncode == 0
    if not has_engine:
        guest.require_emulator()
    _prepare(work)
    say("Running the studies in embedded mode.")
    studies.run_embedded(work)
    if has_engine:
        _check_on_this_engine(work, cache)
    else:
        _check_in_guest(work, cache)
    if not (work / "passed").exists():
        sys.exit(f"The stack failed its test. The logs are in {work}.")
    for study, run in (("english",) * 2, ("spanish",) * 2, ("english", "english-again")):
        studies.compare_tables(work / "embedded" / study, work / "stack" / run)
    say("The stack passed its test.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
