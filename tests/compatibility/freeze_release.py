"""Make the files of release-2/ with the code of that release, commit e384172.

    PYTHONPATH=tests python -m compatibility.freeze_release CHECKOUT

CHECKOUT is a checkout of that commit, with its `.venv` set up. The files stand for what users
have, so they are never made again to let a test pass.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from compatibility.make_fixtures import pack
from compatibility.programs import (
    FOLDER_MARK,
    PROGRAMS,
    SECOND,
    folder_of,
    program_runner,
    replace_in_records,
)
from support.studies import COLOURS, write_study

CORPORA = {"toy": {"path": "corpus.jsonl", "language": "en"}}
COLOUR = {"path": "colour.csv", "language": "en"}
EARLY = {"early": {"where": {"year": {"below": 1904}}}}
STUDIES = {
    "vectors": {
        "corpora": CORPORA,
        "datasets": {"colour": COLOUR},
        "edits": EARLY,
        "rules": ["sentence", "early"],
        "replacement": "none",
        "seeds": 2,
        "probes": ["margin"],
        "embedding": {"dimensions": 4, "min_count": 1, "sample": 0, "alpha": 0.025, "epochs": 5},
    },
    "sentences": {
        "corpora": CORPORA,
        "datasets": {
            "order": {"minimal_pairs": "order.csv", "language": "en"},
            "colour": COLOUR | {"templates": "We saw the {trait} {concept}."},
        },
        "edits": EARLY,
        "replacement": "none",
        "seeds": 1,
        "embedding": {"epochs": 1},
        "options": {"transformer": {"vocabulary": 300}},
    },
}
# Where the release had what surface.py describes.
SOURCES = [
    "coablate_flows.cli:app",
    "coablate.data.outputs",
    "coablate_flows.study.keys:Study",
    "coablate_flows.study.discrimination:AttributeStudy",
]


def write_inputs(folder):
    write_study(folder).unlink()
    lines = (folder / "corpus.txt").read_text().splitlines()[:600]
    (folder / "corpus.txt").unlink()
    documents = [
        {"id": f"text-{n}", "year": 1900 + n, "text": "\n".join(lines[n::20])} for n in range(20)
    ]
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, documents)))
    pairs = [
        f"We saw the {colour} {concept}.,We saw the {concept} {colour}."
        for colour, concepts in COLOURS.items()
        for concept in concepts
    ]
    (folder / "order.csv").write_text("\n".join(["good,bad", *pairs]))
    (folder / "vectors.txt").write_text(
        "rose 4 1\ntulip 3 1\nant 1 3\nwasp 1 5\nlove 1 0\npeace 5 1\nfilth 0 1\ngrief 1 6\n"
    )
    for name, study in STUDIES.items():
        (folder / f"{name}.yaml").write_text(json.dumps({"name": name} | study))


def copy_stubs(checkout, folder):
    (folder / "coablate/v1").mkdir(parents=True)
    (folder / "coablate/__init__.py").touch()
    for stub in checkout.glob("src/coablate/v1/*_pb2*.py"):
        shutil.copy(stub, folder / "coablate/v1")


def save(name, done):
    if done.returncode:
        sys.exit(done.stderr)
    (SECOND / f"{name}.json").write_text(json.dumps(json.loads(done.stdout), indent=1) + "\n")


def main(checkout):
    if (SECOND / "files.tar.xz").exists():
        sys.exit(f"{SECOND} is frozen already.")
    python = checkout / ".venv/bin/python"
    with tempfile.TemporaryDirectory(prefix="study-") as name:
        home = Path(name)
        folder = folder_of(SECOND, home)
        folder.mkdir()
        write_inputs(folder / "inputs")
        *writing, reading = PROGRAMS
        with program_runner(python, home) as run:
            for program in writing:
                save(program, run(SECOND, program))
            export = "-m coablate_flows export model inputs/sentences.yaml --arm with --out model"
            env = {"COABLATE_HOME": str(home)}
            subprocess.run([python, *export.split()], cwd=folder, env=env, check=True)
            shutil.rmtree(folder / "model")
            (folder / "out").rename(folder / "outputs")
            copy_stubs(checkout, folder / "stubs")
            # Listed now, so that the steps that only the stubs ask for are computed in the tests.
            files = [*folder.rglob("*"), *(home / "store").rglob("*")]
            save(reading, run(SECOND, reading))
        command = [python, Path(__file__).with_name("surface.py"), *SOURCES]
        save("surface", subprocess.run(command, capture_output=True, text=True))
        replace_in_records(folder, str(folder), FOLDER_MARK)
        pack(SECOND / "files.tar.xz", home, files)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
