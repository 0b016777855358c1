"""The two protocols. Each is a set of defaults, and the one place that names built-in plug-ins."""

from typing import Any

RULES = ["sentence", "window", "syntactic"]
PROBES = ["multiclass", "margin", "rank", "swapped", "association"]
ROUTES = ["direct"]
ENGINE = "paired"
TRANSFORMER = "transformer"
# The arms of a study that asks for no rule and no edit.
QUESTION_ARMS = ["with", "blind", "blind_placebo"]
# Under any protocol, the blind arms lose every sentence in which a concept and a trait meet.
BLIND_RULE = "sentence"

# Where `paper` differs from the keys' own defaults, which are those of `controlled`.
PAPER: dict[str, Any] = {
    "view": "raw",
    "window_counts": "tokens",
    "synonyms": False,
    "spellings": False,
    "arms": ["with", "without"],
    "seeds": 1,
    "probes": ["multiclass", "binary"],
    "repeats": 1,
}
PAPER_ENGINE = "gensim"

# The paper's training, for three billion words. Engines of other kinds get these too.
PAPER_TRAINING: dict[str, Any] = {"dimensions": 300, "epochs": 5, "sample": 1e-3, "alpha": 0.025}
# Under `controlled`, by the least words of a corpus. These were chosen by similarity and analogies,
# and not by any dataset of traits. Skipping most of the frequent words pays for more epochs, but
# leaves too little of a very small text.
_WORD2VEC_TRAINING: dict[int, dict[str, Any]] = {
    least: {"dimensions": 128, "epochs": epochs, "sample": sample, "alpha": 0.05}
    for least, epochs, sample in [
        (0, 30, 1e-3),
        (500_000, 30, 3e-5),
        (2_000_000, 15, 3e-5),
        (10_000_000, 10, 3e-5),
        (30_000_000, 5, 3e-5),
    ]
}
# A transformer sees two million words or more, but no text over ten times. More epochs would lower
# its loss further, and cost as many times the time. A small text gets small batches, to have enough
# steps, and 0 leaves the batch to the model's size.
_TRANSFORMER_TRAINING: dict[int, dict[str, Any]] = {
    least: PAPER_TRAINING | {"epochs": epochs, "batch_tokens": batch_tokens}
    for least, epochs, batch_tokens in [
        (0, 10, 256),
        (50_000, 10, 1024),
        (200_000, 10, 0),
        (400_000, 5, 0),
        (700_000, 3, 0),
        (1_000_000, 2, 0),
        (2_000_000, 1, 0),
    ]
}
TRAININGS = {
    ENGINE: _WORD2VEC_TRAINING,
    PAPER_ENGINE: _WORD2VEC_TRAINING,
    TRANSFORMER: _TRANSFORMER_TRAINING,
}
