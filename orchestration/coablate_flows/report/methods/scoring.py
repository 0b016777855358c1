"""The methods' sentences on the probes, the tests and the intervals."""

from collections import defaultdict
from collections.abc import Iterator

from coablate.data.reasons import NO_DECOYS
from coablate_flows.report import comparisons
from coablate_flows.report.answers import reads_no_trait
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted, listed

_NAMED = 3
_UNIGRAM = "The unigram baseline was a model of the words' frequencies in the full text."
_UNIGRAM_OF_PRETRAINED = (
    "The unigram model had the word counts of pyspellchecker, which stood for the pretraining "
    "text, plus those of the full text. The unigram baseline was its score or that of the full "
    "text's counts alone, whichever was higher."
)


def probes(lookup: Lookup) -> Iterator[str]:
    for measure in lookup.measures.values():
        description, phrase = measure.about.description, measure.phrase
        if description.startswith("It "):
            yield f"{phrase[0].upper()}{phrase[1:]}{description.removeprefix('It')}"
        else:
            yield f"We used {phrase}. {description}"
        yield from filter(None, [measure.about.method])
    in_folds = {
        name for name, measure in lookup.measures.items() if "folds" in measure.about.method
    }
    if in_folds & {probe for _, probe, _ in lookup.answers}:
        yield "For its lift, a classifier had one split into folds for each seed."
    if in_folds.intersection(lookup.probes):
        splits = counted(lookup.study.repeats, "split")
        yield f"Between arms, a classifier's score was the mean over {splits} into folds."
    compared = (row for row in lookup.rows("results") if row["rule"] in lookup.further_edits)
    results = [*lookup.removal_rows("results"), *compared]
    if lookup.paradigms or any(row.get("baseline_unigram") is not None for row in results):
        yield _UNIGRAM_OF_PRETRAINED if lookup.design.is_pretrained else _UNIGRAM
    if lookup.rows("held_out"):
        yield "Held-out loss was measured on sentences of the reserve that no arm had or lost."


def _bounds(lookup: Lookup) -> str:
    return listed(f"±{bound:g} for {probe}" for probe, bound in lookup.study.equivalence.items())


def questions(lookup: Lookup) -> Iterator[str]:
    if not lookup.relations:
        return
    study, rows = lookup.study, list(lookup.answers.values())
    wordings = [lookup.wording(dataset) for _, dataset in lookup.relations]
    asked = {row["question"] for row in rows}
    chance = ", or when ".join(dict.fromkeys(wording.chance for wording in wordings))
    yield f"A model's lift is its score minus chance, which is its mean score when {chance}."
    lifts = {
        "knows": "the lift of the full text",
        "survives": "that of the blind arm",
        "lost": "the placebo's lift minus the blind arm's",
    }
    tested = listed(text for question, text in lifts.items() if question in asked)
    yield f"We tested {tested} by a one-sided permutation test against that chance."
    yield from _decoys(lookup)
    if len(lookup.relations) > 1:
        family = "datasets" if len(lookup.design.corpora) == 1 else "corpora and datasets"
        yield f"The p-values were corrected over the {family} by Holm's method."
    source = (
        "added the variance between seeds to that" if study.seeds > 1 else "rested on the variance"
    )
    between = (f"between {wording.concepts}, which was {wording.variance}" for wording in wordings)
    yield f"The 95% interval {source} {', or '.join(dict.fromkeys(between))}."
    if any("folds" in lookup.measures[row["probe"]].about.method for row in rows):
        yield (
            "A classifier scores each concept with the help of the others, so that variance was "
            "multiplied by the excess that the permutations showed."
        )
    otherwise = ""
    if study.equivalence:
        otherwise = f", and else no if the 90% interval lay within {_bounds(lookup)}"
    yield f"An answer was yes if p was under 0.05 and the interval lay above 0{otherwise}."
    if any(row["question"] == "share" and row["estimate"] is not None for row in rows):
        yield (
            "The share that was lost is the difference between the placebo and the blind arm over "
            "the placebo's lift, with Fieller's interval."
        )


