"""Recognises a published dataset by its file's digest, so that the report can cite it.

A name or a layout proves nothing, since a user's own file may have the same.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from coablate.data import works
from coablate.data.citation import Citation

# scripts/published_digests.py writes it, with the first digits of each file's SHA-256.
DIGESTS, DIGITS = Path(__file__).with_name("sources.json"), 16


class DatasetSource(NamedTuple):
    # It ends "The dataset came from".
    phrase: str
    citations: tuple[Citation, ...]


SOURCES = {
    "blimp": DatasetSource("BLiMP", (works.WARSTADT_2020,)),
    "coda": DatasetSource("the colour ratings of CoDa", (works.PAIK_2021,)),
    "cslb": DatasetSource(
        "the trait datasets built on the CSLB norms", (works.ANDERSON_2022, works.DEVEREUX_2014)
    ),
    "mcrae": DatasetSource(
        "the trait datasets built on the McRae norms", (works.ANDERSON_2022, works.MCRAE_2005)
    ),
    "semeval": DatasetSource("SemEval-2018 Task 10", (works.KREBS_2018,)),
    "syntaxgym": DatasetSource("the suites of SyntaxGym", (works.HU_2020,)),
    "weat": DatasetSource("the word lists of the WEAT", (works.CALISKAN_2017,)),
    "zorro": DatasetSource("Zorro", (works.HUEBNER_2021,)),
}


@cache
def _by_digest() -> dict[str, DatasetSource]:
    listed = json.loads(DIGESTS.read_bytes())
    return {digest: SOURCES[name] for name, digests in listed.items() for digest in digests.split()}


def source_of(digest: str) -> DatasetSource | None:
    return _by_digest().get(digest[:DIGITS])
