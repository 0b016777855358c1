"""What aliases, capitals and parts of speech change on a tenth of AA, against a plain search.

python -m benchmarks.names FOLDER [matches] [arms] [tags]
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import ROOT, example, print_table
from coablate.data import tables
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.v1.filter_pb2 import MatchRequest, Rule
from coablate.v1.lemmatizer_pb2 import LemmatizeRequest, LemmatizeResponse
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.study import run_study
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import Plan, resolve
from coablate_flows.study.plugins import Catalogue, Plugins

_CAPITALS = ROOT / "examples/names/capitals.csv"
_COLOUR = (
    ROOT / "data/traits/multi-label-trait-datasets/en-mcrae-multi-csv-files/colour-attributes.csv"
)
_SHOWN = "usa united_states us Turkey turkey China china beijing peking grey gray"
_OPEN_CLASSES = ("NOUN", "VERB", "ADJ")


def plan_of(runner: Runner, folder: Path, datasets: dict[str, Any], **keys: Any) -> Plan:
    files = str(example("names/study").corpora["wikipedia"].path[0])
    study = {
        "corpora": {"wikipedia": {"path": files, "language": "en"}},
        "datasets": {name: {"language": "en", **own} for name, own in datasets.items()},
        "rules": "sentence",
        "probes": "margin",
        "seeds": 1,
    }
    (folder / "study.yaml").write_text(json.dumps(study | keys, default=str))
    loaded = load_study(folder / "study.yaml")
    return resolve(loaded, Inputs.load(loaded), Plugins.of(loaded, Catalogue(runner.client)))


class PlainSearch:
    """One regular expression over a sentence's text. It shares no code with the product."""

    def __init__(self, rows: Sequence[dict[str, str]]) -> None:
        self._pairs = {(row["concept"].lower(), row["trait"].lower()) for row in rows}
        spellings = set()
        for row in rows:
            for term, prefix in [(row["concept"], ""), (row["trait"], "trait_")]:
                for each in filter(None, [term, *row.get(f"{prefix}aliases", "").split("|")]):
                    pattern = "[ -]?".join(map(re.escape, each.split()))
                    is_exact = row.get(f"{prefix}case_sensitive") == "yes"
                    spellings.add((each, pattern if is_exact else f"(?i:{pattern}(?:e?s)?)", term))
        longest_first = sorted(spellings, key=lambda each: (-len(each[0]), each))
        self._terms = [(re.compile(pattern), term.lower()) for _, pattern, term in longest_first]
        self._any = re.compile(rf"\b(?:{'|'.join(each[1] for each in longest_first)})(?!\w)")
        self._traits = re.compile(
            "|".join(
                each.lower()[:4]
                for each, _, term in spellings
                if term in {r["trait"] for r in rows}
            )
        )

    def finds(self, text: str) -> bool:
        if not self._traits.search(text.lower()):
            return False
        held = {
            next(term for pattern, term in self._terms if pattern.fullmatch(written))
            for written in self._any.findall(text.replace("’", "'"))
        }
        return any((a, b) in self._pairs for a in held for b in held if a != b)


