"""A work to cite, with the facts that a list of references and BibTeX need."""

import re
import unicodedata
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# As the last author, it stands for "et al.".
OTHERS = "others"


class Citation(BaseModel):
    """Its fields are those of BibTeX, as plain text."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # A person is "Surname, Given names". Any other name has no comma.
    authors: Annotated[tuple[str, ...], Field(min_length=1)]
    year: int
    title: str
    # An article has a journal, a paper in proceedings a book's title, and a book a publisher.
    journal: str = ""
    booktitle: str = ""
    publisher: str = ""
    edition: str = ""
    volume: str = ""
    number: str = ""
    pages: str = ""
    url: str = ""

    @property
    def surnames(self) -> str:
        """As a sentence names its authors: "Holm", "Pauls and Klein" or "Hu et al."."""
        names = [author.partition(",")[0] for author in self.authors]
        return f"{names[0]} et al." if len(names) > 2 or OTHERS in names else " and ".join(names)

    @property
    def mention(self) -> str:
        return f"{self.surnames} {self.year}"

    @property
    def key(self) -> str:
        """Its name in BibTeX, such as `holm1979simple`."""
        surname = _words(self.authors[0].partition(",")[0])[:1]
        telling = [word for word in _words(self.title) if word not in surname]
        return "".join([*surname, str(self.year), *telling[:1]])

    def __str__(self) -> str:
        *names, last = (" ".join(author.split(", ")[::-1]) for author in self.authors)
        ending = "et al" if last == OTHERS else f"and {last}"
        authors = f"{', '.join(names)} {ending}" if names else last
        volume = f"{self.volume}({self.number})" if self.number else self.volume
        venue = [
            f"{self.journal or self.booktitle} {volume}".strip(),
            self.edition and f"{self.edition} edition",
            self.publisher,
            self.pages,
        ]
        parts = filter(None, [authors, str(self.year), self.title, ", ".join(filter(None, venue))])
        ended = (part if part.endswith((".", "?", "!")) else f"{part}." for part in parts)
        return " ".join([*ended, self.url]).strip()


def _words(text: str) -> list[str]:
    """In lower-case ASCII, without the articles."""
    plain = unicodedata.normalize("NFD", text.lower()).encode("ascii", "ignore").decode()
    return [word for word in re.findall("[a-z0-9]+", plain) if word not in ("a", "an", "the")]
