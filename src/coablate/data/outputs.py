"""The CSV files that a study writes: their columns, and text that stays text in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def _columns(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names.split()]


_text = partial(_columns, pa.string())
_counts = partial(_columns, pa.int64())
_reals = partial(_columns, pa.float64())
_GROUP = _text("corpus dataset rule")
_RELATION = _text("corpus dataset")
_INTERVENTIONS = [*_reals("dose"), *_text("replacement second_order")]
_MODEL_PROBE = [*_text("arm"), *_counts("seed"), *_text("probe")]
_FORECAST = [*_reals("half_width_doubled half_width_limit"), *_text("limited_by")]

# By a file's name without `.csv`. A new column goes at the end.
SCHEMAS = {
    name: pa.schema([column for part in parts for column in part])
    for name, parts in {
        "removals": [
            _GROUP,
            _counts("sentences removed replaced residual"),
            _INTERVENTIONS,
            _counts("corpus_sentences with_pair matched kept replaced_same_concept"),
            _reals("placebo_same_concepts placebo_shared_concept placebo_length_gap"),
            _counts("near_misses"),
        ],
        "results": [
            _GROUP,
            _MODEL_PROBE,
            _reals("score"),
            _counts("n_items"),
            _reals("baseline_wrong_traits baseline_concept_only baseline_shuffled"),
            _INTERVENTIONS,
            _reals("published baseline_unigram"),
        ],
        "effects": [
            _GROUP,
            _text("probe contrast"),
            _reals("estimate ci_low ci_high"),
            _text("verdict"),
            _INTERVENTIONS,
            _reals("p p_holm detectable equivalence_bound"),
            _counts("n_items n_seeds"),
            _text("knows"),
            _FORECAST,
        ],
        "items": [
            _GROUP,
            _MODEL_PROBE,
            _text("concept trait"),
            _columns(pa.bool_(), "related"),
            _reals("score"),
            _INTERVENTIONS,
            _text("other"),
        ],
        "concepts": [
            _GROUP,
            _text("concept"),
            _counts("sentences removed placebo_removed"),
            _INTERVENTIONS,
        ],
        "left_out": [_GROUP, _text("probe concept trait reason other")],
        "second_order": [
            _text("corpus dataset second_order trait word"),
            _counts("sentences"),
            _reals("log_likelihood_ratio"),
        ],
        "near_misses": [_GROUP, _INTERVENTIONS, _text("reason concept trait document text")],
        "knowledge": [
            _RELATION,
            _text("probe question"),
            _reals("estimate ci_low ci_high p"),
            _text("verdict"),
            _reals("p_holm equivalence_bound"),
            _counts("n_items n_seeds"),
            _reals("p_concepts p_traits"),
            _text("reason"),
            _reals("over_unigram over_unigram_low over_unigram_high"),
            _FORECAST,
        ],
        "corpora": [
            _text("dataset probe question first second"),
            _reals("estimate ci_low ci_high p"),
            _text("verdict"),
            _counts("n_items n_seeds first_words second_words"),
            _reals("first_lift second_lift p_holm equivalence_bound"),
            _text("reason"),
            _FORECAST,
        ],
        "knowledge_scores": [
            _RELATION,
            _MODEL_PROBE,
            _reals("score chance lift"),
            _counts("n_items"),
            _reals("unigram"),
        ],
        "knowledge_items": [
            _RELATION,
            _MODEL_PROBE,
            _text("concept trait"),
            _reals("score chance lift unigram"),
        ],
        "knowledge_concepts": [
            _RELATION,
            _text("concept"),
            _counts("sentences removed placebo_removed"),
        ],
        "knowledge_left_out": [_RELATION, _text("probe concept trait reason")],
        "routes": [
            _RELATION,
            _text("probe route question"),
            _reals("estimate ci_low ci_high p"),
            _text("verdict"),
            _counts("removed"),
            _reals("shortfall imbalance added added_low added_high p_holm equivalence_bound"),
            _counts("n_items n_seeds"),
            _reals("p_concepts p_traits"),
            _text("reason"),
            _FORECAST,
        ],
        "route_words": [
            _RELATION,
            _text("route word trait"),
            _counts("sentences"),
            _reals("log_likelihood_ratio"),
        ],
        "leans": [
            _RELATION,
            _text("arm concept trait"),
            _reals("lean ci_low ci_high"),
            _counts("n_seeds occurrences n_reference"),
            _reals("reference_mean reference_low reference_high reference_below"),
            _text("probe towards away_from"),
        ],
        "arms": [
            _GROUP,
            _text("arm"),
            _counts("seed split_seed sentences removed residual near_misses"),
            _reals("shortfall"),
            _INTERVENTIONS,
            _counts("removed_documents removed_words"),
        ],
        "exposures": [
            _GROUP,
            _text("probe"),
            _counts("times"),
            _reals("score ci_low ci_high gain gain_ci_low gain_ci_high others chance"),
            _counts("n_items n_seeds"),
        ],
        "rewrites": [_text("corpus rule"), _counts("id"), _text("document before after obstacle")],
        "curves": [
            _GROUP,
            _MODEL_PROBE,
            _counts("checkpoint words"),
            _reals("score chance"),
            _INTERVENTIONS,
        ],
        "rankings": [
            _GROUP,
            _text("arm concept trait"),
            _columns(pa.bool_(), "related"),
            _counts("rank"),
            _reals("nearness"),
            _INTERVENTIONS,
        ],
        "neighbours": [
            _GROUP,
            _text("arm term neighbour"),
            _counts("rank"),
            _reals("cosine"),
            _text("among"),
            _counts("candidates other_words occurrences"),
            _INTERVENTIONS,
        ],
        "held_out": [
            _GROUP,
            _text("arm"),
            _counts("seed sentences words tokens"),
            _reals("loss loss_per_word"),
            _INTERVENTIONS,
        ],
    }.items()
}

SURPRISALS_FILE = "surprisals.parquet"
SURPRISALS = pa.schema(
    [
        *_GROUP,
        *_text("arm"),
        *_counts("seed item"),
        *_text("condition"),
        *_counts("position"),
        *_text("word"),
        *_counts("region"),
        *_columns(pa.float32(), "surprisal"),
        *_INTERVENTIONS,
        *_text("concept"),
    ]
)
ITEM_CURVES_FILE = "item_curves.parquet"
ITEM_CURVES = pa.schema(
    [
        *_GROUP,
        *_MODEL_PROBE,
        *_counts("checkpoint words"),
        *_text("concept trait"),
        *_columns(pa.float32(), "score"),
        *_INTERVENTIONS,
    ]
)
# The tables that are too large for CSV, by their files. Only language models have them.
PARQUET_SCHEMAS = {SURPRISALS_FILE: SURPRISALS, ITEM_CURVES_FILE: ITEM_CURVES}

# scores.csv, of systems for discriminative attributes.
ATTRIBUTE_SCORES = pa.schema(
    [
        *_text("system split"),
        *_reals("f1 precision recall ci_low ci_high coverage"),
        *_counts("n_triples"),
        *_text("vectors"),
        *_counts("dimensions"),
        *_text("trained_on folds settings"),
    ]
)

_SUM = _reals("influence spread")
_SENTENCE = [*_counts("id"), *_text("document"), *_SUM]
_REPEATING = [*_columns(pa.bool_(), "reliable"), *_reals("expected")]
_RETRAINED = [
    *_counts("sentences seed"),
    *_reals("predicted actual"),
    *_columns(pa.bool_(), "fresh_seed"),
]
# What `explain` writes: influence.parquet, and the CSV files by their names.
INFLUENCE = pa.schema([*_SENTENCE, *_text("kind checksum"), *_REPEATING])
EXPLANATION_SCHEMAS = {
    "sentences": pa.schema([*_SENTENCE, *_text("title text kind checksum"), *_REPEATING]),
    "parts": pa.schema([*_text("part"), *_SENTENCE, *_text("title text checksum"), *_REPEATING]),
    "documents": pa.schema([*_text("document title"), *_counts("sentences"), *_SUM]),
    "words": pa.schema([*_text("word"), *_counts("count"), *_SUM]),
    "kinds": pa.schema(
        [*_text("kind"), *_counts("sentences"), *_SUM, *_reals("supporting opposing")]
    ),
    "fields": pa.schema([*_text("field value"), *_counts("documents sentences"), *_SUM]),
    "groups": pa.schema(
        [
            *_text("by value"),
            *_counts("sentences"),
            *_reals("estimate ci_low ci_high"),
            *_text("verdict against"),
            *_reals("p p_holm"),
        ]
    ),
    "verification": pa.schema([*_text("selection"), *_RETRAINED]),
    "control": pa.schema([*_text("score"), *_reals("value"), *_RETRAINED]),
}

# A spreadsheet would run such text. With the apostrophes counted in, the escape can be undone.
_FORMULA = "'*[=+\\-@\t\r]"


def _lines(rows: Iterable[Sequence[object]]) -> list[str]:
    lines: list[str] = []
    # The writer quotes only the line breaks that are in its own ending, so that has both kinds.
    file = SimpleNamespace(write=lambda line: lines.append(line[:-2] + "\n"))
    csv.writer(file, lineterminator="\r\n").writerows(rows)
    return lines


def _as_text(rows: Iterable[Sequence[object]]) -> Iterator[list[object]]:
    is_formula = re.compile(_FORMULA).match
    for row in rows:
        yield [f"'{cell}" if isinstance(cell, str) and is_formula(cell) else cell for cell in row]


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(_lines(chain([header], _as_text(rows))))


def table_text(name: str, rows: Iterable[Mapping[str, Any]]) -> str:
    header = SCHEMAS[name].names
    return csv_text(header, ([row[column] for column in header] for row in rows))


def csv_lines(table: pa.Table) -> bytes:
    """A table's rows just as `csv_text` writes them. Each distinct cell is formatted only once."""
    columns = []
    for column in table.columns:
        encoded = pc.dictionary_encode(column.combine_chunks(), null_encoding="encode")
        values = encoded.dictionary.to_pylist()
        if column.type == pa.float64():
            cells = ["" if value is None else repr(value) for value in values]
        else:
            # An empty cell that stood alone in its row would be quoted.
            lines = _lines(_as_text((value, "") for value in values))
            cells = [line.removesuffix(",\n") for line in lines]
        columns.append(pa.array(cells, pa.string()).take(encoded.indices))
    rows = pc.binary_join_element_wise(*columns, ",").to_pylist()
    return "".join(f"{row}\n" for row in rows).encode()


def parquet_files(folder: Path) -> dict[str, bytes]:
    """By name, the content of those of `PARQUET_SCHEMAS` that a folder has."""
    return {
        name: (folder / name).read_bytes() for name in PARQUET_SCHEMAS if (folder / name).exists()
    }


def read_table(path: Path, schema: pa.Schema) -> pa.Table:
    """Read an output file, with typed columns. `null` and `nan` stay words."""
    table = pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=schema, null_values=[""], strings_can_be_null=True
        ),
    )
    columns = [
        pc.replace_substring_regex(column, f"^'({_FORMULA})", r"\1")
        if column.type == pa.string()
        else column
        for column in table.columns
    ]
    return pa.table(columns, table.column_names)
