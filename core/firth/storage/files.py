"""Atomic, durable file writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from firth.errors import BadFile
from firth.storage.model_directory import parse_path

_DESCRIPTORS_DIRECTORY = Path("/proc/self/fd")


def get_cache_directory() -> Path:
    cache_home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return parse_path(os.environ.get("FIRTH_CACHE") or cache_home / "firth")


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _create_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file to be saved at `path`. On Linux it has no name until it is complete.

    So not even a killed process leaves it behind.
    """
    descriptor = None
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS_DIRECTORY.is_dir():
        with suppress(OSError):  # Not every file system supports it.
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    with path.open("wb") if descriptor is None else os.fdopen(descriptor, "wb") as file:
        yield file
        if descriptor is not None:
            os.link(_DESCRIPTORS_DIRECTORY / str(descriptor), path, follow_symlinks=True)


@contextmanager
def write_atomically(path: Path, force: bool) -> Iterator[IO[bytes]]:
    """Yield a temporary file that becomes `path` on success. Overwriting `path` requires `force`."""
    path = parse_path(path)
    if path.exists() and not path.is_file():
        raise BadFile(f"{path} is not a regular file; choose another path")
    if path.exists() and not force:
        raise BadFile(f"{path} exists; pass --force to overwrite it")
    temporary_path = path.with_name(f".firth-{uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with _create_file(temporary_path) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
            sync_path(path.parent)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise BadFile(f"cannot write {path}: {error.strerror}") from error
