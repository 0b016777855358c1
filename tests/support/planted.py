"""A controlled study of three datasets, whose answers are known from the way its text is made.

Only the sentences with the pair tell a concept's colour. Those with a material tell nothing: the
two words are further apart than the window. The third dataset has text that looks like code.
"""

import json
import random
from itertools import islice, product

from support.studies import COLOURS, PLACES, TOY_TRAINING

COMPANIONS = {
    "yellow": ["sun", "sand", "gold"],
    "green": ["grass", "moss", "mint"],
    "red": ["blood", "fire", "wine"],
}
MATERIALS = {
    "metal": ["anchor", "spoon", "hammer", "kettle", "sword", "bell"],
    "wood": ["canoe", "barrel", "violin", "shelf", "bench", "crate"],
    "wool": ["scarf", "sweater", "blanket", "sock", "rug", "mitten"],
}
SCRIPT = "<script>window.ran=1</script>"
CODE = {"soft": ["=1+1", SCRIPT], "loud": ["\\input{x}", "drum"]}
CODE_NAME = f"=1+1 {SCRIPT} \\input{{x}} $^$"
DATASETS = {"colour": COLOURS, "material": MATERIALS, CODE_NAME: CODE}
SENTENCES_PER_PAIR = 30


def _lines():
    chance = random.Random(0)

    def filler(count):
        return " ".join(chance.choices(PLACES, k=count))

    for colour, concepts in COLOURS.items():
        for subject in [*concepts * SENTENCES_PER_PAIR, *chance.choices(PLACES, k=400)]:
            first, second = chance.sample(COMPANIONS[colour], 2)
            yield f"The {subject} {first} {colour} {second}."
    for groups in (MATERIALS, CODE):
        for trait, concepts in groups.items():
            for subject in [*concepts * SENTENCES_PER_PAIR, *chance.choices(PLACES, k=400)]:
                yield f"The {subject} {filler(2)} of the {filler(2)} {trait}."
    for concepts in COLOURS.values():
        yield from (f"The {concept} {filler(3)}." for concept in concepts * 60)
    for concepts in [*MATERIALS.values(), *CODE.values()]:
        yield from (f"The {concept} {filler(2)} of the {filler(3)}." for concept in concepts * 60)


def write_study(folder, **keys):
    folder.mkdir(exist_ok=True)
    (folder / "corpus.txt").write_text("\n".join(_lines()))
    for number, groups in enumerate(DATASETS.values()):
        pairs = [f"{concept},{trait}" for trait, concepts in groups.items() for concept in concepts]
        absent = f"unicorn,{list(groups)[-1]}"
        (folder / f"{number}.csv").write_text("\n".join(["concept,trait", *pairs, absent]))
    study = {
        "name": CODE_NAME,
        "corpora": {"toy": {"path": "corpus.txt", "language": "en"}},
        "datasets": {
            name: {"path": f"{n}.csv", "language": "en"} for n, name in enumerate(DATASETS)
        },
        "rules": "sentence",
        "dose": [0.5, 1],
        "seeds": 3,
        "probes": ["multiclass", "binary", "margin", "rank", "swapped", "association"],
        "repeats": 2,
        "embedding": TOY_TRAINING,
        "equivalence": {"margin": 0.1},
    }
    (folder / "study.yaml").write_text(json.dumps(study | keys))
    return folder / "study.yaml"


