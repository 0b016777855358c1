import csv

import pyarrow as pa
import pytest

from coablate.nlp.languages import get_language
from coablate_flows.inputs.datasets.checking import lexicon
from coablate_flows.inputs.datasets.checking.checks import check_spelling
from coablate_flows.inputs.datasets.checking.spelling import Speller
from coablate_flows.inputs.datasets.checking.term_counts import count_terms
from coablate_flows.inputs.datasets.pair_files import read_entries

PAIRS = """concept,trait
bat_(animal),wings
bat_(baseball),has_wings
catapault,wheels
cart,wheels
barrow,wheel
wings,wings
=cart,wings
aeroplanes,wings
aeroplanes,wheels
"""


def findings(done):
    return [tuple(row[:3]) for row in csv.reader(done.stdout.splitlines()[1:])]


def test_each_kind_of_finding_with_its_line(dataset):
    done = dataset("check", "a.csv", "--language", "en", "--min-concepts", 2, a=PAIRS)
    assert findings(done) == [
        ("3", "duplicate", "bat"),
        ("4", "misspelling", "catapault"),
        ("4", "variant", "wheels"),
        ("6", "small_class", "wheel"),
        ("7", "own_trait", "wings"),
        ("9", "several_traits", "aeroplanes"),
    ]
    assert "catapault may be meant as catapult" in done.stdout


def test_rare_and_absent_terms_and_no_wordnet(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("COABLATE_MODELS", str(tmp_path / "none"))
    (tmp_path / "text.txt").write_text("The Frog is green, a green frog.\nFrogs eat ice cream.\n")
    options = ["--language", "en", "--corpus", "text.txt", "--min-count", 2, "--min-concepts", 1]
    done = dataset("check", "a.csv", *options, a="concept,trait\nfrog,green\nice cream,@pink\n")
    assert findings(done) == [("3", "absent", "'@pink"), ("3", "rare", "ice cream")]
    assert "spelling is not checked. WordNet is not in" in done.stderr


def test_terms_are_counted_as_whole_words():
    texts = [pa.array(["Ice cream, ice cream; nice creams", "ice"]), pa.array(["cream AÑO x-ray"])]
    counts = count_terms(texts, ["ice cream", "ice", "año", "ano", "x-ray"])
    assert dict(counts) == {"ice cream": 2, "ice": 3, "año": 1, "ano": 0, "x-ray": 1}


@pytest.mark.parametrize(
    ("code", "slips"),
    [
        ("en", {"castenets": "castanets", "catapault": "catapult"}),
        (
            "es",
            {"métal": "metal", "juala": "jaula", "trastrillo": "rastrillo"}
            | {"cigarillo": "cigarrillo", "grenada": "granada"},
        ),
    ],
)
def test_the_published_misspellings_are_caught_with_few_false_alarms(data, code, slips):
    language = get_language(code)
    words, rank = lexicon.dictionary(language), lexicon.frequency_rank(language)
    speller = Speller(words, rank, lexicon.known_names(language))
    entries = [row for path in data.glob(f"traits/*/{code}-*/*.csv") for row in read_entries(path)]
    flagged = {finding.term for finding in check_spelling(entries, speller)}
    assert {word: speller.suggest(word)[0] for word in flagged & slips.keys()} == slips
    assert len(flagged) <= len(slips) + 2
