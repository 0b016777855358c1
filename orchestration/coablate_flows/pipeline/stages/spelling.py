"""Spelling: notices where a sample of the corpus spells a dataset's terms otherwise."""

import json
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from coablate.data import tables
from coablate.errors import SetupError
from coablate.nlp.languages import get_language
from coablate.nlp.wordnet import wordnet_versions
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.datasets.checking.aliases import lower_case_rivals
from coablate_flows.inputs.datasets.checking.other_spellings import OtherSpelling, other_spellings
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.listings import Listing
from coablate_flows.pipeline.runner import Runner

STAGE = "spelling"
_STEP_VERSION = 1
_SAMPLE_WORDS = 2_000_000
_EXAMPLES = 8
_SPELLINGS = pa.schema(zip(OtherSpelling._fields, [pa.string(), pa.int64()] * 2, strict=True))


def sample_spellings(
    runner: Runner, subject: str, read: Artifact, language: str, dataset: LoadedDataset
) -> tuple[list[OtherSpelling], list[OtherSpelling]]:
    """The terms' other spellings, and the lower-case words that aliases like `China` take in.

    They are counted in shards that are spread evenly through the corpus.
    """
    shards, spoken = text_shards(read), get_language(language)
    count = min(len(shards), max(1, _SAMPLE_WORDS // runner.settings.shard_words))
    sample = [shards[number * len(shards) // count] for number in range(count)]
    terms = dataset.terms
    names = {term: name for term, name in dataset.names.items() if term in terms}

    def texts() -> Iterator[pa.Array]:
        return (runner.artifacts.read_table(shard, tables.TEXT, "text")["text"] for shard in sample)

    def step(work: Work) -> None:
        others = other_spellings(dataset.pairs, spoken, texts(), names)
        work.save("others", tables.from_rows(_SPELLINGS, others))
        work.save("lower_case", tables.from_rows(_SPELLINGS, lower_case_rivals(names, texts())))

    tools: dict[str, str] = {}
    with suppress(SetupError):
        tools = wordnet_versions(spoken) if spoken.wordnet_code == "eng" else {}
    inputs = {"shards": sample, "language": language, "pairs": dataset.pairs, "names": names}
    files = runner.run_here(STAGE, subject, Recipe(STAGE, _STEP_VERSION, inputs, tools), step).files
    others, lower_case = (
        list(
            map(
                OtherSpelling._make,
                tables.to_rows(runner.artifacts.read_optional(files.get(name, ""), _SPELLINGS)),
            )
        )
        for name in ("others", "lower_case")
    )
    return others, lower_case


def warn_of_spellings(
    runner: Runner, subject: str, read: Artifact, language: str, dataset: LoadedDataset
) -> None:
    if not dataset.terms:
        return
    others, lower_case = sample_spellings(runner, subject, read, language, dataset)
    if dataset.spellings:
        _note_rarer_spellings(runner, subject, [e for e in others if e.uses > e.own_uses])
    elif others:
        heading = (
            "only the dataset's spellings of a term are matched, but a sample of the corpus has "
            "others, this many times"
        )
        listed = Listing(heading, list(map(str, others))).brief(_EXAMPLES)
        mend = "Their sentences are not removed. Set `spellings: true` in the study file"
        misses_most = any(other.uses > other.own_uses for other in others)
        runner.notify(subject, f"{listed}. {mend}", may_bias=misses_most)
    if lower_case:
        heading = (
            "an alias is matched in any letter case, and a sample of the corpus has these in "
            "lower case too, this many times"
        )
        listed = Listing(heading, list(map(str, lower_case))).brief(_EXAMPLES)
        mend = "If that is another word, list the alias under `case_sensitive`"
        runner.notify(subject, f"{listed}. {mend}", may_bias=True)


def _note_rarer_spellings(runner: Runner, subject: str, commoner: list[OtherSpelling]) -> None:
    if not commoner:
        return
    heading = "a sample of the corpus has these spellings more often than the dataset's"
    listed = Listing(heading, list(map(str, commoner))).brief(_EXAMPLES)
    example = json.dumps({commoner[0].term: commoner[0].spelling}, ensure_ascii=False)
    runner.notify(
        subject,
        f"{listed}. Both count as mentions, and the dataset's spelling is the one that is scored. "
        f"To train the two as one word, give the dataset `aliases: {example}` in the study file",
    )
