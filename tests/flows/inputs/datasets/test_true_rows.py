"""A column of true and false beside the pairs."""

import pytest

from coablate_flows.inputs.datasets.pairs import PairDataset
from support.calls import refusal

ROWS = "lemon,is yellow,{0}\nlemon,is green,{1}\nfrog,is green,{0}\nfrog,is yellow,{1}\n"
TRUE = [("lemon", "yellow"), ("frog", "green")]


def read(folder, text):
    (folder / "pairs.csv").write_text(text)
    return PairDataset.read(folder / "pairs.csv")


@pytest.mark.parametrize("column", ["label", "Is true", "applies"])
@pytest.mark.parametrize(
    "marks", ["10", ("TRUE", "FALSE"), ("Sí", "No"), ("ja", "nein"), ("1.0", "-1.0")]
)
def test_the_false_rows_are_no_pairs(tmp_path, column, marks):
    found = read(tmp_path, f"concept,feature,{column}\n" + ROWS.format(*marks))
    assert found.pairs == TRUE
    assert "2 of the rows are no pairs" in found.notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "concept,trait,animate\nlemon,yellow,0\nfrog,green,1\nfrog,green,1",
        "concept,trait,label\nlemon,yellow,fruit\nfrog,green,animal",
    ],
)
def test_a_column_about_the_concept_takes_no_row(tmp_path, text):
    assert read(tmp_path, text).pairs == TRUE


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("concept,trait,typical\n" + ROWS.format(1, 0), "'typical' is true in some"),
        ("concept,trait,label\n" + ROWS.format(1, 0) + "sun,red,", "line 6: the label is empty"),
        ("concept,trait,label\n" + ROWS.format(0, 0), "no row's label is true"),
        ("concept,trait,label,gold\n" + ROWS.format("1,0", "0,1"), "both label and gold"),
        ("concept,trait,match\nlemon,yellow,TRUE\nfrog,red,FALSE", "'match' is true in some"),
        ("concept,trait,match\nfig,red,1\nfig,tan,0\nyam,red,1\nyam,tan,0", "'match' is true"),
        ("concept,trait,match\n" + ROWS.format(1, 0) + "sun,red,NA", "'match' is true in some"),
        ("concept,trait,match\n" + ROWS.format("x", ""), "'match' is true in some"),
        ("concept,trait,match,include\n" + ROWS.format("1,1", "0,1"), "'match' is true in some"),
        ("concept,trait,label\nlemon,yellow,positive\nfrog,red,negative", "write 1 and 0"),
        ("concept,trait,label\n" + ROWS.format("tak", "nie"), "has 'nie' and 'tak'"),
    ],
)
def test_a_doubtful_column_is_refused(tmp_path, text, said):
    assert said in refusal(read, tmp_path, text)[1]


def test_xcslb_is_read_as_published(data):
    found = PairDataset.read(data / "norms/xcslb.csv")
    assert len({concept for concept, _ in found.pairs}) == 521
    assert {("banana", "yellow"), ("ice cream", "cold")} < set(found.pairs)
    assert "rows are left out, since their labels deny a trait" in found.notices[0]
