"""Model directories, which hold numbered versions."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock

from firth.errors import BadFile
from firth.storage.manifest import MANIFEST_FILE

type StrPath = str | PathLike[str]
# A version number, or a content id: a prefix of a content digest.
type Pin = int | str

CONTENT_ID_LENGTH = 8
WORK_DIRECTORY = ".work"
# Holds an empty file for each version number issued, so that none is reused after a rollback.
ISSUED_DIRECTORY = ".issued"
# Holds the content digest of each pruned version, in a file named after its number.
PRUNED_DIRECTORY = ".pruned"
_VERSION_NUMBER = re.compile(r"[1-9][0-9]{0,17}")
# `Path` reduces the two slashes of a URL to one.
_OBJECT_STORE_URL = re.compile(r"(s3a?|gc?s|az|azure|abfss?):/", re.IGNORECASE)
_PINNED_REFERENCE = re.compile(
    rf"(?P<name>.*)(?::(?P<number>{_VERSION_NUMBER.pattern})"
    rf"|@(?P<id>[0-9a-fA-F]{{{CONTENT_ID_LENGTH},64}}))"
)


def to_path_list(paths: StrPath | Iterable[StrPath] | None) -> list[StrPath]:
    return [paths] if isinstance(paths, str | PathLike) else list(paths or ())


def parse_version_numbers(names: Iterable[str]) -> list[int]:
    """Return the `names` that are version numbers, in ascending order."""
    return sorted(int(name) for name in names if _VERSION_NUMBER.fullmatch(name))


def list_versions(directory: Path) -> list[int]:
    """Return the numbered entries of `directory` in ascending order; empty if it does not exist."""
    if not directory.is_dir():
        return []
    return parse_version_numbers(entry.name for entry in directory.iterdir())


def split_version(reference: str) -> tuple[str, Pin | None]:
    """Return ("wiki", 3) for `wiki:3`, ("wiki", "3f9c1a7e") for `wiki@3f9c1a7e`, or ("wiki", None)."""
    if not (match := _PINNED_REFERENCE.fullmatch(reference)):
        return reference, None
    return match["name"], int(match["number"]) if match["number"] else match["id"].lower()


def format_reference(model: StrPath, pin: Pin | None) -> str:
    """Return `model` with the suffix for `pin`; the inverse of `split_version`."""
    return str(model) if pin is None else f"{model}{':' if isinstance(pin, int) else '@'}{pin}"


def parse_path(path: StrPath) -> Path:
    """Return `path` with a leading `~` expanded. Raise `BadFile` if it cannot be local."""
    if _OBJECT_STORE_URL.match(str(path)):
        raise BadFile(
            f"{path}: expected a local path, got an object store URL;"
            " `firth copy SOURCE DESTINATION` transfers a model to or from one"
        )
    try:
        return Path(path).expanduser()
    except RuntimeError:
        if Path(Path(path).parts[0]).exists():  # A file whose name starts with a tilde.
            return Path(path)
        raise BadFile(f"{path}: no such user's home directory; give the full path") from None


def parse_reference(reference: StrPath) -> tuple[Path, Pin | None]:
    """Return the model directory and the pin in `wiki:3`, `wiki/3` or `wiki@3f9c1a7e`."""
    name, pin = split_version(str(reference))
    if isinstance(pin, str) and list_versions(parse_path(reference)):
        return parse_path(reference), None  # The model's own name ends like a content id.
    directory = parse_path(name)
    if (
        pin is None
        and _VERSION_NUMBER.fullmatch(directory.name)
        and (directory / MANIFEST_FILE).exists()
    ):
        return directory.parent, int(directory.name)
    return directory, pin


def read_pruned_digests(model_directory: Path) -> dict[int, str]:
    """Return the content digest of each pruned version, by number."""
    directory = model_directory / PRUNED_DIRECTORY
    return {n: (directory / str(n)).read_text("latin-1") for n in list_versions(directory)}


def create_lock(model_directory: Path, name: Literal["publication", "blocklist"]) -> BaseFileLock:
    """Return a reentrant lock that writers share. Acquire `publication` before `blocklist`.

    Readers take no lock, so they work in a read-only directory.
    """
    path = model_directory.resolve() / ISSUED_DIRECTORY / f"{name}.lock"
    return FileLock(path, is_singleton=True)
