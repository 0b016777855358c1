import json

import pytest

from coablate.errors import InputError
from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset

SETS = {
    "Career": ["office", "Salary"],
    "home": ["family", "ice_cream"],
    "male terms": ["he", "man"],
    "family": ["aunt", "cousin"],
}


def read(folder, text=None, targets=("career", "home"), attributes=("male_terms", "family")):
    (folder / "sets").write_text(json.dumps(SETS) if text is None else text)
    return WordSetDataset.read(folder / "sets", targets, attributes)


def test_json_and_a_sheet_give_each_target_the_words_of_its_own_set(tmp_path):
    rows = [f"{word};{name}" for name, words in SETS.items() for word in words]
    rows[0] += "."
    from_json = read(tmp_path)
    from_sheet = read(tmp_path, "\n".join(["\ufeffMy sets", "Word;Set", *reversed(rows), ";"]))
    assert from_json.as_task() == from_sheet.as_task()
    assert [t for c, t in from_json.pairs if c == "salary"] == ["he", "man"]
    assert [t for c, t in from_json.pairs if c == "ice cream"] == ["aunt", "cousin"]
    # The set is kept apart from the target word of its name.
    assert from_json.poles == ("male terms", "family (set)")


def test_single_words_have_no_class_and_only_a_lean(tmp_path):
    loaded = read(tmp_path, targets=["Nurse"], attributes=["she", "he"])
    assert loaded.pairs == [("nurse", "he"), ("nurse", "she")]
    assert (loaded.leading_probes, loaded.poles) == (["lean"], ("she", "he"))
    assert "read as single words: nurse" in loaded.notices[0]


def test_a_word_lost_to_a_misspelt_set_is_pointed_out(tmp_path):
    rows = [f"{name},{word}" for name, words in SETS.items() for word in words]
    loaded = read(tmp_path, "\n".join(["set,word", "carreer,pay", "hope,wish", *rows]))
    assert loaded.notices == ["line 2 has 'pay' in the set 'carreer', so 'career' lacks it"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"targets": ["carreer", "home"]}, "no such set. Change it to career"),
        ({"attributes": ["male_term", "female_term"]}, "Change it to male_terms"),
        ({"attributes": ["family"]}, "two different sets"),
        ({"targets": ["career", "home", "family"]}, "names 3 sets"),
        ({"text": json.dumps(SETS | {"home": ["office"]})}, "both target sets have these words"),
        ({"text": '{"a": ["x"], "A": ["y"]}'}, "twice"),
        ({"text": '{"a": "x, y"}'}, "not a list of words"),
        ({"text": '{"a": ["x, y"]}'}, "looks like a list"),
        ({"text": '{"a": ["x",]}'}, "not valid JSON"),
        ({"text": "set,word\na,x\n,y"}, "line 3: the set's name is missing"),
        ({"text": "a,x\nset,word\na,y"}, "Move the header up"),
    ],
)
def test_a_slip_is_named(tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **given)
