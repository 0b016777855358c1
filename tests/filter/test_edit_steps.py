"""The steps behind a study's edits, run in this process."""

import random
from collections import Counter

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.arms import EMPTY, in_reserve, read_overlay
from coablate.store.steps import Work
from coablate.v1.filter_pb2 import AblateSelectionRequest, InsertRequest, ScannedShard, ScanRequest
from coablate.v1.text_pb2 import VIEW_RAW, PairSet
from coablate_filter.edit_steps import ABLATE_SELECTION, INSERT
from coablate_filter.steps import SCAN
from support.calls import SPLIT, literal_pair, refusal, sentence_table

DATASET = PairSet(pairs=[literal_pair("banana", "yellow"), literal_pair("frog", "green")])
KINDS = ["yellow banana", "a banana", "a frog", "green grass", "no more", "no more than that"]
TEXTS = [f"{KINDS[n % 6]} n{n}" for n in range(1200)]
# Sixty documents of unequal length.
DOCUMENTS = [f"d{n}" for n in sorted(random.Random(0).choices(range(60), k=len(TEXTS)))]
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)


def words(ids):
    return sum(len(TEXTS[n].split()) for n in ids)


def main_part_of(documents):
    return [n for n, name in enumerate(DOCUMENTS) if name in documents and not RESERVE[n]]


@pytest.fixture
def run(artifacts, tmp_path):
    def run(step, request):
        step.check(request)
        step.run(request, work := Work(artifacts, tmp_path, lambda share: None))
        return work

    return run


@pytest.fixture
def shards(artifacts, run):
    def shards(size=1200, texts=TEXTS):
        for start in range(0, len(texts), size):
            table = sentence_table(texts[start : start + size], start)
            table = table.set_column(1, "document", [DOCUMENTS[start : start + size]])
            sentences, lemmas = (
                artifacts.put_table(table.select(s.names))
                for s in (tables.SENTENCES, tables.LEMMAS)
            )
            targets = [{"dataset": DATASET, "lemmas": lemmas}]
            found = run(
                SCAN, ScanRequest(sentences=sentences, view=VIEW_RAW, targets=targets)
            ).files
            yield ScannedShard(
                sentences=sentences, hits=found["hits/0"], mentions=found["mentions/0"]
            )

    return shards


@pytest.fixture
def ablate(artifacts, run, shards):
    """Gives the step's work, and each overlay as a mapping."""

    def ablate(ids, size=1200, texts=TEXTS, **fields):
        selection = artifacts.put_table(tables.from_rows(tables.SELECTION, [(n,) for n in ids]))
        fields = {"dose": 1, "replacement": "REPLACEMENT_RANDOM", "placebo": True} | fields
        request = AblateSelectionRequest(
            shards=shards(size, texts), dataset=DATASET, split=SPLIT, selection=selection, **fields
        )
        work = run(ABLATE_SELECTION, request)
        overlays = (work.files.get(name, "") for name in ("overlay", "placebo"))
        return work, *(dict(tables.to_rows(read_overlay(artifacts, o)[0])) for o in overlays)

    return ablate


def test_listed_sentences_go_and_none_comes_back_from_the_reserve(ablate):
    listed = [n for n in range(170) if n % 6]
    work, overlay, placebo = ablate(listed)
    assert sorted(overlay) == [n for n in listed if not RESERVE[n]]
    assert list(placebo.values()) == list(overlay.values())
    assert len(set(overlay.values())) == len(overlay) == work.counts["replaced"]
    assert all(RESERVE[n] and n not in listed for n in overlay.values())
    for own, other in zip(overlay, placebo, strict=True):
        assert other not in listed and not RESERVE[other] and other % 6
        assert words([own]) == words([other])
        assert {"banana", "frog"} & {*TEXTS[own].split()} == {"banana", "frog"} & {
            *TEXTS[other].split()
        }
    assert work.counts["placebo_shared_concept"] == len(overlay)
    assert (work.counts["matched"], work.counts["near_misses"]) == (len(listed), 0)


def test_a_copy_of_a_listed_sentence_is_a_near_miss(ablate, artifacts):
    first, second = np.flatnonzero(~RESERVE)[[0, 50]].tolist()
    texts = [TEXTS[first] if n == second else text for n, text in enumerate(TEXTS)]
    work, *_ = ablate([first], texts=texts, replacement="REPLACEMENT_NONE")
    missed = artifacts.read_table(work.files["near_misses"], tables.NEAR_MISSES)
    assert (work.counts["near_misses"], missed["id"].to_pylist()) == (1, [second])


