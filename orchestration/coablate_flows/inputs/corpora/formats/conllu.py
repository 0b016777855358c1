"""CoNLL-U, with its own sentences, tokens, lemmas and trees."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, groupby

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate.plugins import Document, OpenFile, Paragraph, corpus_format
from coablate_flows.inputs.corpora.conversion.trees import SurfaceToken, Word, annotate, collapsed
from coablate_flows.inputs.corpora.limits import MAX_MARKED_UP_BYTES, too_long

_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
_COMMENT = re.compile(r"#\s*(newdoc|text|global\.columns)(?: id)?\s*(?:=(.*)|$)")
# A word, the range of words in a token, or an empty node.
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_HEAD = re.compile("[0-9]{1,9}|_")
_UNSPECIFIED = "_"
_TELLING_LINE = re.compile(
    r"#\s*((sent_id|text|global\.columns)\s*=|newdoc\b)|[0-9]+(-[0-9]+)?(\t[^\t]+){9}$"
)
# A row with a label that spaCy's English models have, and Universal Dependencies has not.
_SPACY_ROW = re.compile(r"\t[0-9]+\t(acomp|attr|pobj|pcomp|prep)\t", re.IGNORECASE)


@dataclass
class _Block:
    """The comments and rows of one sentence."""

    comments: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0
    ends_the_file: bool = False


@corpus_format(
    "conllu",
    first_lines=lambda lines: any(map(_TELLING_LINE.match, lines)),
    endings=(".conllu",),
    # Any of the first lines may tell it, so the formats that the very first tells go before.
    priority=-1,
    stands_alone="CoNLL-U",
    is_annotated=True,
)
def read_conllu(file: OpenFile) -> Iterator[Document]:
    """A treebank in CoNLL-U. `# newdoc` begins a document, and without it the file is one."""
    document = (0, file.name)
    is_spacys = bool(_SPACY_ROW.search(file.head()))

    def document_of(block: _Block) -> tuple[int, str]:
        nonlocal document
        if "newdoc" in block.comments:
            number = document[0] + 1
            document = (number, block.comments["newdoc"] or f"{file.name}:{number}")
        return document

    def sentence_of(block: _Block) -> list[Paragraph]:
        pieces = _sentence(block, file.where, file.counts)
        if not is_spacys and not _SPACY_ROW.search("\n".join(row for _, row in block.rows)):
            return pieces
        file.counts["collapsed_trees"] += 1
        return list(map(collapsed, pieces))

    for (_, id_), blocks in groupby(_blocks(file), document_of):
        yield Document(id_, "", chain.from_iterable(map(sentence_of, blocks)))


def _blocks(file: OpenFile) -> Iterator[_Block]:
    block, number = _Block(), 0
    for number, line in enumerate(file.lines(MAX_MARKED_UP_BYTES), 1):
        block.size += len(line.encode())
        if block.size > MAX_MARKED_UP_BYTES:
            where, mend = f"{file.where}, line {number}", "End each with an empty line"
            raise too_long(where, "the sentence", MAX_MARKED_UP_BYTES, mend)
        line = line.strip().lstrip("\ufeff")
        if comment := _COMMENT.match(line):
            block.comments[comment[1]] = normalize(comment[2] or "")
            if block.comments.get("global.columns", _COLUMNS) != _COLUMNS:
                raise _malformed(file.where, number, f"the columns are not {_COLUMNS}")
        elif line and not line.startswith("#"):
            block.rows.append((number, line))
        elif not line and block.rows:
            yield block
            block = _Block()
    block.ends_the_file = True
    if block.rows:
        yield block
    elif "text" in block.comments:
        raise _malformed(file.where, number, "the last sentence has no words")


def _sentence(block: _Block, where: str, counts: Counter[str]) -> list[Paragraph]:
    tokens: list[SurfaceToken] = []
    words: list[tuple[int, Word]] = []
    last_of_token = 0
    for number, row in block.rows:
        cells = row.split("\t")
        if len(cells) != 10 or not (id_ := _ID.fullmatch(cells[0].strip())):
            raise _malformed(where, number, "this is not a word's ten columns, with tabs between")
        _, form, lemma, part, tag, features, head, label, _, misc = map(str.strip, cells)
        if id_[2] == ".":
            counts["dropped_empty_nodes"] += 1
            continue
        if int(id_[1]) != len(words) + 1:
            raise _malformed(where, number, f"word {len(words) + 1} should come here")
        if len(words) >= last_of_token:
            tokens.append(SurfaceToken(normalize(form), "spaceafter=no" not in misc.lower(), []))
            last_of_token = int(id_[3] or id_[1])
        if id_[2]:
            continue
        if not _HEAD.fullmatch(head):
            raise _malformed(where, number, f"the head {head!r} is not a word's number")
        if lemma in (_UNSPECIFIED, "") and form != _UNSPECIFIED:
            counts["words_without_lemma"] += 1
            lemma = form
        parent = None if head == _UNSPECIFIED else int(head)
        forms = normalize(form), normalize(lemma)
        word = Word(len(words) + 1, *forms, parent, label, part.upper(), tag, features)
        words.append((number, word))
        tokens[-1].words.append(word)
    for number, word in words:
        if (word.head or 0) > len(words):
            raise _malformed(where, number, f"the sentence has no word {word.head} to be the head")
    text, last_line = block.comments.get("text", ""), block.rows[-1][0]
    if last_of_token > len(words) or (block.ends_the_file and _stops_early(tokens, text)):
        raise _malformed(where, last_line, "the sentence lacks its last words")
    return annotate(tokens, text, counts)


def _stops_early(tokens: list[SurfaceToken], text: str) -> bool:
    found, whole = "".join(t.form for t in tokens).replace(" ", ""), text.replace(" ", "")
    return whole.startswith(found) and whole != found


def _malformed(where: str, line: int, problem: str) -> InputError:
    return InputError(
        f"{where}, line {line}: {problem}. Mend the CoNLL-U or, if it is cut short, get it again."
    )
