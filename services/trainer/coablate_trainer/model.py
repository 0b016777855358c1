"""Checks the model that an engine returns."""

from pathlib import Path
from typing import Any

import numpy as np

from coablate.data.model_formats import FINISHED, checkpoint_name, format_of
from coablate.errors import SetupError, require
from coablate.plugins import LanguageModel, Model
from coablate.plugins.engines import EnginePlugin
from coablate.plugins.registry import Chosen
from coablate_trainer.arm_text import EncodedArmText
from coablate_trainer.word2vec import Word2VecOptions

# No count of words is as large, so no engine has a use for a longer vector.
_LONGEST = 1e12
_LONGEST_IN_WORD2VEC = 1000
# gensim skips an update whose score is beyond 6, so its diverged vectors stop growing early. A long
# and sound training may reach such lengths too, so they count only at a high learning rate.
_HIGH_RATE, _LONGEST_CONTEXT_AT_HIGH_RATE = 0.25, 20


def model_files(model: object, engine: Chosen[EnginePlugin]) -> dict[str, Path]:
    """A language model's files and its snapshots', by the names under which they are stored.

    The evaluator finds out whether they can be loaded.
    """
    fault = SetupError(
        f"The engine {engine.plugin.name} must return a LanguageModel, whose folder has "
        "config.json and safetensors weights. Mend its function."
    )
    if not isinstance(model, LanguageModel):
        raise fault
    folders = {FINISHED: model.folder}
    for number, snapshot in enumerate(model.earlier, 1):
        folders[checkpoint_name(number)] = snapshot.folder
    stored: dict[str, Path] = {}
    for name, folder in folders.items():
        files = {file.name: file for file in sorted(Path(folder).glob("*")) if file.is_file()}
        if not format_of(files).fits(files):
            raise fault
        stored |= {f"{name}/{file}": path for file, path in files.items()}
    return stored


def words_seen(model: LanguageModel, points: int, engine: Chosen[EnginePlugin]) -> dict[str, int]:
    """For a learning curve of so many points, the words seen at each, by its name."""
    if not points:
        return {}
    seen = [*(snapshot.words for snapshot in model.earlier), model.words]
    if len(seen) != points or seen != sorted(seen) or seen[0] < 0 or not model.words:
        raise SetupError(
            f"The engine {engine.plugin.name} was asked for {points} checkpoints, and so must "
            f"return {points - 1} snapshots in the order of their words, and the finished model's "
            "words. Mend its function."
        )
    return {checkpoint_name(number): int(words) for number, words in enumerate(seen, 1)}


def checked_model(
    model: object, text: EncodedArmText, engine: Chosen[EnginePlugin]
) -> tuple[Model, list[int]]:
    """The model with 32-bit matrices, and the count of each of its words in the arm."""
    name = engine.plugin.name

    def fault(problem: str) -> SetupError:
        return SetupError(f"The engine {name} {problem}. Mend its function.")

    if not isinstance(model, Model):
        raise fault(f"must return a Model, and it returned {type(model).__name__}")
    words = list(model.words)
    if not words or not all(isinstance(w, str) for w in words) or len(set(words)) < len(words):
        raise fault("must return one or more words, as text, and each only once")
    counts = text.counts_of(words) if model.counts is None else list(model.counts)
    if len(counts) != len(words):
        raise fault(f"returned {len(counts):,} counts for {len(words):,} words")
    if unknown := [word for word, count in zip(words, counts, strict=True) if count < 0]:
        raise fault(f"returned the word {unknown[0][:80]!r}, which is not in the text")
    if model.contexts is None and "contexts" in engine.plugin.facts(engine.options)["offers"]:
        raise fault("offers contexts, but returned none")

    def matrix(field: str) -> Any:
        values, expected = getattr(model, field), (len(words), *np.shape(model.vectors)[-1:])
        if np.ndim(values) != 2 or np.shape(values) != expected or 0 in expected:
            raise fault(
                f"returned {field} of the shape {np.shape(values)} for {len(words):,} words. Each "
                "word needs a row, and all rows the same length"
            )
        values = np.asarray(values, np.float32)
        has_rate = "alpha" in engine.plugin.options.model_fields
        longest = float(np.sqrt(np.einsum("ij,ij->i", values, values, dtype=float).max()))
        require(
            longest <= _longest_allowed(engine.options, field),
            f"training diverged: the engine {name} returned {field} that are "
            + (f"far too long, up to {longest:.3g}." if np.isfinite(longest) else "not finite.")
            + (" Lower `embedding.alpha`." if has_rate else " Lower its learning rate."),
        )
        return values

    contexts = None if model.contexts is None else matrix("contexts")
    return Model(words, matrix("vectors"), contexts), counts


def _longest_allowed(options: object, field: str) -> float:
    if not isinstance(options, Word2VecOptions):
        return _LONGEST
    if field == "contexts" and options.alpha > _HIGH_RATE:
        return _LONGEST_CONTEXT_AT_HIGH_RATE
    return _LONGEST_IN_WORD2VEC
