import csv
import json
from statistics import fmean

import pytest

from coablate.errors import InputError
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys

MEANS = {"lemon": {"red": 1.5, "yellow": 7}, "cherry": {"red": 6, "yellow": 2}, "sun": {"red": 3}}
LONG = (
    "concept,trait,rating\nlemon,red,1.5\nlemon,yellow,7\ncherry,red,6\ncherry,yellow,2\nsun,red,3"
)
WIDE = "concept,red,tan\nlemon,1,7\nlime,1,3\nfig,7,1"
BY_RATER = [
    {"rater": 1, "word": "Lemon", "red": 1, "yellow": 7, "time_elapsed": 3.2},
    {"rater": 2, "word": "lemon", "red": 2, "yellow": None, "time_elapsed": 9},
    {"rater": 1, "word": "cherry", "red": 6, "yellow": 2, "time_elapsed": 1},
    {"rater": 1, "word": "sun", "red": 3},
]


def read(folder, text, **keys):
    (folder / "ratings").write_text(text)
    return RatingsDataset.read(folder / "ratings", RatingsKeys(**keys))


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Our norms\n\nRating;Trait;Concept;SD\n1,5;red;lemon;1\n7;yellow;lemon;1\n6;red;cherry;0\n"
        "2;yellow;cherry;1\n3;red;sun;1\nNA;yellow;sun;\n",
        ",Red,Yellow\nlemon,1.5,7\ncherry,6,2\nsun,3,\n",
        "fruit\tred\tnote\tyellow\tn\nlemon\t1.5\tsour\t7\t9\ncherry\t6\t\t2\t9\nsun\t3\t\t-\t9\n",
        "word,gender,block,red,red.sd,yellow\nlemon,1,1,1.5,1,7\ncherry,2,1,6,1,2\nsun,1,2,3,0,",
        "Word,Red.mean,Yellow.mean,Red.SD,Yellow.SD,Strength,Mean_age.x,Known\n"
        "LEMON,1.5,7,1,1,7,30,1\nCHERRY,6,2,1,1,6,31,1\nSUN,3,,1,,3,32,1",
        "word,M red,SD red,Yellow (M),length\nlemon,1.5,1,7,5\ncherry,6,1,2,6\nsun,3,0,,3",
        "Words,Length,RED,,YELLOW,\n,,M,SD,M,SD\nlemon,5,1.5,1,7,1\ncherry,6,6,1,2,1\nsun,3,3,1",
        "Word,RedMean,RedSD,YellowM,YellowSD\nlemon,1.5,1,7,1\ncherry,6,1,2,1\nsun,3,1,,",
        "concept,red,yellow,All\nlemon,1.5,7,4.25\ncherry,6,2,4\nsun,3,,3",
        "\n".join(map(json.dumps, BY_RATER)),
        json.dumps(BY_RATER, indent=1),
    ],
)
def test_every_layout_gives_the_same_means(tmp_path, text):
    loaded = read(tmp_path, text)
    assert loaded.ratings == MEANS
    assert loaded.pairs == [("cherry", "red"), ("lemon", "yellow"), ("sun", "red")]


