"""Duplicates, text without sentences, titles, and files that change."""

import os
import random
from functools import partial

import pytest
from typer.testing import CliRunner

from coablate.settings import Settings
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.cli import app
from coablate_flows.inputs.corpora import duplicates
from coablate_flows.inputs.corpora.shards import Source, titles_of, write_shards
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.read import read_corpus
from support.calls import refusal
from support.corpora import corpus, json_lines, read, write

SENTENCES = [f"Mr. J. Smith ate fig number {number}." for number in range(60)]
TWICE = [each for each in SENTENCES for _ in "ab"]
SHUFFLED = random.Random(1).sample(TWICE, len(TWICE))


def share(result):
    return result.counts["duplicate_sentences"] / result.counts["sentences_checked_for_duplicates"]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(TWICE),
        "\n".join(SENTENCES * 2),
        " ".join(TWICE),
        "\n".join(" ".join(SHUFFLED[at : at + 7]) for at in range(0, 120, 7)),
        json_lines({"text": each} for each in SHUFFLED),
    ],
    ids=["line by line", "the whole again", "on one line", "in other paragraphs", "in records"],
)
def test_every_sentence_twice_gets_a_notice_and_can_be_dropped(tmp_path, monkeypatch, content):
    monkeypatch.setattr(duplicates, "_MAX_RECENT", 16)
    kept = read(path := write(tmp_path / "a", content))
    assert share(kept) == 0.5
    [notice] = kept.notices
    assert notice.startswith("50% of its sentences are duplicates")
    assert "`duplicates: drop`" in notice
    dropped = read(path, duplicates="drop")
    assert (share(dropped), dropped.notices, dropped.dropped["duplicate_sentences"]) == (0, [], 60)
    assert " ".join(dropped.texts) == " ".join(sorted(SENTENCES, key=content.index))


def test_short_or_few_repeats_raise_no_alarm_and_short_ones_stay(tmp_path):
    lines = [*SENTENCES, *SENTENCES[:3], *["Yes.", "I don't know."] * 50]
    result = read(path := write(tmp_path / "a", "\n".join(lines)))
    assert (share(result), result.notices) == (3 / 63, [])
    assert read(path, duplicates="drop").texts == lines[:60] + lines[63:]


def test_a_corpus_beyond_the_sample_gets_an_estimate(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "_MAX_SAMPLE", 2000)
    lines = [f"This is fig number {number}." for number in range(15_000)]
    result = read(write(tmp_path / "a", "\n".join(lines + lines[:1] * 5000)))
    assert share(result) == pytest.approx(0.25, abs=0.04)


def test_dropping_is_a_flag_and_enters_the_recipe(tmp_path):
    path = write(tmp_path / "a", "\n".join(TWICE))
    arguments = ["corpus", "cat", str(path), "--language=en", "--duplicates=drop"]
    assert CliRunner().invoke(app, arguments).stdout == "\n".join(SENTENCES) + "\n\n"
    keep, drop = (Source.find(corpus(path, duplicates=d)).recipe(9).key for d in ("keep", "drop"))
    assert Source.find(corpus(path)).recipe(9).key == keep != drop


def test_text_without_sentences_gets_a_notice(tmp_path):
    words = [f"fig{number}" for number in range(5000)]
    [notice] = read(write(tmp_path / "text8", " ".join(words))).notices
    assert notice.startswith("100% of its text has no sentences")
    assert "use the window rule" in notice
    for separator in "\n", ". ":
        assert not read(write(tmp_path / "a", separator.join(words))).notices


def test_wikiextractors_lists_are_not_taken_for_wrapped_lines(tmp_path):
    items = [f"a list's item {n}, which has no full stop at its end" for n in range(9)]
    text = "\n".join(["Figs fall. They are:", *items])
    record = {"id": "1", "revid": "2", "url": "?curid=1", "title": "Fig", "text": text}
    assert not read(write(tmp_path / "wiki_00", json_lines([record]))).notices
    assert len(read(write(tmp_path / "a", json_lines([{"text": text}]))).texts) == 1


def test_titles_are_saved_by_shard_and_read_no_further_than_needed(artifacts, tmp_path):
    records = [{"id": n, "title": t, "text": "fig " * 2000} for n, t in enumerate(["A", "", "C"])]
    work = Work(artifacts, tmp_path, lambda share: None)
    write_shards(Source.find(corpus(write(tmp_path / "a", json_lines(records)))), 1, work)
    assert [name for name in work.files if "titles" in name] == ["titles/0", "titles/2"]
    stored = Artifact(files=work.files)
    assert titles_of(artifacts, stored, ["2", "1", "0", "9"]) == {"0": "A", "2": "C"}
    stored.files["titles/2"] = "0" * 64
    assert titles_of(artifacts, stored, ["0"]) == {"0": "A"}


def append(path):
    with path.open("a") as file:
        file.write("en Pe")


def disguised(path):
    before = path.stat()
    path.write_text(path.read_text().replace("2", "3"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [append, disguised, os.remove])
@pytest.mark.parametrize("name", ["a.jsonl", "views"])
def test_a_file_that_changes_after_its_digest_is_not_cached(tmp_path, client, name, change):
    path = write(tmp_path / "a.jsonl", json_lines([{"title": "Fig", "text": f"2 in {tmp_path}"}]))
    source = Source.find(corpus(path, pageviews=write(tmp_path / "views", "en Fig 20 0\n")))
    runner = Runner(Settings(), client, partial(on_threads, 1))
    recipe = source.recipe(runner.settings.shard_words)
    change(tmp_path / name)
    assert f"{name} changed while it was read" in refusal(read_corpus, runner, "c", source)[1]
    assert runner.artifacts.find(recipe) is None


def test_a_file_that_changes_between_two_shards_is_refused(artifacts, tmp_path):
    path = write(tmp_path / "a", "A fig fell.\n" * 1000)
    work = Work(artifacts, tmp_path, lambda share: append(path))
    assert "changed while" in refusal(write_shards, Source.find(corpus(path)), 1, work)[1]
