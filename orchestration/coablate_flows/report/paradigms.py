"""What the models know of each paradigm, and how each edit changed that."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple

from coablate.data.arms import PLACEBO, WITH
from coablate.data.listing import first_few
from coablate.data.reasons import FREQUENCIES_DO_AS_WELL, NO_FREQUENCIES
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.prose import counted, listed
from coablate_flows.report.tables import MARKS, meaning_of_marks
from coablate_flows.results.design import INSERTION
from coablate_flows.results.rows import CellKey, Relation, Row, cell_of, relation_of

_NAMED = 6
_SIGNIFICANT = 0.05
# An accuracy of word frequencies that leaves a model no room to do better.
_CEILING = 0.99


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


def _learnt(answer: Row) -> str:
    if answer["verdict"] != "inconclusive":
        return str(answer["verdict"])
    if answer["p"] < _SIGNIFICANT:
        # It would be a yes, but for the correction.
        return "borderline"
    return "above chance only" if answer["reason"] == FREQUENCIES_DO_AS_WELL else "no sign"


def _is_borderline(effect: Row) -> bool:
    """Whether only the correction keeps it from being an effect."""
    return bool(effect["verdict"] == "inconclusive" and effect["p"] < _SIGNIFICANT)


def shown_verdict(lookup: Lookup, effect: Row) -> str:
    """A table calls a change borderline wherever the findings do."""
    if lookup.is_one_of_many(cell_of(effect)) and _is_borderline(effect):
        return "borderline"
    return lookup.verdict(effect)


def short_labels(lookup: Lookup) -> tuple[str, dict[Relation, str]]:
    """The name of the one folder that has all the paradigms, or "", and their names within it."""
    labels = {relation: lookup.relation_label(relation) for relation in lookup.paradigms}
    folders = {label.rpartition("/")[0] for label in labels.values()}
    folder = folders.pop() if len(folders) == 1 else ""
    return folder, {r: label.removeprefix(f"{folder}/") for r, label in labels.items()}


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
            found[lookup.edit_label(cell)][cell[:2]][row["probe"]] = row
    return found


def as_change(lookup: Lookup, effect: Row) -> Row:
    """A contrast's row, signed so that it is the edited arm minus the other one."""
    contrasts = lookup.interventions[effect["rule"]].contrasts
    if next(c.second for c in contrasts if c.name == effect["contrast"]) == WITH:
        return effect
    turned = {"estimate": "estimate", "ci_low": "ci_high", "ci_high": "ci_low"}
    return effect | {new: effect[old] and -effect[old] for new, old in turned.items()}


def _figure(lookup: Lookup, effect: Row | None) -> ShownNumber:
    if effect is None:
        return ShownNumber()
    change = as_change(lookup, effect)
    return ShownNumber(_signed(lookup, change), lookup.interval(change))


def _signed(lookup: Lookup, change: Row) -> str:
    return f"{change['estimate']:+z.{lookup.measures[change['probe']].about.decimals}f}"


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
    folder, labels = short_labels(lookup)
    lines = []
    for relation, answer in lookup.paradigms.items():
        changes = []
        for by_relation in effects.values():
            by_probe = by_relation.get(relation, {})
            figures = [_figure(lookup, by_probe.get(probe)) for probe in (answer["probe"], *others)]
            verdict = shown_verdict(lookup, by_probe[leads[relation]]) if by_probe else ""
            changes.append(EditChange(figures, verdict))
        shown = [lookup.number(means[relation][name], answer["probe"]) for name in scores.values()]
        name = lookup.relation_link(relation, labels[relation])
        lines.append(ParadigmLine(name, _learnt(answer), shown, changes))
    measures = ["accuracy", *(lookup.measures[probe].title for probe in others)]
    title = f"paradigm of {folder}" if folder else "paradigm"
    edits = []
    for label, by_relation in effects.items():
        effect, *_ = next(iter(by_relation.values())).values()
        edits.append(lookup.edit_link(cell_of(effect), label))
    return Overview(title, list(scores), edits, measures, lines)


def overview_table(lookup: Lookup) -> Table:
    """For a terminal or a paper, which have room only for a mark in place of a verdict."""
    shown = overview(lookup)
    header = [shown.title, "learnt", *(name.replace(" ", "\n") for name in shown.scores)]
    text_columns = [0, 1]
    for edit in shown.edits:
        first, *others = shown.measures
        header += [f"{edit}\n{first}", *others, ""]
        text_columns.append(len(header) - 1)
    rows = []
    for line in shown.lines:
        rows.append([line.paradigm, line.learnt, *line.scores])
        for change in line.changes:
            rows[-1] += [
                *(figure.value for figure in change.figures),
                MARKS.get(change.verdict, ""),
            ]
    caption = "Paradigms"
    if shown.edits:
        caption += ", and each edit's change"
    if any(change.verdict for line in shown.lines for change in line.changes):
        caption += f" {meaning_of_marks(lookup)}"
    return Table(caption, header, rows, tuple(text_columns))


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
                _learnt(row),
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
            said.append(f"Nothing shows that {model} has learnt {next(iter(rows))[1]}.")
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


