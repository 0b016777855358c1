"""Aliases, case-sensitive terms and parts of speech, as files and study files give them."""

import csv

import openpyxl
import pyarrow as pa
import pytest
import yaml

from coablate.data.pairs import Pair
from coablate.errors import InputError
from coablate.nlp.languages import get_language
from coablate_flows.inputs.datasets.checking.aliases import as_study_keys, lower_case_rivals, survey
from coablate_flows.inputs.datasets.checking.other_spellings import other_spellings
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.datasets.names.conflicts import sharing_a_text
from coablate_flows.inputs.datasets.pair_files import read_pair_file
from coablate_flows.inputs.datasets.section import Dataset
from coablate_flows.inputs.vectors.names import choose_keys, possible_keys
from support.calls import refusal

ENGLISH = get_language("en")
PLAIN = "concept,trait\nTurkey,Ankara\nUSA,Washington\nmouse,is_grey\ncarrot,orange\n"
WITH_COLUMNS = """\
Concept,Trait,Aliases,Trait aliases,Case-sensitive,Trait part of speech
Turkey,Ankara,Türkiye,,Yes,
USA,Washington,United States | US|,,US,
mouse,is_grey,,gray,no,
carrot,orange,,,,Adjective
"""
KEYS = {
    "aliases": {"Turkey": "Türkiye", "USA": ["United_States", "US"], "grey": ["gray"]},
    "case_sensitive": ["Turkey", "US"],
    "parts_of_speech": {"orange": "adj"},
}


@pytest.fixture
def load(tmp_path):
    def load(text, **keys):
        (tmp_path / "a.csv").write_text(text)
        return load_dataset(Dataset(path=tmp_path / "a.csv", language="en", **keys))

    return load


def shown(names):
    return {name.word: [a.capitals or a.text for a in name.aliases] for name in names.values()}


def test_columns_and_keys_give_the_same_names_and_capitals_alone_give_none(load):
    plain, by_columns, by_keys = load(PLAIN), load(WITH_COLUMNS), load(PLAIN, **KEYS)
    assert plain.names == {}
    assert plain.pairs == by_columns.pairs == by_keys.pairs
    expected = {
        "Turkey": ["Türkiye"],
        "usa": ["united states", "US"],
        "grey": ["gray"],
        "orange_ADJ": [],
    }
    assert shown(by_columns.names) == shown(by_keys.names) == expected


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (
            '{"t": ["Turkey"], "a": ["grey"], "b": ["red"]}',
            {"targets": "t", "attributes": ["a", "b"]},
        ),
        ("concept,trait,rating\nturkey,grey,1\nturkey,red,2\nx,red,3\ny,grey,2\n", {}),
    ],
)
def test_word_sets_and_ratings_take_the_same_keys(tmp_path, text, keys):
    (path := tmp_path / ("a.json" if keys else "a.csv")).write_text(text)
    file = {"sets" if keys else "ratings": path}
    names = {"aliases": {"grey": "gray"}, "case_sensitive": "Turkey"}
    loaded = load_dataset(Dataset(language="en", **file, **keys, **names))
    assert shown(loaded.names) == {"grey": ["gray"], "Turkey": []}


def test_keys_survive_the_way_to_the_stack(tmp_path):
    section = Dataset(path=tmp_path, language="en", **KEYS)
    assert Dataset.model_validate(section.model_dump(mode="json")) == section


def test_a_workbook_may_say_true(tmp_path):
    book = openpyxl.Workbook()
    for row in [["concept", "trait", "case_sensitive"], ["İzmir", "west", True], ["a", "b", False]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert shown(read_pair_file(tmp_path / "a.xlsx").names) == {"İzmir": []}


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("aeroplane,white,airplane|plane", {"aeroplane": ["airplane", "plane"]}),
        ("mouse,grey,gray", {"grey": ["gray"]}),
        ("china,beijing,Beijing|Peking", {"beijing": ["peking"]}),
        ("brazil,brasília,Brasil", {"brazil": ["brasil"]}),
        ("hound,grey,hound|greys", {"hound": ["greys"]}),
        ('usa,red,"U.S.A.|“America”."', {"usa": ["america", "U.S.A."]}),
        ('korea,red,"Korea, South|"', {"korea": ["korea, south"]}),
        ("mouse,grey,n/a", {}),
        ("grape,grey,grey|gray", {"grey": ["gray"]}),
    ],
)
def test_whose_the_column_aliases_is(load, row, expected):
    assert shown(load(f"concept,trait,aliases\n{row}\nx,y,\n").names) == expected


