"""A store in a bucket of MinIO or another S3 server."""

import shutil
import tempfile
from contextlib import ExitStack
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

from minio.error import S3Error
from urllib3.exceptions import ProtocolError

from coablate.errors import CoablateError, InputError
from coablate.settings import Settings
from coablate.store.base import StoreEntry
from coablate.store.s3_server import S3Server

# Amazon takes no more than 5 GiB in one request.
_MAX_WHOLE_BYTES = 2**30
_PART_BYTES = 64 * 2**20
_TRIES_TO_TELL_ROT = 3


class S3Store:
    def __init__(self, settings: Settings) -> None:
        self._server = S3Server(settings)
        self._client, self._bucket = self._server.client, self._server.store_bucket
        self._scratch = settings.scratch()
        try:
            self._ensure_bucket()
        except ValueError as error:
            raise InputError(f"COABLATE_S3_URL: {error}.") from None

    def create(self, key: str, source: Path) -> bool:
        try:
            return self._put_if_absent(key, source)
        except CoablateError as error:
            if not error.is_transient:
                raise
        # MinIO hangs up on a writer that has lost, and that may also end a kept connection.
        return not self.exists(key) and self._put_if_absent(key, source)

    def _put_if_absent(self, key: str, source: Path) -> bool:
        if source.stat().st_size > _MAX_WHOLE_BYTES:
            return not self.exists(key) and self._put_in_parts(key, source)
        # put_object cannot create-if-absent: it would overwrite silently.
        headers = {"If-None-Match": "*", "Content-Length": str(source.stat().st_size)}
        with self._server.translated_errors(), source.open("rb") as body:
            url = self._client.presigned_put_object(bucket_name=self._bucket, object_name=key)
            # A retry's error would quote the URL, and with it the signature.
            reply = self._server.http.request("PUT", url, body=body, headers=headers, retries=False)
        if reply.status not in (HTTPStatus.OK, HTTPStatus.PRECONDITION_FAILED):
            raise self._server.failure_of(reply)
        return reply.status == HTTPStatus.OK

    def _put_in_parts(self, key: str, source: Path) -> bool:
        """Upload in parts. This may overwrite, but only a blob, and with the same bytes."""
        with self._server.translated_errors():
            self._client.fput_object(
                bucket_name=self._bucket,
                object_name=key,
                file_path=str(source),
                part_size=_PART_BYTES,
            )
        return True

    def exists(self, key: str) -> bool:
        try:
            with self._server.translated_errors(key):
                self._client.stat_object(bucket_name=self._bucket, object_name=key)
        except FileNotFoundError:
            return False
        return True

    def open(self, key: str) -> BinaryIO:
        with ExitStack() as on_failure:
            copy = on_failure.enter_context(tempfile.TemporaryFile(dir=self._scratch))
            with self._server.translated_errors(key):
                self._download(key, copy)
            copy.seek(0)
            on_failure.pop_all()
        return copy

    def _download(self, key: str, copy: BinaryIO) -> None:
        """Download an object, telling damage on MinIO's disk from an outage.

        MinIO reports both alike. A download that always stops at the same byte is damage: that
        much is kept, and fails the reader's check of its digest.
        """
        stopped_at: list[int] = []
        while len(stopped_at) < _TRIES_TO_TELL_ROT:
            copy.seek(0)
            copy.truncate()
            try:
                with self._client.get_object(bucket_name=self._bucket, object_name=key) as reply:
                    shutil.copyfileobj(reply, copy)
                return
            except (S3Error, ProtocolError) as error:
                stopped_at.append(copy.tell())
                is_refusal = isinstance(error, S3Error) and error.code == "SlowDownRead"
                is_cut = isinstance(error, ProtocolError) and copy.tell() > 0
                if not (is_refusal or is_cut) or len(set(stopped_at)) > 1:
                    raise
            # A server that is unwell as a whole fails this too.
            self._client.stat_object(bucket_name=self._bucket, object_name=key)

    def delete(self, key: str) -> None:
        with self._server.translated_errors(key):
            self._client.remove_object(bucket_name=self._bucket, object_name=key)

    def entries(self, folder: str) -> list[StoreEntry]:
        with self._server.translated_errors():
            listed = self._client.list_objects(
                bucket_name=self._bucket, prefix=f"{folder}/", recursive=True
            )
            return [
                StoreEntry(str(found.object_name), found.size or 0, found.last_modified.timestamp())
                for found in listed
                if found.last_modified
            ]

    def _ensure_bucket(self) -> None:
        with self._server.translated_errors():
            try:
                if not self._client.bucket_exists(bucket_name=self._bucket):
                    self._client.make_bucket(bucket_name=self._bucket)
            except S3Error as error:
                if error.code != "BucketAlreadyOwnedByYou":
                    raise
