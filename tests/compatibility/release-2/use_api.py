"""A program written against the second release's `coablate.api`. Do not update it."""

import json

from coablate import api

results = api.run("inputs/vectors.yaml", "out/vectors")
explained = api.explain("inputs/vectors.yaml", "out/explained", concept="lemon", verify=False)
sets = {
    "flowers": ["rose", "tulip"],
    "insects": ["ant", "wasp"],
    "good": ["love", "peace"],
    "bad": ["filth", "grief"],
}
[probed] = api.probe(
    "inputs/vectors.txt",
    sets=sets,
    targets=["flowers", "insects"],
    attributes=["good", "bad"],
    language="en",
).to_pylist()
knowledge = results.frame("knowledge")
found = {
    "questions": list(knowledge["question"]),
    "every answer has a p": bool(knowledge.dropna(subset="verdict")["p"].between(0, 1).all()),
    "removals": results.removals.select(["rule", "matched", "removed", "residual"]).to_pylist(),
    "arms": sorted(set(results.arms["arm"].to_pylist())),
    "contrasts": results.effects["contrast"].to_pylist(),
    "has the figure": "knowledge" in results.figures,
    "explained": [explained.influence.num_rows, explained.provenance["explain"]["concept"]],
    "kinds": explained.kinds.select(["kind", "sentences"]).to_pylist(),
    "fields": sorted(set(explained.fields["field"].to_pylist())),
    "probed": [probed["probe"], probed["question"], round(probed["score"], 4), probed["p"] <= 1],
}
print(json.dumps(found))
