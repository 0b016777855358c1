"""An emulated machine with a Docker Engine and no network device, for a host without an engine."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from scripts.stack_test.builders import BUILDAH
from scripts.stack_test.commands import output, require_programs, say
from scripts.stack_test.layers import preload
from scripts.stack_test.stand_ins import build_from_debian

# The Dockerfile's stages that download something, which the guest cannot do.
_DOWNLOADING = (
    "micromamba",
    "base",
    "spacy-libraries",
    "parser-libraries",
    "filter-libraries",
    "trainer-libraries",
    "evaluator-libraries",
    "flows-libraries",
    "code",
    "models",
    "minio-server",
)


def require_emulator() -> None:
    purpose = "No Docker Engine answers here, and emulating one"
    require_programs(purpose, "buildah", "debootstrap", "mke2fs")
    if os.geteuid():
        sys.exit(f"{purpose} needs root.")


def sparing_settings(service: str) -> dict[str, object]:
    """Compose's settings for a lasting container, which leave the emulated processor to the jobs.

    At their usual pace, health checks and Prefect's polling would take nine tenths of it.
    """
    settings: dict[str, object] = {"healthcheck": {"interval": "5m", "start_interval": "45s"}}
    if service not in ("prefect", "postgres"):
        settings["cpu_shares"] = 8192
    return settings


def build_downloading_stages(checkout: Path, arguments: Mapping[str, str]) -> dict[str, str]:
    """An image for each of those stages."""
    say(f"buildah builds the stages that download, for the guest: {', '.join(_DOWNLOADING)}.")
    images = {stage: f"localhost/coablate-stage-{stage}:latest" for stage in _DOWNLOADING}
    for stage, image in images.items():
        BUILDAH.build(checkout, stage, image, arguments)
    return images


def run_in_guest(job: str, shared: Path, images: Iterable[str], cache: Path) -> None:
    """Start a new guest that has the images, and run a shell command in the shared folder."""
    say("Making the guest's disk.")
    (shared / "job").write_text(job)
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        _make_machine(Path(folder), images, cache)
        say("Starting the guest.")
        _boot(Path(folder), shared, cache)


@contextmanager
def _container(stage: str, cache: Path) -> Iterator[str]:
    name = output("buildah", "from", build_from_debian(BUILDAH, stage, cache))
    try:
        yield name
    finally:
        output("buildah", "rm", name)


def _make_machine(folder: Path, images: Iterable[str], cache: Path) -> None:
    """Write the files `vmlinuz`, `initrd` and `disk`."""
    root = folder / "root"
    with _container("guest", cache) as container:
        output("cp", "--archive", output("buildah", "mount", container), root)
    preload(images, root / "var/lib/docker")
    for name in ("vmlinuz", "initrd"):
        shutil.copy(root / "boot" / name, folder)
    output("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "16G")
    shutil.rmtree(root)


def _boot(machine: Path, shared: Path, cache: Path) -> None:
    # Each of these spares the emulator work. With fixed addresses, for one, it translates a
    # library once, and not once for each process.
    processor = "max,la57=off,erms=off,fsrm=off,smap=off"
    kernel = "norandmaps mitigations=off init_on_alloc=0"
    qemu = [
        "qemu-system-x86_64",
        *("-accel", "tcg,tb-size=1024", "-cpu", processor, "-m", "8G"),
        *("-nic", "none", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"),
        *("-kernel", "/machine/vmlinuz", "-initrd", "/machine/initrd"),
        *("-append", f"console=ttyS0 loglevel=2 panic=-1 {kernel}"),
        *("-drive", "file=/machine/disk,format=raw,if=virtio,cache=unsafe"),
        *("-virtfs", "local,path=/shared,mount_tag=shared,security_model=none"),
    ]
    options = ["--isolation=chroot", f"--volume={machine}:/machine", f"--volume={shared}:/shared"]
    with _container("emulator", cache) as container:
        command = ["buildah", "run", *options, container, "--", *qemu]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
