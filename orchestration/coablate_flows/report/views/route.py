"""The view of a route: its answers, its words, and what each concept loses to it."""

from collections.abc import Iterator

from coablate.data.text_table import Table
from coablate_flows.report import routes
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import (
    folded,
    note,
    phrase,
    separated,
    without_empty_columns,
)
from coablate_flows.report.by_item.concept_tables import BY_LUCK, concept_table
from coablate_flows.report.by_item.scores import scored_treatments
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.links import address_in, link_in
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.sentence_lists.changes import changes, sentences_link
from coablate_flows.results.design import RouteRecord
from coablate_flows.results.rows import Relation, Row, relation_of

_QUESTIONS = (
    "Survives is how far the model still scores above chance. Lost is how much better its placebo "
    "does, and share is that over what the placebo knows. All three are for this route together "
    "with those before it. Added is the part of the loss that is new at this step."
)


@view_parts
def route_views(lookup: Lookup) -> Iterator[ViewPart]:
    for relation in routes.ladders(lookup):
        terms = dataset_terms(lookup)[relation]
        for route in lookup.design.routes:
            address = address_in(relation, route=route.name)
            yield ViewPart(address, "", _about(lookup, relation, route), place=10, is_wide=True)
            blocks = list(_answers(lookup, relation, route.name))
            yield ViewPart(address, "Its answers", blocks, place=20, is_wide=True)
            for treatment, scores in scored_treatments(lookup, relation):
                if treatment.route == route.name:
                    table = concept_table(lookup, treatment, scores, terms.concepts)
                    said = note(BY_LUCK)
                    yield ViewPart(address, "Its concepts", [table, said], place=30, is_wide=True)
            if (words := _words(lookup, terms, route.name)).rows:
                yield ViewPart(address, "Its words", [words], place=40, is_wide=True)


def _about(lookup: Lookup, relation: Relation, route: RouteRecord) -> list[str]:
    names = [step.name for step in lookup.design.routes]
    ladder = [n if n == route.name else link_in(relation, n, route=n) for n in names]
    remarks = [route.words.method, route.words.caution, route.rule.caution if route.rule else ""]
    return [
        routes.description(route),
        *map(note, filter(None, remarks)),
        phrase("The ladder, in which each step holds all before it: ", *separated(ladder, " → ")),
    ]


def _answers(lookup: Lookup, relation: Relation, route: str) -> Iterator[Table | str]:
    rows = [r for r in lookup.rows("routes") if (relation_of(r), r["route"]) == (relation, route)]
    lead = lookup.relations[relation]
    if (removed := rows[0]["removed"]) is not None:
        lost = sentences_link(removed, changes(lookup).of_step(relation, route))
        yield phrase("Up to this step, the first seed's text loses ", lost, ".")
    header = ["question", "estimate", "95% interval", "corrected p", "verdict", "reason"]
    lines = [line for row in rows if row["probe"] == lead for line in _lines(lookup, row)]
    yield without_empty_columns(
        Table(f"By {lookup.measures[lead].phrase}", header, lines, (0, 4, 5))
    )
    yield note(_QUESTIONS)
    others = [[r["probe"], *line] for r in rows if r["probe"] != lead for line in _lines(lookup, r)]
    if others:
        table = Table("Under the other probes", ["probe", *header], others, (0, 1, 5, 6))
        yield folded(without_empty_columns(table))


def _lines(lookup: Lookup, row: Row) -> Iterator[list[str]]:
    figures = [lookup.number(row["estimate"], row["probe"], signed=True), lookup.interval(row)]
    if row["question"] == "share":
        shares = [f"{row[c]:z.0%}" for c in ("estimate", "ci_low", "ci_high") if row[c] is not None]
        figures = ["".join(shares[:1]), " to ".join(shares[1:])]
    yield [row["question"], *figures, number(row["p_holm"], 4), row["verdict"], row["reason"]]
    if row["added"] is not None:
        interval = lookup.interval(row | {"ci_low": row["added_low"], "ci_high": row["added_high"]})
        yield [
            "added",
            lookup.number(row["added"], row["probe"], signed=True),
            interval,
            "",
            "",
            "",
        ]


def _words(lookup: Lookup, terms: DatasetTerms, route: str) -> Table:
    caption = "A sentence belongs to the route if a concept meets one of these words"
    wanted = terms.relation, route
    chosen = [r for r in lookup.rows("route_words") if (relation_of(r), r["route"]) == wanted]
    if not any(row["trait"] for row in chosen):
        return Table(caption, ["word"], [[terms.any_link(row["word"])] for row in chosen])
    rows = [
        [
            terms.any_link(row["word"]),
            terms.link("trait", row["trait"]) if row["trait"] in terms.traits else row["trait"],
            "" if row["sentences"] is None else f"{row['sentences']:,}",
            number(row["log_likelihood_ratio"], 1),
        ]
        for row in chosen
    ]
    header = ["word", "of the trait", "sentences with both", "log-likelihood ratio"]
    return Table(caption, header, rows, (0, 1))
