import pytest

from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.kinds.insert import Insertion
from support.calls import refusal
from support.corpora import corpus, write


@pytest.mark.parametrize("text", ["", "...\n"])
def test_a_text_without_words_is_not_called_the_corpus(tmp_path, text):
    source = Source.find(corpus(write(tmp_path / "corpus.txt", "A text.")))
    edit = Insertion(insert=write(tmp_path / "told.txt", text))
    assert "told.txt has no word to insert" in refusal(edit.check, source)[1]


@pytest.mark.parametrize("times", [1, 100])
def test_a_text_in_place_of_a_file_is_told_what_to_give(tmp_path, times):
    source = Source.find(corpus(write(tmp_path / "corpus.txt", "A text.")))
    edit = Insertion(insert="the wug is red " * times)
    assert "`insert` names a file, or in Python" in refusal(edit.check, source)[1]
