"""The edit `sentences`: it removes the sentences that a file lists by their ids."""

import math
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator

from coablate.data import tables
from coablate.data.arms import Ids, among, in_reserve
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.nlp.words import word_form
from coablate.v1.text_pb2 import Split
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.edits.sentence_lists import Listed, read_sentence_list
from coablate_flows.inputs.fields import InputPath
from coablate_flows.inputs.textfiles import codec_name
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.selecting import SelectingEdit

_SHOWN = 80
_BEYOND_LUCK = 1e-4


class ListedSentences(SelectingEdit):
    key: ClassVar[str] = "sentences"
    fits_one_corpus: ClassVar[bool] = True

    sentences: InputPath
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"

    @property
    def caution(self) -> str:
        return (
            "A list that was ranked by some seeds' own models, as `explain` does, partly fits "
            "their noise. Removing it moves those seeds' scores more than it would move another's."
        )

    @property
    def phrase(self) -> str:
        return f"the sentences that {self.sentences.name} lists"

    def check(self, source: Source) -> None:
        self._read()

    def preview(self, source: Source) -> str:
        return f"It has {len({row.id for row in self._read()}):,} ids."

    def select(self, corpus: EditedCorpus) -> Ids:
        listed = self._read()
        ids = np.unique([row.id for row in listed])
        found = {
            id_: (document, text)
            for table in corpus.sentences("id", "document", "text")
            for id_, document, text in tables.to_rows(
                table.filter(among(table["id"].to_numpy(), ids))
            )
        }
        if wrong := [(row, why) for row in listed if (why := _mismatch(row, found.get(row.id)))]:
            row, why = wrong[0]
            raise InputError(
                f"{row.place}: {why}. Of its {len(listed):,} rows, {len(wrong):,} "
                f"{'does' if len(wrong) == 1 else 'do'} not fit the corpus {corpus.name!r}, so the "
                "list was made for another corpus or another version of its text, or has been "
                "changed since. Make it again, with `coablate explain` or `coablate export corpus "
                "--json`."
            )
        if unchecked := sum(not (row.checksum or row.text) for row in listed):
            corpus.notify(
                f"{unchecked:,} of the {len(listed):,} rows of {self.sentences.name} have no "
                "`checksum` or `text`, so nothing shows that their ids were made for this version "
                "of the corpus. Keep one of those columns, or read the sentences in removed.jsonl"
            )
        if not all(row.is_singled_out for row in listed):
            self._check_whole(ids, any(row.is_of_one_arm for row in listed), corpus)
        return ids

    def _check_whole(self, ids: Ids, is_of_one_arm: bool, corpus: EditedCorpus) -> None:
        """A search of one seed's text has missed that seed's reserve, on which the others train.

        A ranking is no search, and nor are a reader's ticks: they mean those very sentences.
        """
        chances = {seed: _chance_of_so_few(ids, split) for seed, split in corpus.splits.items()}
        if not chances:
            return
        seed = min(chances, key=chances.__getitem__)
        split, name = corpus.splits[seed], self.sentences.name
        is_beyond_luck = chances[seed] < _BEYOND_LUCK
        if not (is_of_one_arm or is_beyond_luck):
            return
        whole = "`coablate export corpus STUDY.yaml --json`, with no --arm"
        require(
            is_beyond_luck or not in_reserve(ids, split).any(),
            f"{name} has the columns of one arm's text, which lacks the sentences that its seed "
            f"holds back, so this study would keep some that you want removed. Make the list from "
            f"the whole corpus: {whole}. If you mean only these very sentences, keep just the "
            "columns `id` and `checksum`.",
        )
        require(
            all(other == split for other in corpus.splits.values()),
            f"{name} was made from the text of seed {seed}, which lacks the {split.reserve:.0%} of "
            "the corpus that this seed holds back. The other seeds train on that part, so they "
            f"would keep sentences that you want removed. Make the list from the whole corpus: "
            f"{whole}. If you mean only these very sentences, set `split_seed: {split.seed}`.",
        )
        if corpus.replaces:
            corpus.notify(
                f"{name} was made without the reserve, so a replacement may be a sentence of the "
                f"kind that it lists. Make the list from the whole corpus: {whole}",
                may_bias=True,
            )

    def _read(self) -> list[Listed]:
        return read_sentence_list(self.sentences, self.encoding)


def _chance_of_so_few(ids: Ids, split: Split) -> float:
    """At most how often a list of the whole corpus would have so few sentences in the reserve."""
    share, expected = float(in_reserve(ids, split).mean()), split.reserve
    if share >= expected:
        return 1
    # Chernoff's bound, which is exact for none.
    divergence = (1 - share) * math.log((1 - share) / (1 - expected))
    if share:
        divergence += share * math.log(share / expected)
    return math.exp(-len(ids) * divergence)


def _mismatch(row: Listed, found: tuple[str, str] | None) -> str:
    if found is None:
        return f"no sentence has the id {row.id}"
    document, text = found
    if row.text not in ("", text) and _letters(row.text) != _letters(text):
        return f"the sentence {row.id} is {text[:_SHOWN]!r}, and not {row.text[:_SHOWN]!r}"
    if row.checksum and row.checksum.lower() != tables.sentence_checksum(text):
        return f"the checksum is not that of the sentence {row.id}, {text[:_SHOWN]!r}"
    if row.document and row.document.lstrip("'") != normalize(document).lstrip("'"):
        return f"the sentence {row.id} is in the document {document!r}, and not {row.document!r}"
    return ""


def _letters(text: str) -> str:
    """A spreadsheet may change a text's quotes and spaces, and a view its case and punctuation."""
    return "".join(filter(str.isalnum, word_form(text)))
