"""Links to the page's views. An address such as `#concept=lemon&dataset=colour` names a view."""

from collections.abc import Mapping
from typing import Self
from urllib.parse import quote, urlencode

Address = Mapping[str, str]


def href(address: Address) -> str:
    return f"#{urlencode(address, quote_via=quote)}"


class Link(str):
    """A name or a number that opens a view. Anywhere but on the page it is plain text.

    The first key that names a kind of view, such as `concept`, decides what opens. The others
    narrow it.
    """

    address: Address

    def __new__(cls, text: object, /, **address: object) -> Self:
        link = super().__new__(cls, text)
        link.address = {key: str(value) for key, value in address.items()}
        return link

    @property
    def href(self) -> str:
        return href(self.address)

    def worded(self, text: str) -> "Link":
        """The same link with another text."""
        return Link(text, **self.address)


def address_in(relation: tuple[str, str], /, **subject: str) -> Address:
    """The address of a subject, such as `concept="lemon"`, in one corpus and dataset."""
    return {**subject, "dataset": relation[1], "corpus": relation[0]}


def link_in(relation: tuple[str, str], text: object, /, **subject: str) -> Link:
    return Link(text, **address_in(relation, **subject))


def trait_link(relation: tuple[str, str], traits: str) -> str:
    """A concept's traits, as the tables join them with `|`. A single one is a link."""
    if not traits or "|" in traits:
        return traits.replace("|", ", ")
    return link_in(relation, traits, trait=traits)
