"""Transcripts of children's talk: who speaks, and to a child of what age."""

import pytest

from support.corpora import read, refused, tar, write


def transcript(age, corpus="demo"):
    return f"""@UTF8
@Begin
@Participants:\tCHI Child , MOT Mother ,
\tURS Investigator , SIS Sister , BIG Sister
@ID:\teng|{corpus}|CHI|{age}||||Child|||
@ID:\teng|{corpus}|BIG|19;||||Sister|||
*MOT:\tthe banana is yellow .
%mor:\tdet|the n|banana
*CHI:\tnana too .
*URS:\tyes .
*SIS:\tmine !
*BIG:\tshare it .
@End
"""


@pytest.fixture
def childes(tmp_path):
    files = {
        "Demo/0metadata.cdc": "@UTF8\nTitle:\tA corpus",
        "Demo/media/a.mov": b"\0\0\2\1moov",
        "Demo/a.cha": transcript("2;5.31"),
        "Demo/b.cha": transcript("2;6."),
        "Other/c.cha": transcript("", "other"),
    }
    return write(tmp_path / "childes.tar.xz", tar(files))


def test_all_speak_by_default_and_the_childs_share_is_given(childes):
    found = read(childes, speakers="all")
    assert len(found.texts) == 15
    assert "children speak 20% of the transcripts' words" in " ".join(found.notices)
    assert [dict(each.fields) for each in read(childes, with_fields=True).documents] == [
        {"corpus": "demo", "age_months": 29},
        {"corpus": "demo", "age_months": 30},
        {"corpus": "other"},
    ]


@pytest.mark.parametrize(
    ("speakers", "texts"),
    [
        ("Adults", ["the banana is yellow.", "yes.", "share it."]),
        (["Mother", "Target Child"], ["the banana is yellow.", "nana too."]),
        (["URS", "sister"], ["yes.", "mine!", "share it."]),
    ],
)
def test_speakers_and_a_condition_choose_the_text(childes, speakers, texts):
    found = read(childes, speakers=speakers, where={"age_months": {"below": 30}})
    assert (found.texts, found.counts["dropped_by_where"]) == (texts, 2)
    assert "1 of the 3 documents have no `age_months`" in " ".join(found.notices)


def test_a_speaker_who_never_speaks_is_refused(childes, tmp_path):
    assert "has mothr, but nobody" in refused(childes, speakers=["mothr", "sister"])
    assert "no transcripts" in refused(write(tmp_path / "a.txt", "Figs fell."), speakers="adults")
    assert "No document has the field 'age'" in refused(childes, where={"age": 2})


def test_babylms_files_have_a_document_for_each_header(tmp_path):
    files = {
        "childes.train": "*MOT:\tgo on.\n= = = childes/CHILDES_NA/Demo/Kid/020100.cha = = =\n"
        "*MOT:\tit is [points] red.\n[holds it]\n*CHI:\txxx red.\n",
        "gutenberg.train": "it ended.\n= = = PG12 = = =\nIt began.\n",
        "open_subtitles.train": "Run!\n",
        "switchboard.train": "A:\tWell, yes.\nB:\tUh-huh.\n",
    }
    for name, text in files.items():
        write(tmp_path / "babylm" / name, text)
    found = read(tmp_path / "babylm", speakers="adults", with_fields=True)
    assert [[each.text for each in own.paragraphs] for own in found.documents] == [
        *(["go on."], ["it is red."], ["it ended."], ["It began."]),
        *(["Run!"], ["Well, yes.", "Uh-huh."]),
    ]
    assert found.documents[1].fields == {"corpus": "Demo", "age_months": 25}
    assert "red." in read(tmp_path / "babylm").texts


def test_each_transcript_of_a_joined_file_has_its_own_fields(tmp_path):
    text = transcript("1;6.") + transcript("5;0.", "other")
    found = read(write(tmp_path / "a.cha", text), with_fields=True).documents
    assert [(document.id, document.fields) for document in found] == [
        ("a.cha", {"corpus": "demo", "age_months": 18}),
        ("a.cha:2", {"corpus": "other", "age_months": 60}),
    ]


def test_an_excerpt_of_babylm_is_told_its_format(tmp_path):
    path = write(tmp_path / "childes.txt", "*MOT:\tlook.\n[points at it]\n*CHI:\tnana.")
    assert refused(path).endswith("give the format `babylm`.")
    assert read(path, format="babylm").texts == ["look.", "nana."]
