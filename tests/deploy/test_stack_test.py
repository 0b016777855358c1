"""The verdicts of `make stack-test` that need no engine."""

import pytest

from scripts.stack_test.studies import compare_tables

TABLE = "concept,removed,score\nlemon,12,0.25\nfrog,3,\n"


def compare(folder, found, name="results.csv"):
    for side, file, text in (("wanted", "results.csv", TABLE), ("found", name, found)):
        (folder / side).mkdir()
        (folder / side / file).write_text(text)
    compare_tables(folder / "wanted", folder / "found")


def test_tables_agree_if_they_differ_by_rounding(tmp_path, capsys):
    compare(tmp_path, TABLE.replace("0.25", "0.25002"))
    assert "The largest difference is 2e-05." in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        ("0.25", "0.251"),
        ("0.25", "nan"),
        ("12", "13"),
        ("lemon", "lime"),
        ("3,", "3,0"),
        ("3,", "3"),
    ],
)
def test_any_other_difference_fails(tmp_path, change):
    with pytest.raises(SystemExit, match=r"results\.csv"):
        compare(tmp_path, TABLE.replace(*change))


def test_a_missing_table_fails(tmp_path):
    with pytest.raises(SystemExit, match="The tables in"):
        compare(tmp_path, TABLE, "other.csv")
