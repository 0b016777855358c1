"""The images that the stack starts from: the published ones, or stand-ins of Debian's packages."""

import re
import shutil
import ssl
import tempfile
from pathlib import Path

from scripts.stack_test.builders import Builder
from scripts.stack_test.commands import ROOT, output, require_programs, say

# By the setting that names each: the stage of images/Dockerfile that can stand in for it.
_STAGES = {"BASE_IMAGE": "python", "MICROMAMBA_IMAGE": "micromamba", "POSTGRES_IMAGE": "postgres"}
_MADE_OF = {
    "python": "Debian 12 with its Python 3.11",
    "micromamba": "this machine's micromamba",
    "postgres": "Debian 13 with its PostgreSQL 17",
}


def _published(setting: str) -> str:
    """The setting's default."""
    files = (ROOT / "Dockerfile").read_text() + (ROOT / "docker-compose.yml").read_text()
    [image] = re.findall(rf"\b{setting}(?:=|:-)([\w./:-]+)", files)
    return str(image)


def starting_images(builder: Builder, cache: Path) -> dict[str, str]:
    """An image that the builder has, for each setting that names one."""
    images = {}
    for setting, stage in _STAGES.items():
        published = _published(setting)
        if builder.can_get(published):
            images[setting] = published
        else:
            say(f"{published} cannot be had. Its stand-in is {_MADE_OF[stage]}.")
            images[setting] = build_from_debian(builder, stage, cache)
    return images


def build_from_debian(builder: Builder, stage: str, cache: Path) -> str:
    """Build a stage of images/Dockerfile, and return the image's name."""
    require_programs("A stand-in for an image", "debootstrap", "micromamba")
    context = cache / "stand-ins"
    shutil.copytree(Path(__file__).with_name("images"), context, dirs_exist_ok=True)
    shutil.copy2(str(shutil.which("micromamba")), context)
    shutil.copy2(str(ssl.get_default_verify_paths().cafile), context / "certificates.crt")
    for release in ("bookworm", "trixie"):
        if not (context / f"{release}.tar").exists():
            _bootstrap(release, context / f"{release}.tar")
    image = f"localhost/coablate-stand-in-{stage}:latest"
    builder.build(context, stage, image, {})
    return image


def _bootstrap(release: str, archive: Path) -> None:
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        root, draft = Path(folder, "root"), Path(folder, "root.tar")
        output("debootstrap", "--variant=minbase", release, root)
        output("tar", "--exclude=*.deb", "--exclude=*_Packages", "-C", root, "-cf", draft, ".")
        draft.replace(archive)
