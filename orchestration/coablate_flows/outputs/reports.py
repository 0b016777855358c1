"""Makes the pages of a folder of results again."""

from pathlib import Path

from coablate_flows.outputs.folder import replace_pages
from coablate_flows.outputs.guard import locked_folder
from coablate_flows.report.of_folder import page_without_text, pages_and_summary
from coablate_flows.report.page import PAGE_WITHOUT_TEXT
from coablate_flows.report.summary import Summary
from coablate_flows.results.checks import read_checked, require_results


def write_report(folder: Path) -> Summary:
    # Taking the lock would make the folder, if its name is mistyped.
    require_results(folder)
    with locked_folder(folder):
        pages, summary = pages_and_summary(read_checked(folder))
        replace_pages(folder, pages)
    return summary


def write_report_without_text(folder: Path) -> Path:
    """The page stands beside the full one, which stays as it is."""
    require_results(folder)
    with locked_folder(folder):
        pages = {PAGE_WITHOUT_TEXT: page_without_text(read_checked(folder))}
        replace_pages(folder, pages, pages.__contains__)
    return folder / PAGE_WITHOUT_TEXT
