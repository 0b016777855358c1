"""From files to sentences and matches, through the servers."""

import json
import re
from functools import partial

import pytest
from typer.testing import CliRunner

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.data.passages import read_passages
from coablate.settings import Settings
from coablate.v1.filter_pb2 import MatchRequest
from coablate.v1.text_pb2 import VIEW_TOKENS
from coablate_flows.cli import app
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages import terms as pairs
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.scan import search
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_flows.pipeline.stages.targets import Target
from support.calls import refusal, rule
from support.corpora import conllu, corpus, in_every_format, tar, write

SENTENCES = ["The banana is yellow.", "R&D took a year.", 'She said "año" twice.', "It was late."]
ARTICLES = {"Fruit": [" ".join(SENTENCES[:2]), SENTENCES[2]], "Time & tide": [SENTENCES[3]]}
# No tagger or parser would say any of this.
TREEBANK = conllu("1 Zorps banana 3", "2 are be 0", "3 blick yellow 2", "4 . . 2", "5 Yes yes 2")
TREEBANK += conllu("1 A a 3", "2 yellow yellow 1", "3 banana banana 0")


@pytest.fixture
def runner(client):
    return Runner(Settings(), client, partial(on_threads, 1))


def split(runner, path, tag_all=False, **keys):
    read = read_corpus(runner, "c", Source.find(corpus(path, **keys)))
    return split_corpus(runner, "c", "en", read, tag_all)


def sentences(runner, path, **keys):
    shards = split(runner, path, **keys).sentences
    read = partial(runner.artifacts.read_table, schema=tables.SENTENCES)
    return [text for shard in shards for text in read(shard)["text"].to_pylist()]


def matches(runner, path, rule_name, wanted=(("banana", "yellow"),)):
    analyzed = pairs.analyze(runner, [Pair(*pair) for pair in wanted], "en")
    target = Target("d", analyzed, "stanza" if rule_name == "syntactic" else None)
    scanned = search(runner, split(runner, path), {"d": target}, VIEW_TOKENS)
    request = MatchRequest(shards=scanned.shards("d", bool(target.parser)), rule=rule(rule_name))
    found = runner.client.run(request).artifact.files["matches"]
    return runner.artifacts.read_table(found, tables.MATCHES)["text"].to_pylist()


def test_the_same_text_in_each_format_gives_the_same_sentences(runner, tmp_path):
    files = in_every_format(ARTICLES)
    files["treebank"] = "".join(
        conllu(*(f"{n} {word} _ 0" for n, word in enumerate(each.split(), 1))) for each in SENTENCES
    )
    files["dump.xml.bz2"], files["records.jsonl.zst"] = files["dump.xml"], files["records.jsonl"]
    files["umbc.tar.xz"] = tar({"a.txt": files["plain.txt"], "a.possf2": "The_DT"})
    for name, content in files.items():
        assert sentences(runner, write(tmp_path / name, content)) == SENTENCES, name


@pytest.mark.parametrize("tag_all", [False, True])
def test_lines_are_sentences_where_punctuation_was_stripped(runner, tmp_path, tag_all):
    line = "Tenía DIGITO llaves No importó"
    path = write(tmp_path / "clean.tar.bz2", tar({"spanish_billion_words_00": f"{line}\n" * 2}))
    assert sentences(runner, path, tag_all=tag_all) == [line] * 2
    [step] = runner.log.stages["read"].steps.values()
    passages = read_passages(runner.artifacts, step.artifact.files["text/0"])
    assert [each.is_sentence for each in passages] == [True, True]
    path = write(tmp_path / "a.txt", f"{line}\nIt rained. We left.")
    assert sentences(runner, path, tag_all=tag_all) == [line, "It rained.", "We left."]
    whole = sentences(runner, path, tag_all=tag_all, format="sentences")
    assert whole == [line, "It rained. We left."]


def test_a_treebanks_own_sentences_lemmas_and_trees_are_used(runner, tmp_path):
    path = write(tmp_path / "a.conllu", TREEBANK)
    assert matches(runner, path, "sentence") == ["Zorps are blick . Yes", "A yellow banana"]
    assert matches(runner, path, "syntactic") == ["Zorps are blick . Yes"]
    assert list(runner.log.stages) == ["read", "scan"]
    assert "no parser" in runner.log.notices[0]
    assert Source.find(corpus(path)).parser("stanza") is None
    assert Source.find(corpus(write(tmp_path / "b", "Text."))).parser("stanza") == "stanza"


def test_the_syntactic_rule_refuses_a_treebank_without_trees(runner, tmp_path):
    path = write(tmp_path / "a.conllu", conllu("1 yellow yellow _", "2 banana banana _"))
    assert matches(runner, path, "sentence") == ["yellow banana"]
    assert "HEAD column is empty in 1" in refusal(matches, runner, path, "syntactic")[1]


def test_the_syntactic_rule_finds_a_real_treebanks_edges(runner, data):
    path = data / "ud/en_ewt-ud-dev.conllu"
    wanted = {("service", "great"), ("food", "excellent"), ("staff", "friendly")}
    expected = []
    for block in path.read_text().strip().split("\n\n"):
        words = {w[0]: w for line in block.split("\n") if (w := line.split("\t"))[0].isdigit()}
        edges = {(w[2].lower(), words[w[6]][2].lower()) for w in words.values() if w[6] != "0"}
        if any(edge in wanted or edge[::-1] in wanted for edge in edges):
            expected.append(re.search("# text = (.*)", block)[1])
    assert matches(runner, path, "syntactic", wanted) == expected
    assert 15 < len(expected) < len(matches(runner, path, "sentence", wanted))


def test_corpus_cat(tmp_path, monkeypatch):
    write(tmp_path / "dump.xml.gz", in_every_format(ARTICLES)["dump.xml"])
    views = write(tmp_path / "views", "en Fruit 2 0\nen Time_&_tide 1 0\n")
    monkeypatch.setenv("HOME", str(tmp_path))

    def cat(*flags):
        done = CliRunner().invoke(app, ["corpus", "cat", "~/*.gz", "--language", "EN", *flags])
        assert done.exit_code == 0, done.exception
        return done

    assert list(map(json.loads, cat("--json").stdout.splitlines())) == [
        {"id": str(number), "title": title, "text": "\n".join(paragraphs)}
        for number, (title, paragraphs) in enumerate(ARTICLES.items(), 1)
    ]
    done = cat("--pageviews", str(views), "--min-views", "2")
    assert done.stdout == "\n".join(ARTICLES["Fruit"]) + "\n\n"
    assert "dropped_few_views: 1\n" in done.stderr
