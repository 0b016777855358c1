import gzip
import json

import numpy as np
import pytest

from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.inputs.vectors.files import read_vector_file
from support.calls import refusal
from support.studies import coablate

ROWS = "año 0.5 -1\n. . . 0.25 2e-1\n1990 3 4\n"
EXPECTED = {"año": [0.5, -1], ". . .": [0.25, np.float32(0.2)], "1990": [3, 4]}


def read(path):
    return {word: row.tolist() for word, row in read_vector_file(path, {*EXPECTED, "yak"}).items()}


@pytest.mark.parametrize(
    "content",
    [
        ROWS.encode(),
        f"3 2\n{ROWS}".encode(),
        f"\ufeff3 2\n{ROWS}\n".replace("\n", " \r\n").encode(),
        ROWS.replace("año ", "an\u0303o\t").encode(),
        gzip.compress(ROWS.encode(), mtime=0),
    ],
    ids=["GloVe", "word2vec", "Windows", "NFD and a tab", "gzip"],
)
def test_text_formats(tmp_path, content):
    (tmp_path / "vectors").write_bytes(content)
    assert read(tmp_path / "vectors") == EXPECTED


def test_gensims_binary_format(tmp_path):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(2)
    vectors.add_vectors(["año", "other", "1990"], [[0.5, -1], [1, 1], [3, 4]])
    vectors.save_word2vec_format(tmp_path / "vectors", binary=True)
    assert read(tmp_path / "vectors") == {"año": [0.5, -1], "1990": [3, 4]}
    (tmp_path / "vectors").write_bytes((tmp_path / "vectors").read_bytes()[:-3])
    assert "row 3 is damaged" in refusal(read, tmp_path / "vectors")[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ROWS + "short 1\n", "line 4 is not a word and 2 numbers"),
        (ROWS + "long 0.1 0.2 0.3\n", "line 4 is not a word and 2 numbers"),
        (ROWS + "other nan 1\n", "line 4: a number is not finite"),
        (ROWS + "año 1 1\n", "line 4: 'año' has another vector in line 1"),
        ("5 2\n" + ROWS, "has 3 rows, and its first line says 5"),
        ("año,0.5,1\n", "line 1 is not a word and numbers"),
        ("", "is empty"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, text, cause):
    (tmp_path / "vectors").write_text(text)
    assert cause in refusal(read, tmp_path / "vectors")[1]


def test_the_probe_command_on_glove(data, glove, warm_here):
    path = data / "traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv"
    vectors = data / "vectors/glove.6B.50d.semeval10.txt"
    done = coablate("probe", "--vectors", vectors, "--pairs", path, "--language", "en", "--json")
    scores = {line["probe"]: line for line in map(json.loads, done.stdout.splitlines())}
    assert list(scores) == ["multiclass", "margin", "rank", "swapped"]
    assert "association is skipped" in done.stderr

    unit = {word: vector / np.linalg.norm(vector) for word, vector in glove.items()}
    pairs = read_pairs(path)
    traits = {trait for _, trait in pairs if trait in unit}

    def rivals(concept, trait):
        """The concept `door` does not have the trait `doors` for a rival."""
        return np.mean([unit[other] for other in traits - {trait, concept, f"{concept}s"}], axis=0)

    margins = [
        unit[concept] @ (unit[trait] - rivals(concept, trait))
        for concept, trait in pairs
        if concept in unit and trait in unit
    ]
    assert scores["margin"]["score"] == pytest.approx(np.mean(margins), abs=1e-6)
    assert scores["margin"]["n_items"] == len(margins)
