"""A pretrained language model that a user names: a folder, or `hf:` and a name on the Hub."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError, ValidationInfo

from coablate.errors import require
from coablate.nlp.language_models import language_model_folder
from coablate_flows.inputs.fields import InputPath
from coablate_flows.inputs.install import MODEL_FILES, install_language_model

_HUB = "hf:"


def located(given: Any, info: ValidationInfo) -> str:
    """A model as a study names it, with a folder's path made absolute."""
    if not isinstance(given, str) or not given.strip():
        raise ValueError(
            "`start` should be a model's folder, or a name such as hf:EleutherAI/pythia-14m"
        )
    if given.strip().lower().startswith(_HUB):
        return _HUB + given.strip()[len(_HUB) :].strip()
    try:
        return str(TypeAdapter(InputPath).validate_python(given, context=info.context))
    except ValidationError as error:
        raise ValueError(f"`start` {error.errors()[0]['ctx']['error']}") from None


def source_of(model: str) -> str | Path:
    """A `located` model as its name on the Hub, or as its folder."""
    return model if model.startswith(_HUB) else Path(model)


def name_of(source: str | Path) -> str:
    """What a report calls the model."""
    return source.name if isinstance(source, Path) else source


def folder_of(source: str | Path) -> Path:
    """The model's folder. One that is on the Hub is downloaded once."""
    if isinstance(source, str):
        install_language_model(source.removeprefix(_HUB))
        return language_model_folder(source.removeprefix(_HUB))
    require(
        (source / "config.json").is_file() and any(source.glob("model*.safetensors")),
        f"{source} is no folder with a model's config.json and safetensors weights. For a model "
        "on the Hugging Face Hub, write hf:NAME.",
    )
    return source


def files_of_model(folder: Path) -> list[Path]:
    """The files that hold a model and its tokeniser. None of them is code."""
    found = (file for pattern in MODEL_FILES for file in folder.glob(pattern))
    return sorted(file for file in found if not file.name.startswith("."))