def test_a_hyphen_makes_an_axis_only_if_most_concepts_have_one_or_the_study_says_so(tmp_path):
    text = LONG.replace("lemon", "cold-hot")
    assert not read(tmp_path, text).axes
    assert "axes: true" in read(tmp_path, text).notices[0]
    loaded = read(tmp_path, text, axes=True)
    assert loaded.axes == {"cold-hot": ("cold", "hot")}
    assert {("cold", "red"), ("hot", "yellow")} < set(loaded.pairs)
    assert loaded.shuffled_terms() == (["cherry", "cold", "hot", "sun"], ["red", "yellow"])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (LONG.replace("7", "high"), {}, "line 3: the rating of yellow is 'high'"),
        (LONG.replace("sun", ""), {}, "line 6: the concept is missing"),
        (LONG.replace("1.5", "1,5"), {}, "line 2: more cells"),
        (LONG.replace("1.5", '"1,500"').replace("7", "700"), {}, "thousands or decimals"),
        (LONG.replace("7", '"1,200"'), {}, "line 3: the comma in 1,200 may part thousands"),
        (LONG.replace("1.5", '"1,5"').replace("7", "1.200"), {}, "line 3: the point in 1.200"),
        (LONG + "\nMean,red,3", {}, "sum up the others"),
        ("concept,red,tan\nlemon,1,7\nlime,1,3\nfig,7,1\nAll,3,3.7", {}, "line 5: this row seems"),
        ("concept,red,tan\nAll,3,3.7\nlemon,1,7\nlime,1,3\nfig,7,1", {}, "line 2: this row seems"),
        (LONG.replace("sun,red", "lemon,All"), {}, "the trait 'all' seems to sum up"),
        ("word,conc.m,conc.sd,known,subtlex\ncat,5,1,1,9\ndog,4,1,1,8", {}, "marks only conc.m"),
        (WIDE + "\nGesamtergebnis,9,11", {}, "line 5: this row seems to sum up"),
        (WIDE + "\nM,3,3.7\nSD,3.5,3.1", {}, "line 5: this row seems to sum up"),
        (WIDE + "\n(all),3,4", {}, r"line 5: the concept '\(all\)' seems to sum up"),
        ("word,red,tan,rowMeans\na,1,7,4\nb,1,3,2\nc,7,2,4.5", {}, "'rowmeans' seems to sum up"),
        (json.dumps({f"k{n}": 1 for n in range(30_000)}), {}, "limit of 2,000 columns"),
        (LONG + "".join(f"\nsun,t{n},1" for n in range(600)), {}, "500 traits"),
        (LONG + "\nMedian,red,3\nSD,red,2\nN,red,3", {}, "line 7: this row seems to sum up"),
        ("concept,trait,strength,confidence\ncat,big,2,1", {}, "none named rating"),
        ("rater,noun,trait,rating\nanna,cat,big,2", {}, "'rater' holds no concepts"),
        (LONG.replace("lemon,y", "lemon,pale y"), {}, "on traits of its own"),
        (LONG.replace("lemon", "cold-hot").replace("sun", "cold - hot"), {}, "Spell them alike"),
        (LONG.replace("sun,red,3", ""), {}, "needs 3 concepts"),
        ("sun,red,3\n" + LONG, {}, "Move the header up"),
        ("animal,adjective,mean,sd\ncat,big,2,1\ndog,big,3,1", {}, "neither the columns trait"),
        ("id,red,blue\n1,2,3\n2,3,4", {}, "holds no concepts"),
        (LONG, {"concept_column": "noun"}, "no such column"),
        (LONG, {"traits": ["blue"]}, "does not rate"),
        (LONG, {"where": {"concept": "moon"}}, "Its values are: cherry, lemon, sun"),
    ],
)
def test_a_slip_is_named(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **keys)


def test_averaging_and_merged_senses_are_pointed_out(tmp_path):
    averaged, merged = read(tmp_path, LONG + "\nlemon_(car),red,2").notices
    assert "averaged, up to 2" in averaged
    assert "lemon = lemon_(car)" in merged


def test_a_code_for_no_answer_is_refused_unless_the_scale_reaches_it(tmp_path):
    assert not read(tmp_path, LONG.replace("7", "99").replace("6", "80")).notices
    with pytest.raises(InputError, match=r"line 7: -99 looks like a code.* from 1.5 to 7"):
        read(tmp_path, LONG + "\nsun,yellow,-99")


@pytest.mark.parametrize(
    ("scale", "code"),
    [([0, 30, 100], -99), ([0, 30, 100], 999), ([1, 4, 7], -1), ([1, 4, 7], 88), (range(1, 8), 9)],
)
def test_a_code_is_refused_until_missing_names_it(tmp_path, scale, code):
    rows = [f"{c},{t},{n}" for c in ("a", "b", "c") for t in ("red", "tan") for n in scale]
    clean = read(tmp_path, "\n".join(["concept,trait,rating", *rows])).ratings
    text = "\n".join(["concept,trait,rating", f"a,red,{code}.0", *rows])
    with pytest.raises(InputError, match=f"line 2: {code} looks like a code"):
        read(tmp_path, text)
    assert read(tmp_path, text + "\nb,red,DK", missing=[code, "dk"]).ratings == clean
    assert read(tmp_path, text, missing="none").ratings["a"]["red"] == fmean([code, *scale])


def test_a_word_that_could_name_a_total_is_a_concept(tmp_path):
    text = "word,red_mean,tan_mean\nall,7,7\nlemon,1,7\nlime,1,3\nmean,0,0\nsun,7,1"
    assert len(read(tmp_path, text, traits=["red", "tan_mean"]).ratings) == 5


