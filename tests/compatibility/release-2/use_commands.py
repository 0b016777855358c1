"""A program written against the second release's commands. Do not update it."""

import csv
import json
import math
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path


def coablate(arguments):
    command = [sys.executable, "-m", "coablate_flows", *arguments.split()]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file))


def bigrams(text):
    return pairwise(["", *text.removesuffix(".").split()])


# Some rows of `explain`'s sentences.csv, as an edit.
top = Path("out/explained/sentences.csv").read_text().splitlines()[:61]
Path("out/top.csv").write_text("\n".join(top))
study = json.loads(Path("inputs/vectors.yaml").read_text())
study |= {"paths_from": "../inputs", "edits": {"top": {"sentences": "../out/top.csv"}}}
Path("out/top.yaml").write_text(json.dumps(study | {"rules": ["top"]}))
coablate("export corpus out/top.yaml --arm without --seed 2 --json --out out/without.jsonl")
listed = {int(row["id"]) for row in rows("out/top.csv")}

# A trainer of one's own, which counts bigrams.
coablate("export arms inputs/sentences.yaml --out out/arms")
manifest = json.loads(Path("out/arms/manifest.json").read_text())
for arm in manifest["arms"]:
    counts = Counter(b for row in lines(f"out/arms/{arm['text']}") for b in bigrams(row["text"]))
    with Path("out/arms", arm["scores"]).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "log_probability"])
        for row in lines(f"out/arms/{arm['to_score']}"):
            score = sum(math.log((counts[each] + 0.5) / 1000) for each in bigrams(row["text"]))
            writer.writerow([row["text"], score])
coablate("import scores out/arms --out out/sentences")
found = {
    "listed and kept": sum(row["id"] in listed for row in lines("out/without.jsonl")),
    "arms": {arm["name"]: arm["rows"] for arm in manifest["arms"]},
    "scores": [
        [row["dataset"], row["arm"], row["probe"], round(float(row["score"]), 4)]
        for row in rows("out/sentences/results.csv")
    ],
    "questions": [row["question"] for row in rows("out/sentences/knowledge.csv")],
    "held out": sorted({row["arm"] for row in rows("out/sentences/held_out.csv")}),
}
print(json.dumps(found))
