"""Finds the language models that `coablate setup` has installed, and loads their tokenisers."""

import re
from pathlib import Path
from typing import Any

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
