"""What each sentence's influence is expected to be under a new seed, where seeds differ widely.

A transformer's seeds give a sentence very different influences, and now and then a huge one. The
top of their plain mean is then mostly single seeds' luck, which a new training does not repeat.
"""

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix

# The discount is measured on the strongest sentences, since those are the ones that are read.
_STRONGEST_SHARE, _LEAST_STRONGEST = 0.005, 24
# A ranking that is all luck must still predict something, so that its proof can fail.
_LEAST_KEPT = 0.1


def expected_influences(by_seed: Matrix) -> Matrix:
    """From the influences by seed and sentence. One seed cannot tell its luck, so its own stand."""
    shared = _shared(by_seed)
    claimed = np.abs(shared[_strongest(shared)]).sum()
    if len(by_seed) == 1 or not claimed:
        return shared
    repeated = np.mean([_repeated(by_seed, seed) for seed in range(len(by_seed))])
    return shared * float(np.clip(repeated / claimed, _LEAST_KEPT, 1))


def _shared(by_seed: Matrix) -> Matrix:
    """The mean m, less the part that the seeds do not share: m - e² / m, for the standard error e.

    It is the mean if all seeds agree, and 0 if only one of them has any influence.
    """
    mean: Matrix = by_seed.mean(axis=0)
    if len(by_seed) == 1:
        return mean
    beyond_error = mean**2 - by_seed.var(axis=0, ddof=1) / len(by_seed)
    shared: Matrix = np.divide(beyond_error, mean, out=np.zeros_like(mean), where=beyond_error > 0)
    return shared


def _strongest(influences: Matrix) -> NDArray[np.intp]:
    count = max(round(_STRONGEST_SHARE * len(influences)), _LEAST_STRONGEST)
    return np.argsort(-np.abs(influences))[:count]


def _repeated(by_seed: Matrix, left_out: int) -> float:
    """How much influence one seed gives the sentences that the other seeds find strongest."""
    of_others = _shared(np.delete(by_seed, left_out, axis=0))
    chosen = _strongest(of_others)
    return float(np.sign(of_others[chosen]) @ by_seed[left_out, chosen])
