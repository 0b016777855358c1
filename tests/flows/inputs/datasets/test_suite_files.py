"""Reads suites in SyntaxGym's format."""

import json

import pytest

from coablate_flows.cli.dataset import show
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.datasets.section import Dataset
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset
from support.calls import refusal
from support.suites import suite_keys

ITEMS = [
    {"hard": "As he shot|| the  deer|ran", "easy": "As he shot|,|the deer|ran"},
    {"easy": "As she read|,|the café|shut", "hard": "As she read||the café|shut"},
]
GARDEN_PATH = "(4;%hard%) > (4;%easy%)"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "garden.json"


def read(path, keys):
    path.write_text(json.dumps(keys))
    return SuiteDataset.read(path)


def test_a_sentence_is_its_regions_with_a_space_between(path, capsys):
    dataset = read(path, suite_keys(ITEMS, GARDEN_PATH))
    assert [sentence[:3] for sentence in dataset.labelled_sentences()] == [
        (1, "hard", "As he shot the deer ran"),
        (1, "easy", "As he shot , the deer ran"),
        (2, "hard", "As she read the café shut"),
        (2, "easy", "As she read , the café shut"),
    ]
    show(path)
    assert capsys.readouterr().out.splitlines()[:3] == [
        "item,condition,region,content",
        "1,hard,1,As he shot",
        "1,hard,2,",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_suite_is_the_same_however_it_was_saved(path, encoding):
    keys = suite_keys(ITEMS, GARDEN_PATH)
    clean = read(path, keys).suite
    keys["predictions"], keys["meta"]["metric"] = [GARDEN_PATH], "Sum"
    keys["items"][0]["conditions"][0]["regions"].reverse()
    text = json.dumps(keys, indent=1, ensure_ascii=False).replace("é", "e\u0301")
    path.write_text(text, encoding, newline="\r\n")
    assert SuiteDataset.read(path, encoding.removesuffix("-sig")).suite == clean


def test_repeats_and_predictions_of_no_difference_are_left_out_and_said(path):
    equal = "(3;%hard%) = (3;%easy%)"
    dataset = read(path, suite_keys([*ITEMS, ITEMS[0]], equal, GARDEN_PATH))
    assert (dataset.suite.predictions, len(dataset.suite.items)) == ([GARDEN_PATH], 2)
    assert [notice[:24] for notice in dataset.notices] == [
        "prediction 1 is left out",
        "equal items count once, ",
    ]
    assert read(path, suite_keys(ITEMS, equal)).suite.predictions == [equal]


def regions(keys):
    return keys["items"][1]["conditions"][0]["regions"]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda keys: keys.pop("items"), "at items: field required"),
        (lambda keys: keys["meta"].update(metric="all"), "Choose one of sum, mean"),
        (lambda keys: keys["predictions"].clear(), "has 0 predictions"),
        (lambda keys: keys["predictions"].append("(1;%Hard%) > 0"), "only hard, easy"),
        (lambda keys: keys["predictions"].append("(5;%hard%) > 0"), "region 5. There are only 4"),
        (lambda keys: keys["items"][1].update(item_number=1), "two items with the number 1"),
        (lambda keys: keys["items"][1]["conditions"].pop(), "item 2 has the conditions easy, but"),
        (lambda keys: regions(keys).pop(), "item 2: 'easy' lacks the region 4"),
        (lambda keys: regions(keys)[0].update(region_number=2), "two regions of 'easy'"),
        (lambda keys: regions(keys)[0].update(content=None), "regions, entry 1, content: input"),
        (lambda keys: regions(keys)[0].update(content="\ud800"), "entry 1, content: input"),
    ],
)
def test_a_faulty_suite_is_refused_with_the_place(path, spoil, said):
    spoil(keys := suite_keys(ITEMS, GARDEN_PATH))
    assert said in refusal(read, path, keys)[1]


def test_a_folder_has_a_dataset_for_each_suite(tmp_path):
    for name, item in zip(("Deer", "cafe"), ITEMS, strict=True):
        read(tmp_path / f"{name}.json", suite_keys([item], GARDEN_PATH))
    parts = Dataset(suite=tmp_path, language="en").by_paradigm("gym")
    assert list(parts) == ["gym/cafe", "gym/deer"]
    assert load_dataset(parts["gym/deer"]).sentences[0] == "As he shot , the deer ran"
