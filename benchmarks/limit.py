"""What a word costs the CBOW kernel, and how fast it is when its rows all fit a cache.

The same predictions are made with ever fewer different rows, by folding the words' numbers.
"""

import time
from itertools import islice

import numpy as np

from benchmarks.common import print_table
from benchmarks.training import Job
from coablate.plugins.engines import SentenceBatch
from coablate.settings import load_settings
from coablate.store.artifacts import Artifacts
from coablate_trainer.engines.paired import draws
from coablate_trainer.engines.paired.training import PairedRun
from coablate_trainer.steps import choose_engine, open_arm

_BATCHES = 64
_FOLDED_WORDS = (10, 150, 5000)


def _subsampled(batch: SentenceBatch, keep: np.ndarray) -> SentenceBatch:
    chances = np.append(keep / 2**32, 0)[np.minimum(batch.words, len(keep))]
    kept = np.random.default_rng(batch.first_slot).random(len(chances)) < chances
    offsets = np.append(0, np.cumsum(kept))[batch.offsets].astype(np.int32)
    return SentenceBatch(batch.first_slot, batch.words[kept], offsets)


def _context_sizes(batch: SentenceBatch, window: int) -> np.ndarray:
    """Of each prediction, on average over the reaches that it may draw."""
    lengths = np.diff(batch.offsets)
    before = np.arange(lengths.sum()) - np.repeat(batch.offsets[:-1] - batch.offsets[0], lengths)
    after = np.repeat(lengths, lengths) - before - 1
    reaches = np.arange(1, window + 1)[:, None]
    return (np.minimum(before, reaches) + np.minimum(after, reaches)).mean(0)[before + after > 0]


def limit(job: Job, _: int) -> None:
    with open_arm(Artifacts.from_settings(load_settings()), job.corpus, "") as text:
        run = PairedRun(text, choose_engine(job.embedding).options, job.seed)
        plan, words, batches = run.plan, 0, []
        for batch in islice(text.batches(), _BATCHES):
            words += batch.offsets[-1] - batch.offsets[0]
            batches.append(_subsampled(batch, plan.keep))
        sizes = np.concatenate([_context_sizes(batch, plan.window) for batch in batches])
        print(f"A word makes {len(sizes) / words:.2f} predictions, from {sizes.mean():.1f} words.")
        rows, start = [], run.weights.copy()
        for size in (*_FOLDED_WORDS, len(run.words)):
            counts = np.bincount(
                np.arange(len(run.words)) % size, text.shared_counts[: len(run.words)]
            )
            keep, aliases = draws.keep_thresholds(counts, 0), draws.noise_aliases(counts)
            run.plan, seconds = plan._replace(keep=keep, aliases=aliases), []
            folded = [batch._replace(words=batch.words % size) for batch in batches]
            for _ in range(3):
                run.weights[:], began = start, time.process_time()
                for batch in folded:
                    run.learn(batch, 0)
                seconds.append(time.process_time() - began)
            kilobytes = run.weights[:, :size].nbytes / 1e3
            nanoseconds, speed = min(seconds) / len(sizes) * 1e9, words / min(seconds) / 1e3
            rows.append([f"{figure:,.0f}" for figure in (size, kilobytes, nanoseconds, speed)])
    header = ["words", "kB of rows", "ns a prediction", "thousands of words a CPU second"]
    print_table("The kernel alone, at its best of three", header, rows)
