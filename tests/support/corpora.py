"""Writes corpora in each format, without the product's help, and reads them with it."""

import io
import json
import tarfile
from collections import Counter
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from support.calls import refusal


class Read(NamedTuple):
    # Each with its paragraphs in a list.
    documents: list
    counts: Counter
    notices: list

    @property
    def texts(self):
        return [paragraph.text for each in self.documents for paragraph in each.paragraphs]

    @property
    def titles(self):
        return [each.title for each in self.documents]

    @property
    def dropped(self):
        return {k.removeprefix("dropped_"): n for k, n in self.counts.items() if "dropped" in k}


def corpus(*paths, **keys):
    return Corpus(path=list(paths), **{"language": "en"} | keys)


def read(*paths, with_fields=False, **keys):
    counts = Counter()
    reader = CorpusReader(Source.find(corpus(*paths, **keys)), counts, with_fields)
    documents = [each._replace(paragraphs=list(each.paragraphs)) for each in reader.documents()]
    return Read(documents, +counts, reader.notices())


def refused(*paths, **keys):
    status, message = refusal(lambda: read(*paths, **keys))
    assert status == "INVALID_ARGUMENT"
    return message


def write(path, content):
    """Compressed as the name's ending says."""
    path.parent.mkdir(exist_ok=True, parents=True)
    with xopen(path, "wb", threads=0) as file:
        file.write(content if isinstance(content, bytes) else content.encode())
    return path


def tar(files):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as writer:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content := text if isinstance(text, bytes) else text.encode())
            writer.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def json_lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def parquet(records, **options):
    pq.write_table(pa.Table.from_pylist(records), file := io.BytesIO(), **options)
    return file.getvalue()


def page(title, *revisions, id_=1, ns=0, more=""):
    texts = "".join(f"<revision><id>9</id><text>{escape(t)}</text></revision>" for t in revisions)
    return f"<page><title>{escape(title)}</title><ns>{ns}</ns><id>{id_}</id>{more}{texts}</page>\n"


def dump(*pages):
    names = '<namespace key="0"/><namespace key="1">Talk</namespace>'
    names += '<namespace key="14">Categoría</namespace>'
    return (
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n'
        f"<siteinfo><namespaces>{names}</namespaces></siteinfo>\n{''.join(pages)}</mediawiki>\n"
    )


def conllu(*rows):
    """One sentence, from rows of `ID FORM LEMMA HEAD` and optionally MISC."""
    lines = []
    for row in rows:
        id_, form, lemma, head, misc = [*row.split(" "), "_"][:5] if row[0] != "#" else [""] * 5
        cells = [id_, form, lemma, "X", "_", "_", head, "dep", "_", misc]
        lines.append("\t".join(cells) if id_ else row)
    return "\n".join(lines) + "\n\n"


def in_every_format(articles):
    """By file name, the content that holds these titles' paragraphs."""
    numbered = [(str(n), title, lines) for n, (title, lines) in enumerate(articles.items(), 1)]
    records = [{"id": n, "title": t, "text": "\n\n".join(lines)} for n, t, lines in numbered]
    extracted = [(n, t, escape("\n".join([t, "", *lines]))) for n, t, lines in numbered]
    return {
        "plain.txt": "".join(record["text"] + "\n" for record in records),
        "records.jsonl": json_lines(records),
        "records.parquet": parquet(records, row_group_size=1000),
        "dump.xml": dump(*(page(r["title"], r["text"], id_=r["id"]) for r in records)),
        "wiki_doc": "".join(
            f'<doc id="{n}" url="?curid={n}" title={quoteattr(t)}>\n{text}\n</doc>\n'
            for n, t, text in extracted
        ),
        "wiki_json": json_lines(
            {"id": n, "url": f"?curid={n}", "title": t, "text": text} for n, t, text in extracted
        ),
    }
