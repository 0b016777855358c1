"""Store what today's code writes, for later code to read. Run it when a format's version rises.

A fixture that exists is never made again: it stands for the files that users have.
"""

import json
import lzma
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from coablate import api
from coablate.data import tables
from coablate.data.passages import Passage
from coablate.settings import Settings
from coablate.store import manifests
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import AskLanguageModelRequest
from coablate_flows.outputs import provenance
from support.calls import passage_table

HERE = Path(__file__).parent
PAIRS = {"banana": "yellow", "lemon": "yellow", "frog": "green", "ice cream": "green"}
STUDY = {
    "name": "tiny",
    "corpora": {"toy": {"path": "corpus.txt", "language": "en"}},
    "datasets": {
        "colour": {"path": "colour.csv", "language": "en"},
        "triples": {"path": "task", "language": "en", "rules": "sentence"},
    },
    "rules": "syntactic",
    "parser": "spacy",
    "reserve": 0.4,
    "second_order": [0, 1],
    "arms": ["with", "without"],
    "seeds": 2,
    "probes": ["margin"],
    "systems": ["cosine"],
    "embedding": {"engine": "gensim", "dimensions": 4, "min_count": 1, "sample": 0},
}


def write_inputs(folder):
    """72 sentences. Each of the four pairs meets in three of them."""
    lines = []
    for concept, trait in PAIRS.items():
        lines += [f"We saw the ripe {trait} {concept}."] * 3
        lines += [f"We saw the {concept}.", f"They left the {trait} house.", "They left."] * 5
    (folder / "corpus.txt").write_text("\n".join(lines))
    pairs = [f"{concept},{trait}" for concept, trait in PAIRS.items()]
    (folder / "colour.csv").write_text("\n".join(["concept,trait", *pairs, "unicorn,green"]))
    triples = ["banana,frog,yellow,1", "frog,banana,yellow,0", "unicorn,frog,yellow,0"]
    triples += ["frog,banana,green,1", "banana,frog,green,0"]
    (folder / "task").mkdir()
    (folder / "task/truth.txt").write_text("\n".join(triples))
    (folder / "vectors.txt").write_text("banana 3 4\nfrog 0 1\nyellow 1 0\ngreen 0 2\n")
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    systems = {"vectors": "vectors.txt", "data": "task", "systems": "cosine"}
    (folder / "systems.yaml").write_text(json.dumps({"discriminate": systems}))


def fill(folder):
    for study, out in [("study.yaml", "out"), ("systems.yaml", "systems")]:
        command = [sys.executable, "-m", "coablate_flows", "run", study, "--out", out]
        subprocess.run(command, cwd=folder, check=True)
    # The kinds of table that a study of this size does not make.
    with api.connect() as services:
        pairs = [{"concept": "banana", "trait": "yellow"}]
        model = "cross-encoder/ms-marco-MiniLM-L6-v2"
        services.call(AskLanguageModelRequest(model=model, pairs=pairs))
    artifacts = Artifacts.from_settings(Settings())
    artifacts.put_table(tables.from_rows(tables.WORDS, [("house",)]))
    artifacts.put_table(passage_table([Passage(0, 0, "doc", "One. Sentence.", is_sentence=True)]))


def pack(name, folder, files):
    if not (HERE / name).exists():
        with tarfile.open(HERE / name, "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
            for file in sorted(filter(Path.is_file, files)):
                # With no owner and no date.
                entry = tarfile.TarInfo(str(file.relative_to(folder)))
                entry.size = file.stat().st_size
                with file.open("rb") as content:
                    archive.addfile(entry, content)


def main():
    with tempfile.TemporaryDirectory(prefix="study-") as name:
        folder = Path(name)
        os.environ["COABLATE_HOME"] = str(folder / "home")
        write_inputs(folder)
        fill(folder)
        store, out = folder / "home/store", folder / "out"
        pack(f"store-{manifests.FORMAT_VERSION}.tar.xz", store, store.rglob("*"))
        # No code reads the report or its figures.
        read = [*out.glob("*.csv"), *out.glob("*.json*")]
        pack(f"outputs-{provenance.FORMAT_VERSION}.tar.xz", out, read)


if __name__ == "__main__":
    main()
