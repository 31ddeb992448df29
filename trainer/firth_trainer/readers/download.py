"""HTTP downloads that retry, resume and report progress."""

import logging
import re
from pathlib import Path
from time import sleep
from typing import IO

import httpx

from firth.errors import BadFile
from firth_trainer.runtime.progress import Progress, Status

TIMEOUT_SECONDS = 60
# The waits between consecutive attempts that receive no new bytes.
RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
MAX_RETRY_AFTER_SECONDS = 120
# A host that has never answered is more likely misspelled or offline than briefly unavailable.
MAX_CONNECT_RETRIES = 2
TRANSIENT_STATUS_CODES = (408, 425, 429, 500, 502, 503, 504)

_TRANSIENT_ERRORS = (
    httpx.NetworkError,
    httpx.TimeoutException,
    httpx.RemoteProtocolError,
    httpx.ProxyError,
)
_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-\d+/(\d{1,18})")

log = logging.getLogger(__name__)


class _TransientError(Exception):
    def __init__(self, reason: str, retry_after: int = 0) -> None:
        super().__init__(reason)
        self.retry_after = min(retry_after, MAX_RETRY_AFTER_SECONDS)


def redact_url(url: str) -> str:
    """Return `url` without its credentials and query, which often contain secrets."""
    return re.sub(r"(?s)(?<=://)[^/?#]*@|[?#].*", "", url)


def _parse_integer_header(response: httpx.Response, name: str) -> int:
    value = response.headers.get(name, "")
    return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else 0


class _Download:
    """Appends the body of `url` to `file`, over as many requests as it takes."""

    def __init__(self, url: str, file: IO[bytes], progress: Progress, is_immutable: bool) -> None:
        self._url, self._file, self._progress = url, file, progress
        self._is_immutable, self._validator, self._has_response = is_immutable, "", False

    def fetch_with_retries(self, client: httpx.Client) -> None:
        retry_count, max_offset = 0, self._file.tell()
        while True:
            try:
                return self._fetch_remainder(client)
            except (_TransientError, *_TRANSIENT_ERRORS) as error:
                if self._file.tell() > max_offset:
                    retry_count, max_offset = 0, self._file.tell()
                if retry_count >= (
                    len(RETRY_DELAYS) if self._has_response else MAX_CONNECT_RETRIES
                ):
                    raise
                delay = max(RETRY_DELAYS[retry_count], getattr(error, "retry_after", 0))
                log.warning(
                    "%s: %s; retrying in %g s", redact_url(self._url), _describe_error(error), delay
                )
                sleep(delay)
                retry_count += 1

    def _fetch_remainder(self, client: httpx.Client) -> None:
        # `identity` prevents a server from sending a .gz file as a Content-Encoding.
        headers = {"accept-encoding": "identity"}
        # Without a validator, the remainder could belong to a newer file.
        offset = self._file.tell() if self._is_immutable or self._validator else 0
        if offset:
            headers["range"] = f"bytes={offset}-"
            headers |= {"if-range": self._validator} if self._validator else {}
        with client.stream("GET", self._url, headers=headers) as response:
            self._has_response = True
            size = self._begin_body(response, offset)
            for block in response.iter_raw():
                self._file.write(block)
                self._progress(Status("Downloading", self._file.tell(), size, "bytes"))
        if size and self._file.tell() < size:
            raise _TransientError(f"received {self._file.tell():,} of {size:,} bytes")

    def _begin_body(self, response: httpx.Response, offset: int) -> int | None:
        """Truncate the file unless `response` continues it at `offset`. Return the total size, if known."""
        reason = f"HTTP {response.status_code} {response.reason_phrase}"
        if response.status_code in TRANSIENT_STATUS_CODES:
            raise _TransientError(reason, _parse_integer_header(response, "retry-after"))
        is_range_response = offset and response.status_code in (206, 416)
        if not (response.status_code == 200 or is_range_response):
            raise BadFile(f"cannot download {redact_url(self._url)}: {reason}")
        etag = response.headers.get("etag", "W/")
        validator = response.headers.get("last-modified", "") if etag.startswith("W/") else etag
        content_range = _CONTENT_RANGE.fullmatch(response.headers.get("content-range", ""))
        is_same_file = not (validator and self._validator) or validator == self._validator
        if (
            response.status_code == 206
            and is_same_file
            and content_range
            and int(content_range[1]) == offset
        ):
            return int(content_range[2])
        self._file.truncate(self._file.seek(0))
        self._validator = validator if validator.isascii() else ""
        if is_range_response:
            raise _TransientError(f"cannot resume at byte {offset:,} ({reason})")
        return _parse_integer_header(response, "content-length") or None


def _describe_error(error: Exception) -> str:
    return str(error) or type(error).__name__


def download_file(url: str, path: Path, progress: Progress, is_immutable: bool = False) -> None:
    """Write the body of `url` to `path`. Raise `BadFile` once the retries are exhausted.

    If `is_immutable`, the bytes already in `path` are kept, and the caller verifies a checksum.
    """
    with path.open("ab" if is_immutable else "wb") as file:
        try:
            client = httpx.Client(follow_redirects=True, timeout=TIMEOUT_SECONDS)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise BadFile(
                f"cannot download {redact_url(url)}: invalid proxy or certificate settings in the"
                f" environment ({type(error).__name__})"
            ) from error
        try:
            with client:
                _Download(url, file, progress, is_immutable).fetch_with_retries(client)
        except (
            _TransientError,
            httpx.HTTPError,
            httpx.InvalidURL,
            ValueError,
            OverflowError,
        ) as error:
            raise BadFile(f"cannot download {redact_url(url)}: {_describe_error(error)}") from error
