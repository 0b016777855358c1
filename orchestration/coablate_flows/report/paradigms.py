"""What the models know of each paradigm, and how each edit changed that."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from coablate.data.arms import WITH
from coablate.data.reasons import NO_FREQUENCIES
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.prose import listed
from coablate_flows.report.tables import MARKS, meaning_of_marks
from coablate_flows.results.design import INSERTION
from coablate_flows.results.rows import CellKey, Relation, Row, cell_of, relation_of

_LEARNT = {"yes": "yes", "no": "no", "inconclusive": "no sign"}


class ShownNumber(NamedTuple):
    """A number as it is shown, with its 95% interval."""

    value: str = ""
    interval: str = ""


class EditChange(NamedTuple):
    """What one edit did to one paradigm."""

    # One for each of `Overview.measures`.
    figures: list[ShownNumber]
    # Under the probe that the finding rests on.
    verdict: str


class ParadigmLine(NamedTuple):
    paradigm: str
    learnt: str
    # One for each of `Overview.scores`.
    scores: list[str]
    # One for each of `Overview.edits`.
    changes: list[EditChange]


class Overview(NamedTuple):
    """A line for each paradigm, and the headings of its parts."""

    title: str
    scores: list[str]
    edits: list[str]
    measures: list[str]
    lines: list[ParadigmLine]


def _means(lookup: Lookup) -> dict[Relation, dict[str, float | None]]:
    """Each paradigm's `score`, `chance` and `unigram`, over the seeds."""
    rows: dict[Relation, list[Row]] = defaultdict(list)
    for row in lookup.rows("knowledge_scores"):
        if row["probe"] == lookup.paradigms.get(relation_of(row), {}).get("probe"):
            rows[relation_of(row)].append(row)
    return {
        relation: {
            column: None if by_seed[0][column] is None else fmean(row[column] for row in by_seed)
            for column in ("score", "chance", "unigram")
        }
        for relation, by_seed in rows.items()
    }


