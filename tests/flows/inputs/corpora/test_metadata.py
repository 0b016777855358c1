"""A document's fields, from its record and from a table."""

import json
from datetime import date
from functools import partial

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

from coablate.data import tables
from coablate.settings import Settings
from coablate_flows.cli import app
from coablate_flows.inputs.corpora.metadata import document_fields, read_fields
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.read import read_corpus
from support.calls import refusal
from support.corpora import corpus, json_lines, parquet, write

RECORDS = [
    {"id": "a", "year": "1790", "meta": {"party": "none", "rate": 0.5}, "text": "One thing."},
    {"id": "b", "year": "NA", "meta": {"party": "Whig", "rate": 2.0}, "text": "Two things."},
    {"id": "c", "year": "1801", "meta": None, "text": " "},
    {"id": "d", "year": " 1981", "meta": {"party": None, "rate": None}, "text": "Three things."},
]


def fields(path, needed=(), **keys):
    return read_fields(Source.find(corpus(path, **keys)), needed)


def of_records(tmp_path, records, needed=()):
    filled = [{"text": "Some text."} | record for record in records]
    return fields(write(tmp_path / "c.jsonl", json_lines(filled)), needed)


@pytest.fixture
def novels(tmp_path):
    for name in ("Amalia.txt", "old/maria.txt.bz2", "old/sab.txt", "new/sab.txt"):
        write(tmp_path / "novels" / name, f"The text of {name}.")
    return tmp_path / "novels"


def joined(novels, table):
    return fields(novels, metadata=write(novels / "about.csv", table))


@pytest.mark.parametrize("saved", [json_lines, parquet])
def test_a_record_has_its_other_fields(tmp_path, saved):
    found = fields(write(tmp_path / "speeches", saved(RECORDS)))
    assert found.table.to_pydict() == {
        "document": ["a", "b", "d"],
        "year": [1790, None, 1981],
        "meta.party": ["none", "Whig", None],
        "meta.rate": [0.5, 2.0, None],
    }
    assert found.notices == found.cautions == []


@pytest.mark.parametrize("saved", [json_lines, parquet])
def test_records_of_text_alone_have_only_ids(tmp_path, saved):
    found = fields(write(tmp_path / "c", saved([{"text": "A text."}] * 40)))
    assert found.table.to_pydict() == {"document": [f"c:{n}" for n in range(1, 41)]}


@pytest.mark.parametrize(
    "text",
    [
        '<doc id="7" year="1790" by="R&amp;D" title="The "A" Team">\nIt rained.\n</doc>\n',
        '<doc id="7" year="1790">\n<text by="R&amp;D" title=\'The "A" Team\'>\n<s>\nIt\tPP\n'
        "rained\tVBD\n.\tSENT\n</s>\n</text>\n</doc>\n",
    ],
)
def test_a_tag_has_its_attributes(tmp_path, text):
    assert fields(write(tmp_path / "c", text)).table.to_pylist() == [
        {"document": "7", "year": 1790, "by": "R&D", "title": 'The "A" Team'}
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([1, "2", 3.0, "", float("nan")], [1, 2, 3, None, None]),
        ([1, "2.5", "-", "1e3"], [1.0, 2.5, None, 1000.0]),
        ([True, "FALSE", None], [True, False, None]),
        ([True, 1], ["true", "1"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["1980-12-31", "NA"], ["1980-12-31", None]),
        ([float(np.float32(0.7)), 0.5, 2.0**40], [0.7, 0.5, 2.0**40]),
        ([1234567.125, 0.5], [1234567.125, 0.5]),
        ([0.1 + 0.2, 1e99], [0.1 + 0.2, 1e99]),
        ([10**20, 10**20 + 1], [str(10**20), str(10**20 + 1)]),
        ([["a", "é"], [], "half \ud83d"], ['["a", "é"]', None, "half"]),
    ],
)
def test_a_field_has_one_type(tmp_path, given, expected):
    values = of_records(tmp_path, [{"x": value} for value in given]).table["x"].to_pylist()
    assert repr(values) == repr(expected)


def test_what_is_lost_or_not_a_number_is_told_of(tmp_path):
    wide = {f"f{n}": n for n in range(300)}
    records = [
        {"year": 1, "html": "x" * 1001, "document": "d"},
        {"year": 2},
        {"year": "c. 3"} | wide,
    ]
    found = of_records(tmp_path, records)
    assert found.table.num_columns == 201
    assert found.table["html"].null_count == 3
    assert found.table["document_"].to_pylist() == ["d", None, None]
    long, many, stray = found.notices
    assert "1 of the values of `html` are over the limit of 1,000" in long
    assert "over 200 fields" in many
    assert "`year` is read as text" in stray
    assert "'c. 3'" in stray


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (["120.300", "950"], "such as '120.300', whose point is read as a decimal point"),
        (["3.10", "3.1", "3.2"], "both '3.1' and '3.10', which count as one number"),
    ],
)
def test_a_point_that_may_be_no_decimal_point_is_told_of(tmp_path, values, said):
    [notice] = of_records(tmp_path, [{"x": value} for value in values]).notices
    assert said in notice


def test_a_field_may_first_appear_late(tmp_path):
    found = of_records(tmp_path, [{}] * 2500 + [{"year": 7}])
    assert found.table["year"].to_pylist() == [None] * 2500 + [7]