def matches(runner: Runner, folder: Path) -> None:
    capitals = list(csv.DictReader(_CAPITALS.read_text().splitlines()))
    plain = [{role: row[role] for role in ("concept", "trait")} for row in capitals]
    (folder / "plain.csv").write_text(
        "\n".join(["concept,trait", *(",".join(row.values()) for row in plain)])
    )
    pairs = plan_of(runner, folder, {"d": {"path": _COLOUR}}).datasets["d"].loaded.pairs
    colours = [pair._asdict() for pair in pairs]
    with_gray = [row | {"trait_aliases": "gray" * (row["trait"] == "grey")} for row in colours]
    cases = {
        "capitals, plain": ({"path": folder / "plain.csv"}, plain),
        "capitals, with names": ({"path": _CAPITALS}, capitals),
        "McRae colour, plain": ({"path": _COLOUR}, colours),
        "McRae colour, with `gray`": ({"path": _COLOUR, "aliases": {"grey": "gray"}}, with_gray),
        "McRae colour, `bear` as a noun": (
            {"path": _COLOUR, "parts_of_speech": {"bear": "noun"}},
            colours,
        ),
    }
    rows, differences = [], []
    for label, (keys, listed) in cases.items():
        plan = plan_of(runner, folder, {"d": keys}, arms=["with", "without"])
        shards = Walk(plan, runner)[scan_corpora]["wikipedia"].shards(("d", 0), False)
        request = MatchRequest(shards=shards, rule=Rule(kind="RULE_KIND_SENTENCE"))
        [done] = runner.run_stage("match", {(label,): request}).values()
        read = runner.artifacts.read_table
        found = dict(tables.to_rows(read(done.files["matches"], tables.MATCHES, "id", "text")))
        search = PlainSearch(listed)
        expected = {
            id_: text
            for shard in shards
            for id_, text in tables.to_rows(read(shard.sentences, tables.SENTENCES, "id", "text"))
            if search.finds(text)
        }
        only = {"matcher": found.keys() - expected, "plain search": expected.keys() - found}
        rows.append([label, len(found), len(expected), *map(len, only.values())])
        texts = found | expected
        differences += [f"{label}\t{who}\t{texts[n]}\n" for who in only for n in sorted(only[who])]
    (folder / "differences.tsv").write_text("".join(differences))
    header = ["dataset", "matcher", "plain search", "only the matcher", "only the plain search"]
    print_table("Sentences in which a concept meets its trait", header, rows)


def arms(runner: Runner, folder: Path) -> None:
    colour = {"aliases": {"grey": "gray"}, "parts_of_speech": {"orange": "adjective"}}
    datasets = {"capitals": {"path": _CAPITALS}, "colour": {"path": _COLOUR, **colour}}
    plan = plan_of(runner, folder, datasets, embedding={"dimensions": 50, "epochs": 2})
    write_outputs(folder / "out", run_study(plan, runner))
    rows, shown = [], [*_SHOWN.split(), "orange_ADJ", "orange"]
    for arm in plan.study.arms:
        condition, text = choose_condition(plan.study, arm, {"dataset": "capitals"}), folder / arm
        ExportedArm(plan, runner, condition, 1).corpus(text, as_trained=True, as_json=False)
        words = (content := text.read_text()).split()
        counts = Counter(words) + Counter(united_states=content.count("united states"))
        rows.append([arm, *(f"{counts[word]:,}" for word in shown)])
    print_table("Words in the training text of the capitals' arms", ["arm", *shown], rows)


def tags(runner: Runner, folder: Path) -> None:
    """spaCy's tags against a treebank's, for words that it has as several open classes."""
    gold: list[tuple[str, list[list[str]]]] = []
    for block in (ROOT / "data/ud/en_ewt-ud-dev.conllu").read_text().strip().split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)]
        gold.append((block.partition("# text = ")[2].partition("\n")[0], rows))
    classes = defaultdict(set)
    for row in (row for _, rows in gold for row in rows if row[3] in _OPEN_CLASSES):
        classes[row[1].lower()].add(row[3])
    request = LemmatizeRequest(
        texts=[text for text, _ in gold], language="en", parts_of_speech=True
    )
    seen: Counter[tuple[str, str]] = Counter()
    for (_, rows), own in zip(
        gold, runner.client.call(request, LemmatizeResponse).texts, strict=True
    ):
        tokens = [token for sentence in own.sentences for token in sentence.tokens]
        if [token.form for token in tokens] == [row[1] for row in rows]:
            seen.update(
                (row[3], token.part_of_speech)
                for row, token in zip(rows, tokens, strict=True)
                if len(classes[row[1].lower()]) > 1
            )
    rows = []
    for tag in _OPEN_CLASSES:
        true, given = (sum(n for both, n in seen.items() if both[side] == tag) for side in (0, 1))
        rows.append([tag, true, *(f"{seen[tag, tag] / total:.0%}" for total in (true, given))])
    print_table("Ambiguous words", ["tag", "uses", "found", "right where given"], rows)


def main(folder: Path, parts: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(home=folder / "home")
    with open_services(settings) as services:
        for part in (matches, arms, tags):
            if part.__name__ in parts or not parts:
                executor = partial(on_threads, settings.workers)
                part(Runner(settings, services, executor, quiet=True), folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
