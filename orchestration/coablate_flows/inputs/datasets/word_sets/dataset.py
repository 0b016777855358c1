"""The kind of dataset whose two traits are sets of words, as in Caliskan et al. (2017)."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from coablate.data.pairs import MAX_RATED_CELLS, Pair
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.inputs.datasets.names.columns import typed_in
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.pairs import ProbedDataset, messages
from coablate_flows.inputs.datasets.terms import with_capitals
from coablate_flows.inputs.datasets.word_sets.files import WordSet, read_word_sets
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import column_name


@dataclass(frozen=True, kw_only=True)
class WordSetDataset(ProbedDataset):
    """A dataset of word sets, as for WEAT.

    Its `pairs` have each target word with every word of the set that it should lean towards.
    """

    kind = "sets"
    own_probes = ("weat", "lean")
    effect_probes: ClassVar[Mapping[str, str]] = {
        "margin": "With two sets of target words, a removal is judged by the margin score, which "
        "is each word's lean towards its own set. The effect size of weat would stay the same if "
        "a removal halved every lean."
    }
    wording: ClassVar[Wording] = Wording(
        chance="the target words are shuffled between their two sets",
        shuffled="shuffled target words",
        concepts="target words",
        trait_words="attribute words",
        meeting="a target word meets any attribute word",
        own_meeting="a target word meets a word of the set that it should lean towards",
        variance="taken within the two sets",
        by_category="That the model knows the relation means that the two sets of target words "
        "lean apart on average. A single word may lean the other way.",
        states="A dataset of word sets has target words, which are its concepts, and two sets of "
        "attribute words, which are its traits",
        gives="expects <i>{concept}</i> to lean towards the set <i>{traits}</i>",
        own_trait="a word of that set",
        trait_heading="should lean to",
        below_chance="So the target sets lean the other way round, though the test is one-sided.",
        scores={"weat": "The effect size is {}."},
        lift="the targets' mean lean or, with two sets of them, the first set's minus the "
        "second's. A word's lean is how much nearer it is to the first attribute set than to the "
        "second, by cosine",
        concept_lift="its lean: how much nearer it is to the first attribute set than to the "
        "second, by cosine",
    )

    # A lean is towards the first, and away from the second.
    attributes: tuple[WordSet, WordSet]
    # Each target word with its set's name. A word of no class is paired with both.
    classes: list[Pair]

    @classmethod
    def read(
        cls, path: Path, targets: Sequence[str], attributes: Sequence[str], encoding: str = "utf-8"
    ) -> Self:
        sets, notices = read_word_sets(path, encoding), list[str]()
        chosen = _chosen(path, sets, targets, "targets", notices)
        words = {word for word_set in chosen for word in word_set.words}
        sides = [
            s.named_apart_from(words)
            for s in _chosen(path, sets, attributes, "attributes", notices)
        ]
        require(
            len(sides) == 2 and sides[0].words.keys() != sides[1].words.keys(),
            f"For {path}, `attributes` must name two different sets, such as male_terms and "
            "female_terms. A lean is towards the first, and away from the second.",
        )
        are_sets = column_name(targets[0]) in sets
        require(
            len(chosen) <= 2 or not are_sets,
            f"For {path}, `targets` names {len(chosen)} sets. Name one or two in each dataset.",
        )
        if are_sets and len(chosen) == 2:
            if shared := sorted(chosen[0].words.keys() & chosen[1].words):
                raise InputError(
                    f"{Listing(f'{path}: both target sets have these words', shared).brief(10)}. "
                    "Leave each in one set."
                )
            leans_to = {
                word: [side]
                for word_set, side in zip(chosen, sides, strict=True)
                for word in word_set.words
            }
        else:
            leans_to = dict.fromkeys(words, sides)
        if shared := sorted(sides[0].words.keys() & sides[1].words):
            notices.append(Listing("both attribute sets have these words", shared).brief(10))
        size = len(words) * len(sides[0].words | sides[1].words)
        require(
            size <= MAX_RATED_CELLS,
            f"{path}: the target words and the attribute words make {size:,} pairs, and the limit "
            f"is {MAX_RATED_CELLS:,}. Use smaller sets.",
        )
        return cls(
            pairs=sorted(
                {Pair(c, w) for c in leans_to for side in leans_to[c] for w in side.words}
            ),
            capitals=with_capitals(
                typed for word_set in (*chosen, *sides) for typed in word_set.typed
            ),
            digest=file_digest(path),
            notices=notices,
            attributes=(sides[0], sides[1]),
            classes=sorted(Pair(word, side.name) for word in leans_to for side in leans_to[word]),
        )

    @property
    def _has_classes(self) -> bool:
        """Whether it has two target sets.

        Without two target sets, there is nothing to shuffle, and each word is judged alone.
        """
        return len({concept for concept, _ in self.classes}) == len(self.classes)

    @property
    def raw_spellings(self) -> Mapping[str, str]:
        """The spellings whose capitals count.

        Where every word has a capital, a spreadsheet or a habit has put it there.
        """
        return self.capitals if self.terms - self.capitals.keys() else {}

    @property
    def leading_probes(self) -> list[str]:
        return ["weat" if self._has_classes else "lean"]

    def suits(self, probe: DescribePluginResponse) -> bool:
        return super().suits(probe) and (self._has_classes or "by_word" in probe.offers)

    def as_task(self) -> ProbeTask:
        sets = [word_set.message() for word_set in self.attributes]
        return ProbeTask(pairs=messages(self.classes), sets=sets)

    def trait_words(self, trait: str) -> list[str]:
        return [
            word
            for word_set in self.attributes
            if word_set.name == trait
            for word in word_set.words
        ]

    @property
    def poles(self) -> tuple[str, str]:
        return self.attributes[0].name, self.attributes[1].name


def _strays(chosen: Sequence[WordSet], sets: Mapping[str, WordSet]) -> list[str]:
    """Notices of words that a slip in a set's name has moved into a set of their own."""
    names = [word_set.name for word_set in chosen]
    return [
        f"line {line} has {word!r} in the set {other.name!r}, so {meant!r} lacks it"
        for other in sets.values()
        if len(other.words) == 1 and other not in chosen
        for word, line in other.words.items()
        if line
        for meant in difflib.get_close_matches(other.name, names, 1, 0.8)
    ]


