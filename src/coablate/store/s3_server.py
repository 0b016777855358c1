"""The S3 server that the settings name, and the translation of its errors."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from urllib.parse import urlsplit

import urllib3
from grpc import StatusCode
from minio import Minio
from minio.error import MinioException, S3Error

from coablate.errors import CoablateError, InputError, SetupError
from coablate.settings import Settings

# The client's own time-outs would wait half an hour for a frozen server.
_TIMEOUT = urllib3.Timeout(connect=5, read=30)
# MinIO asks for a minute's pause, which would hold a server's thread. Callers do the waiting.
_RETRIES = urllib3.Retry(1, respect_retry_after_header=False)
_REFUSALS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")
_WRONG_REGION = (
    "AuthorizationHeaderMalformed",
    "AuthorizationQueryParametersError",
    "IllegalLocationConstraintException",
    "InvalidLocationConstraint",
    "InvalidRegion",
    "PermanentRedirect",
    # The client's word for status 400 to a HEAD request, whose answer has no code.
    "BadRequest",
)
# A status from 300 to 499 says that the request itself is wrong, except for these.
_PASSING_STATUSES = (307, 408, 429, 499)
_PASSING_CODES = (
    "BadDigest",
    "ConditionalRequestConflict",
    "IncompleteBody",
    "OperationAborted",
    "RequestTimeout",
)


class S3Server:
    def __init__(self, settings: Settings) -> None:
        url = urlsplit(settings.s3_url or "")
        self.store_bucket = url.path.strip("/")
        if url.scheme not in ("http", "https") or not self.store_bucket or url.username:
            raise InputError("COABLATE_S3_URL must look like http://localhost:9000/BUCKET.")
        if not (settings.s3_access_key and settings.s3_secret_key):
            raise InputError("Set COABLATE_S3_ACCESS_KEY and COABLATE_S3_SECRET_KEY as well.")
        self._url = settings.s3_url
        self.http = urllib3.PoolManager(timeout=_TIMEOUT, retries=_RETRIES, maxsize=16)
        try:
            # minio 7.2.19 takes keywords only, here and in every method.
            self.client = Minio(
                endpoint=url.netloc,
                access_key=settings.s3_access_key,
                secret_key=settings.s3_secret_key.get_secret_value(),
                secure=url.scheme == "https",
                region=settings.s3_region,
                http_client=self.http,
            )
        except ValueError as error:
            raise InputError(f"COABLATE_S3_URL: {error}.") from None

    @contextmanager
    def translated_errors(self, key: str = "") -> Iterator[None]:
        asked_for = f" for {key}" if key else ""
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise FileNotFoundError(error.object_name) from None
            raise self._failure(error.response.status, error.code, asked_for) from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            # urllib3 wraps it once or twice.
            reason = getattr(error, "reason", error)
            for cause in getattr(reason, "args", ()):
                if isinstance(cause, ssl.SSLCertVerificationError):
                    raise SetupError(
                        f"The certificate of the store at {self._url} is not trusted "
                        f"({cause.verify_message}). Check COABLATE_S3_URL, or set SSL_CERT_FILE."
                    ) from None
            raise self._unavailable(f"{type(error).__name__}{asked_for}") from None

    def failure_of(self, reply: urllib3.BaseHTTPResponse) -> CoablateError:
        """The error of a request that was sent without the client."""
        code = re.search(rb"<Code>(\w+)</Code>", reply.data)
        return self._failure(reply.status, code[1].decode() if code else None)

    def _failure(self, status: int, code: str | None, asked_for: str = "") -> CoablateError:
        """The error for a failed request. One that no waiting can mend is a SetupError."""
        cause = f"{code or f'HTTP {status}'}{asked_for}"
        if status == HTTPStatus.INSUFFICIENT_STORAGE:
            return CoablateError(
                f"The store at {self._url} is full. Make room, as with `coablate store gc`.",
                StatusCode.UNAVAILABLE,
            )
        is_lasting = 300 <= status < 500 or status == HTTPStatus.NOT_IMPLEMENTED
        # An answer without a code is not the store's own, but a proxy's.
        if not (is_lasting and code) or status in _PASSING_STATUSES or code in _PASSING_CODES:
            return self._unavailable(cause)
        if code in _REFUSALS:
            return SetupError(
                f"The store at {self._url} refused access ({code}). "
                "Check COABLATE_S3_ACCESS_KEY and COABLATE_S3_SECRET_KEY."
            )
        mend = (
            "Set COABLATE_S3_REGION to the bucket's region, and check COABLATE_S3_URL."
            if code in _WRONG_REGION
            else "Check COABLATE_S3_URL, and the server's own settings."
        )
        return SetupError(f"The store at {self._url} refused a request ({cause}). {mend}")

    def _unavailable(self, cause: str) -> CoablateError:
        return CoablateError(
            f"The store at {self._url} is not working ({cause}). Check that its server runs.",
            StatusCode.UNAVAILABLE,
        )
