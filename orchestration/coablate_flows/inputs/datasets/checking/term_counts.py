"""Counts a dataset's terms in a corpus."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc


def count_terms(
    texts: Iterable[pa.Array], terms: Iterable[str], any_case: bool = True
) -> Counter[str]:
    """Count each term in its own form, because only that form gives it a vector."""
    # With a space of its own on each side, one mention never hides the next.
    spaced = partial(pc.replace_substring_regex, pattern=r"[^\pL\pN\pM]+", replacement="  ")
    keys = {term: spaced(pa.scalar(term)).as_py().strip() for term in terms}
    words = pa.array(sorted({word for key in keys.values() for word in key.split()}), pa.string())
    phrases = {key for key in keys.values() if " " in key}
    if not keys:
        return Counter()
    counts: Counter[str] = Counter()
    for text in texts:
        folded = pc.utf8_lower(text) if any_case else text
        lines = spaced(pc.binary_join_element_wise("", folded, "", " "))
        tokens = pc.list_flatten(pc.ascii_split_whitespace(lines))
        here = Counter(tokens.filter(pc.is_in(tokens, words)).to_pylist())
        counts += here
        for phrase in phrases:
            if all(word in here for word in phrase.split()):
                counts[phrase] += pc.sum(pc.count_substring(lines, f" {phrase} ")).as_py()
    return Counter({term: counts[key] for term, key in keys.items()})