def test_records_that_share_an_id_keep_what_they_agree_in(tmp_path):
    records = [
        {"id": "b", "year": 1, "page": 1},
        {"id": "a", "year": 2, "page": 1},
        {"id": "b", "year": 1},
    ]
    found = of_records(tmp_path, records, needed=["year"])
    assert found.table.to_pydict() == {"document": ["b", "a"], "year": [1, 2], "page": [None, 1]}
    assert "differ in `page`, for 1 of the ids" in found.notices[0]
    assert "an id of its own" in refusal(of_records, tmp_path, records, ["page"])[1]
    assert "The fields are 'year', 'page'" in refusal(of_records, tmp_path, records, ["yr"])[1]


@pytest.mark.parametrize(
    "table",
    [
        "document,Year,share\nAmalia.txt,1855,0.5\nold/maria.txt.bz2,1867,\nold/sab.txt,1841,1.25\n",
        "\ufeffMy novels\r\n\r\nFile name;Year;share\r\namalia;1855;0,5\r\n;;\r\nmaria.txt;1867\r\n"
        "File name;Year;share\r\nC:\\novels\\old\\sab.txt;1841;1,25\r\n",
        ",Year,id,share\n0,1855,./Amalia,.5\n1,1867,maria,NA\n2,1841,old/sab,1.25\n",
    ],
)
def test_a_table_is_joined_to_a_folder(novels, table):
    found = joined(novels, table)
    assert found.table.to_pydict() == {
        "document": ["Amalia.txt", "new/sab.txt", "old/maria.txt.bz2", "old/sab.txt"],
        "Year": [1855, None, 1867, 1841],
        "share": [0.5, None, None, 1.25],
    }
    assert found.cautions == [
        "1 of its 4 documents have no row in about.csv, such as 'new/sab.txt', and lack the "
        "fields of that table"
    ]


def test_a_row_of_another_folder_is_not_taken_for_a_file_of_the_same_name(novels):
    found = joined(novels, "file,year\namalia,1\nlost/maria.txt,2\n")
    assert found.table["year"].to_pylist() == [1, None, None, None]
    assert "1 of the 2 rows of about.csv" in found.cautions[0]
    assert "'lost/maria.txt' on line 3" in found.cautions[0]


def test_a_row_is_not_joined_to_two_files_of_one_id(novels):
    table = write(novels / "about.csv", "file,year\nold/sab.txt,1841\n")
    source = Source.find(corpus(novels / "old", novels / "new", metadata=table))
    assert "both have the id 'sab.txt'" in refusal(read_fields, source)[1]


def test_a_workbook_has_dates_and_fills_in_the_records(tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "year", "on", "read"), ("b", 1795, date(1795, 12, 8), True), ("d",)]:
        book.active.append(row)
    book.save(table := tmp_path / "more.xlsx")
    found = fields(write(tmp_path / "c.jsonl", json_lines(RECORDS)), metadata=table).table
    assert found["year"].to_pylist() == [1790, 1795, 1981]
    assert found["on"].to_pylist() == [None, "1795-12-08", None]
    assert found["read"].to_pylist() == [None, True, None]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("novel,year\namalia,1\n", "Name that column `document`"),
        ("file,year\n", "has no rows"),
        (
            "file,year\nzorro,1\n",
            "such as 'zorro', and the documents have ids such as 'Amalia.txt'",
        ),
        ("file,year\nsab,1\n", "line 2: 'sab' could be the document 'new/sab.txt' or 'old/sab"),
        ("file,year\namalia,1\nAMALIA.txt,2\n", "line 3: line 2 has other values"),
        ("file,year,year\namalia,1,2\n", "two columns are named 'year'"),
        ("file,author\namalia,Mármol, José\n", "line 2: more cells"),
        ("file,author\namalia,Mármol\n".encode("cp1252"), "save it as UTF-8. A table of metadata"),
    ],
)
def test_a_bad_table_is_refused(novels, table, message):
    assert message in refusal(joined, novels, table)[1]


def test_a_store_that_has_read_the_corpus_gives_its_fields(tmp_path):
    runner = Runner(Settings(), None, partial(on_threads, 1))
    twice = [
        {"id": name, "year": 5, "text": f"This was said twice in {tmp_path}."} for name in "ef"
    ]
    path = write(tmp_path / "c.jsonl", json_lines(RECORDS + twice))
    read = read_corpus(runner, "c", Source.find(corpus(path, duplicates="drop")))
    text = runner.artifacts.read_table(text_shards(read)[0], tables.TEXT)
    for year in (1, 2):
        table = write(tmp_path / "more.csv", f"id,year\nb,{year}\n")
        source = Source.find(corpus(path, duplicates="drop", metadata=table))
        found = document_fields(runner, "c", source)
        assert found["document"].to_pylist() == text["document"].to_pylist() == list("abde")
        assert found["year"].to_pylist() == [1790, year, 1981, 5]
        assert read_corpus(runner, "c", source).key == read.key
    assert len(runner.log.stages["fields"].steps) == 1
    assert "c: 3 of its 4 documents have no row in more.csv" in runner.log.cautions[-1]


def test_the_command_lists_the_fields_of_the_speeches(data):
    command = ["corpus", "fields", str(data / "state-of-the-union")]
    lines = CliRunner().invoke(app, command).stdout.splitlines()
    assert lines[1].startswith("year: 233 of 233 documents, numbers from 1790 to 20")
    assert [line.partition(":")[0] for line in lines] == ["document", "year", "name", "party"]


def test_the_command_prints_each_document(novels):
    table = write(novels / "about.csv", "file,year\namalia,1855\n")
    done = CliRunner().invoke(app, ["corpus", "fields", str(novels), "--metadata", table, "--json"])
    assert json.loads(done.stdout.splitlines()[0]) == {"document": "Amalia.txt", "year": 1855}
    assert "Notice: 3 of its 4 documents have no row" in done.stderr
