"""Well-known formats that are not read, so that none of them passes for prose."""

import re
from collections.abc import Callable
from typing import NamedTuple

_Test = Callable[[list[str]], object]


class Unread(NamedTuple):
    name: str
    # It gets a file's first lines, stripped and without the empty ones.
    test: _Test
    mend: str


def _begins(pattern: str) -> _Test:
    compiled = re.compile(pattern)
    return lambda lines: compiled.match("\n".join(lines[:5]))


def _mostly(pattern: str, share: float = 0.8) -> _Test:
    matches = re.compile(pattern).fullmatch
    return lambda lines: sum(bool(matches(line)) for line in lines) >= max(share * len(lines), 3)


_in_chunks = _mostly(r"\S+(\s+\S+){0,3}\s+(O|[BIESLU]-[A-Z][\w-]*)")


def is_conll(lines: list[str]) -> bool:
    """Whether lines have the columns of CoNLL 2000 to 2003, which end in `B-` or `O`."""
    filled = [line for line in lines if line]
    return any(line.startswith("-DOCSTART-") for line in filled[:1]) or bool(_in_chunks(filled))


def _is_mail(lines: list[str]) -> bool:
    names = {line.partition(": ")[0].lower() for line in lines[:60]}
    if re.match(r"From \S.* [A-Z][a-z]{2},? .*\d\d:\d\d.* \d{4}", lines[0]):
        return not names.isdisjoint(["from", "subject", "date"])
    technical = ["message-id", "mime-version", "received", "newsgroups", "nntp-posting-host"]
    return bool(re.match(r"[\w-]+: ", lines[0])) and "from" in names and bool(names & {*technical})


_TO_SRT = "Convert them to SRT, as `ffmpeg -i FILE out.srt` does"
_TO_TEXT = "Convert it to plain text, as `pandoc -t plain --wrap=none FILE` does"

UNREAD = [
    Unread(
        "in the columns of CoNLL-2003",
        is_conll,
        "Give the format `vertical`, which reads the words and leaves the tags",
    ),
    Unread(
        "in the columns of CoNLL-X or a later CoNLL task",
        _mostly(
            r"[0-9]+(\s+\S+){3,}\s+[0-9]+\s+[A-Za-z][\w:-]*(\s+(_|[0-9]+|Y|[A-Z][\w-]*))*\s+_|[0-9]+(\t[^\t]+){4,}"
        ),
        "Convert it to CoNLL-U's ten columns with tabs between, or give the format `vertical` to "
        "read the words alone",
    ),
    Unread(
        "in the brackets of the Penn Treebank",
        _begins(
            r"(\*x\*.*\n)*(\*x\*|\(\s*(\(\s*)?([A-Z][A-Z0-9=$-]*|[0-4])\s*\([A-Z0-9][^\s()]*[\s(])"
        ),
        "Write each tree's words on a line, as NLTK's `Tree.leaves` gives them, or convert the "
        "trees to CoNLL-U",
    ),
    Unread("subtitles in ASS or SSA", _begins(r"(?i)\[Script Info\]|Dialogue: \S+,\d:"), _TO_SRT),
    Unread("subtitles in SBV", _begins(r"(\d+:\d\d:\d\d\.\d+,?){2}\n|\[INFORMATION\]"), _TO_SRT),
    Unread("subtitles in MicroDVD", _begins(r"\{\d+\}\{\d*\}"), _TO_SRT),
    Unread("subtitles in SAMI", _begins(r"(?i)<sami>"), _TO_SRT),
    Unread("lyrics in LRC", _mostly(r"\[\d\d:\d\d\.\d+\].*", 0.5), _TO_SRT),
    Unread(
        "a Praat TextGrid",
        _begins(r'(File type = )?"ooTextFile'),
        "Write the labels of its tier of utterances to a text file, one a line",
    ),
    Unread(
        "e-mail with its headers (mbox or EML)",
        _is_mail,
        "Write the messages' bodies to text files, as Python's `mailbox` and `email` give them",
    ),
    Unread("LaTeX", _begins(r"(%.*\n)*\\documentclass\b"), _TO_TEXT),
    Unread(
        "a bibliography in BibTeX or RIS",
        _begins(r"@[A-Za-z]+\{[^\s,]+,|TY  - [A-Z]+\n"),
        "Write its titles or abstracts to a text file, one a line",
    ),
    Unread(
        "a dump of an SQL database",
        _begins(r"-- (MySQL|MariaDB) dump|--\n-- PostgreSQL|(CREATE|DROP) TABLE |INSERT INTO "),
        "Export the column of texts as JSON lines",
    ),
    Unread(
        "an n-gram model in ARPA's format",
        _begins(r"\\data\\\nngram "),
        "Give the text that it was trained on",
    ),
    Unread(
        "a table of word vectors",
        _mostly(r"\S+( -?\d+\.\d+(e-?\d+)?){3,}( \S*)?"),
        "Give the text that they were trained on",
    ),
    Unread(
        "a list of words or n-grams with their counts",
        _mostly(r"([0-9]+\t)?[^\t]{1,80}(\t[0-9][0-9.,]*)+", 0.95),
        "Give the text that they were counted in",
    ),
    Unread(
        "a table with tabs between its columns",
        _mostly(r"[^\t]+(\t[^\t]+){2,}", 0.95),
        "Keep the column of texts, as `cut -f 3 FILE` does for the third",
    ),
    Unread(
        "lemmas with a letter for their part of speech, such as `banana-n`",
        _mostly(r"(\S+-[a-z] +){2,}\S+", 0.6),
        r"Take the letters off, as `sed -E 's/-[a-z]( |$)/\1/g' FILE` does",
    ),
    Unread(
        "SGML with a tag on every word, as in the British National Corpus",
        _mostly(r".*<w [^<>]+>[^<>]+(</w>\s*)?<w .*", 0.3),
        "Take the tags out, as `sed 's/<[^>]*>//g' FILE` does",
    ),
    Unread(
        "XML or SGML",
        _mostly(r"</?[A-Za-z][^<>]*>(.*</\w+>)?", 0.5),
        "Convert it to plain text",
    ),
]
