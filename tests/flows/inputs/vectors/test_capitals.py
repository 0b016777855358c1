"""Vectors that tell `Bill` from `bill`."""

import json

import pytest

from coablate_flows.cli.probe import probe
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys
from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset
from coablate_flows.inputs.vectors.names import keys_as_written
from support.calls import refusal

SETS = {"men": ["Bill", "Mark"], "women": ["Rose", "Grace"], "work": ["job"], "family": ["home"]}
# Each name leans one way, and its word in lower case the other.
VECTORS = {"Bill": "1 0", "Mark": "1 0", "Rose": "0 1", "Grace": "0 1", "job": "1 0", "home": "0 1"}
VECTORS |= {"bill": "0 1", "mark": "0 1", "rose": "1 0", "grace": "1 0"}


@pytest.mark.parametrize(("has_capitals", "sign"), [(True, 1), (False, -1)])
def test_weat_reads_a_word_as_it_is_written(tmp_path, warm_here, capsys, has_capitals, sign):
    rows = (f"{word} {row}" for word, row in VECTORS.items() if has_capitals or word.islower())
    (vectors := tmp_path / "vectors.txt").write_text("\n".join(rows))
    (sets := tmp_path / "sets.json").write_text(json.dumps(SETS))
    probe(
        "en", str(vectors), sets=sets, targets="men,women", attributes="work,family", as_json=True
    )
    # The leans are 1, 1, -1 and -1, whose standard deviation is the root of 4/3.
    assert json.loads(capsys.readouterr().out)["score"] == pytest.approx(sign * 3**0.5)


@pytest.mark.parametrize(
    ("typed", "found", "keys"),
    [
        ("Bill Mark Rose", "Bill Mark bill mark rose", "Bill Mark Rose"),
        ("Apple Fig Lime", "Apple apple fig lime", ""),
        ("LEMON PARIS", "LEMON lemon Paris", "Paris"),
        ("US lemon", "US us lemon", "US"),
    ],
)
def test_capitals_count_unless_a_whole_column_merely_has_them(typed, found, keys):
    capitals = {word.lower(): word for word in typed.split() if not word.islower()}
    chosen = keys_as_written(capitals, [set(typed.lower().split())], set(found.split()))
    assert chosen == {key.lower(): key for key in keys.split()}


def test_a_model_of_the_raw_text_has_a_sets_capitals_too(tmp_path):
    def raw_spellings(text):
        (tmp_path / "sets.json").write_text(text)
        sides = ["men", "women"], ["work", "family"]
        return WordSetDataset.read(tmp_path / "sets.json", *sides).raw_spellings

    assert sorted(raw_spellings(json.dumps(SETS)).values()) == ["Bill", "Grace", "Mark", "Rose"]
    assert raw_spellings(json.dumps(SETS).upper()) == {}


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (PairDataset.read, "concept,trait,case_sensitive\nApple,red,?\nFig,tan,?\nYam,tan,?"),
        (
            lambda path: RatingsDataset.read(path, RatingsKeys()),
            "concept,red,tan,case_sensitive\nApple,7,1,?\nFig,2,5,?\nYam,1,7,?",
        ),
    ],
)
def test_a_table_must_say_that_a_capitalised_column_has_names(tmp_path, read, text):
    names = {"apple": "Apple", "fig": "Fig", "yam": "Yam"}

    def keys(mark):
        (path := tmp_path / "a.csv").write_text(text.replace("?", mark))
        return keys_as_written(read(path).capitals, [set(names)], {*names, *names.values()})

    assert "with a capital and without: Apple, Fig, Yam" in refusal(keys, "")[1]
    assert keys("yes") == names
