"""Makes the pages of a folder of results again."""

from pathlib import Path

from coablate_flows.outputs.folder import replace_pages
from coablate_flows.outputs.guard import locked_folder
from coablate_flows.report.of_folder import pages_and_summary
from coablate_flows.report.summary import Summary
from coablate_flows.results.checks import read_checked, require_results


def write_report(folder: Path) -> Summary:
    # Taking the lock would make the folder, if its name is mistyped.
    require_results(folder)
    with locked_folder(folder):
        pages, summary = pages_and_summary(read_checked(folder))
        replace_pages(folder, pages)
    return summary
