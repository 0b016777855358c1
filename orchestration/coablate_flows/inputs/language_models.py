"""A pretrained language model that a user names: a folder, or `hf:` and a name on the Hub."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, TypeAdapter, ValidationInfo

from coablate.errors import require
from coablate.nlp.language_models import language_model_folder
from coablate_flows.inputs.fields import InputPath
from coablate_flows.inputs.install import MODEL_FILES, install_language_model

_HUB = "hf:"


def _source(given: Any, info: ValidationInfo) -> str | Path:
    if not isinstance(given, str | Path) or not str(given).strip():
        raise ValueError("should be a model's folder, or a name such as hf:EleutherAI/pythia-14m")
    if isinstance(given, str) and given.strip().lower().startswith(_HUB):
        return _HUB + given.strip()[len(_HUB) :].strip()
    return TypeAdapter(InputPath).validate_python(given, context=info.context)


ModelSource = Annotated[str | Path, PlainValidator(_source)]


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
