import bz2
import json
import re
import textwrap

import pytest

from coablate.data import tables
from coablate.store.steps import Work
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.shards import Source, write_shards
from support.calls import refusal
from support.corpora import write

WIKI = """\
<doc id="7" url="?curid=7" title="R&amp;D "labs"">
R&amp;D "labs"

R&amp;D costs formula_1 a year.<br>Write &amp;lt; for a=1&copy=2.
</dl>
</doc>
<doc id="8" url="?curid=8" title="Empty">
Empty

</doc>
"""


@pytest.fixture
def read(artifacts, tmp_path):
    def read(*paths, format="auto", shard_words=10**6):
        work = Work(artifacts, tmp_path, lambda share: None)
        write_shards(
            Source.find(Corpus(path=list(paths), language="en", format=format)), shard_words, work
        )
        shards = [
            artifacts.read_table(digest, tables.TEXT)
            for name, digest in work.files.items()
            if name.startswith("text/")
        ]
        return [row for shard in shards for row in shard.to_pylist()], work

    return read


def texts(result):
    return [row["text"] for row in result[0]]


@pytest.mark.parametrize("suffix", ["txt", "gz", "bz2", "xz", "zst"])
def test_plain_text_compressed_or_not(read, tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", "\ufeffOne  an\u0303o.\r\n \r\nTwo.\rThree.")
    assert texts(read(path)) == ["One año.", "Two.", "Three."]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_truncated_archive_is_never_taken_for_a_whole_one(read, tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", "\n".join(map(str, range(100_000))))
    path.write_bytes(path.read_bytes()[:-20])
    assert f"Cannot read {path}" in refusal(read, path)[1]


def test_a_folder_is_read_in_order_once_and_without_hidden_files(read, tmp_path):
    for name in ("z.txt", "b/a.txt", "a.txt", ".DS_Store", ".git/config"):
        write(tmp_path / name, name)
    assert texts(read(tmp_path, tmp_path / "a.txt")) == ["a.txt", "b/a.txt", "z.txt"]


def test_two_forms_of_one_file_are_refused(read, tmp_path):
    write(tmp_path / "a.txt", "Text.")
    write(tmp_path / "a.txt.gz", "Text.")
    assert "read twice" in refusal(read, tmp_path)[1]


def test_wikiextractors_leftovers_are_dropped_and_counted(read, tmp_path):
    [row], work = read(write(tmp_path / "wiki_00", WIKI))
    assert (row["document"], row["text"]) == ("7", "R&D costs a year. Write &lt; for a=1&copy=2.")
    assert {name: count for name, count in work.counts.items() if "dropped" in name} == {
        "dropped_repeated_titles": 2,
        "dropped_placeholders": 1,
        "dropped_tags": 2,
        "dropped_empty_documents": 1,
    }


def test_wikiextractors_leftover_tables_templates_and_links_are_dropped(read, tmp_path):
    lines = [
        '! colspan="12" | Forwards',
        "|ISSN=",
        "{{#if:|a|b}}{{",
        "[[File:A.jpg|thumb|A fig]]",
        "!Kung is spoken in [[Namibia]] and [[Angola (country)|Angola]].",
        "It had 289 pubs as of 2009[ [update]].}} Few are left.",
    ]
    result = read(write(tmp_path / "wiki_00", "\n".join(["<doc>", *lines, "</doc>"])))
    assert texts(result) == [
        "!Kung is spoken in Namibia and Angola.",
        "It had 289 pubs as of 2009. Few are left.",
    ]
    assert result[1].counts["dropped_lines_of_markup"] == 3


def test_real_wikiextractor_output_old_and_new(read, data):
    old, new = (
        data / "wikipedia-en/AA/wiki_00.bz2",
        data / "formats/wikiextractor_doc_newer_wiki_00",
    )
    for path, raw in [(old, bz2.decompress(old.read_bytes())), (new, new.read_bytes())]:
        rows, work = read(path)
        documents = work.counts["documents"] + work.counts["dropped_empty_documents"]
        assert documents == work.counts["dropped_repeated_titles"] == raw.count(b"</doc>")
        assert not any(re.search(r"<doc|formula_|colspan|]]", row["text"]) for row in rows)


def test_wrapped_lines_are_joined_unless_the_format_is_text(read, tmp_path):
    paragraph = " ".join(f"The banana that we bought at market {n} was ripe." for n in range(20))
    path = write(tmp_path / "book.txt", "\n\n".join([textwrap.fill(paragraph)] * 2))
    assert "so they are joined" in read(path)[1].notices[0]
    assert texts(read(path)) == texts(read(path, format="wrapped")) == [paragraph] * 2
    assert texts(read(path, format="text")) == textwrap.wrap(paragraph) * 2
    assert not read(
        write(path, "\n".join(paragraph.replace("banana", f"fig {n}") for n in range(9)))
    )[1].notices


def test_wrapped_text_mends_the_words_that_a_line_end_breaks(read, tmp_path):
    mended = {
        "The ba-\nnana is yellow.": "The banana is yellow.",
        "The ba\u00ad\nnana is yel- \r\n  low.": "The banana is yellow.",
        "a well-\nknown sun-\nflower": "a well-known sunflower",
        "a yellow-\ngreen T-\nshirt": "a yellow-green T-shirt",
        "anti-\nAmerican in the mid-\n1990s": "anti-American in the mid-1990s",
        "pre-\nand post-war -\nor not": "pre- and post-war - or not",
        "plá-\ntanos ama-\nrillos y man-\nzanas": "plátanos amarillos y manzanas",
    }
    text = "\n\n".join(mended)
    for name, content in [("a.txt", text), ("a.jsonl", json.dumps({"text": text}))]:
        path = write(tmp_path / name, content)
        assert texts(read(path, format="wrapped")) == list(mended.values())


def test_shard_size_changes_no_row(read, tmp_path):
    path = write(tmp_path / "a.txt", "some words on a line\n" * 3000)
    (whole, one), (pieces, many) = read(path), read(path, shard_words=1)
    assert whole == pieces
    assert (len(one.files), len(many.files)) == (1, 8)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "The corpus is empty"),
        (" \n\n", "The corpus is empty"),
        ("bien\naño".encode("latin-1"), "line 2 is not UTF-8"),
        ("text".encode("utf-16-le"), "line 1 is not UTF-8"),
        (WIKI.removesuffix("</doc>\n"), "line 7: this <doc> has no </doc>"),
        (WIKI.replace("</doc>", "", 1), "line 1: this <doc> has no </doc>"),
        (WIKI + "stray", "line 11: text outside"),
        ("<!DOCTYPE html>\n<p>A banana.", "XML or HTML, but no MediaWiki dump"),
        ("<?xml version='1.0'?>\n<TEI/>", "XML or HTML, but no MediaWiki dump"),
        ("%PDF-1.4\n", "is a PDF file"),
        (b"PK\x03\x04\x14", "damaged or cut short"),
    ],
)
def test_bad_files_are_named_with_the_cause(read, tmp_path, content, cause):
    status, message = refusal(read, write(tmp_path / "bad.txt", content))
    assert status == "INVALID_ARGUMENT"
    assert cause in message
    assert "bad.txt" in message
