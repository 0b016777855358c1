"""Reads the scores that Anderson & Camacho-Collados published, for a study's comparisons."""

import re
from pathlib import Path

from coablate.errors import require
from coablate_flows.design.experiment import SCORES, Treatment
from coablate_flows.inputs.sheets import SheetLayout, read_sheet
from coablate_flows.study.design import design_of
from coablate_flows.study.keys import Study

# By treatment, probe and arm.
PublishedScores = dict[tuple[Treatment, str, str], float]

_ROLES = ("corpus", "dataset", "language", "relation_type", "extraction_method", "data_type")
# The paper reports these as accuracies, whatever the column's name.
_LAYOUT = SheetLayout(
    {role: (role,) for role in _ROLES} | {"score": ("f1_score", "score", "accuracy")}
)
_TRAIT_TYPES = {
    "color": "colour",
    "component": "components",
    "material": "materials",
    "size-and-shape": "size-shape",
}


def _plain(name: str, language: str) -> str:
    """`Wee-Wiki-en` is the paper's `WeeWiki`."""
    return "".join(word for word in re.split(r"[\W_]+", name.lower()) if word != language)


def _read(path: Path) -> dict[tuple[str, ...], float]:
    sheet = read_sheet(path, _LAYOUT)
    scores: dict[tuple[str, ...], float] = {}
    for line, cells in sheet.rows:
        corpus, norms, language, relation, rule, arm = (cells[role] for role in _ROLES)
        trait_type = relation.removesuffix("-attributes")
        dataset = f"{norms.removesuffix('-single')}-{_TRAIT_TYPES.get(trait_type, trait_type)}"
        key = (language, _plain(corpus, language), _plain(dataset, language), rule, arm)
        if not re.fullmatch(r"0([.,]\d+)?|1([.,]0+)?", cells["score"]):
            raise sheet.error(line, f"the score is {cells['score']!r}. Give a number from 0 to 1")
        if key in scores:
            raise sheet.error(line, "an earlier row has this comparison and arm. Delete one")
        scores[key] = float(cells["score"].replace(",", "."))
    return scores


def read_published(study: Study) -> PublishedScores:
    found: PublishedScores = {}
    for probe, path in study.published.items():
        scores = _read(path)
        for treatment in design_of(study).measured_by(SCORES):
            corpus, dataset, rule = treatment.group
            language, dataset = (
                study.corpora[corpus].language,
                study.datasets[dataset].name or dataset,
            )
            key = (language, _plain(corpus, language), _plain(dataset, language), rule)
            arms = {(treatment, probe, arm): scores.get((*key, arm)) for arm in ("with", "without")}
            if not treatment.labels and None not in arms.values():
                found |= {place: score or 0 for place, score in arms.items()}
        require(
            any(scored_by == probe for _, scored_by, _ in found),
            f"{path} has no comparison of this study. Name the corpora umbc, wiki, wee-wiki or "
            "es1b, with or without `-en` or `-es`, and the datasets as the published ones are.",
        )
    return found
