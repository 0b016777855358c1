"""The data inside a page, in blocks that packed.js unpacks only when they are needed."""

import gzip
import json
from base64 import b64encode

from markupsafe import Markup


class Pack:
    """Blocks of JSON. They are written in base64, so no text in them can end their element."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}

    def add(self, content: object) -> int:
        """The block's number. Equal blocks are kept once."""
        text = json.dumps(content, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        return self._numbers.setdefault(text.encode(), len(self._numbers))

    def elements(self, contents: object) -> Markup:
        """All blocks, and a last one with the `contents`, which says what the others are."""
        last = self.add(contents)
        element = Markup('<script type="text/plain" id="packed-{}">{}</script>\n')
        return Markup().join(
            element.format(
                "contents" if number == last else number,
                b64encode(gzip.compress(block, compresslevel=6, mtime=0)).decode(),
            )
            for block, number in self._numbers.items()
        )
