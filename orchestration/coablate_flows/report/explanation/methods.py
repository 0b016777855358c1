"""An explanation's methods: paragraphs that could stand in a paper, and the works they cite."""

from collections.abc import Iterator

from coablate.data import works
from coablate.data.citation import Citation
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.manuscript import Manuscript, cited_by, software
from coablate_flows.report.prose import counted
from coablate_flows.results.explanation import FALSE_DISCOVERY_RATE, LEAST_SEEDS


def manuscript(findings: Findings) -> Manuscript:
    design, version = findings.design, findings.folder.record["versions"]["coablate"]
    cited: list[Citation | str] = [software(version), works.HARA_2019, *design.dataset_works]
    cited += (work for plugin in design.plugins for work in cited_by(plugin))
    paragraphs = [
        [*_models(findings)],
        [*_influences(findings)],
        [*_retraining(findings), f"The analysis used coablate {version}."],
    ]
    return Manuscript((" ".join(filter(None, said)) for said in paragraphs), cited)


def _models(findings: Findings) -> Iterator[str]:
    design, drawn = findings.design, ""
    if design.drawn_words:
        drawn = f"one draw of up to {design.drawn_words:,} words from "
    yield design.training
    yield (
        f"We trained under {counted(len(design.seeds), 'seed')}, always on the same "
        f"{1 - design.reserve:.1%} of {drawn}the corpus."
    )
    yield findings.what()
    yield design.lift.meaning
    if design.dataset_source:
        mentions = "; ".join(work.mention for work in design.dataset_works)
        yield f"We took {design.dataset} from {design.dataset_source} ({mentions})."


def _influences(findings: Findings) -> Iterator[str]:
    wording, seeds = findings.design.wording, len(findings.design.seeds)
    averaged = ", and averaged over the seeds" if seeds > 1 else ""
    yield (
        f"Each sentence was given a weight on {wording.weighted}. Its influence is the derivative "
        f"of the {findings.noun} with respect to that weight, found by going backwards through "
        f"{wording.span} ({works.HARA_2019.mention}){averaged}."
    )
    yield wording.smoothness
    if wording.is_discounted:
        yield (
            "For the expected influence, each mean was reduced by its squared standard error "
            "divided by the mean, but not past 0. All were then scaled to what each seed gave the "
            "sentences that the other seeds found strongest."
        )
    if seeds >= LEAST_SEEDS and findings.design.may_be_reliable:
        yield (
            "Reliable sentences were found by comparing the seeds' agreement with that under "
            "flipped signs, among sentences of like size of influence, at a false discovery rate "
            f"of {FALSE_DISCOVERY_RATE:.0%}."
        )


def _retraining(findings: Findings) -> Iterator[str]:
    if findings.folder.checks:
        yield (
            "To test the ranking, we trained again without its top sentences and without as many "
            "random ones, under a seed that had no part in the ranking."
        )
    if findings.folder.control:
        yield "We did the same for a decoy, with its own top sentences."
        yield findings.design.about_decoy
    if findings.folder.groups:
        yield "Large groups of sentences were measured by training again without them."
