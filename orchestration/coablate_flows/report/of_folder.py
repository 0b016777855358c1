"""The pages and the summary of either kind of folder."""

from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.explanation.terminal import summarize_explanation
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.page import PAGE, report_files
from coablate_flows.report.summary import Summary, summarize
from coablate_flows.results.explanation import ExplanationFolder
from coablate_flows.results.study import StudyFolder
from coablate_flows.results.without_text import without_text


def pages_and_summary(folder: StudyFolder | ExplanationFolder) -> tuple[dict[str, bytes], Summary]:
    if isinstance(folder, StudyFolder):
        lookup = Lookup(folder)
        return report_files(lookup), summarize(lookup)
    # It loads matplotlib, which a run that is refused or sent to the stack does not need.
    from coablate_flows.report.explanation.page import page_files

    findings = Findings(folder)
    return page_files(findings), summarize_explanation(findings)


def page_without_text(folder: StudyFolder | ExplanationFolder) -> bytes:
    pages, _ = pages_and_summary(without_text(folder))
    return pages[PAGE]
