"""Objects under a URL in S3, Google Cloud Storage or Azure. Credentials come from the environment."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from firth.errors import BadFile
from firth.extras import require_extra

# obstore's timeout of 30 seconds covers a whole request, so a chunk must be small.
CHUNK_BYTES, CHUNKS_IN_FLIGHT = 8 << 20, 4
MAX_RETRIES, RETRY_TIMEOUT = 4, timedelta(minutes=1)

_URL = re.compile(r"(?P<scheme>s3|gs|az)://(?P<bucket>[^/]*)(?P<prefix>.*)", re.IGNORECASE)


class StoreError(BadFile):
    """An object store is unreachable, or refused a request."""


class ObjectInfo(NamedTuple):
    size: int
    etag: str | None
    modified: datetime


def is_store_url(reference: object) -> bool:
    return isinstance(reference, str) and bool(_URL.match(reference))


def _summarize_error(error: Exception) -> str:
    """Return the first line of an obstore error, and the server's own message from its body."""
    text = str(error).partition("\n\nDebug source")[0]
    summary = text.partition("\n")[0].partition(": <?xml")[0]
    if "BadScheme" in str(error):
        return "the endpoint is not https; to allow that, set AWS_ALLOW_HTTP or AZURE_ALLOW_HTTP to true"
    message = re.search(r"<Message>(.*?)</Message>", text)
    return f"{summary}: {message[1]}" if message else summary


class ObjectStore:
    """The objects under `url`. Keys are relative to it, and every failure raises `StoreError`."""

    def __init__(self, url: str) -> None:
        with require_extra("s3", url):
            from obstore import exceptions, store

        match = _URL.match(url)
        if not match or not match["bucket"]:
            raise BadFile(f"{url}: expected a URL such as s3://BUCKET/PATH")
        bucket_url = f"{match['scheme'].lower()}://{match['bucket']}"
        segments = [segment for segment in match["prefix"].split("/") if segment]
        self.url, self.name = "/".join([bucket_url, *segments]), [match["bucket"], *segments][-1]
        self._prefix, self._errors = "".join(f"{segment}/" for segment in segments), exceptions
        with self._translate_errors("open"):
            # No `client_options`: they would replace the environment's, such as a proxy.
            self._client = store.from_url(
                bucket_url,
                retry_config={"max_retries": MAX_RETRIES, "retry_timeout": RETRY_TIMEOUT},
            )

    @contextmanager
    def _translate_errors(self, action: str, key: str = "") -> Iterator[None]:
        try:
            yield
        # obstore raises built-in errors for a missing object and for an invalid key.
        except (self._errors.BaseError, FileNotFoundError, ValueError) as error:
            location = f"{self.url}/{key}" if key else self.url
            raise StoreError(f"cannot {action} {location}: {_summarize_error(error)}") from error

    def list_objects(self) -> dict[str, ObjectInfo]:
        with self._translate_errors("list"):
            entries = self._client.list(self._prefix or None).collect()
        return {
            entry["path"].removeprefix(self._prefix): ObjectInfo(
                entry["size"], entry["e_tag"], entry["last_modified"]
            )
            for entry in entries
        }

    def read_bytes(self, key: str) -> bytes:
        with self._translate_errors("read", key):
            return bytes(self._client.get(self._prefix + key).bytes())

    def write_conditionally(
        self, key: str, content: bytes, expected_etag: str | None = None
    ) -> bool:
        """Write `key` if it has `expected_etag`, or is absent for None; return whether it did."""
        with self._translate_errors("write", key):
            try:
                mode: Any = "create"
                if expected_etag is not None:
                    # Google Cloud Storage compares the generation, which listings omit.
                    head = self._client.head(self._prefix + key)
                    mode = {name: head[name] for name in ("e_tag", "version") if head[name]}
                    if str(head["e_tag"]).strip('"') != expected_etag.strip('"'):
                        return False
                self._client.put(self._prefix + key, content, mode=mode)
            except self._errors.AlreadyExistsError, self._errors.PreconditionError:
                return False
        return True

    def upload_file(self, path: Path, key: str) -> None:
        with path.open("rb") as file, self._translate_errors("write", key):
            self._client.put(
                self._prefix + key, file, chunk_size=CHUNK_BYTES, max_concurrency=CHUNKS_IN_FLIGHT
            )

    def download_file(self, key: str, size: int, path: Path) -> None:
        def download_chunk(start: int) -> None:
            with self._translate_errors("read", key):
                chunk = self._client.get_range(
                    self._prefix + key, start=start, end=min(start + CHUNK_BYTES, size)
                )
            with path.open("r+b") as file:
                file.seek(start)
                file.write(chunk)

        path.touch(exist_ok=False)
        with ThreadPoolExecutor(CHUNKS_IN_FLIGHT) as pool:
            list(pool.map(download_chunk, range(0, size, CHUNK_BYTES)))

    def copy_object(self, source_key: str, key: str) -> None:
        """Copy an object within the store, without transferring its contents."""
        with self._translate_errors("copy to", key):
            self._client.copy(self._prefix + source_key, self._prefix + key)

    def delete_objects(self, keys: list[str]) -> None:
        with self._translate_errors("delete from"):
            self._client.delete([self._prefix + key for key in keys])
