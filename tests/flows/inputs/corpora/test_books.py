"""Books as they are distributed: wrapped, zipped, and with Project Gutenberg's licence."""

import textwrap
import zipfile

import pytest

from support.corpora import json_lines, read, refused, write

STORY = ["The banana that lay on the old kitchen table was yellow and ripe.", "It fell."]
HEADER = "The Project Gutenberg eBook of Fruit\n\nYou may copy it.\n\n"
LICENCE = "\nSection 1. General terms of use.\n\nDonations are welcome.\n"
MARKERS = [
    ("*** START OF THE PROJECT GUTENBERG EBOOK FIG ***", "*** END OF THE PROJECT GUTENBERG EBOOK"),
    (
        "***START OF THIS PROJECT GUTENBERG EBOOK A TITLE THAT\nGOES ON***",
        "End of Project Gutenberg's Fig\n\n***END OF THIS PROJECT GUTENBERG EBOOK***",
    ),
    (
        "*** START OF THE COPYRIGHTED PROJECT GUTENBERG EBOOK FIG ***",
        "*** END OF THE COPYRIGHTED PROJECT GUTENBERG EBOOK FIG ***",
    ),
    ("*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*END*", "End of the Project Gutenberg Etext"),
]


def book(start, end, width=45):
    body = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in STORY)
    return f"{HEADER}{start}\n\n{body}\n\n{end}\n{LICENCE}"


@pytest.mark.parametrize("markers", MARKERS)
def test_only_the_text_between_the_markers_is_read(tmp_path, markers):
    text = book(*markers)
    assert read(write(tmp_path / "a.txt", "\ufeff" + text.replace("\n", "\r\n"))).texts == STORY
    assert read(write(tmp_path / "b.txt", text * 2), format="wrapped").texts == STORY * 2
    assert read(write(tmp_path / "c.jsonl", json_lines([{"text": text}]))).texts == STORY


def test_text_that_only_mentions_gutenberg_or_goes_on_after_a_licence_stays(tmp_path):
    lines = ["Gutenberg printed it.", "Project Gutenberg has a copy.", "So it goes."]
    assert read(write(tmp_path / "a.txt", "\n".join(lines))).texts == lines
    more = [f"Sentence {n} is another corpus's." for n in range(5000)]
    text = "It began.\n" + book(*MARKERS[0], width=99) + "\n".join(more)
    texts = read(write(tmp_path / "b.txt", text)).texts
    assert (texts[:3], texts[-5000:]) == (["It began.", *STORY], more)


@pytest.mark.parametrize(
    "lines",
    [
        [f"the banana number {n} that lay on the table was yellow" for n in range(30)],
        [f"the banana number {n} that lay on the table was yellow ." for n in range(30)],
        [f"A Headline With The Number {n} And No Full Stop" for n in range(30)],
        ["Mr. Brown bought a banana at the market", *["the lime in her bag was rather green"] * 4],
        ["It was long. " * 40 + "So.", "", *["and the verse goes on without any end"] * 6],
    ],
)
def test_lines_that_are_not_wrapped_stay_apart(tmp_path, lines):
    assert read(write(tmp_path / "a.txt", "\n".join(lines))).texts == list(filter(None, lines))


@pytest.mark.parametrize("format", ["auto", "text", "sentences"])
@pytest.mark.parametrize(
    "licence",
    [LICENCE, "This eBook is for the use of anyone.\nA.\nB.\nC.\nHear about new eBooks.\n"],
)
def test_other_text_round_a_book_stays(tmp_path, format, licence):
    before = ["Emma met Gutenberg.", "End of Project Gutenberg funding was announced.", "So."]
    start, end = MARKERS[0]
    lines = [*before, "Title: Fig", start, "It fell.", end, licence, "Mine."]
    found = read(write(tmp_path / "a.txt", "\n".join(lines)), format=format)
    assert found.texts == [*before, "It fell.", "Mine."]


GERMAN = """Als Gregor Samsa eines Morgens erwachte, fand er sich in seinem
Bett zu einem Tier verwandelt. Er lag auf seinem panzerartig harten
Rücken und sah, wenn er den Kopf ein wenig hob, seinen gewölbten
Bauch, auf dessen Höhe sich die Decke kaum noch hielt. Seine vielen
Beine flimmerten ihm hilflos vor den Augen."""


def test_german_and_double_spaced_lines_are_joined(tmp_path):
    assert read(write(tmp_path / "a.txt", GERMAN)).texts == [GERMAN.replace("\n", " ")]
    paragraphs = [" ".join(STORY * 3)] * 70
    text = "\n\n".join(textwrap.fill(paragraph, 50) for paragraph in paragraphs)
    assert read(write(tmp_path / "b.txt", text.replace("\n", "\n\n"))).texts == paragraphs


def test_the_childrens_books_are_read_as_wrapped(data):
    found = read(data / "childrens-books")
    assert found.counts["unwrapped_documents"] == found.counts["documents"] == 71
    assert any("by her sister on the bank, and of having" in text for text in found.texts)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def test_a_zip_is_read_as_its_folder_is(tmp_path):
    files = {"b/2.txt": "Figs fell.", "b/1.txt": "It rained.", "b/cover.jpg": b"\xff\xd8\0"}
    found = read(zipped(tmp_path / "a.zip", files | {"__MACOSX/._1.txt": b"\0", "b/README": "x"}))
    assert found.texts == ["It rained.", "Figs fell."]
    assert found.dropped == {"media_files": 1, "descriptive_files": 1}
    assert "Office or EPUB" in refused(zipped(tmp_path / "a.docx", {"[Content_Types].xml": "<a/>"}))
