"""Reading in several processes."""

import json

import pytest

from coablate.store.steps import Work
from coablate_flows.inputs.corpora import helpers
from coablate_flows.inputs.corpora.shards import Source, write_shards
from support.calls import refusal
from support.corpora import conllu, corpus, write


@pytest.fixture
def read(artifacts, tmp_path, monkeypatch):
    monkeypatch.setattr(helpers, "_LEAST_BYTES", 0)
    monkeypatch.setattr(helpers, "_PART_BYTES", 1)

    def read(workers, **keys):
        work = Work(artifacts, tmp_path, lambda share: None)
        write_shards(Source.find(corpus(tmp_path / "texts", **keys)), 3000, work, workers)
        assert (work.helpers_cpu_seconds > 0) == (workers > 1)
        return work.files, +work.counts, work.notices

    return read


def test_shards_counts_and_notices_are_those_of_one_process(read, tmp_path):
    for number in range(7):
        texts = [f"Fig {n % 150} fell on a wall. It is year {number}." for n in range(200 * number)]
        records = [{"title": f"T{n % 3}", "text": text} for n, text in enumerate(texts)]
        write(tmp_path / f"texts/{number}.jsonl.gz", "\n".join(map(json.dumps, records)))
    write(tmp_path / "texts/README.md", "About it.")
    views = write(tmp_path / "views", "en T0 20 0\nen T1 20 0\n")
    files, counts, notices = read(2, pageviews=views)
    assert (files, counts, notices) == read(1, pageviews=views)
    assert (counts["documents"], counts["duplicate_sentences"]) == (2802, 2 * 2802 - 100 - 6)
    assert "text/5" in files


def test_a_treebank_keeps_its_layers_and_is_not_mixed_with_text(read, tmp_path):
    for name in "ab":
        write(tmp_path / f"texts/{name}.conllu", conllu("1 Figs fig 2", "2 fell fall 0"))
    assert read(2) == read(1)
    write(tmp_path / "texts/c.txt", "Figs fell.")
    assert refusal(read, 2) == refusal(read, 1)


def test_no_more_processes_read_than_there_are_cores(read, tmp_path, monkeypatch):
    for number in range(9):
        write(tmp_path / f"texts/{number}.txt", "Figs fell.")
    monkeypatch.setattr(helpers, "usable_cores", lambda: 3)
    assert helpers.processes_for(Source.find(corpus(tmp_path / "texts")), 32) == 3


def test_the_first_bad_file_is_named(read, tmp_path):
    write(tmp_path / "texts/a.txt", "Figs fell.")
    for name in "bc":
        (tmp_path / f"texts/{name}.txt.gz").write_bytes(b"\x1f\x8b cut")
    status, message = refusal(read, 2)
    assert (status, "b.txt.gz" in message) == ("INVALID_ARGUMENT", True)
