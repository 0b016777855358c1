"""Reads the small files that people type: datasets and studies."""

from pathlib import Path

from coablate.errors import InputError

MAX_BYTES = 20_000_000


def not_utf8(where: object) -> InputError:
    return InputError(
        f"{where} is not UTF-8 text: it has another encoding, or NUL bytes. Convert it to UTF-8."
    )


def read_small_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except UnicodeDecodeError:
        raise not_utf8(path) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Check the path.")
    if "\0" in text:
        raise not_utf8(path)
    return text
