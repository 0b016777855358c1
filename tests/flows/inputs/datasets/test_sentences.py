import gzip
import json
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coablate import api
from coablate.data.minimal_pairs import clusters_of, filled
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.edits.patterns import read_pattern
from coablate_flows.study.file import load_study
from support.calls import refusal
from support.corpora import write

PAIRS = [("Él dijo, sí.", "Él dijo, si."), ("Dogs bark.", "Dogs barks.")]
CORPUS = "corpora: {a: {path: a.txt, language: en}}\n"
MINIMAL = "datasets: {b: {minimal_pairs: b.csv, language: en}}\n"
EDIT = "edits: {c: {pattern: Passive}}\n"


def read(folder, text):
    (folder / "pairs").write_text(text, newline="")
    return MinimalPairsDataset.read(folder / "pairs")


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(json.dumps({"sentence_bad": b, "sentence_good": g, "UID": 1}) for g, b in PAIRS),
        "\ufeffMy pairs\r\n\r\nBad;Good\r\n" + "".join(f"{b} ;{g}\r\n;\r\n" for g, b in PAIRS),
        "sen\twrong_sen\tphenomenon\n" + "".join(f"{g}\t{b}\tSV-#\n" for g, b in PAIRS),
        "".join(f"True\t{g}\nFalse\t{b}\n" for g, b in PAIRS),
        "good,bad\r\n" + "".join(f'TRUE,"{g}"\r\nFALSE,"{b}"\r\n' for g, b in PAIRS),
        "Good first\r\n" + "".join(f'"{g}"\r\n{b}\r\n' for g, b in PAIRS),
        "bad first\n" + "".join(f"{b}\n{g}\n" for g, b in PAIRS),
        "Sentence good\tSentence bad\n" + "".join(f"{g}\t{b}\n" for g, b in PAIRS),
    ],
)
def test_minimal_pairs_keep_their_capitals_and_sides(tmp_path, text):
    assert read(tmp_path, text).minimal_pairs == PAIRS


def test_a_sentence_stays_the_very_text_that_was_given(tmp_path):
    pair = ("A: Qui\xa0?\nB:  Moi.", "A: Qui\xa0?\nB: Je.")
    assert read(tmp_path, 'good,bad\r\n"{}","{}"'.format(*pair)).minimal_pairs == [pair]
    pair = (" '=1\t", "e\u0301\u200b")
    assert read(tmp_path, json.dumps({"good": pair[0], "bad": pair[1]})).minimal_pairs == [pair]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("the dog barks .\nthe dog bark .", "Add the first line `good first`"),
        ("Qui est là ?\nQui sont là ?", "Add the first line `good first`"),
        ("good,bad\n1,the cooks sing\n0,the cooks sings", "has a label where a sentence"),
        ("good,bad\nyes,the cooks sing\nno,the cooks sings", "has a label where a sentence"),
    ],
)
def test_which_sentence_is_good_is_never_guessed(tmp_path, text, said):
    assert said in refusal(read, tmp_path, text)[1]


def test_zorro_is_read_as_published_with_a_dataset_for_each_paradigm(data, tmp_path):
    entry = f"datasets: {{z: {{minimal_pairs: {data}/zorro.tar.xz, language: en}}}}\n"
    keys = study(tmp_path, entry + EDIT)
    assert len(keys.datasets) == 23
    assert type(keys).model_validate(keys.model_dump(mode="json")) == keys
    with tarfile.open(data / "zorro.tar.xz") as archive:
        lines = archive.extractfile("zorro/irregular-verb.txt").read().decode().splitlines()
    found = load_dataset(keys.datasets["z/irregular-verb"]).minimal_pairs
    assert found == list(dict.fromkeys(zip(lines[1::2], lines[::2], strict=True)))
    assert found[0].good == "Michael chose the good one some time ago ."


def test_a_folder_has_a_paradigm_a_file_and_some_can_be_chosen(tmp_path):
    files = {
        "README.md": "x",
        "eng/data.tsv": "sen\twrong_sen\na\tb",
        "C.txt.gz": "bad first\nb .\na .",
    }
    for name, text in files.items():
        write(tmp_path / "b" / name, text)
    entry = "datasets: {b: {minimal_pairs: b, language: en, paradigms: [%s]}}\n" + EDIT
    assert list(study(tmp_path, entry % "").datasets) == ["b/c", "b/eng/data"]
    assert load_dataset(study(tmp_path, entry % "C").datasets["b"]).minimal_pairs == [
        ("a .", "b .")
    ]
    assert "no paradigm 'd'. It has: c, eng/data" in refusal(study, tmp_path, entry % "d")[1]
    misspelt = entry.replace("pairs: b", "pairs: v") % "C"
    assert f"{tmp_path / 'v'} does not exist" in refusal(study, tmp_path, misspelt)[1]


