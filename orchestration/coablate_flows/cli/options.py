"""Arguments and flags that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import require
from coablate.settings import Settings, load_settings, load_shared_settings


class Protocol(StrEnum):
    CONTROLLED = "controlled"
    PAPER = "paper"


StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml")]
StudyEncoding = Annotated[str, typer.Option("--encoding", help="Of the study file.")]
LanguageOption = Annotated[str, typer.Option(help="en, es, or one from COABLATE_LANGUAGES.")]
ProtocolOption = Annotated[Protocol, typer.Option(case_sensitive=False, help="Whose defaults.")]
RemoteFlag = Annotated[bool, typer.Option("--remote", help="On the stack that the settings name.")]
StackStoreFlag = Annotated[
    bool, typer.Option("--remote", help="With the store of the stack that the settings name.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="One JSON object a line.")]
MissingOption = Annotated[
    list[str] | None,
    typer.Option(metavar="CODE", help="Of ratings: a code for no answer. May be repeated."),
]
AllowUnauthenticated = Annotated[
    bool,
    typer.Option("--allow-unauthenticated", help="Listen beyond loopback without a secret."),
]


VECTOR_SOURCES = "GloVe, word2vec or fastText; or spacy:NAME, gensim:NAME or hf:NAME."
StripOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="AFFIX", help="Strip this from the vectors' keys: /c/en/, _NOUN. May be repeated."
    ),
]


def settings_for(remote: bool) -> Settings:
    """Without --remote, a command keeps its text away from a stack that the settings name."""
    if not remote:
        return load_settings()
    require(
        load_settings().names_a_stack,
        "--remote needs the stack's COABLATE_PREFECT_URL and COABLATE_S3_URL. In the folder of "
        'docker-compose.yml, run: eval "$(docker compose run --rm -T env)"',
    )
    return load_shared_settings()
