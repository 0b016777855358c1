"""The commands for servers: `serve`, and the `stack` commands that docker-compose.yml runs."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from coablate import SERVICES
from coablate.addresses import Place
from coablate.errors import InputError, require
from coablate.settings import load_settings, load_shared_settings
from coablate_flows.cli.options import AllowUnauthenticated

app = typer.Typer()
stack = typer.Typer(no_args_is_help=True, help="The parts of a shared stack that are no service.")
app.add_typer(stack, name="stack")

_FOR_USERS = (
    "S3_URL",
    "S3_ACCESS_KEY",
    "S3_SECRET_KEY",
    "S3_REGION",
    "PREFECT_URL",
    "PREFECT_AUTH",
    "TOKEN",
    "PATIENCE_SECONDS",
)


@stack.command()
def secrets(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make random secrets for a stack. Those that the folder has already stay."""
    from coablate_flows.stack.secrets import write_secrets

    write_secrets(folder)


@stack.command()
def env() -> None:
    """Print the settings that reach this stack, secrets included, for a shell's `eval`."""
    ours = load_settings().as_environment()
    variables = {f"COABLATE_{name}": ours[f"COABLATE_{name}"] for name in _FOR_USERS}
    variables["PREFECT_API_URL"] = ours["COABLATE_PREFECT_URL"]
    variables["PREFECT_API_AUTH_STRING"] = ours["COABLATE_PREFECT_AUTH"]
    for name, value in variables.items():
        if value:
            print(f"export {name}={shlex.quote(value)}")


@stack.command()
def worker(
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="For the pages of results.")
    ] = "127.0.0.1:4300",
    allow_unauthenticated: AllowUnauthenticated = False,
) -> None:
    """Deploy the flows to a Prefect server, run them when asked, and serve their results."""
    from coablate_flows.prefect.server import prefect_server

    settings, place = load_shared_settings(), Place.parse(listen, "--listen")
    require(settings.prefect_url, "Set COABLATE_PREFECT_URL to the Prefect server's API.")
    if not (settings.prefect_auth or allow_unauthenticated):
        place.require_loopback("COABLATE_PREFECT_AUTH")
    with prefect_server(settings):
        from coablate_flows.stack.worker import work

        work(settings, place)


@app.command()
def serve(
    service: Annotated[str, typer.Argument(help=f"One of {', '.join(SERVICES)}.")],
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Port 0 takes a free one.")
    ] = "127.0.0.1:0",
    allow_unauthenticated: AllowUnauthenticated = False,
) -> None:
    """Run one gRPC server, and print its address."""
    from coablate.rpc import serving

    if service not in SERVICES:
        raise InputError(f"There is no service {service!r}. Use one of {', '.join(SERVICES)}.")
    # A server reads the store of those who call it by its address.
    load_shared_settings()
    serving.serve(service, listen, allow_unauthenticated)
