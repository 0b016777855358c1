import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import urllib3
from grpc import StatusCode
from minio import Minio
from minio.error import MinioException, S3Error

from coablate.errors import CoablateError, InputError, SetupError
from coablate.settings import Settings

# The client's own time-outs would wait half an hour for a frozen server.
_TIMEOUT = urllib3.Timeout(connect=5, read=30)
_REFUSALS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")


class S3Store:
    def __init__(self, settings: Settings) -> None:
        url = urlsplit(settings.s3_url or "")
        self._bucket = url.path.strip("/")
        if url.scheme not in ("http", "https") or not self._bucket or url.username:
            raise InputError("COABLATE_S3_URL must look like http://localhost:9000/BUCKET.")
        if not (settings.s3_access_key and settings.s3_secret_key):
            raise InputError("Set COABLATE_S3_ACCESS_KEY and COABLATE_S3_SECRET_KEY as well.")
        self._url = settings.s3_url
        self._scratch = settings.scratch()
        self._http = urllib3.PoolManager(timeout=_TIMEOUT, retries=urllib3.Retry(1), maxsize=16)
        try:
            self._client = Minio(
                url.netloc,
                access_key=settings.s3_access_key,
                secret_key=settings.s3_secret_key.get_secret_value(),
                secure=url.scheme == "https",
                http_client=self._http,
            )
            self._ensure_bucket()
        except ValueError as error:
            raise InputError(f"COABLATE_S3_URL: {error}.") from None

    def create(self, key: str, source: Path) -> bool:
        # put_object cannot create-if-absent: it would overwrite silently.
        headers = {"If-None-Match": "*", "Content-Length": str(source.stat().st_size)}
        with self._translated_errors(), source.open("rb") as body:
            url = self._client.presigned_put_object(self._bucket, key)
            # A retry's error would quote the URL, and with it the signature.
            reply = self._http.request("PUT", url, body=body, headers=headers, retries=False)
        if reply.status == HTTPStatus.FORBIDDEN:
            raise self._refused("AccessDenied")
        if reply.status not in (HTTPStatus.OK, HTTPStatus.PRECONDITION_FAILED):
            raise self._unavailable(f"HTTP {reply.status} {reply.reason}")
        return reply.status == HTTPStatus.OK

    def exists(self, key: str) -> bool:
        try:
            with self._translated_errors():
                self._client.stat_object(self._bucket, key)
        except FileNotFoundError:
            return False
        return True

    @contextmanager
    def open(self, key: str) -> Iterator[BinaryIO]:
        with tempfile.TemporaryFile(dir=self._scratch) as copy:
            with self._translated_errors(), self._client.get_object(self._bucket, key) as reply:
                shutil.copyfileobj(reply, copy)
            copy.seek(0)
            yield copy

    def _ensure_bucket(self) -> None:
        with self._translated_errors():
            try:
                if not self._client.bucket_exists(self._bucket):
                    self._client.make_bucket(self._bucket)
            except S3Error as error:
                if error.code != "BucketAlreadyOwnedByYou":
                    raise

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise FileNotFoundError(error.object_name) from None
            if error.code in _REFUSALS:
                raise self._refused(error.code) from None
            raise self._unavailable(str(error.code)) from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise self._unavailable(type(error).__name__) from None

    def _refused(self, code: str) -> SetupError:
        return SetupError(
            f"The store at {self._url} refused access ({code}). "
            "Check COABLATE_S3_ACCESS_KEY and COABLATE_S3_SECRET_KEY."
        )

    def _unavailable(self, cause: str) -> CoablateError:
        return CoablateError(
            f"The store at {self._url} is not working ({cause}). Check that its server runs.",
            StatusCode.UNAVAILABLE,
        )
