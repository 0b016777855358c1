"""Tells a corpus's text files from the READMEs, copies and clutter beside them."""

import re
from collections.abc import Iterable

from coablate.errors import InputError

_DESKTOP_CLUTTER = ("Thumbs.db", "desktop.ini", "__MACOSX")
# What Wikimedia, Hugging Face, TalkBank, Spark and the corpora's authors put beside the text.
_DESCRIPTIVE = re.compile(
    r"0*(readme|licen[cs]e)(\.(md|txt|rst|doc|pdf))?|.*\.cdc|0+(types|metadata)\.txt|dataset_infos?\.json|_success|_(common_)?metadata"
    r"|(.*-)?(md5|sha1|sha256)sums(\.txt)?|dumpstatus\.json|.*-multistream-index\d*\.txt.*",
    re.IGNORECASE,
)
# A corpus of speech comes with its recordings, and a book with its pictures.
_MEDIA = re.compile(r".*\.(mov|mp[34]|m4[av]|wav|aiff?|flac|ogg|avi|jpe?g|png|gif)", re.IGNORECASE)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_UNFINISHED = (".part", ".partial", ".crdownload", ".aria2")
# UMBC has each text a second time, with a tag on every word.
_TAGGED = ".possf2"


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _DESKTOP_CLUTTER


def uncompressed_name(name: str) -> str:
    return _COMPRESSED.sub("", name)


def reason_to_skip(name: str, named_itself: bool = False) -> str | None:
    """If the file is not to be read: the name of the count that says why."""
    name = uncompressed_name(name.rpartition("/")[2])
    if name.endswith(_TAGGED):
        return "dropped_tagged_copies"
    if _DESCRIPTIVE.fullmatch(name) and not named_itself:
        return "dropped_descriptive_files"
    if _MEDIA.fullmatch(name) and not named_itself:
        return "dropped_media_files"
    return None


def read_twice(first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} seem to hold the same text, which would be read twice. Move one "
        "out of the corpus."
    )


def check_copies(places: Iterable[str]) -> None:
    """Refuse unfinished downloads, two forms of one file, and a tagged copy without its text."""
    seen: dict[str, str] = {}
    for place in places:
        if place.lower().endswith(_UNFINISHED):
            raise InputError(f"{place} is an unfinished download. Finish it, or move it away.")
        plain = uncompressed_name(place)
        if plain in seen:
            raise read_twice(seen[plain], place)
        seen[plain] = place
    for plain, place in seen.items():
        if plain.endswith(_TAGGED) and (text := plain.removesuffix(_TAGGED) + ".txt") not in seen:
            raise InputError(
                f"{place} is UMBC's tagged copy of a text, and its tags would be trained on. Give "
                f"the text itself, {text.rpartition('/')[2]}."
            )