def test_an_alias_that_is_spelt_like_both_terms_is_not_guessed_at(load):
    with pytest.raises(InputError, match=r"line 2: the alias 'gray' .* as in grey\|gray"):
        load("concept,trait,aliases\ngrape,grey,gray\nx,y,\n")


@pytest.mark.parametrize(
    ("text", "keys", "named"),
    [
        ("aliases\nlemon,sour,fruit\nlime,green,Fruit", {}, ["'lemon'", "'lime'", "ruit'"]),
        ("aliases\nlemon,sour,lime\nlime,green,", {}, ["'lime' is an alias of 'lemon'", "a term"]),
        ("aliases\nsorbet,cold,icecream\nice cream,white,", {}, ["'icecream'", "'ice cream'"]),
        ("aliases\nlemon,sour,citron; limon\nx,y,", {}, ["line 2", "Put |"]),
        ("case_sensitive\nTurkey,big,yes\nturkey,brown,", {}, ["line 3", "'Turkey'", "'turkey'"]),
        ("case_sensitive\nTurkey,big,maybe\nx,y,", {}, ["line 2", "'maybe'", "yes or no"]),
        ("trait_part_of_speech\na,b,describing\nx,y,", {}, ["line 2", "'describing'", "adjective"]),
        (
            "trait_part_of_speech\na,orange,adj\nx,y,",
            {"parts_of_speech": {"orange": "noun"}},
            ["'orange'", "ADJ and NOUN"],
        ),
        ("z\nmouse,grey\nx,y", {"aliases": {"gray": "grey"}}, ["'gray'", "Change it to 'grey'"]),
        ("z\nmouse,grey\nx,y", {"aliases": {"grey": "mouse"}}, ["'mouse' is an alias of 'grey'"]),
        ("aliases\nusa,a,US\nx,y,", {"case_sensitive": "us"}, ["'us'", "written 'US'"]),
        ("z\nusa,a\nx,y", {"case_sensitive": "true"}, ["'true'", "should list terms"]),
    ],
)
def test_a_conflict_is_refused_by_name(load, text, keys, named):
    _, message = refusal(lambda: load(f"concept,trait,{text}\n", **keys))
    assert [each for each in named if each not in message] == [], message


def test_capitals_tell_an_alias_from_a_term(load):
    loaded = load("concept,trait,aliases,case_sensitive\nusa,big,US,US\nus,small,,\n")
    assert shown(loaded.names) == {"usa": ["US"]}


def test_a_files_own_column_of_parts_of_speech_changes_nothing(load):
    loaded = load("concept,trait,part of speech\nbear,brown,N\nx,y,\n")
    assert loaded.names == {}
    assert "`concept_part_of_speech`" in loaded.notices[0]


def test_a_labels_synonym_that_is_an_alias_is_sought_as_its_term(load):
    text = "concept,trait\nwhale,is_big_huge\nbus,large\n"
    assert load(text, aliases={"large": "big"}).synonyms == [("whale", "large")]


def test_datasets_that_share_a_text_share_aliases_and_are_told_what_they_lose(load):
    birds = load("concept,trait\nturkey,brown\nheron,grey\n")
    shared = sharing_a_text({"mixed": load(WITH_COLUMNS), "birds": birds})
    assert shown(shared["birds"].names) == {"grey": ["gray"], "usa": ["united states", "US"]}
    [notice] = shared["birds"].notices
    assert "'turkey' to 'Turkey' (case-sensitive) of the dataset 'mixed'" in notice
    assert shared["mixed"].notices == []
    apart = load("concept,trait\nturkey,brown\nheron,grey\n", case_sensitive="turkey")
    assert sharing_a_text({"mixed": load(WITH_COLUMNS), "birds": apart})["birds"].notices == []
    datasets = {"mixed": load(WITH_COLUMNS), "other": load("concept,trait\nash,gray\nx,y\n")}
    _, message = refusal(sharing_a_text, datasets)
    assert "'gray' is also a term in the dataset 'other'" in message


