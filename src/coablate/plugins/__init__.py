"""What a lab needs to write a plug-in: see docs/plugins.md."""

from coablate.data.citation import Citation
from coablate.data.text_table import Table
from coablate.plugins.engines import (
    Influence,
    LanguageModel,
    Model,
    Snapshot,
    Training,
    TrainingText,
    checkpoint_shares,
    engine,
)
from coablate.plugins.families import model_family
from coablate.plugins.formats import Annotation, Document, OpenFile, Paragraph, corpus_format
from coablate.plugins.interventions import CorpusSentence, rewriting_edit, selecting_edit
from coablate.plugins.probes import Candidates, Score, Selection, WordModel, probe
from coablate.plugins.registry import Options
from coablate.plugins.routes import Partner, RouteTerms, route
from coablate.plugins.rules import Hit, rule
from coablate.plugins.sections import Plot, StudyResults, report_section
from coablate.plugins.sentence_models import SentenceModel

__all__ = [
    "Annotation",
    "Candidates",
    "Citation",
    "CorpusSentence",
    "Document",
    "Hit",
    "Influence",
    "LanguageModel",
    "Model",
    "OpenFile",
    "Options",
    "Paragraph",
    "Partner",
    "Plot",
    "RouteTerms",
    "Score",
    "Selection",
    "SentenceModel",
    "Snapshot",
    "StudyResults",
    "Table",
    "Training",
    "TrainingText",
    "WordModel",
    "checkpoint_shares",
    "corpus_format",
    "engine",
    "model_family",
    "probe",
    "report_section",
    "rewriting_edit",
    "route",
    "rule",
    "selecting_edit",
]