def test_a_join_is_refused_where_another_shared_column_disagrees(tmp_path):
    text = "id,class_id,red,tan\n1,m7,7,1\n2,m3,1,7\n3,m5,1,2"
    objects = tmp_path / "objects.csv"
    objects.write_text("id,class_id,concept\n1,m3,lemon\n2,m5,lime\n3,m7,cherry")
    with pytest.raises(InputError, match="share the columns id and class_id"):
        read(tmp_path, text, join=objects)
    objects.write_text(objects.read_text().replace("id,", "number,", 1))
    assert read(tmp_path, text, join=objects).ratings["cherry"] == {"red": 7, "tan": 1}


def test_saysanis_ratings_load_as_published(data):
    path = data / "ratings/saysani_data.tsv"
    rows = list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    for groups in (["blind", "sighted"], ["blind"]):
        keys = RatingsKeys(where={} if groups[1:] else {"group": "Blind"})
        loaded = RatingsDataset.read(path, keys)
        own = [row for row in rows if row["dimension"] == "cold-hot" and row["group"] in groups]
        assert (len(loaded.axes), len(loaded.ratings["cold-hot"])) == (17, 9)
        assert loaded.ratings["cold-hot"]["red"] == fmean(int(row["red"]) for row in own)


def test_codas_ratings_load_as_published_and_with_their_singulars(data):
    path, names = (data / f"ratings/coda-{name}.jsonl" for name in ("annotations", "objects"))
    plural = RatingsDataset.read(path, RatingsKeys()).ratings
    keys = RatingsKeys(join=names, concept_column=["object_s", "object_pl"])
    singular = RatingsDataset.read(path, keys).ratings
    assert (len(plural), len(singular), len(singular["pig"])) == (526, 521, 11)
    assert plural["pigs"] == singular["pig"]
    assert max(singular["banana"], key=singular["banana"].get) == "yellow"


def test_show_and_check_tell_the_kinds_apart(dataset):
    wide, sets = "word,red,yellow\nlemon,1,7\nlemon,2,\nsun,3,\nsuns,6,2", "set,word\na,He\nb,she"
    assert "lemon,red,1.5,2\nlemon,yellow,7.0,1" in dataset("show", "wide.csv", wide=wide).stdout
    assert dataset("show", "sets.csv", sets=sets).stdout == "set,word\na,he\nb,she\n"
    assert "--kind ratings" in dataset("show", "long.csv", long=LONG).stderr
    assert "sun,red,3.0,1" in dataset("show", "long.csv", "--kind", "ratings").stdout
    checked = dataset("check", "wide.csv", "--language", "en")
    assert checked.stdout.splitlines()[1:] == ["5,variant,suns,line 4 has sun"]
    assert "3 concepts, 2 traits, 6 ratings" in checked.stderr


def rated(*values):
    return "concept,trait,rating\n" + "\n".join(
        f"{c},{t},{n}" for c in "abc" for t in ("red", "tan") for n in values
    )


@pytest.mark.parametrize(
    ("scale", "codes"),
    [
        ([0, 20, 45, 100], [-99, -2]),
        ([1, 2, 6, 7], [-9, -2]),
        ([1, 2, 3, 4, 5], [8, 9]),
        ([-50, -30, 20, 50], [-99]),
        ([-3, -2, -1, 0, 1, 2, 3], [99]),
        ([0, 1, 2, 3], [-1]),
        ([0, 1], [-1]),
        *(([1, 2, 3, 7], [code]) for code in (-100, -99.99, -5, -2, 100, 1000)),
    ],
)
def test_every_code_is_named_and_no_rating(tmp_path, scale, codes):
    assert read(tmp_path, rated(*scale)).ratings["a"]["red"] == fmean(scale)
    with pytest.raises(InputError) as refused:
        read(tmp_path, rated(*scale, *codes))
    assert f"`missing: {codes}`" in str(refused.value)


def test_ids_join_as_numbers_and_a_shared_beginning_is_no_agreement(tmp_path):
    text = "id,class_id,red,tan\n1.0,obj7,7,1\n2.0,obj8,1,7\n3.0,obj9,1,2"
    objects = tmp_path / "objects.csv"
    objects.write_text("id,class_id,concept\n1,obj1,cherry\n2,obj2,lemon\n3,obj3,lime")
    with pytest.raises(InputError, match="share the columns id and class_id"):
        read(tmp_path, text, join=objects)
    objects.write_text(objects.read_text().replace("class_id", "name"))
    assert read(tmp_path, text, join=objects).ratings["cherry"] == {"red": 7, "tan": 1}
