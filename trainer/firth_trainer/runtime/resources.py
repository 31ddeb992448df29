"""Checks that a job fits in memory and on disk, and release of freed memory."""

import ctypes
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from firth.errors import TooLarge

# A container's memory limit, under cgroup v2 and v1.
LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def get_free_memory() -> int:
    """Return the bytes that this process can still allocate, within its container's limit."""
    free_bytes, usage = psutil.virtual_memory().available, psutil.Process().memory_info()
    for file in LIMIT_FILES:
        with suppress(OSError, ValueError):
            limit = int(Path(file).read_text())
            free_bytes = min(free_bytes, limit - usage.rss + getattr(usage, "shared", 0))
    return int(free_bytes)


def _require_bytes(required_bytes: float, free_bytes: int, resource: str, remedy: str) -> None:
    if required_bytes > free_bytes:
        raise TooLarge(
            f"the job requires about {required_bytes / 1e6:,.0f} MB of {resource}, but"
            f" {max(free_bytes, 0) / 1e6:,.0f} MB is free; {remedy}"
        )


def require_memory(required_bytes: float, remedy: str) -> None:
    _require_bytes(required_bytes, get_free_memory(), "memory", remedy)


def require_disk(directory: Path, required_bytes: float, remedy: str) -> None:
    free_bytes = shutil.disk_usage(directory).free
    _require_bytes(required_bytes, free_bytes, f"disk at {directory}", remedy)


def release_freed_memory() -> None:
    """Return glibc's free heap to the system; the next stage's matrices are too large to reuse it."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)
