"""`setup`."""

from typing import Annotated

import typer

from coablate.nlp.language_models import DEFAULT_MODELS
from coablate.nlp.languages import all_languages, get_language

app = typer.Typer()


@app.command()
def setup(
    language: Annotated[
        list[str] | None, typer.Option(help="Such as en or es. May be repeated. Default: all.")
    ] = None,
    stanza: Annotated[bool, typer.Option("--stanza", help="Also Stanza's parser.")] = False,
    best: Annotated[
        bool, typer.Option("--best", help="Also the language model of the system `best`.")
    ] = False,
    language_model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also this one, for `best`.")
    ] = None,
) -> None:
    """Install the spaCy models and WordNet, and say what is there."""
    from coablate_flows.inputs.install import install, install_language_model, inventory

    install([get_language(code.lower()) for code in language or all_languages()], stanza)
    language_models = language_model or []
    if best:
        language_models = [*DEFAULT_MODELS, *language_models]
    for name in language_models:
        install_language_model(name)
    for name, place in inventory():
        print(f"{name:<26} {place}")
