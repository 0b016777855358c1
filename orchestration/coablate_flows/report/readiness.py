"""What the report says before any finding: that a model has learnt too little to be asked."""

from coablate_flows.report import language_models
from coablate_flows.report.lookup import Lookup

_CONSEQUENCE = "So a lack of findings below says nothing about what the text could teach."


def warnings(lookup: Lookup) -> list[str]:
    family = lookup.design.family
    said = [
        f"The model has learnt too little from {corpus} to be asked. {lack} {_CONSEQUENCE} "
        f"{family.mend}"
        for corpus, lack in lookup.design.unlearnt.items()
    ]
    said += [
        f"The model may have learnt too little from {corpus} to be asked, since it knows none of "
        f"the study's datasets. {_CONSEQUENCE} {family.unproven}"
        for corpus in language_models.unproven(lookup)
    ]
    return said
