"""A comparison's scores and answers, and the paper's tables of them."""

from collections.abc import Iterator, Sequence
from itertools import product

from coablate.data import triples
from coablate.data.text_table import Table
from coablate.data.triples import CLASSIFIERS, FEATURE_SETS, default_training
from coablate_flows.outputs.outcome import Entry, SystemsOutcome
from coablate_flows.results.rows import Row

_MEASURES = {"f1": "F", "precision": "P", "recall": "R"}


def score_rows(outcome: SystemsOutcome) -> list[Row]:
    """With the columns of `coablate.outputs.ATTRIBUTE_SCORES`."""
    rows = []
    for entry, artifact in outcome.fitted.items():
        trained = "+".join(outcome.problem.settings.training_of(entry.system))
        table = outcome.log.artifacts.read_table(artifact.files["scores"], triples.SPLIT_SCORES)
        # In the order in which they are meant to be looked at.
        for row in sorted(
            table.to_pylist(), key=lambda row: (row["split"] == "test", row["split"])
        ):
            rows.append(
                {"system": entry.system}
                | row
                | {
                    "split": row["split"] or f"{trained}-cv",
                    "settings": " ".join(
                        f"{k}={value:.4g}" for k, value in sorted(row["settings"])
                    ),
                    "vectors": entry.vectors,
                    "dimensions": outcome.vectors[entry.vectors][1],
                    "trained_on": trained or None,
                    "folds": entry.folds if trained else None,
                }
            )
    return rows


def answer_rows(outcome: SystemsOutcome, entry: Entry, split: str) -> list[Row]:
    digest = outcome.fitted[entry].files[f"answers/{split}"]
    answers = outcome.log.artifacts.read_table(digest, triples.ANSWERS).to_pylist()
    asked = outcome.problem.splits[split].triples
    return [
        entry._asdict() | triple._asdict() | answer
        for triple, answer in zip(asked, answers, strict=True)
    ]


def score_tables(rows: Sequence[Row]) -> list[Table]:
    return [_overview(rows), *(table for _, table in paper_tables(rows))] if rows else []


def _overview(rows: Sequence[Row]) -> Table:
    """A column that is the same throughout is left out."""
    names = ["vectors", "system", "folds", "split"]
    names = [n for n in names if n in ("system", "split") or len({r[n] for r in rows} - {None}) > 1]
    shown = [
        [
            *(row[name] or "" for name in names),
            f"{row['f1']:.4f}",
            "" if row["ci_low"] is None else f"{row['ci_low']:.3f} to {row['ci_high']:.3f}",
            *(f"{row[name]:.4f}" for name in ("precision", "recall", "coverage")),
        ]
        for row in rows
    ]
    header = [*names, "F1", "95% interval", "precision", "recall", "coverage"]
    return Table("Scores", header, shown, tuple(range(len(names))))


def paper_tables(rows: Sequence[Row]) -> Iterator[tuple[str, Table]]:
    """Zhang & Carpuat's Tables 2 to 5, as far as their systems have been run, by file name."""
    used = {row["folds"] for row in rows}
    # The paper tuned on plain folds until its last table.
    usual = "plain" if "plain" in used else "grouped"
    variants = list(map("-".join, product(FEATURE_SETS[1:], ("lr", "knn", "svm-g"))))
    layouts = {
        2: (["cosine", "two-step"], "validation", usual, ["f1"]),
        3: ([*(f"diff-{name}" for name in CLASSIFIERS), "two-step"], "test", usual, [*_MEASURES]),
        4: (variants, "test", usual, ["f1"]),
        5: (["v4-knn", "v4-svm-l", "v4-svm-g"], "test", "grouped", ["f1"]),
    }
    vectors = list(dict.fromkeys(row["vectors"] for row in rows))
    for number, (systems, split, folds, measures) in layouts.items():
        found = {
            (row["system"], row["vectors"]): row
            for row in rows
            if row["split"] == split and row["folds"] in (folds, None)
        }
        if all(key in found for key in product(systems, vectors)):
            columns = list(product(vectors, measures))
            header = [f"{v} {_MEASURES[m]}" if len(measures) > 1 else v for v, m in columns]
            shown = [[s, *(f"{found[s, v][m]:.4f}" for v, m in columns)] for s in systems]
            what = "F1, precision and recall" if len(measures) > 1 else "F1"
            tuning = f", tuned on {folds} folds" if number > 2 else ""
            trained = {system: found[system, vectors[0]]["trained_on"] or "" for system in systems}
            changed = {t for s, t in trained.items() if t != "+".join(default_training(s))}
            tuning += "".join(f", but trained on {split}" for split in changed)
            caption = f"As the paper's Table {number}: {what} on {split}{tuning}"
            yield f"table-{number}", Table(caption, ["system", *header], shown)


def evidence_table(row: Row) -> Table:
    first, second, attribute = (row[name] for name in triples.Triple._fields)
    caption = f"{row['system']} on {row['vectors']}: " + (
        f"yes, {attribute} is true of {first} and not of {second}"
        if row["answer"]
        else f"no, {attribute} is true of both {first} and {second}, or not of {first}"
    )
    if row["unknown"]:
        caption += f". This is a guess: there is no vector for {', '.join(row['unknown'])}"
    else:
        caption += f" (score {row['score']:+.3f})"
    shown = [[e["name"], f"{e['first']:.3f}", f"{e['second']:.3f}"] for e in row["evidence"]]
    return Table(caption, [f"evidence for {attribute}", first, second], shown)
