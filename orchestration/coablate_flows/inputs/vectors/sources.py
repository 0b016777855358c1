"""Pretrained vectors: a file, or `spacy:`, `gensim:` or `hf:` with a name."""

import json
import os
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence, Set
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from coablate.data.vectors import Vectors, write_vectors
from coablate.errors import InputError, SetupError, require
from coablate.libraries import library_versions
from coablate.nlp.language_models import load_tokenizer
from coablate.settings import load_settings
from coablate.store.artifacts import Artifacts
from coablate_flows.inputs.vectors.files import read_vector_file, words_of_file

_NAMED = re.compile(r"(spacy|gensim|hf):(.+)", re.IGNORECASE)
_ENDINGS = re.compile(r"(?<=.)(\.(txt|vec|bin))?(\.(gz|bz2|xz|zst|zip))?$", re.IGNORECASE)
_WORDS_PER_BATCH = 256


def _parts(source: str) -> tuple[str, str]:
    named = _NAMED.fullmatch(source)
    return (named[1].lower(), named[2].strip()) if named else ("", source)


def beside(folder: Path, source: str) -> str:
    """The source, with a path in it taken as relative to the folder."""
    kind, name = _parts(source)
    path = (folder / Path(name).expanduser()).absolute()
    if not kind:
        return str(path)
    return f"{kind}:{path if kind != 'gensim' and path.is_dir() else name}"


def file_of(source: str) -> Path:
    """A source's file, for the stack, whose worker downloads no vectors."""
    kind, name = _parts(source)
    require(
        not kind,
        f"The stack takes vectors only as files, not as {source}. Run this study without --remote.",
    )
    return Path(name)


def labels_of(sources: Sequence[str]) -> dict[str, str]:
    """Each source under a short name or, where two would share one, under a longer one."""
    short = [_ENDINGS.sub("", Path(_parts(source)[1]).name, count=1) for source in sources]
    uses = Counter(short)
    alike = [s for n, s in zip(short, sources, strict=True) if uses[n] > 1]
    folders = [Path(source).parent for source in alike if Path(source).is_absolute()]
    shared = f"{os.path.commonpath(folders).rstrip('/')}/" if folders else ""
    return {
        source.removeprefix(shared) if source in alike else name: source
        for name, source in zip(short, sources, strict=True)
    }


def has_keys(source: str) -> bool:
    """Whether a source has a list of words. An encoder has none: it gives a vector for any text."""
    return _parts(source)[0] != "hf"


def check_source(source: str) -> None:
    kind, name = _parts(source)
    if not kind:
        require(
            Path(name).is_file(),
            f"{name} is not a file. Give a file of vectors, or spacy:, gensim: or hf: with a name.",
        )
    libraries = {"spacy": ["spacy"], "gensim": ["gensim"], "hf": ["torch", "transformers"]}
    library_versions(*libraries.get(kind, ()))


def read_source(
    source: str,
    wanted: Set[str],
    strip: Sequence[str] = (),
    notify: Callable[[str], None] = lambda notice: None,
) -> Vectors:
    """The wanted words' vectors. A named source is downloaded the first time."""
    check_source(source)
    kind, name = _parts(source)
    if kind == "spacy":
        return _from_spacy(name, wanted)
    if kind == "hf":
        return _from_encoder(name, wanted)
    path = _download_with_gensim(name) if kind else Path(name)
    return read_vector_file(path, wanted, strip, notify)


def words_of_source(source: str, strip: Sequence[str] = ()) -> list[str] | None:
    """A source's words in its own order. An encoder has no list of words."""
    check_source(source)
    kind, name = _parts(source)
    if kind == "spacy":
        return _words_of_spacy(name)
    if kind == "hf":
        return None
    return words_of_file(_download_with_gensim(name) if kind else Path(name), strip)


def store_vectors(artifacts: Artifacts, vectors: Vectors) -> str:
    if not vectors:
        return ""
    words = sorted(vectors)
    matrix = np.array([vectors[word] for word in words])
    with tempfile.NamedTemporaryFile(dir=load_settings().scratch()) as file:
        write_vectors(Path(file.name), words, [0] * len(words), matrix, range(len(words)))
        return artifacts.put_file(Path(file.name))


def _spacy_table(name: str) -> tuple[Path, Any, dict[int, int]]:
    """A model's folder `vocab`, its matrix, and by a word's key its row."""
    import srsly

    from coablate_flows.inputs.install import spacy_model

    folder = (Path(name) if Path(name).is_dir() else spacy_model(name)) / "vocab"
    try:
        # Mapped, where spaCy itself would load every row.
        matrix = np.load(folder / "vectors", mmap_mode="r")
        rows = srsly.read_msgpack(folder / "key2row")
        mode = json.loads((folder / "vectors.cfg").read_bytes())["mode"]
    except (OSError, ValueError):
        rows, mode = {}, ""
    require(
        rows and mode == "default",
        f"The spaCy model {name} has no table of word vectors. Use one such as en_core_web_lg.",
    )
    return folder, matrix, rows


def _words_of_spacy(name: str) -> list[str]:
    from spacy.strings import get_string_id

    folder, _, rows = _spacy_table(name)
    strings = json.loads((folder / "strings.json").read_bytes())
    places = {word: rows.get(get_string_id(word)) for word in strings}
    known = {word: row for word, row in places.items() if row is not None}
    return sorted(known, key=known.__getitem__)


def _from_spacy(name: str, wanted: Set[str]) -> Vectors:
    from spacy.strings import get_string_id

    _, matrix, rows = _spacy_table(name)
    keys = {word: get_string_id(word) for word in wanted}
    return {word: np.array(matrix[rows[k]], np.float32) for word, k in keys.items() if k in rows}


def _download_with_gensim(name: str) -> Path:
    from gensim import downloader

    try:
        known = [model for model in downloader.info()["models"] if not model.startswith("_")]
        if name not in known:
            raise InputError(f"gensim has no vectors {name!r}. It has {', '.join(sorted(known))}.")
        # It prints its progress. Asked for the path alone, it runs none of the code it fetches.
        with redirect_stdout(sys.stderr):
            return Path(downloader.load(name, return_path=True))
    except InputError:
        raise
    except Exception as error:  # It raises the plain class for a wrong checksum.
        raise SetupError(f"gensim could not download {name}: {error}. Check the network.") from None


def _from_encoder(name: str, wanted: Set[str]) -> Vectors:
    """The mean of the last layer over the tokens of the word alone."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The encoder {name} could not be loaded: {str(error).splitlines()[0]} Give its name "
            "on the Hugging Face Hub, or its folder."
        ) from None
    tokenizer = load_tokenizer(name, f"The encoder {name}")
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    # Batches of one length need no padding.
    by_length: dict[int, dict[str, list[int]]] = {}
    for word in sorted(wanted):
        tokens = tokenizer(word.replace("_", " "), truncation=True)["input_ids"]
        if tokenizer.unk_token_id not in tokens:
            by_length.setdefault(len(tokens), {})[word] = tokens
    vectors: Vectors = {}
    for alike in by_length.values():
        with torch.inference_mode():
            batches = torch.tensor(list(alike.values())).split(_WORDS_PER_BATCH)
            means = torch.cat([encoder(batch).last_hidden_state.mean(dim=1) for batch in batches])
        vectors.update(zip(alike, means.numpy(), strict=True))
    return vectors
