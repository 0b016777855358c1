"""A study's design as plain data, for reports on results that are made to order."""

from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.results import design

SETTINGS = design.StudySettings(
    name="study",
    protocol="controlled",
    seeds=5,
    split_seed=None,
    splits_differ=True,
    reserve=0.2,
    dose=[1],
    replacement=["random"],
    second_order=[0],
    view="tokens",
    parser="spacy",
    repeats=5,
    equivalence={},
    published=[],
    paper_probe="multiclass",
    max_shortfall=0.2,
)


def plugin(name):
    texts = {"name": name, "description": f"It is {name}.", "method": "", "caution": ""}
    return design.PluginRecord(**texts, citations=[], needs=[], offers=[], precedence=0, decimals=4)


MARGIN = design.MeasureRecord(
    about=plugin("margin"),
    is_probe=True,
    phrase="the margin score",
    title="margin",
    concept_score="margin",
    intervals="The intervals were over items and seeds.",
)
PAIRS = design.DatasetRecord(
    kind="pairs",
    wording=design.DatasetWording(**Wording()._asdict()),
    measures=[MARGIN],
    effect_probes={},
    caution="",
    clustering="",
    has_spellings=False,
    has_synonyms=False,
    axes={},
    sets={},
)


def intervention(name, kind, arms, **texts):
    """Its main contrast sets the last arm against the second."""
    pairs = [(arms[0], arm) for arm in arms[1:]] + [(arm, arms[1]) for arm in arms[2:]]
    contrasts = [design.ContrastRecord(name=f"{a}-{b}", first=a, second=b) for a, b in pairs]
    return design.InterventionRecord(
        name=name,
        kind=kind,
        arms=arms,
        contrasts=contrasts,
        main_contrast=contrasts[-1].name,
        **{"verb": "takes out", "phrase": "some sentences"} | texts,
    )


def study_design(datasets=("colour",), interventions=(), relations=(), cautions=(), **settings):
    corpus = design.CorpusRecord(
        language="en", documents="", speakers=[], format=None, training="It was paired."
    )
    return design.StudyRecord(
        study=SETTINGS.model_copy(update=settings),
        corpora={"toy": corpus},
        datasets=dict.fromkeys(datasets, PAIRS),
        interventions=interventions,
        relations=relations,
        engine=plugin("paired"),
        family=design.FamilyWording(models="Word embeddings", mend="Use more text."),
        cautions=cautions,
        unlearnt={},
    )
