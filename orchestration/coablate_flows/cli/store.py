"""`store ls` and `store gc`."""

import json
import math
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.filesize import decimal

from coablate.errors import require
from coablate.settings import load_shared_settings
from coablate_flows.terminal import stderr

if TYPE_CHECKING:
    from coablate.data.text_table import Table
    from coablate_flows.housekeeping import Holding

app = typer.Typer()
store = typer.Typer(no_args_is_help=True, help="See what the store holds, and make room in it.")
app.add_typer(store, name="store")

_AsJson = Annotated[bool, typer.Option("--json", help="One JSON object.")]


@store.command()
def ls(as_json: _AsJson = False) -> None:
    """List the runs that have used the store, and its steps by kind."""
    from coablate.data.text_table import Table
    from coablate.store import open_store
    from coablate_flows.housekeeping import Inventory
    from coablate_flows.outputs.summary import print_tables

    inventory = Inventory.take(open_store(load_shared_settings()))
    holdings = inventory.holdings(inventory.entries)
    runs: list[dict[str, Any]] = [
        {
            "id": run.id,
            "name": run.name,
            "state": run.state,
            "last_active": f"{datetime.fromtimestamp(run.last_active, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "steps": len(run.uses & inventory.steps.keys()),
            "bytes": inventory.size(inventory.with_blobs(run.uses)),
        }
        for run in inventory.runs
    ]
    if as_json:
        print(json.dumps({"runs": runs, "holds": [held._asdict() for held in holdings]}))
        return
    header = ["run", "name", "state", "last active", "steps", "size"]
    rows = [[*map(str, facts), decimal(size)] for *facts, size in map(dict.values, runs)]
    caption = "Runs. They may share steps" if runs else "No run is recorded"
    print_tables([Table(caption, header, rows, (0, 1, 2, 3)), _table("The store holds", holdings)])


@store.command()
def gc(
    unused_for: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="DAYS", help="Also the steps that no run has used for so long."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    as_json: _AsJson = False,
) -> None:
    """Delete what belongs to no finished step. It is safe while studies run."""
    from coablate.store import open_store
    from coablate_flows.housekeeping import Inventory
    from coablate_flows.outputs.summary import print_tables

    require(math.isfinite(unused_for or 0), "--unused-for must be a number of days.")
    opened = open_store(load_shared_settings())
    inventory = Inventory.take(opened)
    garbage = inventory.garbage(unused_for)
    if not dry_run:
        for key in garbage:
            opened.delete(key)
    holdings = inventory.holdings(garbage)
    if as_json:
        print(json.dumps({"dry_run": dry_run, "deleted": [held._asdict() for held in holdings]}))
    else:
        print_tables([_table("This would delete" if dry_run else "Deleted", holdings)])
    if unused_for is None:
        stderr.print("Finished steps stay. To delete old ones too, add --unused-for DAYS")


def _table(verb: str, holdings: "list[Holding]") -> "Table":
    from coablate.data.text_table import Table

    total = decimal(sum(held.bytes for held in holdings)) if holdings else "nothing"
    rows = [
        [kind, f"{steps:,}", f"{files:,}", decimal(size)] for kind, steps, files, size in holdings
    ]
    return Table(f"{verb} {total}", ["kind", "steps", "files", "size"], rows)
