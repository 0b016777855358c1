"""Which sentences a step learns from, and how fast. That depends on the seed and the step alone."""

import math

import numpy as np

from coablate.plugins import Training
from coablate_trainer.engines.transformer.sizes import TransformerOptions

_WARMING_SHARE = 0.02


class Schedule:
    """The steps of one training. They count from 1."""

    def __init__(self, job: Training, options: TransformerOptions, usual_length: float) -> None:
        # The sentences of a batch.
        self.batch = options.batch_sentences(usual_length)
        self._sentences, self._peak_rate = job.text.sentences, options.resolved.learning_rate
        batches = math.ceil(job.text.sentences / self.batch)
        # A batch keeps its sentences' places, and each epoch takes the batches in a new order.
        self._order = np.concatenate(
            [
                np.random.default_rng([job.seed, epoch]).permutation(batches)
                for epoch in range(options.epochs)
            ]
        )
        self.steps = len(self._order)
        # The steps that are reweighted, or differentiated.
        self.last_part = range(
            self.steps - math.ceil(job.last_share * self.steps) + 1, self.steps + 1
        )

    def places(self, step: int) -> range:
        """The places of its sentences in the text."""
        start = int(self._order[step - 1]) * self.batch
        return range(start, min(start + self.batch, self._sentences))

    def rate(self, step: int) -> float:
        """It rises, and then falls to nothing, so that the last batches leave little noise."""
        done = (step - 0.5) / self.steps
        return self._peak_rate * min(done / _WARMING_SHARE, (1 - done) / (1 - _WARMING_SHARE))
