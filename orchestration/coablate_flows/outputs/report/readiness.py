"""What the report says before any finding: that a model has learnt too little to be asked."""

from coablate_flows.outputs.learning import MEND
from coablate_flows.outputs.report import language_models
from coablate_flows.outputs.report.lookup import Lookup

_CONSEQUENCE = "So a lack of findings below says nothing about what the text could teach."


def warnings(lookup: Lookup) -> list[str]:
    said = [
        f"The model has learnt too little from {corpus} to be asked. {lack} {_CONSEQUENCE} {MEND}"
        for corpus, lack in lookup.results.knowledge.unlearnt.items()
    ]
    if datasets := language_models.unlearnt(lookup):
        said.append(
            f"The model has learnt too little to be asked about: {'; '.join(datasets)}. Even with "
            "the full text, its accuracy is no higher than chance or than word frequencies alone "
            f"give. {_CONSEQUENCE} Use more text, more epochs or a larger model."
        )
    said += [
        f"Nothing shows that the model has learnt enough from {corpus} to be asked, since it knows "
        f"none of the study's relations. {_CONSEQUENCE} Add a dataset that it ought to know, or "
        "use more text, more epochs or a larger model."
        for corpus in language_models.unproven(lookup)
    ]
    return said
