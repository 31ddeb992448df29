"""The members of zip and tar archives, and paths of the form `ARCHIVE/MEMBER`."""

import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, cast

from firth.errors import BadFile
from firth_trainer.readers.streams import (
    COMPRESSION_SUFFIXES,
    Source,
    check_expansion,
    compute_expansion_limit,
    reject_lfs_pointer,
    translate_read_errors,
)

ARCHIVE_SUFFIXES = (
    *(".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".tzst"),
    *(f".tar{suffix}" for suffix in COMPRESSION_SUFFIXES),
)


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def is_visible(path: PurePath) -> bool:
    return not any(component.startswith(".") or component == "__MACOSX" for component in path.parts)


def split_member_path(path: Path) -> tuple[Path, str]:
    """Split `ARCHIVE/MEMBER` into the archive and the member. Any other path has the member ""."""
    for parent in path.parents:
        if is_archive(parent.name) and parent.is_file():
            return parent, path.relative_to(parent).as_posix()
    return path, ""


def _list_members(name: str, path: Path, stack: ExitStack) -> Iterator[Source]:
    """Yield the regular files, named by their paths in the archive."""
    file = stack.enter_context(path.open("rb"))
    reject_lfs_pointer(file, name)
    if name.lower().endswith(".zip"):
        archive = stack.enter_context(zipfile.ZipFile(file))
        for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
            if not entry.is_dir():
                yield Source(entry.filename, entry.file_size, partial(archive.open, entry))
        return
    tar = stack.enter_context(tarfile.open(fileobj=file))  # noqa: SIM115

    def open_member(member: tarfile.TarInfo) -> IO[bytes]:
        return cast("IO[bytes]", tar.extractfile(member))

    # In stored order, since each backward seek would decompress from the start again.
    for member in tar:
        if member.isfile():
            yield Source(member.name, member.size, partial(open_member, member))


def open_archive(name: str, path: Path, pattern: str, stack: ExitStack) -> list[Source]:
    """Return the members that `pattern` names as a file, directory or glob; all if it is empty."""
    members, total_size = {}, 0
    with translate_read_errors(name):
        max_bytes = compute_expansion_limit(path.stat().st_size)
        for member in _list_members(name, path, stack):
            total_size += member.size or 0
            check_expansion(name, total_size, max_bytes)
            members[PurePosixPath(member.name.lstrip("/"))] = member
    visible = list(filter(is_visible, members))
    selected = (
        [PurePosixPath(pattern)]
        if PurePosixPath(pattern) in members
        else [
            member_path
            for member_path in visible
            if member_path.is_relative_to(pattern)
            or any(prefix.full_match(pattern) for prefix in (member_path, *member_path.parents))
        ]
    )
    if not visible and not selected:
        raise BadFile(f"{name} contains no files")
    if not selected:
        names = ", ".join(map(str, visible[:8]))
        raise BadFile(f"{name} has no member {pattern}; its members include {names}")
    # Members may be compressed themselves, so they share the archive's limit.
    return [
        replace(
            members[member_path],
            name=f"{name}/{member_path}",
            max_bytes=max_bytes * (members[member_path].size or 0) // max(total_size, 1),
        )
        for member_path in selected
    ]