def paradigms(lookup: Lookup) -> Iterator[str]:
    if not lookup.paradigms:
        return
    chance = ", or when ".join(dict.fromkeys(lookup.wording(d).chance for _, d in lookup.paradigms))
    seeds = "seeds and that between " if lookup.study.seeds > 1 else ""
    yield (
        "We set the accuracy of the full text's model against chance, which is its mean when "
        f"{chance}, and against the unigram baseline, both item by item, in two-sided t-tests "
        f"with the variance between {seeds}items."
    )
    corrected = " after Holm's correction over the datasets" if len(lookup.knows) > 1 else ""
    yield (
        "A paradigm counted as learnt if both differences were above 0, and the larger p-value "
        f"was under 0.05{corrected}."
    )
    by_clustering = defaultdict(list)
    for name, dataset in lookup.datasets.items():
        if dataset.clustering:
            by_clustering[dataset.clustering].append(name)
    groups = sorted(by_clustering.items(), key=lambda group: len(group[1]))
    for place, (clustering, names) in enumerate(groups, 1):
        which = listed(names)
        if place == len(groups) and len(names) > _NAMED:
            which = f"the {len(names)} {'other ' if place > 1 else ''}sets of minimal pairs"
        yield f"In {which}, {clustering}"


def _decoys(lookup: Lookup) -> Iterator[str]:
    rows = [row for row in lookup.answers.values() if row["question"] != "share"]
    with_decoys = [row for row in rows if row["p_traits"] is not None]
    if with_decoys:
        words = listed(lookup.wording(row["dataset"]).trait_words for row in with_decoys)
        yield (
            f"We also put random words of like frequency in the places of the {words}, compared "
            "the lift over its standard error with theirs, and took the larger of the two p-values."
        )
        if any(row["question"] == "lost" for row in with_decoys):
            yield "For the loss, that comparison was the one made with the full text."
    if unread := [row["probe"] for row in rows if reads_no_trait(row)]:
        yield f"For {listed(unread)}, which reads no trait's word, no words were drawn."
    if lacking := [row["dataset"] for row in rows if row["reason"] == NO_DECOYS]:
        yield (
            f"For {listed(lacking)}, there were no other words of known frequency to set against "
            "the traits, so no answer could be yes."
        )


def leans(lookup: Lookup) -> Iterator[str]:
    rows = lookup.rows("leans")
    if rows and lookup.study.seeds > 1:
        yield "A single word's lean had Student's interval over the seeds."
    if sizes := [row["n_reference"] for row in rows if row["n_reference"]]:
        yield f"Each word was set beside the {max(sizes)} words nearest to it in frequency."


def _with_luck(lookup: Lookup) -> list[str]:
    """The edits whose intervals were widened, for every dataset or for one of single words."""
    names = []
    for cell in (cell for cell in lookup.cells if cell.rule in lookup.selections):
        if lookup.selections[cell.rule].whole_documents or not lookup.design.has_luck_by_item:
            names.append(cell.rule)
        elif "by_word" in lookup.measures[lookup.lead_of(cell)].about.offers:
            names.append(f"{cell.rule} in {cell.dataset}")
    return list(dict.fromkeys(names))


def effects(lookup: Lookup) -> Iterator[str]:
    study = lookup.study
    if lookup.curves and study.seeds > 1:
        yield "The scores and gains under an insertion had Student's intervals over the seeds."
    if lookup.further_edits and study.seeds > 1:
        yield from (lookup.measures[probe].intervals for probe in comparisons.probes(lookup))
    if not lookup.probes:
        return
    yield "All the arms of a removal were scored on the same items."
    if study.seeds == 1:
        return
    yield from (lookup.measures[probe].intervals for probe in lookup.probes)
    if lookup.selections and not lookup.has_placebo:
        yield "An edit had no placebo, and so got no verdict."
    elif lucky := _with_luck(lookup):
        yield (
            f"For {listed(lucky)}, every seed drew on the same selection, so the interval against "
            "the placebo was widened to cover that selection's luck, as the spread of the "
            "placebos showed it."
        )
    if lookup.has_placebo or lookup.has_rules:
        corrected = (
            " after Holm's correction within a probe and contrast" if len(lookup.cells) > 1 else ""
        )
        yield (
            f"A difference counted as an effect at p < 0.05{corrected}, and the detectable "
            "difference is the one that would be found with a power of 80%."
        )
        if study.equivalence:
            yield f"Two arms were equivalent if the 90% interval lay within {_bounds(lookup)}."