def _main_effects(lookup: Lookup) -> dict[str, dict[Relation, dict[str, Row]]]:
    """By an edit's label, paradigm and probe, the row of the edit's main contrast."""
    found: dict[str, dict[Relation, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for row in lookup.rows("effects"):
        edit, cell = lookup.interventions[row["rule"]], cell_of(row)
        is_main = row["contrast"] == edit.main_contrast and edit.kind != INSERTION
        if is_main and cell[:2] in lookup.paradigms:
            found[", ".join([cell.rule, *cell.qualifiers])][cell[:2]][row["probe"]] = row
    return found


def change_by_edit(lookup: Lookup, effect: Row) -> Row:
    """A contrast's row, signed so that it is the edited arm minus the other one."""
    contrasts = lookup.interventions[effect["rule"]].contrasts
    if next(c.second for c in contrasts if c.name == effect["contrast"]) == WITH:
        return effect
    turned = {"estimate": "estimate", "ci_low": "ci_high", "ci_high": "ci_low"}
    return effect | {new: effect[old] and -effect[old] for new, old in turned.items()}


def _figure(lookup: Lookup, effect: Row | None) -> ShownNumber:
    if effect is None:
        return ShownNumber()
    change = change_by_edit(lookup, effect)
    decimals = lookup.measures[change["probe"]].about.decimals
    return ShownNumber(f"{change['estimate']:+z.{decimals}f}", lookup.interval(change))


def overview(lookup: Lookup) -> Overview:
    means, effects = _means(lookup), _main_effects(lookup)
    scores = {"accuracy": "score", "chance": "chance", "word frequencies": "unigram"}
    if {of_paradigm["chance"] for of_paradigm in means.values()} == {0.5}:
        del scores["chance"]
    leads = {
        relation: lookup.first_probe(relation[1], by_probe)
        for by_relation in effects.values()
        for relation, by_probe in by_relation.items()
    }
    others = [lead for r, lead in leads.items() if lead != lookup.paradigms[r]["probe"]]
    others = list(dict.fromkeys(others))
    labels = {relation: lookup.relation_label(relation) for relation in lookup.paradigms}
    # The paradigms of one folder all begin with its name.
    folders = {"".join(label.rpartition("/")[:2]) for label in labels.values()}
    folder = folders.pop() if len(folders) == 1 else ""
    lines = []
    for relation, answer in lookup.paradigms.items():
        changes = []
        for by_relation in effects.values():
            by_probe = by_relation.get(relation, {})
            figures = [_figure(lookup, by_probe.get(probe)) for probe in (answer["probe"], *others)]
            verdict = lookup.verdict(by_probe[leads[relation]]) if by_probe else ""
            changes.append(EditChange(figures, verdict))
        shown = [lookup.number(means[relation][name], answer["probe"]) for name in scores.values()]
        label = labels[relation].removeprefix(folder)
        lines.append(ParadigmLine(label, _LEARNT[answer["verdict"]], shown, changes))
    measures = ["accuracy", *(lookup.measures[probe].title for probe in others)]
    title = f"paradigm of {folder[:-1]}" if folder else "paradigm"
    return Overview(title, list(scores), list(effects), measures, lines)


def overview_table(lookup: Lookup) -> Table:
    """For a terminal or a paper, which have room only for a mark in place of a verdict."""
    shown = overview(lookup)
    header = [shown.title, "learnt", *shown.scores]
    header += [f"{edit}: {measure}" for edit in shown.edits for measure in shown.measures]
    rows = []
    for line in shown.lines:
        rows.append([line.paradigm, line.learnt, *line.scores])
        for change in line.changes:
            *values, last = (figure.value for figure in change.figures)
            rows[-1] += [*values, last + MARKS.get(change.verdict, " ")]
    caption = "Paradigms"
    if shown.edits:
        caption += ", and each edit's change"
    if any(change.verdict for line in shown.lines for change in line.changes):
        caption += f" {meaning_of_marks(lookup)}"
    return Table(caption, header, rows, (0, 1))


def answers_table(lookup: Lookup) -> Table:
    header = ["paradigm", "items", "above chance", "95% interval", "above word frequencies"]
    header += ["95% interval", "corrected p", "learnt"]
    rows = []
    for relation, row in lookup.paradigms.items():
        over = {"ci_low": row["over_unigram_low"], "ci_high": row["over_unigram_high"]}
        rows.append(
            [
                lookup.relation_label(relation),
                f"{row['n_items']:,}",
                lookup.number(row["estimate"], row["probe"], signed=True),
                lookup.interval(row),
                lookup.number(row["over_unigram"], row["probe"], signed=True),
                lookup.interval(row | over),
                number(row["p_holm"], 4),
                _LEARNT[row["verdict"]],
            ]
        )
    return Table("The accuracy of the full text's model", header, rows, (0, 7))


def headline(lookup: Lookup) -> str:
    """How many of the paradigms each corpus's models have learnt."""
    means, said = _means(lookup), []
    for corpus in dict.fromkeys(corpus for corpus, _ in lookup.paradigms):
        rows = {r: row for r, row in lookup.paradigms.items() if r[0] == corpus}
        model = f"the model of {corpus}" if len(lookup.design.corpora) > 1 else "the model"
        learnt = sum(row["verdict"] == "yes" for row in rows.values())
        if len(rows) > 1:
            said.append(
                f"With the full text, {model} has learnt {learnt} of the {len(rows)} paradigms."
            )
        elif learnt:
            said.append(f"With the full text, {model} has learnt {next(iter(rows))[1]}.")
        else:
            said.append(f"There is no sign that {model} has learnt {next(iter(rows))[1]}.")
        said.append(_accuracy([means[relation] for relation in rows]))
    if any(row["reason"] == NO_FREQUENCIES for row in lookup.paradigms.values()):
        said.append(f"No answer can be yes, since {NO_FREQUENCIES}.")
    return " ".join(said)


def _accuracy(paradigms: list[dict[str, float | None]]) -> str:
    means = {
        column: f"{fmean(values):.3f}"
        for column in ("score", "chance", "unigram")
        if (values := [value for scores in paradigms if (value := scores[column]) is not None])
    }
    against = [f"{means['chance']} by chance"]
    if "unigram" in means:
        against.append(f"{means['unigram']} by word frequencies alone")
    mean = "mean " if len(paradigms) > 1 else ""
    return f"Its {mean}accuracy is {means['score']}, against {listed(against)}."


def meaning(lookup: Lookup) -> str:
    """The legend of the overview."""
    said = [
        "Accuracy is the share of a paradigm's items that the model gets right. A paradigm counts "
        "as learnt if that is reliably above chance, and reliably above the accuracy of a model "
        "that knows only how frequent words are."
    ]
    effects = _main_effects(lookup)
    against = defaultdict(list)
    for by_relation in effects.values():
        by_probe = next(iter(by_relation.values()))
        edit = lookup.interventions[next(iter(by_probe.values()))["rule"]]
        has_placebo = "placebo" in edit.arms
        against["its placebo" if has_placebo else "the full text"].append(edit.name)
    for control, edits in against.items():
        said.append(f"For {listed(edits)}, a change is the edit's score minus that of {control}.")
    leads = {
        lookup.first_probe(relation[1], by_probe): None
        for by_relation in effects.values()
        for relation, by_probe in by_relation.items()
    }
    if leads and lookup.study.seeds > 1:
        said.append(f"The verdicts rest on {listed(lookup.measures[p].phrase for p in leads)}.")
    return " ".join(said)


def unlearnt_effects(lookup: Lookup, cells: list[CellKey]) -> str:
    """A sentence to follow a statement of effects, if some of these are on what was not learnt."""
    unlearnt = [cell[:2] for cell in cells if lookup.is_unlearnt(cell[:2])]
    if not unlearnt:
        return ""
    consequence = "so that is no loss of something known"
    if len(cells) == 1:
        name = lookup.relation_label(unlearnt[0])
        return f"But there is no sign that the full text's model has learnt {name}, {consequence}."
    count = "All" if len(unlearnt) == len(cells) else len(unlearnt)
    return (
        f"{count} of these {len(cells)} effects {'is' if count == 1 else 'are'} on what the full "
        f"text's model shows no sign of having learnt, {consequence}."
    )
