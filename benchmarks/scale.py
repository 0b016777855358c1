"""Many shards, many pairs, and a second core.

Usage: python -m benchmarks.scale FOLDER [shards] [pairs] [cores]
"""

import os
import random
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import WIKIPEDIA, Run, print_table, run_study
from benchmarks.generated import generate
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts, blob_key
from coablate.v1.text_pb2 import VIEW_TOKENS, Split
from coablate.v1.trainer_pb2 import EncodeRequest, IndexRequest, TrainingShard
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.runner import Runner, in_batches, on_threads
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus

_TRAITS_OF_A_CONCEPT = 10
# Ranks by frequency, from which concepts and traits are drawn.
_RANKS = slice(1000, 20_000)
_TRAITS = 1000


def _study(folder: Path, files: list[Path], pairs: int) -> dict[str, Any]:
    """Of random pairs. A smaller dataset is the beginning of a larger one."""
    counts = Counter(word for file in files[:5] for word in file.read_text("utf-8").split())
    words = [word for word, _ in counts.most_common() if word.isalpha() and word.islower()][_RANKS]
    draw = random.Random(0)
    draw.shuffle(words)
    traits, concepts = words[:_TRAITS], words[_TRAITS:][: pairs // _TRAITS_OF_A_CONCEPT]
    rows = [f"{c},{t}\n" for c in concepts for t in draw.sample(traits, _TRAITS_OF_A_CONCEPT)]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pairs.csv").write_text("".join(["concept,trait\n", *rows]), "utf-8")
    return {
        "corpora": {
            "text": {"path": list(map(str, files)), "language": "en", "format": "sentences"}
        },
        "datasets": {"random": {"path": "pairs.csv", "language": "en"}},
        "rules": "sentence",
        "arms": ["with", "without", "placebo"],
        "probes": "margin",
        "seeds": 1,
        "embedding": {"dimensions": 16, "epochs": 1},
    }


def _stages(run: Run) -> dict[str, float]:
    return {name: stage["cpu_seconds"] for name, stage in run.record["stages"].items()}


def shards(folder: Path, millions: float = 24.5) -> None:
    keys = _study(folder / "shards", generate(folder / "text", millions), 5000)
    first, again = (run_study(keys, folder / "shards", COABLATE_SHARD_WORDS="1") for _ in range(2))
    manifests = sum(f.stat().st_size for f in folder.glob("shards/home/store/recipes/*/*"))
    rows = [
        ["shards", f"{again.record['stages']['split']['cached']:,}"],
        ["first run, seconds", f"{first.wall_seconds:.0f}"],
        ["first run, CPU seconds", f"{first.cpu_seconds:.0f}"],
        ["the flow's peak, MB", f"{first.record['flow_peak_memory_bytes'] / 1e6:.0f}"],
        ["manifests, MB", f"{manifests / 1e6:.0f}"],
        ["rerun, seconds", f"{again.wall_seconds:.0f}"],
        ["steps computed in the rerun", again.record["computed"]],
    ]
    print_table("Small shards, with 5,000 pairs", ["", "measured"], rows)


def pairs(folder: Path, millions: float = 10) -> None:
    files, costs = generate(folder / "text", millions), []
    for size in (500, 50_000):
        run = run_study(_study(folder / f"pairs-{size}", files, size), folder / f"pairs-{size}")
        own = _stages(run)
        own["outside the steps"] = run.cpu_seconds - sum(own.values())
        costs.append(own | {"all but training": run.cpu_seconds - own["train"]})
    few, many = costs
    rows = [[n, f"{few[n]:.1f}", f"{many[n]:.1f}", f"{many[n] / (few[n] or 1):.1f}"] for n in few]
    print_table("CPU seconds", ["stage", "500 pairs", "50,000 pairs", "ratio"], rows)


def cores(folder: Path) -> None:
    """Both use the same sentence shards, and then forget every manifest."""
    source = Source.find(Corpus(path=[WIKIPEDIA / "AA"], language="en"))
    os.environ["COABLATE_HOME"], seconds, split = str(folder / "cores"), {}, None
    for workers in (2, 1):
        settings = Settings(workers=workers)
        artifacts = Artifacts.from_settings(settings)
        with open_services(settings) as client:
            runner = Runner(settings, client, partial(on_threads, workers))
            read = read_corpus(runner, "AA", source)
            split = split or split_corpus(runner, "AA", "en", read, tag_all=False)
            batches = in_batches([TrainingShard(sentences=each) for each in split.sentences])
            # The trainer's processes start here, and are not timed.
            warm = {
                (n,): IndexRequest(shards=batches[0][n : n + 1], view=VIEW_TOKENS) for n in (0, 1)
            }
            runner.run_stage("start", warm)
            requests = {
                (n,): IndexRequest(shards=s, view=VIEW_TOKENS) for n, s in enumerate(batches)
            }
            request = EncodeRequest(split=Split(reserve=0.2))
            for indexed in runner.run_stage("index", requests).values():
                request.indexed.add(**indexed.files)
            runner.run_stage("encode", {("AA",): request})
        stages = runner.log.stages
        seconds[workers] = {
            "read": stages["read"].seconds,
            "index and encode": stages["index"].seconds + stages["encode"].seconds,
        }
        seconds[workers]["together"] = sum(seconds[workers].values())
        for name, stage in stages.items():
            for key, step in stage.steps.items():
                artifacts.forget(key)
                # Or the second time would not have to write them.
                for digest in () if name == "split" else step.artifact.files.values():
                    (folder / "cores/store" / blob_key(digest)).unlink(missing_ok=True)
    one, two = seconds[1], seconds[2]
    rows = [[n, f"{one[n]:.1f}", f"{two[n]:.1f}", f"{one[n] / two[n]:.2f}"] for n in one]
    print_table("Seconds", ["stage", "one worker", "two", "ratio"], rows)


if __name__ == "__main__":
    for part in sys.argv[2:] or ("shards", "pairs", "cores"):
        {"shards": shards, "pairs": pairs, "cores": cores}[part](Path(sys.argv[1]).resolve())
