"""A split that draws documents must give what a corpus of those documents alone would give."""

import random

import numpy as np
import pyarrow as pa
import pytest

from coablate.data import tables
from coablate.v1 import filter_pb2 as messages
from coablate.v1.text_pb2 import VIEW_RAW, PairSet, Split
from coablate.v1.trainer_pb2 import EncodedCorpus, EncodeRequest, ResplitRequest
from coablate_filter.ablation_steps import ABLATE
from coablate_filter.edit_steps import ABLATE_SELECTION, INSERT, REWRITE
from coablate_filter.steps import SCAN
from coablate_flows.design.draws import DocumentSizes
from coablate_trainer.steps import ENCODE, RESPLIT
from support.calls import literal_pair, rule, sentence_table
from support.steps import run_step

DATASET = PairSet(pairs=[literal_pair("banana", "yellow")])
KINDS = ["yellow banana", "a banana", "the banana fell", *["no more", "no more than that"] * 4]
# Each document has ten passages of one sentence, and a word that no other has.
DOCUMENTS = [f"d{n // 10}" for n in range(900)]
TEXTS = [f"{KINDS[n % len(KINDS)]} {name}" for n, name in enumerate(DOCUMENTS)]
IDS = np.arange(len(TEXTS)) * 65_536
DRAWN = [*range(100, 400), *range(650, 900)]
PLAIN, DRAWING = Split(seed=3, reserve=0.3), Split(seed=3, reserve=0.3, drawn=[100, 400, 650, 900])


def scanned(artifacts, folder, rows):
    table = sentence_table(TEXTS).set_column(0, "id", [IDS]).set_column(1, "document", [DOCUMENTS])
    sentences, lemmas = (
        artifacts.put_table(table.take(rows).select(schema.names))
        for schema in (tables.SENTENCES, tables.LEMMAS)
    )
    targets = [{"dataset": DATASET, "lemmas": lemmas}]
    request = messages.ScanRequest(sentences=sentences, view=VIEW_RAW, targets=targets)
    found = run_step(SCAN, request, artifacts, folder).files
    return messages.ScannedShard(
        sentences=sentences, lemmas=lemmas, hits=found["hits/0"], mentions=found["mentions/0"]
    )


def edits(artifacts, shard, rows, split):
    """A step of each kind that changes a text, with its request."""
    removal = {"shards": [shard], "dataset": DATASET, "split": split, "dose": 1, "placebo": True}
    chosen = [int(IDS[n]) for n in rows if n // 10 % 9 == 2]
    selection = artifacts.put_table(pa.table([chosen], schema=tables.SELECTION))
    for replacement in ("REPLACEMENT_RANDOM", "REPLACEMENT_CONCEPT"):
        how = {"rule": rule("sentence"), "view": VIEW_RAW, "replacement": replacement}
        yield ABLATE, messages.AblateRequest(**removal, **how)
    for whole in (False, True):
        how = {"whole_documents": whole, "replacement": "REPLACEMENT_RANDOM"}
        yield (
            ABLATE_SELECTION,
            messages.AblateSelectionRequest(selection=selection, **removal, **how),
        )
    new, where = ("a b", 2, ["a", "b"]), {"shards": [shard.sentences], "split": split}
    inserted = artifacts.put_table(tables.from_rows(tables.INSERTED, [new]))
    how = {"dataset": DATASET, "times": 30, "min_count": 1}
    yield INSERT, messages.InsertRequest(sentences=inserted, **where, **how)
    rewritten = artifacts.put_table(tables.from_rows(tables.REWRITTEN, [(n, *new) for n in chosen]))
    yield REWRITE, messages.RewriteRequest(sentences=rewritten, **where)


def test_every_arm_is_that_of_the_drawn_documents_alone(artifacts, tmp_path):
    def arms(rows, split):
        shard = scanned(artifacts, tmp_path, rows)
        for number, (step, request) in enumerate(edits(artifacts, shard, rows, split)):
            (folder := tmp_path / f"{len(rows)}-{number}").mkdir()
            work = run_step(step, request, artifacts, folder)
            assert work.counts["removed"] > 20
            files = {name: artifacts.open_table(d, pa.schema([])) for name, d in work.files.items()}
            for name, opened in files.items():
                with opened as file:
                    yield step.name, name, file.read(use_threads=False).to_pylist()
            yield work.counts["sentences"]

    assert list(arms(list(range(len(TEXTS))), DRAWING)) == list(arms(DRAWN, PLAIN))


def test_the_encoded_text_is_that_of_the_drawn_documents_alone(artifacts, tmp_path):
    def encoded(rows, split):
        shards = [{"sentences": scanned(artifacts, tmp_path, rows).sentences}]
        request = EncodeRequest(shards=shards, split=split, view=VIEW_RAW)
        return run_step(ENCODE, request, artifacts, tmp_path).files

    def content(files):
        yield artifacts.read_table(files["vocabulary"], tables.VOCABULARY).to_pylist()
        for part in ("main", "reserve"):
            with artifacts.open(files[part]) as file:
                yield pa.ipc.open_file(file).read_all().to_pylist()

    everything, expected = list(range(len(TEXTS))), list(content(encoded(DRAWN, PLAIN)))
    assert list(content(encoded(everything, DRAWING))) == expected
    again = ResplitRequest(corpus=EncodedCorpus(**encoded(everything, PLAIN)), split=DRAWING)
    assert list(content(run_step(RESPLIT, again, artifacts, tmp_path).files)) == expected


@pytest.mark.parametrize("wanted", [1, 500, 4000])
def test_a_draw_takes_whole_documents_until_no_other_fits(wanted):
    chance = random.Random(wanted)
    # A document may come back later in the corpus, as the records of one id do.
    stretches = [
        {"document": f"d{chance.randrange(60)}", "passages": chance.randint(1, 3), "words": words}
        for words in chance.choices([1, 7, 30, 400], k=80)
    ]
    names = [row["document"] for row in stretches for _ in range(row["passages"])]
    sizes = {name: sum(r["words"] for r in stretches if r["document"] == name) for name in names}
    corpus, draws = DocumentSizes.of(pa.Table.from_pylist(stretches)), set()
    for seed in range(10):
        bounds = corpus.passages(corpus.draw(wanted, Split(seed=seed)))
        passages = {n for start, end in np.reshape(bounds, (-1, 2)) for n in range(start, end)}
        drawn = frozenset(names[n] for n in passages)
        assert passages == {n for n, name in enumerate(names) if name in drawn}
        room = wanted - sum(sizes[name] for name in drawn)
        assert 0 <= room < min(size for name, size in sizes.items() if name not in drawn)
        draws.add(drawn)
    assert len(draws) > 1
