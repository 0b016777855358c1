"""Lists the digests by which published datasets are recognised. It needs the link `data`."""

import hashlib
import json
import re
from pathlib import Path

from coablate_flows.inputs.datasets.published import PUBLISHED
from coablate_flows.inputs.datasets.sentences.paradigms import paradigm_files
from coablate_flows.inputs.datasets.sources import DIGESTS, DIGITS

DATA = Path(__file__).parents[1] / "data"


def paradigms(name: str) -> list[bytes]:
    return [file.content for file in paradigm_files(DATA / name).values()]


def files(*names: str) -> list[bytes]:
    return [(DATA / name).read_bytes() for name in names]


def trait_files(prefix: str) -> list[bytes]:
    """Each as it is published, and as `dataset fetch` corrects it."""
    contents = []
    for name, dataset in PUBLISHED.items():
        if name.startswith(prefix):
            [content] = files(*(f"traits/{path}" for path in dataset.files))
            pieces = re.split(r"(\w+)", content.decode())
            corrected = "".join(dataset.corrections.get(piece, piece) for piece in pieces)
            contents += [content, corrected.encode()]
    return contents


def main() -> None:
    contents = {
        "blimp": paradigms("blimp-all.tar.xz"),
        "coda": files("ratings/coda-annotations.jsonl"),
        "cslb": trait_files("norms-"),
        "mcrae": trait_files("mcrae-"),
        "semeval": files("semeval2018-task10/truth.txt"),
        "syntaxgym": paradigms("syntaxgym"),
        "weat": files("word-sets/WEAT.json"),
        "zorro": paradigms("zorro.tar.xz"),
    }
    digests = {
        name: " ".join(sorted({hashlib.sha256(file).hexdigest()[:DIGITS] for file in of_source}))
        for name, of_source in contents.items()
    }
    DIGESTS.write_text(f"{json.dumps(digests, indent=1)}\n")


if __name__ == "__main__":
    main()
