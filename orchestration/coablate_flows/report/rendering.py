"""Fills a template, as a page that needs no other file."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from coablate_flows.report import latex
from coablate_flows.report.links import href


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    environment.filters["percent"] = "{:.1%}".format
    environment.filters["apply"] = lambda value, function: function(value)
    environment.filters["href"] = href
    return environment


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def render(template: str, scripts: Sequence[str], **values: Any) -> bytes:
    """A whole page. Its policy lets no script run but these, and those that save things."""
    # A script is no template, since JavaScript has its own use for braces.
    folder = files(__package__) / "templates"
    sources = [(folder / name).read_text("utf-8") for name in ("files.js", *scripts, "save.js")]
    script = "\n".join([f"const LATEX = {json.dumps(latex.RULES)};", *sources])
    digest = hashlib.sha256(script.encode()).digest()
    return fill(template, script=script, script_digest=digest, **values).encode()
