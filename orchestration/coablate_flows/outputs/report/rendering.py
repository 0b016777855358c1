"""Fills a template, as a page that needs no other file."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import jinja2


def render(template: str, scripts: Sequence[str], **values: Any) -> bytes:
    """The page's policy lets no script run but these."""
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
    script = "\n".join(environment.get_template(name).render() for name in scripts)
    digest = hashlib.sha256(script.encode()).digest()
    page = environment.get_template(template).render(script=script, script_digest=digest, **values)
    return page.encode()
