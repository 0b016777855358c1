import pyarrow as pa

from coablate.data.pairs import Pair
from coablate.nlp.languages import get_language
from coablate_flows.inputs.datasets.checking.other_spellings import other_spellings, spellings_of
from support.studies import coablate

ENGLISH = get_language("en")
TEXT = "The mouse is gray. Gray hair is gray.\nThe seal is grey, said Mr Gray of the grayling.\n"


def test_regular_variants_are_known_both_ways_and_other_words_are_not():
    same = """grey/gray colour/color fibres/fibers aluminium/aluminum doughnut/donut armour/armor
    harbour/harbor sabre/saber woollen/woolen omelette/omelet foetus/fetus catalogue/catalog
    fertiliser/fertilizer whisky/whiskey mollusc/mollusk defence/defense savoury/savory
    greyish/grayish tyre/tire"""
    different = """bear/beer four/for tour/tor pear/par prise/prize dessert/desert filled/filed
    acre/acer timbre/timber shoe/she hoe/he cat/kat scull/skull prey/pray bead/bad plague/plag
    dinner/diner supper/super sole/soul bitter/biter toe/te coma/comma morning/mourning
    mat/matt mat/matte"""
    for both, is_same in [(same, True), (different, False)]:
        couples = [each.split("/") for each in both.split()]
        known = spellings_of({word for couple in couples for word in couple}, ENGLISH)
        wrong = [(a, b) for a, b in couples if {b in known[a], a in known[b]} != {is_same}]
        assert wrong == []
    assert spellings_of(["dark grey"], ENGLISH) == {"dark grey": {"dark gray"}}
    assert spellings_of(["cebras"], get_language("es")) == {"cebras": {"zebras"}}


def test_only_a_common_spelling_is_named_and_names_do_not_count():
    def found(text, *traits):
        return other_spellings([Pair("mouse", t) for t in traits], ENGLISH, [pa.array([text])])

    assert found(TEXT, "grey") == [("grey", 1, "gray", 3)]
    assert found(TEXT, "gray") == []
    assert found(TEXT, "grey", "gray") == []
    assert found("grey " * 12 + "gray " * 3, "grey") == [("grey", 12, "gray", 3)]
    assert found("grey " * 13 + "gray " * 3, "grey") == []


def test_check_and_find_name_the_commoner_spelling(dataset, warm_here, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    options = ["--language", "en", "--corpus", "text.txt"]
    checked = dataset("check", "a.csv", *options, a="concept,trait\nmouse,is_grey_when_old\n")
    counts = "'gray' (3) beside 'grey' (1)"
    assert f"2,other_spelling,grey,a sample of the corpus has {counts}" in checked.stdout
    options = ["--pairs", tmp_path / "a.csv", "--language", "en", "--rule", "sentence"]
    found = coablate("find", tmp_path / "text.txt", *options)
    assert counts in found.stderr
    assert "'is_grey_when_old' as 'grey'" in found.stderr
