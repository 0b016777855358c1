"""An emulated machine with a Docker Engine and no network device, for a host without an engine."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from scripts.stack_test.builders import BUILDAH
from scripts.stack_test.commands import output, require_programs, say
from scripts.stack_test.layers import preload
from scripts.stack_test.stand_ins import build_from_debian

# The Dockerfile's stages that download something, which the guest cannot do.
_DOWNLOADING = (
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
    require_programs(purpose, "buildah", "debootstrap", "mke2fs", "qemu-system-x86_64")
    if os.geteuid():
        sys.exit(f"{purpose} needs root.")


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
        # A comma ends a value in qemu's options, unless it is doubled.
        path = str(shared).replace(",", ",,")
        command = [
            "qemu-system-x86_64",
            *("-accel", "tcg,tb-size=1024", "-cpu", "max", "-smp", "2", "-m", "8G"),
            *("-nic", "none", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-kernel", "vmlinuz", "-initrd", "initrd"),
            *("-append", "console=ttyS0 loglevel=2 mitigations=off panic=-1"),
            *("-drive", "file=disk,format=raw,if=virtio,cache=unsafe"),
            *("-virtfs", f"local,path={path},mount_tag=shared,security_model=none"),
        ]
        subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, check=True)


def _make_machine(folder: Path, images: Iterable[str], cache: Path) -> None:
    """Write the files `vmlinuz`, `initrd` and `disk`."""
    container = output("buildah", "from", build_from_debian(BUILDAH, "guest", cache))
    root = folder / "root"
    try:
        output("cp", "--archive", output("buildah", "mount", container), root)
    finally:
        output("buildah", "rm", container)
    preload(images, root / "var/lib/docker")
    for name in ("vmlinuz", "initrd"):
        shutil.copy(root / "boot" / name, folder)
    output("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "16G")
    shutil.rmtree(root)
