"""Finds the other spellings that a corpus uses for a dataset's terms: `gray` for `grey`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.pairs import Pair
from coablate.nlp.languages import Language
from coablate.nlp.models import find_wordnet
from coablate_flows.inputs.datasets.checking.lexicon import synsets
from coablate_flows.inputs.datasets.checking.spelling import without_accents
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.name import Names

# Letters that alternate in English. `$` marks the word's end. WordNet decides whether the result
# is the same word, as `color` is for `colour` and `for` is not for `four`.
_ALTERNATIONS = (
    "our/or re$/er$ re/er ae/e oe/e is/iz ys/yz ce$/se$ ue$/$ mme$/m$ tte$/t$ ll/l ou/o ey/ay "
    "ey$/y$ ie$/y$ y/i ph/f c/k s/z gh/g ough/ow ugh/ que/k cqu/ck ium$/um$ xe$/x$ dge/dg ea/a "
    "tt/t pp/p ss/s rr/r nn/n mm/m cc/c gg/g kh/k ah$/a$ sch/sh x/ct"
)
# Irregular spellings, and the commonest, which are thus found without WordNet too.
_LISTED = {
    "en": "grey/gray colour/color fibre/fiber aluminium/aluminum doughnut/donut tyre/tire "
    "aeroplane/airplane jewellery/jewelry moustache/mustache pyjama/pajama plough/plow "
    "mould/mold axe/ax gaol/jail sulphur/sulfur yoghurt/yogurt/yogourt cosy/cozy "
    "chilli/chili ketchup/catsup barbecue/barbeque disc/disk "
    "liquorice/licorice ukulele/ukelele centre/center metre/meter theatre/theater "
    "programme/program blond/blonde kebab/kabob/kebob tsar/czar/tzar speciality/specialty "
    "manoeuvre/maneuver artefact/artifact pretence/pretense savoury/savory "
    "wagon/waggon caftan/kaftan eyrie/aerie bannister/banister cantaloupe/cantaloup",
    "es": "yogur/yogurt whisky/güisqui cebra/zebra cinc/zinc quiosco/kiosco/kiosko "
    "biquini/bikini armónica/harmónica arpa/harpa oscuro/obscuro transparente/trasparente "
    "hierba/yerba hiedra/yedra vídeo/video chófer/chofer pijama/piyama cacahuete/cacahuate "
    "fútbol/futbol béisbol/beisbol cóctel/coctel frijol/fríjol/fréjol sustancia/substancia "
    "mexicano/mejicano bistec/bisté carné/carnet chalé/chalet",
}
# A less common spelling is named from this share of the term's own count, and this many uses.
_FAIR_SHARE = 0.25
_FEWEST_USES = 3


class OtherSpelling(NamedTuple):
    term: str
    own_uses: int
    spelling: str
    uses: int

    def __str__(self) -> str:
        return f"{self.spelling!r} ({self.uses:,}) beside {self.term!r} ({self.own_uses:,})"


def other_spellings(
    pairs: Collection[Pair],
    language: Language,
    texts: Iterable[pa.Array],
    names: Names | None = None,
) -> list[OtherSpelling]:
    """The terms' spellings that the texts use often and are no aliases yet, the commonest first.

    Without candidates, no text is read.
    """
    known = set(pairs)
    spellings = _beside_aliases({term for pair in known for term in pair}, language, names or {})
    # A dataset may give a pair in both spellings.
    candidates = {
        (term, other)
        for pair in known
        for role, term in pair._asdict().items()
        for other in spellings[term]
        if pair._replace(**{role: other}) not in known
    }
    if not candidates:
        return []
    counts = _count(texts, {word for both in candidates for word in both})
    found = [
        OtherSpelling(term, counts[term], other, counts[other])
        for term, other in sorted(candidates)
        if counts[other] > counts[term]
        or counts[other] >= max(_FEWEST_USES, _FAIR_SHARE * counts[term])
    ]
    return sorted(found, key=lambda spelling: -spelling.uses)


def with_spellings(dataset: LoadedDataset, language: Language) -> LoadedDataset:
    """The dataset, with its terms' other spellings counting as mentions of them."""
    terms = dataset.terms | {word for _, word in dataset.synonyms}
    if terms and language.wordnet_code == "eng":
        # Without it, fewer would be matched on this machine than on another.
        find_wordnet()
    found = _beside_aliases(terms, language, dataset.names)
    return replace(dataset, spellings={term: others for term, others in found.items() if others})


def _beside_aliases(
    terms: Collection[str], language: Language, names: Names
) -> dict[str, set[str]]:
    """Each term's other spellings that the dataset does not list itself."""
    spellings = spellings_of(terms, language)
    for term in spellings.keys() & names.keys():
        name = names[term]
        # `Tyre` is not spelt `tire`.
        if name.main.is_case_sensitive and name.main.has_capital:
            spellings[term] = set()
        spellings[term] -= {alias.text for alias in name.aliases}
    return spellings


def spellings_of(terms: Collection[str], language: Language) -> dict[str, set[str]]:
    """Each term's other spellings, which differ from it in one word."""
    words = {word for term in terms for word in re.findall(r"\w+", term)}
    stems = words | {word.removesuffix("s") for word in words}
    others: dict[str, set[str]] = {stem: set() for stem in stems}
    for group in (entry.split("/") for entry in _LISTED.get(language.code, "").split()):
        for stem in stems.intersection(group):
            others[stem].update(group)
    if language.wordnet_code == "eng":
        respelt = {stem: set(_respellings(stem)) for stem in stems}
        senses = synsets(stems.union(*respelt.values()))
        for stem in stems:
            others[stem] |= {
                other for other in respelt[stem] if _are_alike(senses[stem], senses[other])
            }
            others[stem].add(without_accents(stem))
    for word in words:
        if word.endswith("s"):
            others[word] |= {f"{other}s" for other in others[word[:-1]]}
    return {
        term: {
            term[: word.start()] + other + term[word.end() :]
            for word in re.finditer(r"\w+", term)
            for other in others[word[0]]
        }
        - {term}
        for term in terms
    }


def _are_alike(one: dict[str, list[str]], other: dict[str, list[str]]) -> bool:
    """Whether each word has the other's commonest sense, as the part of speech that it mostly is.

    `timbre` lacks that of `timber`, and `matt` that of the noun `mat`.
    """

    def has_commonest(senses: dict[str, list[str]], rival: dict[str, list[str]]) -> bool:
        part = max(senses, key=lambda tag: len(senses[tag]))
        return senses[part][0] in rival.get(part, ())

    return bool(one and other) and has_commonest(one, other) and has_commonest(other, one)


def _respellings(word: str) -> Iterator[str]:
    marked = f"{word}$"
    for one, other in (entry.split("/") for entry in _ALTERNATIONS.split()):
        for old, new in ((one, other), (other, one)):
            if not old:
                continue
            for match in re.finditer(re.escape(old), marked):
                yield (marked[: match.start()] + new + marked[match.end() :]).removesuffix("$")


def _count(texts: Iterable[pa.Array], words: Collection[str]) -> Counter[str]:
    """Count the spellings. Within a sentence a capital marks a name, such as Gray, which is not."""
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    whole_word = re.compile(rf"\b(?:{either})\b")
    counts: Counter[str] = Counter()
    for text in texts:
        sentences = pc.list_flatten(pc.split_pattern(text, ". "))
        # Arrow's search is far faster than Python's.
        likely = pc.match_substring_regex(sentences, either, ignore_case=True)
        for sentence in sentences.filter(likely).to_pylist():
            counts.update(whole_word.findall(sentence[:1].lower() + sentence[1:]))
    return counts