@pytest.mark.parametrize("replacement", ["REPLACEMENT_RANDOM", "REPLACEMENT_NONE"])
def test_whole_documents_go_and_the_placebo_loses_as_many_words_of_others(
    ablate, artifacts, replacement
):
    chosen = {f"d{n}" for n in range(20, 28)}
    fields = {"whole_documents": True, "replacement": replacement}
    work, overlay, placebo = ablate([DOCUMENTS.index(name) for name in chosen], **fields)
    others = {DOCUMENTS[n] for n in placebo}
    assert sorted(overlay) == main_part_of(chosen)
    assert sorted(placebo) == main_part_of(others) and others.isdisjoint(chosen)
    assert words(placebo) == pytest.approx(words(overlay), rel=0.05)
    assert [work.counts[f"{arm}_words"] for arm in ("removed", "placebo")] == [
        words(overlay),
        words(placebo),
    ]
    for arriving in (overlay.values(), placebo.values()):
        if replacement == "REPLACEMENT_NONE":
            assert set(arriving) == {EMPTY}
        else:
            assert len(set(arriving)) == len(arriving)
            assert all(RESERVE[n] and DOCUMENTS[n] not in chosen | others for n in arriving)
    concepts = artifacts.read_table(work.files["concepts"], tables.CONCEPTS)
    parts = np.flatnonzero(~RESERVE), overlay, placebo
    assert tables.to_rows(concepts)[1] == ("frog", *(sum(n % 6 == 2 for n in p) for p in parts))


@pytest.mark.parametrize("whole_documents", [False, True])
def test_doses_are_nested_and_no_arm_depends_on_the_shards(ablate, whole_documents):
    listed, fields = range(300, 440), {"whole_documents": whole_documents}
    (_, *whole), (_, *pieces) = (ablate(listed, size, **fields) for size in (1200, 410))
    work, half, _ = ablate(listed, dose=0.5, **fields)
    assert whole == pieces
    assert half.keys() < whole[0].keys()
    assert work.counts["kept"] == len(whole[0]) - len(half)
    if whole_documents:
        assert sorted(half) == main_part_of({DOCUMENTS[n] for n in half})


@pytest.mark.parametrize("whole_documents", [False, True])
def test_too_large_a_selection_is_refused_with_the_mend(ablate, whole_documents):
    def refused(count, **fields):
        return refusal(lambda: ablate(range(count), whole_documents=whole_documents, **fields))

    status, message = refused(400)
    assert status == "INVALID_ARGUMENT"
    assert "too large for the reserve" in message and "`replacement: none`" in message
    message = refused(800, replacement="REPLACEMENT_NONE")[1]
    assert "too large for a placebo" in message and "out of `arms`" in message


def test_an_id_of_another_corpus_is_refused(ablate):
    assert refusal(ablate, [1, 5000])[1] == "selection has ids that are in none of the shards."


@pytest.fixture
def insert(artifacts, run, shards):
    """Gives the text that takes each place."""

    def insert(times, size=1200):
        rows = [(t, len(t.split()), t.split()) for t in ("zorp is red", "a wug is not red")]
        request = InsertRequest(
            shards=[shard.sentences for shard in shards(size)],
            dataset=DATASET,
            split=SPLIT,
            sentences=artifacts.put_table(tables.from_rows(tables.INSERTED, rows)),
            times=times,
            min_count=5,
        )
        files = run(INSERT, request).files
        (swaps, new), (none, same) = (
            read_overlay(artifacts, files[f]) for f in ("overlay", "baseline")
        )
        assert not len(none) and same == new
        texts = dict(tables.to_rows(new.select(["replacement", "text"])))
        return {place: texts[id_] for place, id_ in tables.to_rows(swaps)}

    return insert


def test_copies_take_nested_places_of_unrelated_sentences_of_their_length(insert):
    once, often = insert(1), insert(20)
    assert once.items() < often.items() and often == insert(20, size=410)
    assert Counter(often.values()) == {"zorp is red": 20, "a wug is not red": 20}
    for place, text in often.items():
        assert TEXTS[place].startswith("no more") and not RESERVE[place]
        assert words([place]) == len(text.split())


def test_more_copies_than_places_are_refused(insert):
    free = sum(text.startswith("no") and not RESERVE[n] for n, text in enumerate(TEXTS))
    assert f"need 400 places, and the main part has {free} " in refusal(insert, 200)[1]
