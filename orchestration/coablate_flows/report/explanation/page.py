"""An explanation's page."""

from functools import partial

from coablate.plugins.sections import Plot
from coablate_flows.report.browsing import SCRIPTS, browsing_data
from coablate_flows.report.cautions import FOREMOST
from coablate_flows.report.drawing import draw, figure_files
from coablate_flows.report.explanation.browsing import OPPOSES, SUPPORTS, ExplanationBrowser
from coablate_flows.report.explanation.figure import proof_figure
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.explanation.methods import manuscript
from coablate_flows.report.explanation.score import WHOLE
from coablate_flows.report.rendering import render
from coablate_flows.results.explanation import FALSE_DISCOVERY_RATE

# These need no JavaScript. The concordance has the rest.
_SHOWN, _SHOWN_FOR_A_PART = 40, 5


def page_files(findings: Findings) -> dict[str, bytes]:
    figures = {}
    if findings.folder.checks:
        description = f"The predicted fall in the {findings.noun}, and the fall after retraining"
        figures["verification"] = draw(Plot(description, partial(proof_figure, findings.proof)))
    methods = manuscript(findings)
    browser = ExplanationBrowser(findings)
    page = render(
        "explanation.html",
        SCRIPTS,
        browsing=browsing_data(browser.parts(), browser.lists(), findings.folder.has_text),
        findings=findings,
        design=findings.design,
        record=findings.folder.record,
        figures=figures,
        foremost=FOREMOST,
        false_discovery_rate=f"{FALSE_DISCOVERY_RATE:.0%}",
        parts=findings.lists.parts(_SHOWN_FOR_A_PART),
        whole=WHOLE,
        methods=methods,
        strongest={
            SUPPORTS: findings.lists.sentences(1, _SHOWN),
            OPPOSES: findings.lists.sentences(-1, _SHOWN),
        },
    )
    texts = {name: text.encode() for name, text in methods.files().items()}
    return {"report.html": page, **dict(figure_files(figures)), **texts}
