import json

import pytest

from coablate import api
from coablate.data.minimal_pairs import clusters_of, filled
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.edits.patterns import read_pattern
from coablate_flows.study.file import load_study
from support.calls import refusal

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
        "Sentence good\tSentence bad\n" + "".join(f"{g}\t{b}\n" for g, b in PAIRS),
    ],
)
def test_minimal_pairs_keep_their_capitals_and_sides(tmp_path, text):
    assert read(tmp_path, text).minimal_pairs == PAIRS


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
        ("Dogs bark.,Dogs barks.", "Add a line `good,bad`"),
        ("good,bad\nDogs bark.,", "line 2 lacks its good or its bad sentence"),
        ("good,bad\nYes, dogs bark.,Dogs barks.", "line 2: more cells"),
        ("good,bad\na,b\nBad,Good\nd,c", "line 3: this is a second header"),
        ("good,bad\n#NAME?,b", "line 2: a sentence is the spreadsheet's error #NAME?"),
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
        (MINIMAL, "'b' has no edit to compare"),
        (MINIMAL + EDIT + "view: tokens", "scores sentences as written"),
        (MINIMAL[:-2] + ", d: {path: d.csv, language: en}}\n" + EDIT, "'d' is for word vectors"),
        ("datasets: {b: {path: b, templates: 'A {concept}.', language: en}}", "places {concept}"),
    ],
)
def test_a_study_that_no_language_model_fits_is_refused(tmp_path, text, said):
    assert said in refusal(study, tmp_path, text)[1]
