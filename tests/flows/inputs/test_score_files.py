"""Reads the words' surprisals that another trainer wrote."""

import json

import pytest

from coablate_flows.inputs.score_files import read_scores
from support.calls import refusal

HEADER = "text;log_probability;surprisals\n"


def read(folder, content):
    (folder / "arm.txt").write_text(content)
    return read_scores([folder / "arm.txt"], ["Dogs bark."]).by_sentence["Dogs bark."].surprisals


@pytest.mark.parametrize(
    "content",
    [
        f"{HEADER}Dogs bark.;-7;6.5 4",
        f"{HEADER}Dogs bark.;-7;6,5 4,0",
        f"{HEADER}Dogs bark.;-7;[6.5, 4.0]",
        json.dumps({"text": "Dogs bark.", "log_probability": -7, "surprisals": [6.5, 4]}),
    ],
)
def test_surprisals_are_a_list_or_one_cell(tmp_path, content):
    assert read(tmp_path, content) == [6.5, 4]


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("5 4 1.5", "should have 2 numbers"),
        ("-6.5 -4", "not below 0"),
        ("nan 11", "should have 2 numbers"),
        ("4.5 2.5", "only 69% of what"),
    ],
)
def test_surprisals_of_tokens_or_in_other_units_are_refused(tmp_path, cell, said):
    assert said in refusal(read, tmp_path, f"{HEADER}Dogs bark.;-7;{cell}")[1]
