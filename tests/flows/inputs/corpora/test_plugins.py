"""A lab's own corpus format."""

import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coablate.plugins.formats import FORMATS
from coablate_flows.cli import app
from coablate_flows.inputs.corpora.recognition import format_name
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.study.file import load_study
from support.calls import refusal
from support.corpora import corpus, read, write
from support.studies import command

EXAMPLE = Path(__file__).parents[4] / "examples/plugins/dialogue_format.py"
TALK = "ANA: The  limo\u0301n [laughs] was green.\n\nBen: [nods]\nBEN: Was it?\n"
GREEDY = '''
from coablate.plugins import Document, corpus_format

@corpus_format("greedy", first_bytes=(b"A",), first_lines=bool, endings=(".txt",), priority=9)
def greedy(file):
    """Takes anything."""
    yield Document(7, "", "One.\\n\\nTwo.")
'''
BUILT_IN = (
    "babylm, chat, conllu, jsonl, leipzig, mediawiki, parquet, sentences, subtitles, tagged, text, "
    "vertical, wet, wikiextractor, wrapped"
)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Loads code from a new file, in place of the last, as a new process would."""
    format_name("auto")
    built_in = dict(FORMATS._plugins)

    def install(code):
        path = write(tmp_path / f"{len(list(tmp_path.iterdir()))}.py", code)
        monkeypatch.setattr(FORMATS, "_plugins", dict(built_in))
        monkeypatch.setenv("COABLATE_PLUGINS", str(path))

    return install


@pytest.fixture
def talk(tmp_path):
    return write(tmp_path / "talk.txt", TALK)


def key(path, **keys):
    return Source.find(corpus(path, **keys)).recipe(1000).key


def test_the_example_is_read_by_corpus_cat(talk, monkeypatch):
    monkeypatch.setenv("COABLATE_PLUGINS", str(EXAMPLE))
    arguments = command("corpus", "cat", talk, "--language", "en", "--format", "Dialogue")
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.stdout == "The limón was green.\nWas it?\n\n"


def test_a_format_gets_its_options_and_is_described(install, talk):
    install(EXAMPLE.read_text())
    keys = {"format": "dialogue", "options": {"without": "ben"}}
    result = read(talk, **keys)
    assert (result.texts, result.dropped) == (["The limón was green."], {"turns": 2})
    assert Source.find(corpus(talk, **keys)).lab_format.description.startswith("Each turn of")
    assert Source.find(corpus(talk, format="text")).lab_format is None


def test_the_key_follows_the_formats_file_and_options_and_no_other_corpus_does(install, talk):
    before = key(talk), key(talk, format="text")
    install(EXAMPLE.read_text())
    first = key(talk, format="dialogue")
    assert key(talk, format="dialogue", options={"without": ""}) == first
    assert key(talk, format="dialogue", options={"without": "ana"}) != first
    install(EXAMPLE.read_text())
    assert key(talk, format="dialogue") == first
    install(EXAMPLE.read_text().replace('sub(" "', 'sub(""'))
    assert key(talk, format="dialogue") != first
    assert (key(talk), key(talk, format="text")) == before


def test_auto_never_tries_a_labs_format(install, talk):
    install(GREEDY)
    assert read(talk).texts[-1] == "BEN: Was it?"
    result = read(talk, format="greedy")
    assert (result.documents[0].id, result.texts) == ("7", ["One.", "Two."])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("format: dialog", "should be one of auto, babylm, chat, conllu, dialogue, jsonl, "),
        ("options: {with: a}\n    format: dialogue", "options.with is no option"),
        ("options: {without: [a]}\n    format: dialogue", "options.without should be a valid"),
        ("options: {without: a}", "only a named format takes options"),
    ],
)
def test_a_wrong_format_or_option_is_named_with_its_line(install, tmp_path, keys, cause):
    install(EXAMPLE.read_text())
    study = "datasets: {d: {path: d.csv, language: en}}\ncorpora:\n  c:\n    path: a\n"
    path = write(tmp_path / "study.yaml", f"{study}    {keys}\n    language: en")
    message = refusal(load_study, path)[1]
    assert "line 5" in message
    assert cause in message


def test_a_wrong_format_flag_lists_the_known_ones(talk):
    done = CliRunner().invoke(app, ["corpus", "cat", str(talk), "--language=en", "--format=x"])
    assert f"--format is 'x', but should be one of auto, {BUILT_IN}." in str(done.exception)
