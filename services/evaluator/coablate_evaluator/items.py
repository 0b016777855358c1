"""Chooses what each probe is scored on. It sees only the words that all models share."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from coablate.datasets import Pair
from coablate.text import vocabulary_word

FOLDS = 3


class Item(NamedTuple):
    concept: str
    trait: str
    related: bool = True


@dataclass
class Selection:
    """One probe's items. It has none if it is skipped."""

    items: list[Item]
    left_out: list[tuple[Item, str]] = field(default_factory=list)
    skipped_because: str = ""

    def leave_out(self, reason: str, condition: Callable[[Item], bool]) -> None:
        self.left_out += [(item, reason) for item in self.items if condition(item)]
        self.items = [item for item in self.items if not condition(item)]

    def skip(self, reason: str) -> None:
        self.leave_out("the probe is skipped", lambda item: True)
        self.skipped_because = reason

    @property
    def traits(self) -> list[str]:
        return sorted({item.trait for item in self.items})


def select_multiclass(
    pairs: Iterable[Pair], vocabulary: Set[str], drop_self_paired_classes: bool
) -> Selection:
    # Sorted, so that the order of a file's rows cannot change the folds.
    selection = Selection([Item(*pair) for pair in sorted(set(pairs))])
    self_paired = {item.trait for item in selection.items if item.concept == item.trait}
    selection.leave_out("the concept is its own trait", lambda item: item.concept == item.trait)
    if drop_self_paired_classes:
        selection.leave_out(
            "the class has a concept that is its own trait", lambda item: item.trait in self_paired
        )
    labels = Counter(item.concept for item in selection.items)
    selection.leave_out("the concept has several traits", lambda item: labels[item.concept] > 1)
    selection.leave_out(
        "the concept is too rare for a vector",
        lambda item: vocabulary_word(item.concept) not in vocabulary,
    )
    sizes = Counter(item.trait for item in selection.items)
    selection.leave_out(
        f"the class has under {FOLDS} concepts", lambda item: sizes[item.trait] < FOLDS
    )
    if len(selection.traits) < 2:
        selection.skip(f"under 2 classes have {FOLDS} concepts with vectors")
    return selection


def select_binary(
    pairs: list[Pair],
    vocabulary: Set[str],
    drop_self_paired_classes: bool,
    nouns: Set[str],
    seed: int,
) -> Selection:
    selection = select_multiclass(pairs, vocabulary, drop_self_paired_classes)
    if selection.skipped_because:
        return selection
    selection.leave_out(
        "the trait is too rare for a vector",
        lambda item: vocabulary_word(item.trait) not in vocabulary,
    )
    traits, needed = selection.traits, len(selection.items)
    terms = {term for pair in pairs for term in pair}
    # Ranking by a hash keeps the same negatives where two cells' vocabularies differ a little.
    pool = sorted((nouns & vocabulary) - terms, key=lambda noun: draw(seed, "negative", noun))
    if len(traits) < 2:
        selection.skip("under 2 of its traits have vectors")
    elif len(pool) < needed:
        selection.skip(f"it needs {needed} other nouns, and the vocabulary has {len(pool)}")
    else:
        selection.items += [
            Item(noun, traits[draw(seed, "trait", noun) % len(traits)], related=False)
            for noun in pool[:needed]
        ]
    return selection


def draw(seed: int, purpose: str, word: str) -> int:
    """A random number that is the same on every machine."""
    return int.from_bytes(hashlib.sha256(f"{seed} {purpose} {word}".encode()).digest()[:8])
