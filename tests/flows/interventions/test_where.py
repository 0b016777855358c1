import pyarrow as pa
import pytest

from coablate_flows.interventions.kinds.where import SelectedDocuments
from support.calls import refusal

FIELDS = pa.table(
    {
        "document": list("abcde"),
        "Year": [999, 1950, 1980, 1981, None],
        "party": ["Whig", "Democratic", "Democratic", "Republican", "no"],
        "date": ["0999-01-01", "1950-01-04", "1980-12-31T23:00:00", "1981-01-16", "2001-02-27"],
        "tags": ['["War", "tax"]', "war", '["tax", 7]', "peace; war", "[war"],
        "spoken": [False, True, True, False, True],
        "share": [0.1, 0.25, 0.3, 1.0, 2.0],
    }
)


def select(where, notices=None):
    notify = [].append if notices is None else notices.append
    return "".join(SelectedDocuments(where=where).documents(FIELDS, notify).to_pylist())


@pytest.mark.parametrize(
    ("where", "documents"),
    [
        ({"year": {"below": "1950"}}, "a"),
        ({"year": {"at_most": 1950}}, "ab"),
        ({"year": {"above": "1980"}}, "d"),
        ({"year": {"at_least": 1950, "below": 1980.5}}, "bc"),
        ({"year": ["1950.0", 999]}, "ab"),
        ({"party": "democratic"}, "bc"),
        ({"party": "no"}, "e"),
        ({"party": ["Whig", "Republican"], "year": {"above": 1000}}, "d"),
        ({"date": {"above": "1980-12-31"}}, "de"),
        ({"date": ["1980-12-31", "1950-01-04"]}, "bc"),
        ({"tags": "war"}, "ab"),
        ({"tags": 7}, "c"),
        ({"spoken": "False"}, "ad"),
        ({"spoken": True}, "bce"),
        ({"share": {"at_most": "0.3"}}, "abc"),
        ({"share": "1"}, "d"),
        ({"document": ["a", "e"]}, "ae"),
    ],
)
def test_a_condition_selects_its_documents(where, documents):
    assert select(where) == documents


def test_an_id_selects_only_its_own_document():
    ids = pa.table({"document": ["3.1", "3.10", "aB", "Ab", "Other"]})
    edit = SelectedDocuments(where={"document": ["3.10", "Ab", "other"]})
    assert edit.documents(ids, [].append).to_pylist() == ["3.10", "Ab", "Other"]


def test_a_value_that_may_list_the_wanted_one_is_told_of():
    select({"tags": "war"}, notices := [])
    [notice] = notices
    assert "only among others, as in 'peace; war'. Add" in notice


def test_documents_without_the_field_are_counted():
    select({"year": 1950}, notices := [])
    assert [each.partition(".")[0] for each in notices] == ["1 of the 5 documents have no `Year`"]


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ({"yr": 1}, "field 'yr'. The fields are 'Year', 'date', 'document', 'party',"),
        (
            {"party": ["Whig", "Democrat"]},
            "'Democrat' as its `party`. The values are 'Democratic',",
        ),
        ({"party": "__import__('os')"}, "No document has \"__import__('os')\" as its `party`"),
        ({"year": {"above": 2000}}, "`Year` is above 2000. The values run from 999 to 1981."),
        ({"date": {"below": 1980}}, "it has values that are no numbers: '0999-01-01'"),
        (
            {"party": "Whig", "year": 1950},
            "none of the documents whose party is Whig and whose year",
        ),
        ({"share": {"above": 0}}, "All 5 documents are among the documents whose share is above 0"),
    ],
)
def test_a_condition_that_selects_none_or_all_says_what_there_is(where, said):
    assert said in refusal(select, where)[1]
