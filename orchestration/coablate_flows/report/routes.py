"""The ladder of routes, in sentences and tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from coablate.data import reasons
from coablate.data.text_table import Table
from coablate_flows.report.details import Sample, sample_of
from coablate_flows.report.links import link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import continued, listed
from coablate_flows.report.sentence_lists.changes import changes, count_link
from coablate_flows.results.design import RouteRecord
from coablate_flows.results.rows import Relation, Row, relation_of

ORDER_MATTERS = (
    "The order matters, because routes stand in for each other. A sentence that belongs to two "
    "routes counts for the earlier one, and a route can cost little while another still teaches "
    "the same thing."
)
_TOO_FEW_SENTENCES = (reasons.RESERVE_RUNS_OUT, reasons.NO_PLACEBO, reasons.POOR_PLACEBO)


class Rung(NamedTuple):
    """One step's rows of routes.csv. Without a placebo among the arms, the last two are empty."""

    route: str
    survives: Row
    lost: Row
    share: Row

    @property
    def is_made(self) -> bool:
        return self.survives["estimate"] is not None

    @property
    def shortage(self) -> str:
        """How the text fell short of what the step needs, if it did."""
        given = (row.get("reason") for row in (self.survives, self.share))
        return next((reason for reason in given if reason in _TOO_FEW_SENTENCES), "")


def ladders(lookup: Lookup) -> dict[Relation, list[Rung]]:
    """Under each relation's leading probe. There are none unless the study names `routes`."""
    if not lookup.design.routes:
        return {}
    rows: dict[Relation, dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for row in lookup.rows("routes"):
        if row["probe"] == lookup.relations.get(relation_of(row)):
            rows[relation_of(row)][row["route"]][row["question"]] = row
    return {
        relation: [
            Rung(route, *(answers.get(question, {}) for question in Rung._fields[1:]))
            for route, answers in by_route.items()
        ]
        for relation, by_route in rows.items()
    }


def share_text(share: Row) -> str:
    if share.get("estimate") is None:
        return ""
    if share["ci_low"] is None:
        return f"{share['estimate']:z.0%} (no interval)"
    return (
        f"{share['estimate']:z.0%} ({100 * share['ci_low']:z.0f} to {100 * share['ci_high']:z.0f})"
    )


def _with_interval(lookup: Lookup, row: Row) -> str:
    if row.get("estimate") is None:
        return ""
    return f"{lookup.number(row['estimate'], row['probe'], signed=True)} ({lookup.interval(row)})"


def _starred(lookup: Lookup, row: Row) -> str:
    return _with_interval(lookup, row) + ("*" if row.get("verdict") == "yes" else "")


def _removed(lookup: Lookup, relation: Relation, rung: Rung) -> str:
    if (removed := rung.survives["removed"]) is None:
        return ""
    return count_link(removed, changes(lookup).of_step(relation, rung.route))


def _figures(lookup: Lookup, rung: Rung) -> list[str]:
    return [_starred(lookup, rung.survives), _starred(lookup, rung.lost), share_text(rung.share)]


def table(lookup: Lookup) -> Table:
    rows = [
        [
            lookup.relation_label(relation),
            link_in(relation, rung.route, route=rung.route),
            _removed(lookup, relation, rung),
            *(
                text and link_in(relation, text, route=rung.route)
                for text in _figures(lookup, rung)
            ),
        ]
        for relation, ladder in ladders(lookup).items()
        for rung in ladder
    ]
    header = ["dataset", "up to", "removed", "survives", "lost", "share"]
    caption = "The ladder of routes. Each step holds all before it, and a star marks a yes"
    return Table(caption, header, rows, (0, 1))


def finding(lookup: Lookup, ladder: list[Rung]) -> str:
    """What the longest step with a share accounts for, and what the last one leaves."""
    said = []
    if with_share := [rung for rung in ladder if rung.share.get("estimate") is not None]:
        last = with_share[-1]
        names = [rung.route for rung in ladder[: ladder.index(last) + 1]]
        subject = (
            f"routes {listed(names)} together account"
            if names[1:]
            else f"route {last.route} accounts"
        )
        said.append(f"The {subject} for {share_text(last.share)} of what the model knew.")
        if last.lost["verdict"] != "yes":
            said.append("The tests do not confirm that loss.")
    elif any(rung.share.get("reason") == reasons.NOT_KNOWN for rung in ladder):
        said.append(f"There are no shares, because {reasons.NOT_KNOWN}.")
    if made := [rung for rung in ladder if rung.is_made]:
        left = made[-1].survives
        after = f"After the step {made[-1].route}, the lift is {_with_interval(lookup, left)}"
        if left["verdict"] == "yes":
            said.append(f"{after}. These routes leave that unexplained.")
        elif left["verdict"] == "no":
            said.append(f"{after}, which the study counts as nothing.")
        else:
            said.append(f"{after}. The tests cannot tell whether anything is left.")
    return " ".join([*said, *_shortages(ladder)])


def _shortages(ladder: list[Rung]) -> Iterator[str]:
    routes_by_shortage = defaultdict(list)
    for rung in ladder:
        if rung.shortage:
            routes_by_shortage[rung.shortage].append(rung.route)
    for shortage, names in routes_by_shortage.items():
        yield f"There is no share for {listed(names)}, because {shortage}."
        if shortage == reasons.POOR_PLACEBO:
            yield "What is lost there includes plain mentions of the concepts."


def summary(lookup: Lookup) -> str:
    """For the terminal."""
    lines = [
        f"  {lookup.relation_label(relation)}: {finding(lookup, ladder)}"
        for relation, ladder in ladders(lookup).items()
    ]
    return "\n".join(["Routes", *lines, f"  {ORDER_MATTERS}"]) if lines else ""


def description(route: RouteRecord) -> str:
    if not route.rule:
        return route.words.description
    under_rule = continued(f"Under the {route.rule.name} rule", route.rule.description)
    return f"{route.words.description} {under_rule}"


def samples(lookup: Lookup, relation: Relation, route: str) -> list[Sample]:
    rows = lookup.results.route_samples
    chosen = (row for row in rows if (relation_of(row), row["route"]) == (relation, route))
    return [sample_of(lookup, relation[0], row) for row in chosen]


def words(lookup: Lookup, relation: Relation, route: str) -> dict[str, list[str]]:
    """The words that a route chose, by their trait if they have one. The concepts go unsaid."""
    terms = {
        row["concept"] for row in lookup.rows("knowledge_concepts") if relation_of(row) == relation
    }
    by_trait = defaultdict(list)
    for row in lookup.rows("route_words"):
        if (relation_of(row), row["route"]) == (relation, route) and row["word"] not in terms:
            by_trait[row["trait"]].append(row["word"])
    return by_trait


def methods(lookup: Lookup) -> Iterator[str]:
    if not (routes := lookup.design.routes):
        return
    yield (
        f"We also removed the sentences of the route{'s' if routes[1:] else ''} "
        f"{listed(route.name for route in routes)} in that order, each step holding all before it. "
        "No route depended on which trait belonged to which concept."
    )
    for route in routes:
        yield continued(f"In the route {route.name}", description(route))
        yield from filter(None, [route.words.method])
    yield "All steps were scored on the same concepts."
    if any(row["question"] == "lost" for row in lookup.rows("routes")):
        yield (
            "Each further step had its own placebo, which lost about as many sentences of each "
            "concept, as far as the concept had others."
        )
    yield "Holm's correction allowed for all the further steps of all datasets together."
