"""Installs the models and WordNet: from their publishers or, failing that, from conda-forge."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from coablate.errors import SetupError, require
from coablate.libraries import library_versions
from coablate.nlp import models
from coablate.nlp.language_models import installed_language_models, language_model_folder
from coablate.nlp.languages import LANGUAGES, Language, all_languages
from coablate.settings import SPACY_MODEL_NAME, load_settings
from coablate_flows.inputs.downloads import unpack_from_conda_forge, unpack_from_publisher
from coablate_flows.terminal import stderr

SPACY_MODEL_VERSION = "3.8.0"
SPACY_RELEASES = "https://github.com/explosion/spacy-models/releases/download"
NLTK_CORPORA = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora"
# Of a language model: no pickled weights, and no code.
MODEL_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


def install(languages: Sequence[Language], stanza: bool) -> None:
    """Install what is missing. What is there is left alone."""
    for language in languages:
        spacy_model(language.spacy_model)
    multilingual = [
        language for language in languages if language.wordnet_code not in ("eng", None)
    ]
    if not _is_there(models.find_wordnet) or not all(
        _is_there(models.find_omw, language) for language in multilingual
    ):
        _install_wordnets()
    if stanza:
        for language in languages:
            _install_stanza(language)


def inventory() -> Iterator[tuple[str, str]]:
    """Each thing that can be installed, and where it is."""

    def place(find: Callable[..., object], *language: Language) -> str:
        return str(find(*language)) if _is_there(find, *language) else "not installed"

    for language in all_languages().values():
        yield f"spaCy {language.spacy_model}", place(models.find_spacy_model, language)
    yield "WordNet", place(models.find_wordnet)
    yield "Open Multilingual Wordnet", place(models.find_omw, LANGUAGES["es"])
    for code, language in all_languages().items():
        yield (
            f"Stanza {code}",
            place(lambda it: models.find_stanza_files(it)[0].parents[1], language),
        )
    for name in installed_language_models():
        yield name, str(language_model_folder(name))


def _is_there(find: Callable[..., object], *language: Language) -> bool:
    try:
        find(*language)
    except SetupError:
        return False
    return True


@contextmanager
def _staging() -> Iterator[Path]:
    root = load_settings().models
    try:
        root.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=root, prefix=".")
    except OSError as error:
        raise SetupError(
            f"Cannot write to {root}: {error.strerror}. Set COABLATE_MODELS to another folder."
        ) from None
    with staging as folder:
        yield Path(folder)


@contextmanager
def _downloaded(what: str, urls: Sequence[str], conda_package: str) -> Iterator[Path]:
    stderr.print(f"Downloading {what}")
    with _staging() as folder:
        try:
            for url in urls:
                unpack_from_publisher(url, folder)
        except SetupError as first:
            stderr.print(
                "Its publisher cannot be reached. Trying conda-forge, which can take minutes"
            )
            try:
                unpack_from_conda_forge(conda_package, folder)
            except SetupError as second:
                raise SetupError(
                    f"Cannot install {what}: {first}, and {second}. Check the network, or copy "
                    f"{load_settings().models} from a machine where `coablate setup` has run."
                ) from None
        yield folder


def _move_into_place(source: Path, target: Path) -> None:
    """Install a folder whole or not at all, writable only by its owner, as NLTK demands."""
    copy = source.with_name(f"{source.name}.copy")
    shutil.copytree(source, copy)
    for path in (copy, *copy.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    for folder in (target.parent.parent, target.parent):
        folder.mkdir(mode=0o755, exist_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    copy.rename(target)


def spacy_model(name: str) -> Path:
    """A spaCy model's folder. The model is installed if need be."""
    require(
        re.fullmatch(SPACY_MODEL_NAME, name),
        f"{name} is neither a folder nor a spaCy model's name, such as en_core_web_lg.",
    )
    if installed := models.installed_spacy_model(name):
        return installed
    release = f"{name}-{SPACY_MODEL_VERSION}"
    url = f"{SPACY_RELEASES}/{release}/{release}-py3-none-any.whl"
    package = f"spacy-model-{name}={SPACY_MODEL_VERSION}"
    with _downloaded(f"the spaCy model {release}", [url], package) as folder:
        config = next(folder.rglob(f"{release}/config.cfg"))
        _move_into_place(config.parent, models.spacy_folder(name))
    return models.spacy_folder(name)


def install_language_model(name: str) -> None:
    target = language_model_folder(name)
    library_versions("torch", "transformers")
    if (target / "config.json").exists():
        return
    from huggingface_hub import snapshot_download

    stderr.print(f"Downloading the language model {name}")
    with _staging() as folder:
        download = folder / "model"
        try:
            snapshot_download(
                name, local_dir=download, allow_patterns=MODEL_FILES, ignore_patterns="*/*"
            )
        except Exception as error:  # Its HTTP library's errors come through as they are.
            raise SetupError(
                f"{name} could not be downloaded ({type(error).__name__}). Check the name and the "
                f"network, or copy the model's folder to {target}."
            ) from None
        if not any(download.glob("*.safetensors")):
            raise SetupError(f"{name} has no weights in the safetensors format. Choose another.")
        target.parent.mkdir(exist_ok=True)
        download.rename(target)


def _install_wordnets() -> None:
    """Install both WordNets at once, because conda-forge has them in one very large package."""
    urls = [f"{NLTK_CORPORA}/{name}.zip" for name in ("wordnet", models.OMW_RELEASES[0])]
    with _downloaded("WordNet", urls, "nltk_data") as folder:
        corpora = next(folder.glob("prefix/lib/nltk_data/corpora"), folder)
        omw = next(name for name in models.OMW_RELEASES if (corpora / name).is_dir())
        for name in (omw, "wordnet"):
            _move_into_place(corpora / name, models.nltk_folder() / "corpora" / name)


def _install_stanza(language: Language) -> None:
    if _is_there(models.find_stanza_files, language):
        return
    library_versions("stanza")
    import stanza

    stderr.print(f"Downloading Stanza's models for {language.code}")
    with _staging() as folder:
        failure = None
        try:
            # Stanza adds `mwt` itself, for the languages that have it.
            stanza.download(
                language.stanza_code,
                model_dir=str(folder),
                processors="tokenize,pos,lemma,depparse",
                logging_level="ERROR",
            )
        except Exception as error:  # Its HTTP libraries' errors come through as they are.
            failure = error
        index = models.stanza_index(folder)
        name = models.stanza_name(language, index)
        if index and "depparse" not in index.get(name, ()):
            raise SetupError(
                f"Stanza has no parser for {language.stanza_code!r}. Give Stanza's own code for "
                "the language as `stanza` in COABLATE_LANGUAGES, or parse with spaCy: "
                "`parser: spacy`."
            )
        if failure:
            raise SetupError(
                f"Stanza's models could not be downloaded ({type(failure).__name__}), and "
                "conda-forge has none. Check the network, or parse with spaCy: `parser: spacy`."
            )
        _move_into_place(folder / name, models.stanza_folder() / name)
        (folder / "resources.json").replace(models.stanza_folder() / "resources.json")
