"""The difference between two corpora, each of which is itself a sample of documents."""

from coablate.data.vectors import Matrix
from coablate_evaluator.statistics.effects import Variances
from coablate_evaluator.statistics.questions import Estimator


def difference_variances(
    first: Matrix, second: Matrix, shares: tuple[float, float], estimate: Estimator
) -> Variances:
    """From each corpus's lifts by seed and item, and the share of it that a seed draws.

    The items are paired, and the seeds are not. Seeds that each draw the share f of a corpus show
    only 1 - f of a draw's luck, and the corpus as a whole has f of that luck. A share of 0 leaves
    it out.
    """

    def variances(lifts: Matrix) -> Variances:
        found = estimate(lifts).variances
        assert found
        return found

    paired, by_seed = variances(first - second), [variances(m).by_seed for m in (first, second)]
    by_text = [v * paired.seeds * f / (1 - f) for v, f in zip(by_seed, shares, strict=True)]
    totals = [seed + text for seed, text in zip(by_seed, by_text, strict=True)]
    # As in Welch's test: two sets of seeds that vary alike count twice, and else less.
    squares = sum(total**2 for total in totals)
    seed_sets = sum(totals) ** 2 / squares if squares else 1
    return paired._replace(by_seed=sum(by_seed), by_text=sum(by_text), seed_sets=seed_sets)
