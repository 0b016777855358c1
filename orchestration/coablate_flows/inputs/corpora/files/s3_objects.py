"""Reads a user's own objects, in any bucket of the store's server."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from minio.error import S3Error

from coablate.errors import InputError
from coablate.settings import Settings
from coablate.store.patient import patiently
from coablate.store.s3_server import S3Server

# A request for each such range, because a server drops a download that is read for hours.
_RANGE_BYTES = 8 << 20


class S3Object(NamedTuple):
    key: str
    size: int
    etag: str


class S3Objects:
    def __init__(self, settings: Settings, bucket: str) -> None:
        if settings.s3_url is None:
            raise InputError(
                f"s3://{bucket} is on no known server. Set COABLATE_S3_URL, COABLATE_S3_ACCESS_KEY "
                "and COABLATE_S3_SECRET_KEY."
            )
        self._settings, self._server = settings, S3Server(settings)
        self._bucket = bucket
        self._patience = settings.patience_seconds

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the settings alone, so that a helper process makes a connection of its own."""
        return S3Objects, (self._settings, self._bucket)

    def beginning_with(self, prefix: str) -> list[S3Object]:
        with self._translated_errors(prefix):
            listed = self._server.client.list_objects(
                bucket_name=self._bucket, prefix=prefix, recursive=True
            )
            return [S3Object(str(o.object_name), o.size or 0, str(o.etag)) for o in listed]

    def open(self, listed: S3Object) -> io.BufferedReader:
        """A seekable file, which fails if the object has changed since it was listed."""
        return io.BufferedReader(_Ranges(listed.size, partial(self._fetch, listed)), _RANGE_BYTES)

    def _fetch(self, listed: S3Object, offset: int, length: int) -> bytes:
        get = partial(
            self._server.client.get_object, bucket_name=self._bucket, object_name=listed.key
        )

        def fetch() -> bytes:
            with self._translated_errors(listed.key), get(offset=offset, length=length) as got:
                # Not If-Match, which minio's releases take under different keywords.
                if got.headers.get("ETag", "").replace('"', "") != listed.etag:
                    raise _changed(f"s3://{self._bucket}/{listed.key}")
                # An object that was uploaded with `Content-Encoding: gzip` is wanted as stored.
                return got.read(decode_content=False)

        return patiently(self._patience, fetch)

    @contextmanager
    def _translated_errors(self, key: str) -> Iterator[None]:
        url = f"s3://{self._bucket}/{key}"
        with self._server.translated_errors():
            try:
                yield
            except ValueError as error:
                raise InputError(f"{url}: {error}. Check the URL.") from None
            except S3Error as error:
                if error.code == "NoSuchBucket":
                    raise InputError(f"{url}: there is no such bucket. Check the URL.") from None
                if error.code in ("InvalidRange", "NoSuchKey"):
                    raise _changed(url) from None
                raise


def _changed(url: str) -> InputError:
    return InputError(f"{url} changed while it was read. Run again.")


class _Ranges(io.RawIOBase):
    def __init__(self, size: int, fetch: Callable[[int, int], bytes]) -> None:
        self._size = size
        self._fetch = fetch
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = min(len(buffer), self._size - self._position)
        block = self._fetch(self._position, length) if length > 0 else b""
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)
