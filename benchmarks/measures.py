"""GPT-2 on SyntaxGym beside Hu et al.'s outcomes, and its words' surprisals beside minicons.

Usage: python -m benchmarks.measures FOLDER [minicons]

The tokens' scores are kept in the folder, so a second run only analyses them. With `minicons`, it
makes the second comparison, which needs `pip install minicons`.
"""

import csv
import pickle
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, print_table
from coablate.data.suites import Suite
from coablate.data.word_surprisals import TokenScores, word_surprisals
from coablate.nlp.language_models import language_model_folder
from coablate.plugins import SentenceModel
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset
from coablate_flows.inputs.install import install_language_model

_MODEL = "openai-community/gpt2"
# By name: whether a sentence follows the start token, and whether spaces are corrected.
_WAYS = {
    "as Hu et al.": (False, False),
    "--no-start-token": (False, True),
    "start token, uncorrected": (True, False),
    "the default": (True, True),
}
# By a suite's name and an item's place in it, from 0: whether it is right, and by how many bits.
Outcomes = dict[tuple[str, int], tuple[bool, float]]


@cache
def _model() -> CausalModel:
    install_language_model(_MODEL)
    return CausalModel(language_model_folder(_MODEL), _MODEL)


def _token_scores(folder: Path, texts: list[str], after_start: bool) -> TokenScores:
    kept = folder / f"tokens-{'after-start' if after_start else 'alone'}.pickle"
    if not kept.exists():
        kept.write_bytes(pickle.dumps((texts, _model().score_tokens(texts, after_start))))
    scored, tokens = pickle.loads(kept.read_bytes())
    assert scored == texts, f"{kept} is of other sentences."
    return TokenScores(*tokens)


def _uncorrected(tokens: TokenScores) -> TokenScores:
    """With them, a word's surprisal is the plain sum of its tokens'."""
    zeros = np.zeros(len(tokens.starts))
    return tokens._replace(boundary_before=zeros, boundary_after=zeros, no_space_first=0)


def _outcomes(suites: Mapping[str, Suite], texts: Sequence[str], tokens: TokenScores) -> Outcomes:
    by_text = zip(texts, word_surprisals(texts, tokens), strict=True)
    model = SentenceModel(
        {}, surprisals={text: bits.astype(float) for text, bits in by_text if bits is not None}
    )
    outcomes = {}
    for name, suite in suites.items():
        task = ProbeTask(suite=suite.as_message())
        for probe in ("suite", "suite_gap"):
            task.plugins.add(name=probe)
        scores = Evaluation(task, set(), set(), set()).score_model(model)
        by_item = zip(scores["suite"].per_item, scores["suite_gap"].per_item, strict=True)
        for place, (right, gap) in enumerate(by_item):
            outcomes[name, place] = bool(right), gap
    return outcomes


def syntaxgym(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = sorted((ROOT / "data/syntaxgym").glob("*.json"))
    suites = {file.stem: SuiteDataset.read(file).suite for file in files}
    texts = sorted({text for suite in suites.values() for text in suite.sentences})
    with (ROOT / "data/rearing-results/syntaxgym-gpt2.csv").open() as file:
        published = {
            (row["suite"], int(row["item"])): row["correct"] == "True"
            for row in csv.DictReader(file)
        }
    by_way = {}
    for way, (after_start, is_corrected) in _WAYS.items():
        tokens = _token_scores(folder, texts, after_start)
        by_way[way] = _outcomes(suites, texts, tokens if is_corrected else _uncorrected(tokens))
    rows = []
    for way, outcomes in by_way.items():
        differing = [item for item, right in published.items() if outcomes[item][0] != right]
        agreeing = len(published) - len(differing)
        counts = Counter(name for name, _ in differing).most_common()
        rows.append(
            [
                way,
                sum(right for right, _ in outcomes.values()),
                f"{agreeing} ({agreeing / len(published):.1%})",
                ", ".join(f"{name} {count}" for name, count in counts),
                f"{max((abs(outcomes[item][1]) for item in differing), default=0):.2f}",
            ]
        )
    print_table(
        f"Of {len(published)} items, Hu et al. have {sum(published.values())} right",
        ["way", "right", "agree", "the others", "their largest gap, bits"],
        rows,
    )
    plain, corrected = by_way["start token, uncorrected"], by_way["the default"]
    changes = [abs(corrected[item][1] - plain[item][1]) for item in published]
    print_table(
        "What the correction for spaces changes, after a start token",
        ["outcomes", "median change in the gap, bits", "largest"],
        [
            [
                sum(plain[item][0] != corrected[item][0] for item in published),
                f"{np.median(changes):.2f}",
                f"{max(changes):.2f}",
            ]
        ],
    )


def minicons() -> None:
    """minicons gives tokens, which are summed here by word."""
    from minicons.scorer import IncrementalLMScorer

    texts = SuiteDataset.read(ROOT / "data/syntaxgym/npz_ambig.json").sentences[:16]
    for file in sorted((ROOT / "data/blimp").glob("*.jsonl")):
        texts += [pair.good for pair in MinimalPairsDataset.read(file).minimal_pairs[:3]]
    peer = IncrementalLMScorer(str(language_model_folder(_MODEL)))

    def of_peer(is_corrected: bool) -> list[np.ndarray]:
        by_word = []
        for _, *by_token in peer.token_score(
            texts, surprisal=True, base_two=True, bos_token=True, bow_correction=is_corrected
        ):
            spellings, values = zip(*by_token, strict=True)
            words = np.cumsum([spelling.startswith("Ġ") for spelling in spellings])
            by_word.append(np.bincount(words, values))
        return by_word

    plain, corrected, tokens = of_peer(False), of_peer(True), _model().score_tokens(texts)
    _model()._tokenizer.eos_token = None
    without_both = _model().score_tokens(texts)._replace(no_space_first=0)
    rows = []
    for way, ours, theirs in [
        ("both uncorrected", _uncorrected(tokens), plain),
        ("both corrected", tokens, corrected),
        ("the same, without the end of text and the first word's divisor", without_both, corrected),
    ]:
        gaps = [abs(a - b) for a, b in zip(theirs, word_surprisals(texts, ours), strict=True)]
        parts = slice(1), slice(1, -1), slice(-1, None)
        rows.append([way, *(f"{max(gap[part].max() for gap in gaps):.4f}" for part in parts)])
    print_table(
        f"The largest difference from minicons in bits, over {len(texts)} sentences with "
        f"{sum(map(len, plain))} words",
        ["way", "first words", "middle words", "last words"],
        rows,
    )


if __name__ == "__main__":
    if sys.argv[2:] == ["minicons"]:
        minicons()
    else:
        syntaxgym(Path(sys.argv[1]))
