"""Finds the language models that `coablate setup` has installed, and loads any causal one."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from coablate.errors import InputError, require
from coablate.libraries import library_versions
from coablate.nlp.models import missing
from coablate.settings import load_settings

DEFAULT_MODELS = ("facebook/bart-large-mnli",)
# As on the Hugging Face Hub. A request can thus name no path outside the models' folder.
_NAME = re.compile(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", re.ASCII)


def language_model_folder(name: str) -> Path:
    require(
        _NAME.fullmatch(name),
        f"The language model {name!r} must be named as on the Hugging Face Hub, such as "
        f"{DEFAULT_MODELS[0]}.",
    )
    return load_settings().models / "transformers" / name.replace("/", "--")


def installed_language_models() -> list[str]:
    configs = (load_settings().models / "transformers").glob("*/config.json")
    return sorted(config.parent.name.replace("--", "/") for config in configs)


def find_language_model(name: str) -> Path:
    folder = language_model_folder(name)
    library_versions("torch", "transformers")
    if not (folder / "config.json").exists():
        option = "--best" if name in DEFAULT_MODELS else f"--language-model {name}"
        raise missing(f"The language model {name}", option)
    return folder


def load_tokenizer(source: Path | str, name: str) -> Any:
    """Load a model's tokeniser.

    `source` is a folder, or a name on the Hugging Face Hub. `name` is what an error calls it.
    """
    import transformers

    mend = "Save it beside the weights, with `tokenizer.save_pretrained(FOLDER)`."
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # Its readers of tokenisers raise plain ones.
        said = str(error).replace(str(source), name).strip().partition("\n")[0][:300]
        raise InputError(f"{name} has no tokeniser that can be loaded ({said}). {mend}") from None
    # For a folder without a tokeniser's files, transformers makes one that knows only its marks.
    words = len(tokenizer) - len(tokenizer.all_special_ids)
    require(words > 1, f"{name} has no tokeniser. {mend}")
    return tokenizer


class LoadedModel(NamedTuple):
    """A causal language model of `transformers`, on the processor, with its dropout off."""

    model: Any
    tokenizer: Any
    # The tokens that begin a text.
    start: list[int]
    # The most tokens that it can read, with those of the start.
    context: int


def load_causal_model(folder: Path, name: str) -> LoadedModel:
    """`name` is what an error calls the model."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, loading = transformers.AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # Its readers of weights and of tokenisers raise plain ones.
        said = str(error).replace(str(folder), name).splitlines()[0][:300]
        raise InputError(f"{name} cannot be loaded as a causal language model: {said}") from None
    tokenizer = load_tokenizer(folder, name)
    start = _start_of(tokenizer)
    # Weights that the files lack would be random, and a masked model would read ahead.
    require(
        not loading["missing_keys"] and start and _is_causal(model.eval(), start[0]),
        f"{name} is no causal language model, which predicts each token from a start token and "
        "those before it. Choose one such as distilbert/distilgpt2.",
    )
    context = getattr(model.config, "max_position_embeddings", None) or 2**31
    return LoadedModel(model, tokenizer, start, context)


def _start_of(tokenizer: Any) -> list[int]:
    """The tokens that begin a text: the tokeniser's own, or else its mark of a start or end."""
    marked = tokenizer("a", return_special_tokens_mask=True)
    prefix: list[int] = marked["input_ids"][: [*marked["special_tokens_mask"], 0].index(0)]
    named = [id_ for id_ in (tokenizer.bos_token_id, tokenizer.eos_token_id) if id_ is not None]
    return prefix or named[:1]


def _is_causal(model: Any, start: int) -> bool:
    import torch

    with torch.no_grad():
        first, second = model(torch.tensor([[start, 1], [start, 2]])).logits[:, 0]
    return bool(torch.allclose(first, second, atol=1e-3))
