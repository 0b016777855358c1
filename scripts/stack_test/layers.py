"""Puts buildah's images into the data folder of a Docker Engine that has not started yet.

`docker load` would do it, but takes an emulated guest half a second for each megabyte. This writes
the layout of Docker's storage driver overlay2.
"""

import hashlib
import json
import os
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

from scripts.stack_test.commands import output


def preload(images: Iterable[str], data: Path) -> None:
    index = data / "image/overlay2"
    for folder in (index / "imagedb/content/sha256", index / "layerdb/sha256", data / "overlay2/l"):
        folder.mkdir(parents=True)
    names = {}
    for image in images:
        with tempfile.TemporaryDirectory(dir=data) as folder:
            output("buildah", "push", "--disable-compression", image, f"dir:{folder}")
            digest = _add_image(Path(folder), data)
        names[image.rpartition(":")[0]] = {image: f"sha256:{digest}"}
    (index / "repositories.json").write_text(json.dumps({"Repositories": names}))


def _add_image(blobs: Path, data: Path) -> str:
    manifest = json.loads((blobs / "manifest.json").read_text())
    digest = str(manifest["config"]["digest"]).removeprefix("sha256:")
    config = (blobs / digest).read_bytes()
    (data / "image/overlay2/imagedb/content/sha256" / digest).write_bytes(config)
    # Docker names a layer after its own digest and those of all the layers below it.
    below: list[str] = []
    for layer in json.loads(config)["rootfs"]["diff_ids"]:
        name = layer.removeprefix("sha256:")
        archive = blobs / name
        if below:
            name = hashlib.sha256(f"sha256:{below[0]} {layer}".encode()).hexdigest()
        if not (data / "overlay2" / name).exists():
            _add_layer(archive, name, below, data)
        below.insert(0, name)
    return digest


def _add_layer(archive: Path, name: str, below: list[str], data: Path) -> None:
    def link_to(layer: str) -> str:
        return layer[:26].upper()

    files, record = data / "overlay2" / name, data / "image/overlay2/layerdb/sha256" / name
    size = _unpack(archive, files / "diff")
    (files / "link").write_text(link_to(name))
    (data / "overlay2/l" / link_to(name)).symlink_to(f"../{name}/diff")
    record.mkdir()
    (record / "cache-id").write_text(name)
    (record / "diff").write_text(f"sha256:{archive.name}")
    (record / "size").write_text(str(size))
    if below:
        (record / "parent").write_text(f"sha256:{below[0]}")
        (files / "lower").write_text(":".join(f"l/{link_to(layer)}" for layer in below))
        (files / "work").mkdir()


def _unpack(archive: Path, folder: Path) -> int:
    """Unpack a layer, with its deletions as overlayfs marks them. Returns its files' size."""
    folder.mkdir(parents=True)
    output("tar", "--numeric-owner", "-xpf", archive, "-C", folder)
    for mark in list(folder.rglob(".wh.*")):
        mark.unlink()
        if mark.name == ".wh..wh..opq":
            os.setxattr(mark.parent, "trusted.overlay.opaque", b"y")
        else:
            os.mknod(mark.with_name(mark.name.removeprefix(".wh.")), stat.S_IFCHR)
    found = (path.lstat() for path in folder.rglob("*"))
    return sum(file.st_size for file in found if stat.S_ISREG(file.st_mode))