@pytest.mark.parametrize(
    ("line", "said"),
    [('{"good": "a", "bad": "b"}\n', "limit of 20,000 pairs"), ('{"good": "a" ', "limit of 1 MB")],
)
def test_a_limit_stops_the_reading_of_a_packed_file(tmp_path, line, said):
    # Its end is missing, which a reader that went on would complain of.
    (tmp_path / "a.gz").write_bytes(gzip.compress(line.encode() * 500_000, 1)[:-20])
    assert said in refusal(MinimalPairsDataset.read, tmp_path / "a.gz")[1]


def test_one_long_text_in_parquet_is_not_copied_to_every_row(tmp_path):
    text = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), ["a" * 500_000])
    pq.write_table(pa.table({"good": text, "bad": text}), tmp_path / "a", store_schema=False)
    assert "500 MB when unpacked" in refusal(MinimalPairsDataset.read, tmp_path / "a")[1]


def test_a_repeated_pair_counts_once(tmp_path):
    repeated = read(tmp_path, "good;bad\n" + "".join(f"{g};{b}\n" for g, b in PAIRS * 100))
    assert repeated.minimal_pairs == PAIRS
    assert "198 of the rows are passed over" in repeated.notices[0]


def test_pairs_that_differ_in_the_same_words_are_one_cluster():
    verbs = [f"verb{letter}" for letter in "abcdefghij"]
    pairs = [(f"{who} {verb}.", f"{who} {verb}s.") for verb in verbs for who in ("Dogs", "Cats")]
    pairs.append(("A dog verbas.", "A dog verba."))
    assert clusters_of(pairs) == [*sorted([*range(10)] * 2), 0]
    assert clusters_of(pairs[:18]) is None


def test_blimp_is_read_as_published(data):
    for path in sorted((data / "blimp").glob("*.jsonl")):
        lines = map(json.loads, path.read_text().splitlines())
        published = [(line["sentence_good"], line["sentence_bad"]) for line in lines]
        assert MinimalPairsDataset.read(path).minimal_pairs == list(dict.fromkeys(published))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Dogs bark.,Dogs barks.", "under the header `good,bad`"),
        ("good,bad\nDogs bark.,", "line 2 lacks its good or its bad sentence"),
        ("good,bad\nYes, dogs bark.,Dogs barks.", "line 2: more cells"),
        ("good,bad\na,b\nBad,Good\nd,c", "line 3: this is a second header"),
        ("good,bad\n#NAME?,b", "line 2: a sentence is the spreadsheet's error #NAME?"),
        ("Dogs bark.\nDogs barks.", "does not say which of its sentences are good"),
        ("dogs barks .\ndogs bark .\ncats purrs .", "an odd number"),
        ("True\ta\nTrue\tb\nFalse\tc", "line 1: this True sentence has no False one"),
        ("False\ta\nTrue\tb", "line 1: this False sentence has no True one"),
        ("good,bad,n\nTrue,Dogs bark.,1", "has a label where a sentence should be"),
        ("good,bad\nx,x", "no pair of two different sentences"),
    ],
)
def test_bad_minimal_pairs_are_refused(tmp_path, text, said):
    assert said in refusal(read, tmp_path, text)[1]


def test_a_term_that_opens_a_template_gets_a_capital():
    assert filled("{concept} is { Trait }.", "ice cream", r"\1") == r"Ice cream is \1."


def test_the_api_passes_on_each_template_of_a_list():
    templates = ["The {concept} is {trait}.", "No places."]
    with pytest.raises(api.CoablateError, match="`template` should have the places"):
        api.probe(model="absent", pairs="absent.csv", template=templates, language="en")


def test_a_no_break_space_in_a_regular_expression_is_a_space(tmp_path):
    (tmp_path / "pattern.yaml").write_text("regex: at\xa0least")
    assert read_pattern(tmp_path / "pattern.yaml", "en").regex == ["at least"]


def study(folder, text):
    (folder / "study.yaml").write_text(CORPUS + text)
    return load_study(folder / "study.yaml")


def test_the_inputs_bring_their_defaults_and_the_study_overrides_them(tmp_path):
    keys = study(tmp_path, MINIMAL + EDIT + "embedding: {epochs: 1}")
    assert (keys.view, keys.replacement, keys.parser) == ("raw", ["length"], "spacy")
    assert (keys.embedding.engine, keys.embedding.epochs) == ("transformer", 1)
    assert type(keys).model_validate(keys.model_dump(mode="json")) == keys
    own = study(tmp_path, MINIMAL + EDIT + "parser: stanza\nreplacement: none")
    assert (own.replacement, own.parser) == (["none"], "stanza")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (MINIMAL + EDIT + "view: tokens", "scores sentences as written"),
        (MINIMAL[:-2] + ", d: {path: d.csv, language: en}}\n" + EDIT, "'d' is for word vectors"),
        ("datasets: {b: {path: b, templates: 'A {concept}.', language: en}}", "places {concept}"),
    ],
)
def test_a_study_that_no_language_model_fits_is_refused(tmp_path, text, said):
    assert said in refusal(study, tmp_path, text)[1]
