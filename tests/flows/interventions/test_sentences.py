import gzip
import json
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from coablate.data import tables
from coablate.data.outputs import csv_text
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.kinds.sentences import ListedSentences
from coablate_flows.interventions.selecting import selection_luck
from support.calls import refusal

SENTENCES = {0: "=1+1 is two.", 65536: 'She said, "Año;\x92 two".', 123456789012: "A frog " * 60}
HEADER = ["id", "document", "checksum", "text"]
ROWS = [[n, "-doc", tables.sentence_checksum(text), text] for n, text in SENTENCES.items()]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CSV = csv_text(HEADER, ROWS)
JSON = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def select(artifacts, tmp_path):
    """Gives the ids and the notices. It takes a list's content, or a function that writes it."""
    rows = [(n, "-doc", text, [], []) for n, text in [*SENTENCES.items(), (7, "Another.")]]
    shards = [artifacts.put_table(tables.from_rows(tables.SENTENCES, rows))]

    def select(content):
        path, notices = tmp_path / "list", []
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        runner = SimpleNamespace(artifacts=artifacts, notify=lambda *said: notices.append(said[1]))
        corpus = EditedCorpus(runner, "toy", None, shards, "toy/suspects")
        return ListedSentences(sentences=path).select(corpus).tolist(), notices

    return select


def workbook(path):
    book = openpyxl.Workbook()
    for row in [["Suspects"], [], HEADER[:3], *(row[:3] for row in ROWS)]:
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV + CSV,
        "\ufeffMy list\r\n\r\n" + CSV.replace("id,", "ID,").replace("\n", "\r\n") + ",,,\r\n",
        "checksum;id\n" + "".join(f"{row[2].upper()};{row[0]:,}\n" for row in ROWS),
        "id\ttext\n"
        + "".join(f"{n}.0\t{text.lower().replace(',', '')}\n" for n, text in SENTENCES.items()),
        JSON,
        gzip.compress(JSON.encode(), mtime=0),
        lambda path: pq.write_table(pa.Table.from_pylist(RECORDS), path),
        workbook,
    ],
    ids=range(9),
)
def test_a_list_as_it_is_written_or_saved_again(select, content):
    assert select(content) == (list(SENTENCES), [])


def test_ids_alone_give_a_notice(select):
    ids, [notice] = select("id\n65536\n7\n65536\n")
    assert ids == [7, 65536]
    assert notice.startswith("3 of the 3 rows of list have no `checksum` or `text`")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            "id\n7\n8\n",
            "line 3: no sentence has the id 8. Of its 2 rows, 1 does not fit the corpus",
        ),
        (CSV.replace("65536", "7"), "line 3: the sentence 7 is 'Another.', and not 'She said"),
        (f"id,checksum\n7,{ROWS[0][2]}", "line 2: the checksum is not that of the sentence 7"),
        ("id,document\n7,other", "is in the document '-doc', and not 'other'"),
        ("id\n1.23457E+11", "line 2: a spreadsheet has rounded the id to 1.23457E+11"),
        ("id;text\n1,23457E+11;x", "line 2: a spreadsheet has rounded the id"),
        ("id\n65,536", "line 2: more cells than the table has named columns"),
        ("id\n7.000", "line 2: the id is '7.000', but should be a whole number"),
        ("id,text\n,Another.", "line 2: the id is empty"),
        ("id\n", "lists no sentence"),
        ("text\nAnother.", "has no column `id`"),
        ('{"id": 7}\n{"text": "x"}', "line 2 has no column `id`"),
        ('{"id": 7}\n[7]', "line 2 is not a JSON object"),
        ('[{"id": 7}]', "line 1 is not a JSON object. Give each sentence a line"),
        (b"PAR1 and no more", "it is damaged or cut short"),
        (lambda path: pq.write_table(pa.table({"id": pa.array([7], "float32")}), path), "rounds"),
        (lambda path: None, "does not exist"),
    ],
    ids=range(17),
)
def test_a_list_that_does_not_fit_is_refused(select, content, said):
    status, message = refusal(select, content)
    assert status == "INVALID_ARGUMENT"
    assert said in message


def test_a_lists_luck_is_added_only_where_no_variance_between_items_holds_it():
    assert [selection_luck({}, 1, over_items) for over_items in (True, False)] == [0, 1]
    a_quarter = {"selected_words": 1, "other_words": 3}
    assert selection_luck(a_quarter, 1, over_items=True) == 2
