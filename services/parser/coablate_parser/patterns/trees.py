"""Matches a piece of a dependency tree, in a time that no pattern can make explode.

spaCy's DependencyMatcher tries every combination of words. But each node of a pattern hangs on one
earlier node, so it is enough to strike out the words that lack a partner, upwards and then down.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple


class TreeLink(NamedTuple):
    """How a node stands to an earlier one."""

    # The index of that earlier node.
    anchor: int
    relation: str


class Tree:
    def __init__(self, heads: Sequence[int]) -> None:
        """Take each word's head. The root has its own index as its head."""
        self.heads = heads

    @cached_property
    def ancestors(self) -> list[set[int]]:
        found: list[set[int]] = [set() for _ in self.heads]
        for word, above in enumerate(found):
            while self.heads[word] != word and self.heads[word] not in above:
                word = self.heads[word]
                above.add(word)
        return found

    def phrase(self, head: int, without: Set[int]) -> list[int]:
        """A word and all below it, apart from the phrases of some others."""
        cuts = {word for word in without if head in self.ancestors[word]}
        lines = (above | {word} for word, above in enumerate(self.ancestors))
        return [word for word, line in enumerate(lines) if head in line and cuts.isdisjoint(line)]

    def governs(self, head: int, word: int) -> bool:
        return self.heads[word] == head != word

    def are_siblings(self, first: int, second: int) -> bool:
        # As in spaCy, the root counts as a sibling of its own dependents.
        return self.governs(self.heads[first], second)

    def share_root(self, first: int, second: int) -> bool:
        """Whether two words are in one tree. Stanza may find two sentences in one of ours."""
        return bool({first, *self.ancestors[first]} & {second, *self.ancestors[second]})


# Each takes the tree, the anchor's word and the node's. They are spaCy's REL_OP.
RELATIONS: dict[str, Callable[[Tree, int, int], bool]] = {
    "<": lambda tree, a, b: tree.governs(b, a),
    ">": lambda tree, a, b: tree.governs(a, b),
    "<<": lambda tree, a, b: b in tree.ancestors[a],
    ">>": lambda tree, a, b: a in tree.ancestors[b],
    ".": lambda tree, a, b: b == a + 1 and tree.share_root(a, b),
    ".*": lambda tree, a, b: b > a and tree.share_root(a, b),
    ";": lambda tree, a, b: b == a - 1 and tree.share_root(a, b),
    ";*": lambda tree, a, b: b < a and tree.share_root(a, b),
    "$+": lambda tree, a, b: b == a + 1 and tree.are_siblings(a, b),
    "$-": lambda tree, a, b: b == a - 1 and tree.are_siblings(a, b),
    "$++": lambda tree, a, b: b > a and tree.are_siblings(a, b),
    "$--": lambda tree, a, b: b < a and tree.are_siblings(a, b),
    ">+": lambda tree, a, b: b == a + 1 and tree.governs(a, b),
    ">-": lambda tree, a, b: b == a - 1 and tree.governs(a, b),
    ">++": lambda tree, a, b: b > a and tree.governs(a, b),
    ">--": lambda tree, a, b: b < a and tree.governs(a, b),
    "<+": lambda tree, a, b: b == a + 1 and tree.governs(b, a),
    "<-": lambda tree, a, b: b == a - 1 and tree.governs(b, a),
    "<++": lambda tree, a, b: b > a and tree.governs(b, a),
    "<--": lambda tree, a, b: b < a and tree.governs(b, a),
}


def matched_words(links: Sequence[TreeLink], fitting: Sequence[Set[int]], tree: Tree) -> set[int]:
    """The words that take part in any match.

    `fitting` has, for each node, the words that pass its tests. Each but the first has a link.
    """
    return set().union(*_candidates(links, fitting, tree))


def each_match(
    links: Sequence[TreeLink], fitting: Sequence[Set[int]], tree: Tree
) -> Iterator[tuple[int, ...]]:
    """Each match, as a word for each node. There may be very many, but none is a long search."""
    candidates = [sorted(words) for words in _candidates(links, fitting, tree)]

    def completed(chosen: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(chosen) == len(candidates):
            yield chosen
            return
        anchor, relation = links[len(chosen) - 1]
        for word in candidates[len(chosen)]:
            if RELATIONS[relation](tree, chosen[anchor], word):
                yield from completed((*chosen, word))

    if candidates:
        for word in candidates[0]:
            yield from completed((word,))


def _candidates(
    links: Sequence[TreeLink], fitting: Sequence[Set[int]], tree: Tree
) -> list[Set[int]]:
    """For each node, the words that it has in some match. It is empty if there is none."""
    if not all(fitting):
        return []
    words, nodes = list(fitting), list(enumerate(links, 1))
    for node, (anchor, relation) in reversed(nodes):
        holds = RELATIONS[relation]
        words[anchor] = {a for a in words[anchor] if any(holds(tree, a, b) for b in words[node])}
    if not words[0]:
        return []
    for node, (anchor, relation) in nodes:
        holds = RELATIONS[relation]
        words[node] = {b for b in words[node] if any(holds(tree, a, b) for a in words[anchor])}
    return words
