"""A study as a dict, with data in place of files."""

import json
from collections import namedtuple
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from coablate import api
from coablate.data.pairs import Pair
from coablate.notebooks.studies import study_file
from coablate_flows.inputs.corpora.metadata import read_fields
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from support.calls import refusal
from support.corpora import read

PAIRS = {"concept": ["banana", "=1+1", "ice cream"], "trait": ["yellow", "red", "white"]}
RECORDS = {
    "text": ['One, "año".\nTwo.', None, "Three."],
    "year": [1790, 1800, None],
    "on": [date(1790, 1, 8), None, date(1981, 1, 20)],
}


def study(corpus=None, pairs=None, **keys):
    corpus = {"language": "en"} | (corpus or {"texts": ["A text."]})
    dataset = {"path": pa.table(PAIRS) if pairs is None else pairs, "language": "en"}
    return {"corpora": {"c": corpus}, "datasets": {"d": dataset}, **keys}


def loaded(*parts, **keys):
    return load_study(study_file(study(*parts, **keys)))


def test_the_same_data_is_the_same_study_from_every_library():
    def as_records(columns):
        return pa.table(columns).to_pylist()

    def filtered(columns):
        return pd.DataFrame(columns, index=[7, 3, 9])

    makers = [pa.table, pd.DataFrame, pl.DataFrame, as_records, filtered]
    makers += [lambda columns: iter(as_records(columns)), lambda c: pa.table(c).to_reader()]
    [file] = {study_file(study({"texts": make(RECORDS)}, make(PAIRS))) for make in makers}
    inputs = Inputs.load(load_study(file))
    assert inputs.datasets["d"].pairs == list(map(Pair, *PAIRS.values()))
    assert read(*inputs.sources["c"].corpus.path).texts == ['One, "año".', "Two.", "Three."]
    assert read_fields(inputs.sources["c"]).table.to_pydict() == {
        "document": ["texts.jsonl:1", "texts.jsonl:3"],
        "year": [1790, None],
        "on": ["1790-01-08", "1981-01-20"],
    }
    assert file != study_file(study({"texts": pa.table(RECORDS).slice(1)}))


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        set,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda texts: dict(enumerate(texts)),
        lambda texts: map(namedtuple("Record", "text"), texts),
    ],
)
def test_a_corpus_is_any_iterable_of_texts(make):
    texts = ['{"a": 1} is JSON.', "Half an emoji is dropped.", "It is late."]
    corpus = loaded({"texts": make(sorted(texts))}).corpora["c"]
    assert read(*corpus.path).texts == sorted(texts)


def test_any_key_that_names_a_table_takes_a_frame():
    years = pd.DataFrame({"year": [1790, "1801", pd.NA]}, pd.Index(list("abc"), name="document"))
    given = loaded({"texts": dict.fromkeys("cba", "Half \ud83d."), "metadata": years})
    assert read_fields(Inputs.load(given).sources["c"]).table.to_pydict() == {
        "document": ["c", "b", "a"],
        "year": [None, 1801, 1790],
    }


def test_a_frames_values_arrive_as_they_were_meant():
    about = {
        "id": ["a", "b"],
        "note": ["old\rMac", ["x", None, "y"]],
        "quality": np.array([0.7, 0.1], np.float32),
        "serial": [Decimal(2**55 + 1), Decimal(2**55 + 2)],
    }
    given = loaded({"texts": dict.fromkeys("ab", "A text."), "metadata": pd.DataFrame(about)})
    assert read_fields(Inputs.load(given).sources["c"]).table.to_pydict() == {
        "document": ["a", "b"],
        "note": ["old Mac", "x|y"],
        "quality": [0.7, 0.1],
        "serial": [2**55 + 1, 2**55 + 2],
    }


def test_values_and_paths_mean_what_they_do_in_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    keys = {"dose": np.array([0.5, 1]), "seeds": np.int64(2), "split_seed": None, "synonyms": False}
    corpus = {"path": ("my texts", Path("more.txt"))}
    given = loaded(corpus, "../colour.csv", name="null: ñ 🍌", embedding={"sample": 1e-5}, **keys)
    assert given.corpora["c"].path == [tmp_path / "my texts", tmp_path / "more.txt"]
    assert given.datasets["d"].path == tmp_path.parent / "colour.csv"
    assert given.model_dump(include=set(keys)) == keys | {"dose": [0.5, 1]}
    assert (given.name, given.embedding.sample) == ("null: ñ 🍌", 1e-5)


def test_texts_to_insert_and_sets_of_words_become_files():
    told = {"edits": {"told": {"insert": ("A wug\nis red.", "So it is."), "times": range(1, 3)}}}
    saved = json.loads(study_file(told | {"datasets": {"d": {"sets": {"x": {"a"}}}}}).read_bytes())
    assert Path(saved["edits"]["told"]["insert"]).read_text() == "A wug is red.\nSo it is.\n"
    assert saved["edits"]["told"]["times"] == [1, 2]
    assert json.loads(Path(saved["datasets"]["d"]["sets"]).read_bytes()) == {"x": ["a"]}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([study()], "A study is a dict or the path of a file, and not a list"),
        (study({"texts": "corpus.txt"}), "To name a file, use `path`"),
        (study({"texts": iter([])}), "a generator, it can be read only once"),
        (study({"texts": [["a", "word"]]}), "Text 1 of `corpora.c.texts` is not a string"),
        (study({"texts": [Path("a.txt")]}), "name files with `path`"),
        (study({"texts": [{"body": "A."}]}), "has no field 'text', but 'body'"),
        (study({"texts": ["A."], "path": "a.txt"}), "both `path` and `texts`"),
        (study({"texts": ["A."], "format": "sentences"}), "`corpora.c.format` is for files"),
        (study({"path": ["It is late."]}), "Give the texts themselves as `texts`"),
        (study(pairs=pd.DataFrame(PAIRS)[:0]), "`datasets.d.path` has no rows"),
        (study(pairs=pd.DataFrame([[1, 2]], columns=["a", "a"])), "two columns named 'a'"),
        (study(seeds=object()), "`seeds` holds a value of the type object"),
    ],
)
def test_bad_data_is_refused_by_its_key(given, message, tmp_path):
    status, said = refusal(api.run, given, tmp_path)
    assert status == "INVALID_ARGUMENT"
    assert message in said


def test_a_wrong_key_is_named_without_the_saved_file(tmp_path):
    _, said = refusal(api.run, study(seed=3), tmp_path)
    assert said == "The study: unknown key `seed`. Change it to `seeds`, or delete it."
