"""A whole study's CPU time beside a plain script's, on a fifth of `wikipedia-en/AA`.

Usage: python -m benchmarks.study NEW_FOLDER
"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from benchmarks.common import WIKIPEDIA, cpu_of_children, print_table, run_study, study_keys
from coablate.nlp.languages import get_language
from coablate.nlp.models import find_spacy_model
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.pair_files import read_pairs


def main(folder: Path) -> None:
    files, seeds = sorted((WIKIPEDIA / "AA").iterdir())[:20], 2
    same = {"arms": ["with", "without"], "probes": "multiclass", "repeats": 1, "seeds": seeds}
    keys = study_keys(files, ["colour", "materials"], **same)
    # The script is spared the reading of the files.
    documents = CorpusReader(Source.find(Corpus(path=files, language="en")), Counter()).documents()
    given = {
        "model": str(find_spacy_model(get_language("en"))),
        "paragraphs": [each.text for document in documents for each in document.paragraphs],
        "datasets": [dict(read_pairs(Path(each["path"]))) for each in keys["datasets"].values()],
        "seeds": seeds,
    }
    folder.mkdir(parents=True)
    (folder / "plain.json").write_text(json.dumps(given))
    before = cpu_of_children()
    subprocess.run([sys.executable, "-m", "benchmarks.plain", folder / "plain.json"], check=True)
    plain = cpu_of_children() - before
    ours = run_study(keys, folder)
    row = [f"{plain:.0f}", f"{ours.cpu_seconds:.0f}", f"{plain / ours.cpu_seconds:.1f}"]
    print_table("CPU seconds for six models", ["plain script", "coablate", "ratio"], [row])
    parts = {name: stage["cpu_seconds"] for name, stage in ours.record["stages"].items()}
    parts["servers, Prefect, start-up and the report"] = ours.cpu_seconds - sum(parts.values())
    print_table("Of coablate", ["part", "CPU seconds"], ((n, f"{s:.0f}") for n, s in parts.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
