"""The methods' sentences on the corpora, on what counted as a mention, and on the training."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from coablate_flows.report.lookup import Lookup
from coablate_flows.report.manuscript import software
from coablate_flows.report.prose import continued, counted, listed

Record = Mapping[str, Any]
_VIEWS = {
    "raw": "the sentences as written",
    "tokens": "lower-cased tokens without punctuation",
    "lemmas": "lemmas without punctuation",
}


def plain_corpora(record: Record) -> list[str]:
    """The corpora that came without sentences, lemmas and trees of their own."""
    corpora = record["corpora"].items()
    return [name for name, corpus in corpora if "annotated_sentences" not in corpus["counts"]]


def _searches_for_terms(lookup: Lookup) -> bool:
    has_placebo_of_concepts = lookup.removal_rows("concepts") and lookup.selections
    return bool(lookup.results.blind_removed or lookup.has_rules or has_placebo_of_concepts)


def corpora(lookup: Lookup, record: Record) -> Iterator[str]:
    study, versions = lookup.study, record["versions"]
    version = versions["coablate"]
    sizes = (f"{n} ({counted(c['counts']['words'], 'word')})" for n, c in record["corpora"].items())
    yield (
        f"We ran coablate {version} ({software(version).mention}), which builds on Anderson and "
        f"Camacho-Collados (2022), under its {study.protocol} protocol, on {listed(sizes)}."
    )
    anew = ", anew for each seed" if study.splits_differ else ""
    for name, corpus in lookup.design.corpora.items():
        if corpus.documents:
            yield f"Of {name}, we took only {corpus.documents}."
        if speakers := corpus.speakers:
            yield f"In {name}, we kept only the speech of these speakers: {listed(speakers)}."
        if corpus.draw:
            yield (
                f"From {name}, we drew whole documents at random{anew}, with "
                f"{lookup.size(name):,} words on average."
            )
    for name, corpus in lookup.design.corpora.items():
        if about := corpus.format:
            yield f"The corpus {name} was read in the format {about.name}. {about.description}"
            yield from filter(None, [about.method])
    plain = plain_corpora(record)
    if plain:
        is_tagged = {"tag", "lemmatize"} & record["stages"].keys()
        done = "split into sentences and lemmatised" if is_tagged else "split into sentences"
        yield f"The text was {done} with spaCy {versions['spacy']} (Montani et al. 2022)."
    if treebanks := [name for name in record["corpora"] if name not in plain]:
        yield f"For {listed(treebanks)}, the sentences, lemmas and trees were the CoNLL-U files'."
    yield (
        f"We set a random {study.reserve * 100:g}% of the sentences aside as a reserve{anew}, and "
        "call the rest the full text."
    )


def mentions(lookup: Lookup, record: Record) -> Iterator[str]:
    datasets = lookup.datasets
    if _searches_for_terms(lookup):
        forms = ["its lemma", "its plural"]
        if any(dataset.has_spellings for dataset in datasets.values()):
            forms.append("its other regular spellings")
        yield f"A term of a dataset was matched by {listed(['its form', *forms])}."
        if with_synonyms := [name for name, dataset in datasets.items() if dataset.has_synonyms]:
            yield (
                f"In {listed(with_synonyms)}, the synonyms that a trait's label lists counted as "
                "that trait."
            )
    aliases = lookup.design.family.aliases
    if aliases and any("trained_as" in dataset for dataset in record["datasets"].values()):
        yield aliases


def training(lookup: Lookup) -> Iterator[str]:
    study = lookup.study
    seeds = "with one seed" if study.seeds == 1 else f"under each of {study.seeds} seeds"
    yield f"One model was trained on each version of the text {seeds}, on {_VIEWS[study.view]}."
    by_description = defaultdict(list)
    for name, corpus in lookup.design.corpora.items():
        by_description[corpus.training].append(name)
    engine = lookup.design.engine
    # A lab's own description need not name its engine.
    if engine.name not in engine.description:
        yield f"The models came from the engine {engine.name}."
    for description, names in by_description.items():
        if len(by_description) > 1:
            description = continued(f"For {listed(names)}", description)
        yield description
    if engine.method:
        yield engine.method
    if points := max((row["checkpoint"] for row in lookup.rows("curves")), default=0):
        yield (
            f"For the learning curves, each model was scored at {counted(points, 'point')} of its "
            "training, evenly spaced in the logarithm of the words seen, and ending with the "
            "finished model."
        )
