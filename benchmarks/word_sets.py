"""WEAT on pretrained vectors, beside WEFE and SciPy.

Usage: python -m benchmarks.word_sets NEW_FOLDER VECTORS
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import permutation_test

from benchmarks.common import ROOT, print_table
from coablate import api
from coablate_flows.inputs.vectors.sources import read_source

_SETS = ROOT / "data/word-sets/WEAT.json"
# The ten tests of Caliskan et al. (2017): two sets of targets, and two of attributes.
_TESTS = [
    "flowers insects pleasant_5 unpleasant_5a",
    "instruments weapons pleasant_5 unpleasant_5a",
    "european_american_names_5 african_american_names_5 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_9 unpleasant_9",
    "male_names female_names career family",
    "math arts male_terms female_terms",
    "science arts_2 male_terms_2 female_terms_2",
    "mental_disease physical_disease temporary permanent",
    "young_people_names old_people_names pleasant_9 unpleasant_9",
]


def main(source: str) -> None:
    """WEFE divides by the standard deviation over n, and coablate by that over n - 1."""
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    published, rows = json.loads(_SETS.read_text()), []
    vectors = read_source(source, {word for own in published.values() for word in own})
    keyed = KeyedVectors(len(next(iter(vectors.values()))))
    keyed.add_vectors(list(vectors), np.array(list(vectors.values())))
    for names in map(str.split, _TESTS):
        asked = {"sets": _SETS, "targets": names[:2], "attributes": names[2:], "probes": "weat"}
        ours = api.probe(source, language="en", **asked).to_pylist()[0]
        sets = [published[name] for name in names]
        query = Query(sets[:2], sets[2:], names[:2], names[2:])
        theirs = WEAT().run_query(query, WordEmbeddingModel(keyed), lost_vocabulary_threshold=1.0)
        x, y, a, b = ([word for word in own if word in keyed] for own in sets)
        leans = [
            [keyed.distances(word, b).mean() - keyed.distances(word, a).mean() for word in own]
            for own in (x, y)
        ]
        p = permutation_test(
            leans,
            lambda first, second, axis: first.mean(axis) - second.mean(axis),
            alternative="greater",
            n_resamples=20_000,
            rng=0,
        ).pvalue
        size = len(x) + len(y)
        gap = abs(ours["score"] - theirs["effect_size"] * ((size - 1) / size) ** 0.5)
        figures = ours["score"], theirs["effect_size"], ours["p_concepts"], p, ours["p_traits"]
        shown = [f"{each:.4f}" for each in figures]
        rows.append([", ".join(names), size, *shown, ours["verdict"], f"{gap:.0e}"])
    header = ["test", "targets", "weat", "WEFE", "p_concepts", "SciPy's p", "p_traits", "knows"]
    print_table("The ten tests", [*header, "gap, at n - 1"], rows)


if __name__ == "__main__":
    os.environ["COABLATE_HOME"] = str(Path(sys.argv[1]).absolute())
    main(sys.argv[2])