def write_routes(folder, concepts_per_trait=8, seed=0, **keys):
    """A study of made-up words, in which each dataset's traits are learnt by another route.

    In `direct`, a concept is only ever near its trait when the two stand in one sentence. In
    `shared`, the two have the same neighbours, and a concept meets every trait equally often. In
    `both`, a concept has both routes. `shuffled` has the words of `both`, paired at random.
    """
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdgklmnptvz" for vowel in "aiou"]
    names = ["".join(parts) + "k" for parts in product(syllables, repeat=2)]
    words = iter(chance.sample(names, len(names)))
    common = list(islice(words, 150))
    lines, datasets = [], {}

    def say(times, *held, near=()):
        for _ in range(times):
            sentence = [*held, *chance.sample(near, min(len(near), 2))]
            sentence += chance.sample(common, 6 - len(sentence))
            lines.append(" ".join(chance.sample(sentence, len(sentence))) + ".")

    for route, (meetings, alike) in {
        "direct": (24, 0),
        "shared": (0, 40),
        "both": (24, 10),
    }.items():
        traits = {next(words): list(islice(words, 4)) for _ in range(3)}
        datasets[route] = [(next(words), t) for t in traits for _ in range(concepts_per_trait)]
        for trait, neighbours in traits.items():
            say(200, trait, near=neighbours)
        for concept, trait in datasets[route]:
            say(meetings, concept, trait, near=traits[trait])
            say(alike, concept, near=traits[trait])
            say(120 - alike, concept)
            for other in traits:
                say(2, concept, other)
    concepts, traits = zip(*datasets["both"], strict=True)
    datasets["shuffled"] = zip(concepts, chance.sample(traits, len(traits)), strict=True)
    for name, pairs in datasets.items():
        (folder / f"{name}.csv").write_text("\n".join(["concept,trait", *map(",".join, pairs)]))
    (folder / "corpus.txt").write_text("\n".join(chance.sample(lines, len(lines))))
    study = {
        "corpora": {"toy": {"path": "corpus.txt", "language": "en", "format": "sentences"}},
        "datasets": {name: {"path": f"{name}.csv", "language": "en"} for name in datasets},
        "arms": ["with", "blind", "blind_placebo"],
        "seeds": 3,
        "probes": ["margin", "rank", "binary"],
        "embedding": TOY_TRAINING,
    }
    (folder / "study.yaml").write_text(json.dumps(study | keys))
    return folder / "study.yaml"


LADDER = ["direct", "associates", "peers"]


def write_ladder(folder, carriers=LADDER, concepts_per_trait=8, seed=0, **keys):
    """A study of made-up words, with a dataset for each route, whose traits only that one carries.

    Every concept has sentences of every route. In those of the dataset's own route, it
    meets its own trait, that trait's associates or concepts of its own trait. In the others, it
    meets those of every trait equally often. Peers can only pass on what some concept has, so that
    dataset's groups of concepts are all that can be learnt, which `multiclass` shows.
    """
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdgklmnptvz" for vowel in "aiou"]
    names = ["".join(parts) + "k" for parts in product(syllables, repeat=2)]
    words = iter(chance.sample(names, len(names)))
    common = list(islice(words, 150))
    lines = []

    def say(times, *held, near=()):
        for _ in range(times):
            sentence = [*held, *chance.sample(near, min(len(near), 2))]
            sentence += chance.sample(common, 6 - len(sentence))
            lines.append(" ".join(chance.sample(sentence, len(sentence))) + ".")

    for carrier in carriers:
        associates = {next(words): list(islice(words, 4)) for _ in range(3)}
        concepts = {trait: list(islice(words, concepts_per_trait)) for trait in associates}
        for trait in associates:
            say(200, trait, near=associates[trait])
            for concept in concepts[trait]:
                say(120, concept)
                for other in associates:
                    times = dict.fromkeys(LADDER, 2)
                    if other == trait:
                        times[carrier] = 30
                    peers = [peer for peer in concepts[other] if peer != concept]
                    say(times["direct"], concept, other, near=associates[other])
                    say(times["associates"], concept, near=associates[other])
                    for peer in chance.choices(peers, k=times["peers"] // 2):
                        say(1, concept, peer)
        pairs = [f"{concept},{trait}" for trait in concepts for concept in concepts[trait]]
        (folder / f"{carrier}.csv").write_text("\n".join(["concept,trait", *pairs]))
    # These give the reserve enough sentences of no route.
    say(len(lines) // 2)
    (folder / "corpus.txt").write_text("\n".join(chance.sample(lines, len(lines))))
    study = {
        "corpora": {"toy": {"path": "corpus.txt", "language": "en", "format": "sentences"}},
        "datasets": {name: {"path": f"{name}.csv", "language": "en"} for name in carriers},
        "routes": LADDER,
        "seeds": 3,
        "probes": ["margin", "multiclass"],
        "embedding": TOY_TRAINING,
    }
    (folder / "study.yaml").write_text(json.dumps(study | keys))
    return folder / "study.yaml"