def leading_changes(lookup: Lookup) -> dict[str, dict[Relation, Row]]:
    """By an edit's label and paradigm, its change under the probe that the finding rests on."""
    return {
        label: {
            relation: as_change(lookup, by_probe[lookup.first_probe(relation[1], by_probe)])
            for relation, by_probe in by_relation.items()
        }
        for label, by_relation in _main_effects(lookup).items()
    }


def _control(lookup: Lookup, change: Row) -> str:
    has_placebo = PLACEBO in lookup.interventions[change["rule"]].arms
    return "its placebo" if has_placebo else "the full text"


def meaning(lookup: Lookup) -> str:
    """The legend of the overview."""
    said = [
        "Accuracy is the share of a paradigm's items that the model gets right. A paradigm counts "
        "as learnt if that is reliably above chance, and also above the accuracy of a model that "
        "knows only how frequent words are."
    ]
    too_easy = [r for r, means in _means(lookup).items() if (means["unigram"] or 0) >= _CEILING]
    if too_easy:
        said.append(
            f"Word frequencies alone solve {counted(len(too_easy), 'paradigm')}, so no model could "
            "pass that test there."
        )
    changes = [row for rows in leading_changes(lookup).values() for row in rows.values()]
    if not changes:
        return " ".join(said)
    controls = listed((_control(lookup, change) for change in changes), "or, without one,")
    said.append(f"A change is the edit's score minus that of {controls}.")
    for probe in dict.fromkeys(change["probe"] for change in changes):
        measure = lookup.measures[probe]
        said.append(f"The finding rests on {measure.phrase}. {measure.about.description}")
    # Holm's correction stays within a probe and a contrast.
    families = Counter((row["probe"], row["contrast"]) for row in changes if row["verdict"])
    if (most := max(families.values(), default=0)) > 1:
        allowed_for = f"all {most} comparisons"
        if len(families) > 1:
            allowed_for = f"the comparisons with its own measure and control, up to {most}"
        said.append(
            f"A verdict allows for {allowed_for}, so with few seeds only a large change is an "
            "effect."
        )
    return " ".join(said)


def findings(lookup: Lookup) -> list[str]:
    """Where there are many paradigms, a sentence or two for each edit, naming those that moved."""
    return [
        _finding(lookup, label, changes)
        for label, changes in leading_changes(lookup).items()
        if lookup.study.seeds > 1 and lookup.is_one_of_many(cell_of(next(iter(changes.values()))))
    ]


def _borderline(lookup: Lookup, changes: dict[Relation, Row]) -> list[str]:
    """The paradigms that only the correction keeps from an effect, the clearest first."""
    labels = short_labels(lookup)[1]
    borderline = [item for item in changes.items() if _is_borderline(item[1])]
    return [
        f"{labels[relation]} ({_signed(lookup, change)})"
        for relation, change in sorted(borderline, key=lambda item: item[1]["p"])
    ]


def _finding(lookup: Lookup, label: str, changes: dict[Relation, Row]) -> str:
    first, labels = next(iter(changes.values())), short_labels(lookup)[1]
    if not any(row["removed"] for row in lookup.rows("arms") if row["rule"] == first["rule"]):
        return f"The edit “{label}” changed no sentence, so it shows nothing."
    if not any(change["verdict"] for change in changes.values()):
        return f"The edit “{label}” gets no verdict, since it has no placebo."
    moved = defaultdict(list)
    for relation, change in sorted(changes.items(), key=lambda item: lookup.is_unlearnt(item[0])):
        if change["verdict"] == "effect":
            name = labels[relation] + (" (not learnt)" if lookup.is_unlearnt(relation) else "")
            moved["lowered" if change["estimate"] < 0 else "raised"].append(name)
    opening = f"Compared with {_control(lookup, first)}, the edit “{label}”"
    borderline = _borderline(lookup, changes)
    if not (moved or borderline):
        return f"{opening} shows no sign of an effect on any of the {len(changes)} paradigms."
    scores = listed((lookup.measures[change["probe"]].phrase for change in changes.values()), "or")
    clauses = [
        f"{verb} {'it' if place else scores} for {first_few(names, _NAMED)}"
        for place, (verb, names) in enumerate(sorted(moved.items()))
    ]
    said = f"{opening} {', and '.join(clauses) or 'has no effect that is beyond doubt'}."
    if borderline:
        said += (
            f" Its change in {scores} is borderline for {first_few(borderline, _NAMED)}: it would "
            "be an effect in a study of that comparison alone, but among many, one in twenty is "
            "so by luck. More seeds would tell."
        )
    if others := len(changes) - sum(map(len, moved.values())) - len(borderline):
        said += f" There is no sign of an effect on {counted(others, 'other paradigm')}."
    return said


def unlearnt_effects(lookup: Lookup, cells: list[CellKey]) -> str:
    """A sentence to follow a statement of effects, if some of these are on what was not learnt."""
    unlearnt = [lookup.relation_label(cell[:2]) for cell in cells if lookup.is_unlearnt(cell[:2])]
    if not unlearnt:
        return ""
    return (
        f"But nothing shows that the full text's model has learnt {listed(unlearnt, 'or')}, so "
        "there may have been no knowledge to change."
    )
