"""A model's blocklist, which applies to all its versions and outlives each of them.

`blocklist.json` holds the entries. A version also stores the entries at its publication, as its
blocklist part. Those count too until the file records the part as merged, which covers a version
that was copied in by hand, and models of format 1, which have no such file.
"""

import threading
from collections.abc import Iterable, Set
from pathlib import Path
from typing import Self
from uuid import uuid4

import orjson
import xxhash
from pydantic import BaseModel, ConfigDict

from firth.errors import DamagedModel
from firth.parts.blocklist import BLOCKLIST, get_entries_checksum, read_part_entries
from firth.storage.manifest import MANIFEST_FILE, Manifest
from firth.storage.model_directory import list_versions

BLOCKLIST_FILE = "blocklist.json"


class BlocklistRecord(BaseModel):
    """The contents of `blocklist.json`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    entries: frozenset[str] = frozenset()
    generation: str = ""
    """A random token that `--replace` renews. While it is the same, entries are only added."""
    merged: dict[str, str] = {}
    """By version number, the checksums of the parts that `entries` includes or has replaced."""

    @classmethod
    def start_generation(cls, entries: Set[str], merged: dict[str, str]) -> Self:
        """Return a record whose `entries` replace all earlier ones, and the parts in `merged`."""
        return cls(entries=frozenset(entries), generation=uuid4().hex, merged=merged)

    def add_entries(self, entries: Set[str]) -> Self:
        """Return a copy that also has `entries`."""
        return self.model_copy(update={"entries": self.entries | entries})

    def serialize(self) -> bytes:
        fields = self.model_dump() | {"entries": sorted(self.entries)}
        fields["xxh3"] = xxhash.xxh3_128_hexdigest(orjson.dumps(fields))
        return orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def parse(cls, content: bytes, location: object) -> Self:
        """Return the record in `content`. Raise `DamagedModel`, naming `location`, if invalid."""
        try:
            fields = dict(orjson.loads(content))
            if fields.pop("xxh3", None) == xxhash.xxh3_128_hexdigest(orjson.dumps(fields)):
                return cls.model_validate(fields)
        except ValueError, TypeError:
            pass
        raise _build_error(f"{location} is damaged or was edited")


def _build_error(reason: object) -> DamagedModel:
    return DamagedModel(
        f"cannot read the blocklist: {reason}. Restore it, or set a new list with"
        " `firth add blocklist MODEL FILE --replace`"
    )


def read_blocklist_file(model_directory: Path) -> BlocklistRecord:
    """Return the record in `blocklist.json`, which is empty if the file does not exist."""
    path = model_directory / BLOCKLIST_FILE
    try:
        return BlocklistRecord.parse(path.read_bytes(), path)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not path.is_symlink():
            return BlocklistRecord()
        raise DamagedModel(f"cannot read the blocklist {path}: {error.strerror}") from error


def read_part_manifests(model_directory: Path) -> dict[str, Manifest | None]:
    """Return the manifest of each version with a blocklist part, by number; None if damaged."""
    manifests: dict[str, Manifest | None] = {}
    for number in map(str, list_versions(model_directory)):
        directory = model_directory / number
        try:
            if BLOCKLIST.name in (manifest := Manifest.read(directory)).parts:
                manifests[number] = manifest
        except DamagedModel:
            # A directory without a manifest is being copied or deleted.
            if all((directory / n).exists() for n in (MANIFEST_FILE, BLOCKLIST.directory)):
                manifests[number] = None
    return manifests


def read_blocklist(model_directory: Path, number: int | None = None) -> BlocklistRecord:
    """Return the model's blocklist as it applies to version `number`, with all parts merged.

    Raise `DamagedModel` if any entry may be missing.
    """
    record, manifests = read_blocklist_file(model_directory), read_part_manifests(model_directory)
    # Format 1 did not record `--replace`, so its newest list supersedes those of other versions.
    superseded = [n for n, manifest in manifests.items() if manifest and manifest.format == 1][:-1]
    entries, merged, errors = set(record.entries), dict(record.merged), {}
    for key, manifest in manifests.items():
        if manifest is None:
            if key not in merged:
                raise _build_error(f"{model_directory / key / MANIFEST_FILE} is damaged")
            continue
        checksum = get_entries_checksum(manifest)
        if merged.get(key) != checksum and (key not in superseded or key == str(number)):
            try:
                entries.update(read_part_entries(model_directory / key, manifest))
                merged[key] = checksum
            except DamagedModel as error:
                errors[checksum] = error
    # A damaged part loses nothing if another version had the same one.
    for checksum in errors.keys() - merged.values():
        raise _build_error(errors[checksum])
    return record.model_copy(update={"entries": frozenset(entries), "merged": merged})


def _stat_paths(paths: Iterable[Path]) -> list[object]:
    stamps: list[object] = []
    for path in paths:
        try:
            stat = path.stat()
            stamps.append((stat.st_ino, stat.st_size, stat.st_nlink, stat.st_ctime_ns))
        except OSError:
            stamps.append(None)
    return stamps


class BlocklistMonitor:
    """Tracks the blocklist of an open version. Threads can share one."""

    def __init__(self, model_directory: Path, number: int) -> None:
        self._directory, self._number = model_directory, number
        self._record, self._lock = BlocklistRecord(), threading.Lock()
        # The watched paths, and their stamps from before the last successful read.
        self._watched: tuple[list[Path], list[object] | None] = [], None

    def read_entries(self) -> frozenset[str]:
        """Return the current entries: the same object, after two `stat` calls, if none changed."""
        paths, stamps = self._watched
        if _stat_paths(paths) != stamps:
            with self._lock:
                self._reload()
        return self._record.entries

    def _reload(self) -> None:
        paths = [self._directory, self._directory / BLOCKLIST_FILE]
        stamps = _stat_paths(paths)
        # A version that is being copied in gets its manifest after its directory appears.
        for number in list_versions(self._directory):
            if not (path := self._directory / str(number) / MANIFEST_FILE).exists():
                paths.append(path)
                stamps.append(None)
        record, known = read_blocklist(self._directory, self._number), self._record
        if record.generation in ("", known.generation):  # Deleting files never unblocks a word.
            record = known.add_entries(record.entries)
        if (record.entries, record.generation) != (known.entries, known.generation):
            self._record = record
        self._watched = paths, stamps
