"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.requests import ProtocolName

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml")]
StudyEncoding = Annotated[str, typer.Option("--encoding", help="Of the study file.")]
LanguageOption = Annotated[str, typer.Option(help="en, es, or one from COABLATE_LANGUAGES.")]
ProtocolOption = Annotated[ProtocolName, typer.Option(case_sensitive=False, help="Whose defaults.")]
RemoteFlag = Annotated[bool, typer.Option("--remote", help="On the stack that the settings name.")]
StackStoreFlag = Annotated[
    bool, typer.Option("--remote", help="With the store of the stack that the settings name.")
]
WHERE_SEVERAL = typer.Option(help="Needed if the study has several.", show_default=False)
NameOption = Annotated[str | None, WHERE_SEVERAL]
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
