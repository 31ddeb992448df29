"""One input file as a stream of decompressed bytes."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, cast

from xopen import xopen

from firth.errors import BadFile, FirthError, TooLarge

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
# Text compresses about 4 times and logs up to 100 times. Small files may have any ratio.
MAX_EXPANSION_RATIO, EXPANSION_ALLOWANCE_BYTES = 300, 64 << 20

_LFS_POINTER = b"version https://git-lfs."


@dataclass(frozen=True)
class Source:
    """One input file. `name` is for messages; `size` is in bytes before decompression, if known."""

    name: str
    size: int | None
    open_stored: Callable[[], IO[bytes]]
    max_bytes: int | None = None
    """The limit on the decompressed size."""

    @property
    def suffix(self) -> str:
        """The suffix that identifies the format: `.csv` for `tickets.CSV.gz`."""
        path = PurePath(self.name.lower())
        return (path.with_suffix("") if path.suffix in COMPRESSION_SUFFIXES else path).suffix

    @contextmanager
    def open(self) -> Iterator[Stream]:
        with ExitStack() as stack:
            with translate_read_errors(self.name):
                stored = stack.enter_context(self.open_stored())
                reject_lfs_pointer(stored, self.name)
                decompressed = stack.enter_context(xopen(stored, "rb", threads=0))
            yield Stream(self, stored, decompressed)


class Stream:
    def __init__(self, source: Source, stored: IO[bytes], decompressed: IO[bytes]) -> None:
        self.name, self._stored, self._decompressed = source.name, stored, decompressed
        self.size = source.size if decompressed is stored else None
        # Only an uncompressed regular file has a path at which its contents can be read again.
        is_file = self.size is not None and isinstance(getattr(stored, "raw", None), io.FileIO)
        self.path = Path(stored.name) if is_file else None
        self._max_bytes, self._byte_count = source.max_bytes, 0

    def read(self, size: int = -1, /) -> bytes:
        with translate_read_errors(self.name):
            data = self._decompressed.read(size)
        self._byte_count += len(data)
        check_expansion(self.name, self._byte_count, self._max_bytes)
        return data

    def peek(self, size: int) -> bytes:
        """Return up to `size` of the next bytes, without consuming them."""
        with translate_read_errors(self.name):
            return _peek(self._decompressed, size)

    @property
    def position(self) -> int:
        """The offset in the stored file, or 0 if it is not seekable."""
        return self._stored.tell() if self._stored.seekable() else 0


def _peek(file: IO[bytes], size: int) -> bytes:
    if hasattr(file, "peek"):
        return cast("bytes", file.peek(size)[:size])
    data = file.read(size)
    file.seek(-len(data), 1)
    return data


def compute_expansion_limit(stored_size: int) -> int:
    return max(EXPANSION_ALLOWANCE_BYTES, MAX_EXPANSION_RATIO * stored_size)


def check_expansion(name: str, byte_count: int, max_bytes: int | None) -> None:
    if max_bytes is not None and byte_count > max_bytes:
        raise TooLarge(
            f"{name} expands to more than {MAX_EXPANSION_RATIO} times its compressed size;"
            " if you trust it, decompress it first"
        )


def reject_lfs_pointer(file: IO[bytes], name: str) -> None:
    if _peek(file, len(_LFS_POINTER)) == _LFS_POINTER:
        raise BadFile(
            f"{name} is a Git LFS pointer, not the file's contents; run `git lfs pull` in its"
            " repository"
        )


@contextmanager
def translate_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FirthError:
        raise
    except Exception as error:  # The decompressors share no exception type.
        reason = getattr(error, "strerror", None) or f"it is corrupt or truncated ({error})"
        raise BadFile(f"cannot read {name}: {reason}") from error
