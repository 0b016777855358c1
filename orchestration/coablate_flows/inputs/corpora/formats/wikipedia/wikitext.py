"""Extracts the prose of a wiki page from its markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from coablate.data.text import normalize, unescape
from coablate_flows.inputs.corpora.formats.wikipedia.templates import shown_by
from coablate_flows.inputs.corpora.formats.wikipedia.wikitags import without_tags
from coablate_flows.inputs.corpora.limits import MAX_NESTING, too_deep

# Every wiki also takes the English names.
_UNSHOWN_LINKS = {"category", "file", "image", "media", "imagen"}
_OTHER_LANGUAGE = re.compile(r"([a-z]{2,3}(-[a-z]+)*|simple):")
_SISTER_WIKI = re.compile(r"^(wikt|wiktionary|wikisource|wikiquote|commons|[wsq]):", re.IGNORECASE)
_MEDIA_FILE = re.compile(r"[^:]+:.*\.(jpe?g|png|svg|gif|tiff?|og[agv]|webm)$", re.IGNORECASE)
# Sections that list sources and links, in English and Spanish.
_APPENDIX = re.compile(
    r"((foot)?notes|references|citations|sources|bibliography)( and \w+)?|see also|further reading"
    r"|external links?|works cited|(notas|referencias|bibliografía)( y \w+)?|véase también"
    r"|enlaces externos",
    re.IGNORECASE,
)
# These may head prose instead: a river has sources, and a scale has notes.
_MAY_BE_PROSE = re.compile(r"(sources|notes|notas)( (and|y) \w+)?|\w+ (and|y) \w+", re.IGNORECASE)
_CITATION = re.compile(
    r"\bISBN\b|\bpp?\. ?[0-9]|\([0-9]{4}\)[.,:]|^[\w'-]+, [A-Z]\w*[.,]|^This article\b"
)
_YEAR = re.compile(r"\b[12][0-9]{3}\b")

_BRACKETS = re.compile(r"\{\{|\}\}|\[\[|\]\]")
_UNCLOSED_WEB_LINK = re.compile(r"\[(?=(?:\w+:)?//[^][\n]*(?:\[(?!\[)|$))", re.MULTILINE)
_HEADING = re.compile(r"(={1,6})(.+)\1$")
_SWITCH = re.compile(r"__[A-ZÁÉÍÓÚ_]+__|^-{4,}", re.MULTILINE)
# A sentence may begin with `!Kung`.
_TABLE_ROW = re.compile(r"\||\{ \||!(?!\w[^|=]*\.$)")
_BOOK_IN_A_LIST = re.compile(r"[*#:].*\bISBN\b")
_LIST_MARKS = "*#:; "
_LEFTOVER = re.compile(r"\{\{|\}\}|\[\[|\]\]|\{ \||\|\}|\|\||&lt;/?ref\b|^==|==$")
# What is left where templates stood: `Paris ( ; ) is` and `Paris (; born 1900) , who`.
_HOLLOW = re.compile(r" \([ ,;:]*+\)|(?<=\()[ ,;:]++|^[,;.] | (?=[,;.)](?: |$))")


class Wikitext:
    def __init__(self, where: str, unshown_namespaces: Iterable[str], counts: Counter[str]) -> None:
        self._where = where
        self._unshown = _UNSHOWN_LINKS | {name.lower() for name in unshown_namespaces if name}
        self._counts = counts

    def paragraphs(self, source: str) -> Iterator[str]:
        """The page's paragraphs, among which are its headings and the items of its lists."""
        source = _SWITCH.sub("", without_tags(source, self._counts))
        self._check_nesting(source)
        # Indented, headings and lists are left to `_lines`. The parser crashes on a long heading.
        source = " " + _UNCLOSED_WEB_LINK.sub("", source).replace("\n", "\n ")
        shown = self._shown(mwparserfromhell.parse(source, skip_style_tags=True))
        for runs_on, group in groupby(self._lines(shown), key=lambda line: line[1]):
            lines = [line for line, _ in group]
            for block in [" ".join(lines)] if runs_on else lines:
                if _LEFTOVER.search(block):
                    self._counts["dropped_paragraphs_with_broken_markup"] += 1
                elif any(map(str.isalnum, paragraph := normalize(unescape(block)))):
                    yield normalize(_HOLLOW.sub("", paragraph))

    def _check_nesting(self, source: str) -> None:
        """Refuse deeply nested brackets, with which the parser's time grows steeply."""
        depths = {"{": 0, "[": 0}
        for pair in _BRACKETS.findall(source):
            kind = "{" if pair in ("{{", "}}") else "["
            depths[kind] = max(depths[kind] + (1 if pair[0] == kind else -1), 0)
            if depths[kind] > MAX_NESTING:
                raise too_deep(self._where)

    def _lines(self, text: str) -> Iterator[tuple[str, bool]]:
        """Each line, with whether it is running text, where a line break is only a space."""
        appendix_level, may_list_books = 0, False
        lines = [line.strip() for line in text.split("\n")]
        for number, line in enumerate(lines):
            if heading := _HEADING.match(line):
                level, line = len(heading[1]), heading[2].strip("= ")
                if level <= appendix_level or not appendix_level:
                    may_list_books = bool(_APPENDIX.fullmatch(line))
                    may_be_prose = may_list_books and _MAY_BE_PROSE.fullmatch(line)
                    is_prose = may_be_prose and _has_prose(lines, number + 1, level)
                    appendix_level = level if may_list_books and not is_prose else 0
                    self._counts["dropped_reference_sections"] += bool(appendix_level)
            if appendix_level:
                line = ""
            elif _TABLE_ROW.match(line):
                self._counts["dropped_table_rows"] += 1
                line = ""
            elif _BOOK_IN_A_LIST.match(line) or (
                may_list_books and line.startswith(("*", "#")) and _YEAR.search(line)
            ):
                self._counts["dropped_listed_references"] += 1
                line = ""
            item = line.lstrip(_LIST_MARKS)
            yield item, bool(line) and item == line and not heading

    def _shown(self, code: Any) -> str:
        return "".join(map(self._node, code.nodes))

    def _node(self, node: Any) -> str:
        if isinstance(node, nodes.Template):
            return self._template(node)
        if isinstance(node, nodes.Wikilink):
            return self._link(node)
        if isinstance(node, nodes.ExternalLink):
            return self._shown(node.title) if node.title else ""
        if isinstance(node, nodes.Argument):
            return ""
        return str(node)

    def _link(self, link: Any) -> str:
        target = self._shown(link.title).strip()
        prefix, colon, _ = target.partition(":")
        if (colon and prefix.strip().lower() in self._unshown) or _MEDIA_FILE.match(target):
            return ""
        if link.text:
            return self._shown(link.text)
        return "" if _OTHER_LANGUAGE.match(target) else _SISTER_WIKI.sub("", target.lstrip(":"))

    def _template(self, template: Any) -> str:
        if not (shown := shown_by(str(template.name))):
            # A space, because it may be all that stands between two words.
            return " "
        return shown(
            {param.name.strip(): self._shown(param.value).strip() for param in template.params}
        )


def _has_prose(lines: list[str], start: int, level: int) -> bool:
    """Whether the section from that line on has a sentence that is no list item or citation."""
    for line in map(lines.__getitem__, range(start, len(lines))):
        if (heading := _HEADING.match(line)) and len(heading[1]) <= level:
            break
        words = line.split()
        is_sentence = line[:1].isalnum() and line.rstrip('"”)').endswith((".", "!", "?"))
        in_lower_case = sum(word[0].islower() for word in words)
        if is_sentence and 2 * in_lower_case >= max(len(words), 4) and not _CITATION.search(line):
            return True
    return False
