"""Paragraphs and their references, as plain text, as LaTeX and as BibTeX."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

from coablate.data import works
from coablate.data.citation import Citation
from coablate_flows.report import bibtex, latex
from coablate_flows.results.design import PluginRecord

STEM = "methods/methods"
_NEEDS = r"% Needs \usepackage{natbib}, \usepackage[T1]{fontenc} and \bibliography{methods}."
# A report names a test after its author, and the first such place gets the citation.
_TESTS = {
    "Holm's (?:method|correction)": works.HOLM_1979,
    "Fieller's interval": works.FIELLER_1954,
    "Satterthwaite's degrees of freedom": works.SATTERTHWAITE_1946,
}
# The works that a report's own sentences may mention. A plug-in brings its own.
_MENTIONED = (
    works.ANDERSON_2022,
    works.CHIANG_2020,
    works.DUNNING_1993,
    works.MONTANI_2022,
    works.QI_2020,
    *_TESTS.values(),
)


def software(version: str) -> Citation:
    """Its authors and its year are those of the licence."""
    title = f"coablate, version {version}"
    return Citation(authors=("The coablate authors",), year=2026, title=title)


def cited_by(plugin: PluginRecord) -> Iterator[Citation | str]:
    """Its works, and the references that it gives only as texts."""
    yield from plugin.works
    yield from filter(str.strip, set(plugin.citations).difference(map(str, plugin.works)))


class Manuscript:
    """The methods of a page. The macro `manuscript` shows them, and offers them for copying."""

    def __init__(self, paragraphs: Iterable[str], cited: Iterable[Citation | str]) -> None:
        said = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)
        for name, work in _TESTS.items():
            said = re.sub(name, rf"\g<0> ({work.mention})", said, count=1)
        self.paragraphs = said.split("\n")
        mentioned = (
            work for work in _MENTIONED if _mentions(work.surnames, work.year).search(said)
        )
        # By their keys in BibTeX.
        self.references: dict[str, Citation | str] = {}
        for reference in sorted({*cited, *mentioned}, key=_in_order):
            self.references[self._new_key(reference)] = reference

    def _new_key(self, work: Citation | str) -> str:
        if isinstance(work, Citation) and work.key not in self.references:
            return work.key
        return f"reference{zlib.crc32(str(work).encode()):08x}"

    def files(self) -> dict[str, str]:
        """By path below the folder of results."""
        return {f"{STEM}.txt": self.text(), f"{STEM}.tex": self.latex(), f"{STEM}.bib": self.bib()}

    def text(self) -> str:
        references = map(str, self.references.values())
        return "\n\n".join([*self.paragraphs, "References", *references]) + "\n"

    def latex(self) -> str:
        source = "\n\n".join(map(latex.escape, self.paragraphs))
        by_mention, uncited = defaultdict(list), list(self.references)
        for key, work in self.references.items():
            if isinstance(work, Citation):
                by_mention[latex.escape(work.surnames), work.year].append(key)
        for (surnames, year), keys in by_mention.items():
            source, count = _with_commands(source, surnames, year, ",".join(keys))
            if count:
                uncited = [key for key in uncited if key not in keys]
        lines = [_NEEDS, *latex.stand_ins(source + self.bib()), source]
        if uncited:
            lines.append(rf"\nocite{{{','.join(uncited)}}}")
        return "\n".join(lines) + "\n"

    def bib(self) -> str:
        return "\n".join(bibtex.entry(key, work) for key, work in self.references.items())


def _in_order(work: Citation | str) -> tuple[str, str]:
    return work.lower() if isinstance(work, str) else work.key, str(work)


def _mentions(surnames: str, year: int) -> re.Pattern[str]:
    """As in "(Holm 1979)", in "Holm (1979)", or bare."""
    names = re.escape(surnames)
    return re.compile(
        rf"(?P<citep>\({names} {year}\))"
        rf"|(?<!\w)(?:(?P<citet>{names} \({year}\))|(?P<citealp>{names} {year}\b))"
    )


def _with_commands(source: str, surnames: str, year: int, keys: str) -> tuple[str, int]:
    return _mentions(surnames, year).subn(lambda found: rf"\{found.lastgroup}{{{keys}}}", source)
