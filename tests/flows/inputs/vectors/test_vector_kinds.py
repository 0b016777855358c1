"""Vectors as published: in fastText's models and zips, with blank words and tagged keys."""

import gzip
import json
import pickle
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath

from coablate_flows.inputs.vectors.files import read_vector_file
from coablate_flows.study.discrimination import Discrimination
from support.calls import refusal
from support.studies import coablate

ROWS = {"banana": [0.5, -1], "yellow": [3, 4]}
TEXT = "banana 0.5 -1\nyellow 3 4\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name, *strip, wanted=tuple(ROWS)):
    notices = []
    vectors = read_vector_file(Path(name), set(wanted), strip, notices.append)
    return {word: row.tolist() for word, row in vectors.items()}, notices


def zipped(members):
    with zipfile.ZipFile("v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "v.zip"


@pytest.mark.parametrize(
    "name", ["crime-and-punishment", "toy-model", "lee_fasttext", "pang_lee_polarity_fasttext"]
)
def test_a_fasttext_model_gives_the_vectors_that_fasttext_wrote_beside_it(name):
    lines = Path(datapath(f"{name}.vec")).read_text(errors="replace").split("\n")[1:200]
    words = [word for line in lines if (word := line.split(" ")[0]) and word != "</s>"]
    written, _ = read(datapath(f"{name}.vec"), wanted=words)
    found, _ = read(datapath(f"{name}.bin"), wanted=[*words, "unheard-of"])
    assert found.keys() == written.keys() == set(words)
    assert np.array([found[w] for w in words]) == pytest.approx(
        np.array([written[w] for w in words]), rel=1e-3, abs=1e-5
    )


def test_a_fasttext_model_may_be_packed_but_not_cut_short():
    path = datapath("lee_fasttext_new.bin")
    content, expected = Path(path).read_bytes(), load_facebook_vectors(path)["the"]
    Path("v.bin.gz").write_bytes(gzip.compress(content, 1))
    for name in ("v.bin.gz", zipped({"v.bin": content})):
        assert read(name, wanted=["the"])[0]["the"] == pytest.approx(expected, abs=1e-6)
    for size in (30, 1000, 50_000):
        Path("v.bin").write_bytes(content[:size])
        assert "damaged or cut short" in refusal(read, "v.bin")[1]


def test_a_zip_must_hold_one_file_of_vectors():
    extras = {"README": "a", "set/": "", "meta.json": "{}", "__MACOSX/set/._v.txt": "b"}
    assert read(zipped({"set/v.txt": TEXT, **extras})) == (ROWS, [])
    assert read(zipped({"v.txt.gz": gzip.compress(TEXT.encode())})) == (ROWS, [])
    assert "holds no file of vectors" in refusal(read, zipped(extras))[1]
    several = zipped({"50d.txt": TEXT, "100d.txt": TEXT})
    assert "several files: 50d.txt, 100d.txt. Unpack it" in refusal(read, several)[1]
    Path(several).write_bytes(Path(several).read_bytes()[:60])
    assert "get it again" in refusal(read, several)[1]


def test_the_line_in_a_refusal_converts_the_file():
    model = Word2Vec([["banana", "banana", "yellow"]], vector_size=2, min_count=1)
    model.wv.vectors[:] = list(ROWS.values())
    model.save("it's.model")
    model.wv.save("v.kv", separately=["vectors"])
    Path("v.pkl").write_bytes(pickle.dumps(ROWS))
    np.save("v.npy", list(ROWS.values()))
    Path("words.txt").write_text("banana\nyellow\n")
    kinds = {"it's.model": "gensim", "v.kv": "gensim", "v.pkl": "pickle", "v.npy": "NumPy"}
    for name, kind in kinds.items():
        problem, line = refusal(read, name)[1].splitlines()
        assert kind in problem
        exec(line, {})
        assert read(f"{name}.vec") == (ROWS, [])
    assert "unpack it" in refusal(read, zipped({"v.kv": Path("v.kv").read_bytes()}))[1]


def test_other_kinds_of_file_are_refused_by_name():
    Path("v.txt").write_text(TEXT, "utf-16")
    shutil.make_archive("v", "gztar", base_dir="v.txt")
    with closing(sqlite3.connect("v.magnitude")) as database:
        database.execute("create table vectors (word)")
    for name, kind in {"v.txt": "UTF-16", "v.tar.gz": "a tar", "v.magnitude": "SQLite"}.items():
        assert kind in refusal(read, name)[1]


def test_a_pickle_is_never_run():
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        Path("v.kv").write_bytes(pickle.dumps({"a": Marker()}, protocol))
        assert "a pickle" in refusal(read, "v.kv")[1]
    assert not Path("ran").exists()


@pytest.mark.parametrize("blank", ["", " ", "  ", "\n", "\r\n", "\t"])
@pytest.mark.parametrize("layout", ["glove", "text", "binary"])
def test_a_row_with_a_blank_word_is_skipped(blank, layout):
    # The first byte of this number is a space.
    awkward = np.frombuffer(b"\x20\x11\x11\x3f", "<f4")[0]
    for place, first in [(0, 0.3), (1, awkward), (2, 0.3)]:
        rows = list(ROWS.items())
        rows.insert(place, (blank, [first, 0.7]))
        content = b"" if layout == "glove" else b"3 2\n"
        for word, row in rows:
            numbers = np.array(row, "<f4").tobytes() if layout == "binary" else b"%f %f\n" % (*row,)
            content += word.encode() + b" " + numbers
        Path("v").write_bytes(content)
        vectors, [notice] = read("v")
        assert vectors == ROWS
        assert "a space or a line break are skipped" in notice


@pytest.mark.parametrize(
    ("keys", "strip"),
    [
        ("/c/en/banana /c/en/yellow /c/fr/banana", ["/c/en/"]),
        ("banana_NOUN yellow_ADJ banana_split_NOUN", ["_ADJ", "_NOUN"]),
        ("/c/en/banana/n /c/en/yellow/n other", ["/c/en/", "/n"]),
        ("en_banana en_yellow other", ["en_"]),
        ("banana.n.01 yellow.n.01 other", [".n.01"]),
        ("banana_nns yellow_ADJECTIVE other", ["_ADJECTIVE", "_nns"]),
        ("banana-n yellow-j other", ["-j", "-n"]),
    ],
)
def test_a_prefix_or_suffix_is_named_and_can_be_stripped(keys, strip):
    Path("v").write_text("{} 0.5 -1\n{} 3 4\n{} 1 1\n".format(*keys.split()))
    assert " ".join(f"--strip {affix}" for affix in strip) in refusal(read, "v")[1]
    assert read("v", *strip) == (ROWS, [])


def test_the_order_of_the_suffixes_chooses_among_a_words_keys():
    Path("v").write_text("banana_NOUN 0.5 -1\nyellow_VERB 1 1\nyellow_ADJ 3 4\n")
    assert "--strip _ADJ" in read("v", "_NOUN")[1][0]
    vectors, [notice] = read("v", "_NOUN", "_ADJ", "_VERB")
    assert vectors == ROWS
    assert notice.endswith("chose these: yellow_ADJ")
    assert Discrimination(vectors="v", strip="_NOUN").strip == ["_NOUN"]


def test_phrases_and_a_few_tags_among_plain_words_raise_no_alarm():
    Path("v").write_text(TEXT + "ice_cream 1 1\nvitamin_C 1 1\n")
    assert read("v", wanted=[*ROWS, "ice", "vitamin"]) == (ROWS, [])


def test_the_commands_strip(warm_here):
    rows = "banana 1 0\nlemon 1 0.1\nyellow 1 0\nfrog 0 1\ngreen 0 1\n"
    Path("v.txt").write_text("".join(f"/c/en/{row}\n" for row in rows.splitlines()) + "  1 1\n")
    Path("a.csv").write_text("concept,trait\nbanana,yellow\nfrog,green\n")
    options = ["--vectors", Path("v.txt").absolute(), "--strip", "/c/en/", "--json"]
    pairs = ["--pairs", Path("a.csv").absolute(), "--language", "en", "--probes", "margin"]
    probed = coablate("probe", *options, *pairs)
    assert json.loads(probed.stdout)["score"] == pytest.approx(1)
    assert "are skipped: line 6" in probed.stderr
    triple = ["--systems", "cosine", "--triple", "lemon,frog,yellow"]
    answer = json.loads(coablate("discriminate", *options, *triple).stdout)
    assert answer["answer"]
    assert not answer["unknown"]