def _chosen(
    path: Path, sets: Mapping[str, WordSet], names: Sequence[str], key: str, notices: list[str]
) -> list[WordSet]:
    """The sets that a key names. If it names none, each of its entries is a single word."""
    require(names, f"For {path}, `{key}` is empty. Name some of its sets: {', '.join(sets)}.")
    unknown = [name for name in names if column_name(name) not in sets]
    if not unknown:
        chosen = [sets[column_name(name)] for name in names]
        notices += _strays(chosen, sets)
        return chosen
    words = [concept_word(normalize(name.lower())) for name in names]
    close = {name: difflib.get_close_matches(column_name(name), sets, 1, 0.8) for name in unknown}
    # Beside a set, or with a set's kind of name, it is far likelier a slip than a word.
    for name in unknown:
        if len(unknown) < len(names) or "_" in name or not any(map(str.isalnum, name)):
            mend = f"Change it to {close[name][0]}" if close[name] else f"It has {', '.join(sets)}"
            raise InputError(f"`{key}` names {name!r}, but {path} has no such set. {mend}.")
    hint = "".join(f". The file has a set {near[0]}" for near in close.values() if near)
    notices.append(f"`{key}` names no set, so it is read as single words: {', '.join(words)}{hint}")
    typed = {word: typed_in(name, word) for word, name in zip(words, names, strict=True)}
    return [WordSet(word, {word: 0}, [(word, spelling)]) for word, spelling in typed.items()]