def test_outside_vectors_give_a_name_its_own_key_or_say_what_stands_in(load):
    names = load(WITH_COLUMNS).names

    def chosen(*keys, has_marks=True):
        return choose_keys(names, possible_keys(names, has_marks) & set(keys))

    words, notices = chosen("Turkey", "turkey", "usa", "grey", "gray", "orange", "orange_ADJ")
    expected = {"turkey": "Turkey", "usa": "usa", "grey": "grey", "orange": "orange_ADJ"}
    assert (words, notices) == (expected, [])
    words, [by_alias, mixed] = chosen("turkey", "united_states", "gray", "orange")
    assert list(map(words.get, expected)) == ["turkey", "united_states", "gray", "orange"]
    assert "'gray' for 'grey', 'united_states' for 'usa'" in by_alias
    assert "'orange' for 'orange' (adjective), 'turkey' for 'Turkey'" in mixed
    # Vectors that have capitals, but not the country, must not give it the bird's.
    assert chosen("turkey", "US")[0]["turkey"] == "Turkey"
    # Nor may the pronoun stand for the country.
    assert chosen("us")[0]["usa"] == "usa"
    assert chosen("orange", "orange_ADJ", has_marks=False)[0]["orange"] == "orange"


def test_an_alias_is_no_other_spelling_and_a_loose_one_is_noticed(load):
    texts = [pa.array(["The Us is gray, gray, gray. Tell us, show us, give us the Us."])]
    loose = load(PLAIN, aliases={"usa": "Us", "grey": "gray"}).names
    pairs = [Pair("mouse", "grey")]
    assert other_spellings(pairs, ENGLISH, texts) == [("grey", 0, "gray", 3)]
    assert other_spellings(pairs, ENGLISH, texts, loose) == []
    assert lower_case_rivals(loose, texts) == [("Us", 2, "us", 3)]
    assert lower_case_rivals(load(WITH_COLUMNS).names, texts) == []


def test_an_alias_in_capitals_does_not_take_in_the_pronoun_unless_its_whole_row_is(load):
    assert shown(load(PLAIN, aliases={"usa": "US"}).names) == {"usa": ["US"]}
    table = "concept,trait,aliases\nUSA,big,US\nHOLLAND,FLAT,NETHERLANDS\n"
    assert shown(load(table).names) == {"usa": ["US"], "holland": ["netherlands"]}


def test_suggestions_can_be_pasted_and_then_leave_nothing_to_suggest(load, tmp_path):
    text = "The United States and the US told us of Bogotá and Holland. We ate turkey in Turkey. "
    texts = [pa.array([text * 3 + "The Republic of Turkey. " * 3])]
    table = "concept,trait\nUSA,big\nColombia,Bogota\nNetherlands,flat\nTurkey,warm\n"
    load(table)
    typed = dict(read_pair_file(tmp_path / "a.csv").typed_terms())
    found = survey(typed, {}, ENGLISH, lambda: texts)
    keys = yaml.safe_load(as_study_keys(found.other_names, found.case_sensitive))
    assert keys == {
        "aliases": {
            "bogota": ["Bogotá"],
            "netherlands": ["Holland"],
            "usa": ["US", "United States"],
        },
        "case_sensitive": ["Turkey", "US"],
    }
    again = survey(typed, load(table, **keys).names, ENGLISH, lambda: texts)
    assert again[1:] == ([], [], [])
    assert (found.counts["usa"], found.counts["turkey"]) == (0, 9)
    assert (again.counts["usa"], again.counts["turkey"]) == (6, 6)


def test_check_passes_ordinary_names_and_still_finds_slips_in_them(dataset):
    names = "Kuala Lumpur|Brasília|Buenos Aires|Barack Obama|angela merkel|Tanisha|Germny|Budapset"
    table = "\n".join(["concept,trait", *(f"{name},known" for name in names.split("|"))])
    done = dataset("check", "a.csv", "--language", "en", a=table)
    flagged = [row[2] for row in csv.reader(done.stdout.splitlines()) if row[1] == "misspelling"]
    assert flagged == ["germny", "budapset"]
