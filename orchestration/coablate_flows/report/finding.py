"""What a study found and what it cannot tell, in plain words."""

from collections import Counter

from coablate_flows.cells import Cell
from coablate_flows.report.reading import Reading, interval, number
from coablate_flows.results import Row

MEANINGS = {
    "margin": "how much nearer a concept is to its own trait than to the other traits, by cosine",
    "rank": "the share of the other traits that are further from a concept than its own",
    "swapped": "the accuracy of telling true pairs from pairs whose traits were swapped",
    "multiclass": "the accuracy of predicting the trait from the concept's vector",
    "association": "the margin with the traits' output vectors, which reads direct co-occurrence "
    "and so shows whether the removal took hold",
    "binary": "the accuracy of telling the dataset's pairs from random nouns with random traits, "
    "which does not depend on the relation",
}


def _kind(effect: Row) -> str:
    if effect["verdict"] == "effect":
        return "lowered" if effect["estimate"] > 0 else "raised"
    return str(effect["verdict"])


def headline(reading: Reading) -> str:
    probe = reading.lead
    if not probe:
        return "No probe could run, so the study has no finding."
    if reading.study.seeds == 1:
        return "With one seed, the study cannot tell a difference between its arms from chance."
    kinds = Counter(_kind(reading.main_effect(cell, probe)) for cell in reading.scored_cells(probe))
    total = kinds.total()

    def how_many(kind: str) -> str:
        if kinds[kind] == total:
            return {1: "the one comparison", 2: "both comparisons"}.get(
                total, f"all {total} comparisons"
            )
        return f"{kinds[kind]} of {total} comparisons"

    control = ", against removing as many similar sentences" if reading.has_placebo else ""
    sentences = []
    if changes := [kind for kind in ("lowered", "raised") if kinds[kind]]:
        said = " and ".join(f"{kind} the {probe} score in {how_many(kind)}" for kind in changes)
        sentences.append(f"Removing the co-occurrences {said}{control}.")
    if kinds["equivalent"]:
        bound = next(b for name, b in reading.study.equivalence.items() if name == probe)
        sentences.append(
            f"The change in {probe} is smaller than {bound:g} in {how_many('equivalent')}."
        )
    if kinds["inconclusive"]:
        sentences.append(f"The result for {probe} is inconclusive in {how_many('inconclusive')}.")
    return " ".join(sentences)


def about_cell(reading: Reading, cell: Cell) -> str:
    probe, removed = reading.lead, reading.removals[cell]["removed"]
    if cell not in reading.scored_cells(probe):
        return f"The {probe} probe could not run."
    if not removed:
        return "No sentence was removed, so the arms are the same and show nothing."
    effect = reading.main_effect(cell, probe)
    first = reading.contrast.partition("-")[0]
    before, after = (number(reading.mean(cell, probe, arm), probe) for arm in (first, "without"))
    sentences = "1 sentence" if removed == 1 else f"{removed:,} sentences"
    other = "under the placebo" if reading.has_placebo else "with them"
    text = f"Without {sentences}, {probe} is {after}, against {before} {other}"
    if effect["verdict"] is None:
        return f"{text}."
    text += (
        f": a difference of {number(effect['estimate'], probe, signed=True)} "
        f"(95% interval {interval(effect)})."
    )
    if effect["verdict"] == "equivalent":
        return f"{text} That is within the bound of ±{effect['equivalence_bound']:g}."
    if effect["verdict"] == "inconclusive" and effect["detectable"]:
        return f"{text} A difference under {number(effect['detectable'], probe)} could be missed."
    return text


def limits(reading: Reading) -> list[str]:
    study, effects = reading.study, reading.results.effects
    applying = {
        "Retraining alone moves the scores, and one seed cannot show by how much. Set `seeds` to "
        "5 or more.": study.seeds == 1,
        "Without a placebo arm, losing the co-occurrence cannot be told from losing mentions of "
        "the concept.": not reading.has_placebo,
        "Inconclusive does not mean that nothing changed. A change as large as the detectable one "
        "would be found four times in five, and a smaller one may well be missed.": any(
            effect["verdict"] == "inconclusive" for effect in effects
        ),
        "No bound for equivalence was set, so the study can show an effect but never its "
        "absence.": study.seeds > 1 and not study.equivalence,
        "Verdicts are corrected for the number of removals, not for the number of probes or "
        "contrasts. The intervals are not corrected.": study.seeds > 1,
        "The binary probe does not measure the relation: compare its score with its "
        "baselines.": "binary" in reading.probes,
        "Where a score is no higher than with shuffled traits, the vectors had little to "
        "lose.": any(
            reading.mean(cell, reading.lead, "with")
            <= reading.mean(cell, reading.lead, "with", "baseline_shuffled")
            for cell in reading.scored_cells(reading.lead)
        ),
        "With several threads the arms also differ by chance, and a rerun gives other "
        "numbers.": study.embedding.threads > 1,
        "word2vec drops rare and subsampled words before it forms windows, so a pair that the "
        "window rule spares can still meet.": any(cell.rule == "window" for cell in reading.cells),
        "A rule sees words, not meanings. It removes other senses too, and leaves paraphrases and "
        "pairs that span two sentences.": True,
        "The result holds for this text, split and kind of model. The intervals cover other seeds "
        "and other concepts of the same kind, and nothing else.": study.seeds > 1,
    }
    return [limit for limit, applies in applying.items() if applies]
