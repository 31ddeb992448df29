"""The files of one published version, memory-mapped so that processes share them."""

import logging
import math
import mmap
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from firth.arrays import Array
from firth.errors import DamagedModel
from firth.storage.manifest import FileRecord, Manifest
from firth.storage.model_directory import list_versions
from firth.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)


def map_array(path: Path) -> Array:
    """Map a `.npy` file, or the bytes of any other file, without keeping a descriptor open."""
    with path.open("rb") as file:
        buffer = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
        if path.suffix != ".npy":
            return np.frombuffer(buffer, np.uint8)
        np.lib.format.read_magic(file)
        # NumPy writes a later header version only for structured types.
        shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
        values = np.frombuffer(buffer, dtype, math.prod(shape), file.tell())
        return values.reshape(shape, order="F" if is_fortran_order else "C")


class Version:
    """An immutable version. Every file is mapped on opening, so it stays readable if deleted."""

    def __init__(self, directory: Path) -> None:
        self.directory, self.model_directory = directory, directory.parent
        # A symlink keeps its own name, so that its target can be swapped.
        self.model_name = Path(os.path.normpath(directory.parent.absolute())).name
        self.number = int(directory.name)
        self.name = f"{self.model_name}:{self.number}"
        self.newest_number = max(list_versions(self.model_directory), default=0)
        """The number of the model's newest version when this one was opened."""
        self.manifest = Manifest.read(directory)
        self._arrays = {
            name.removesuffix(".npy"): self._map_file(name, record)
            for name, record in self.manifest.files.items()
        }
        self._strings: dict[str, Vocabulary] = {}

    def _map_file(self, name: str, record: FileRecord) -> Array:
        path = self.directory / name
        try:
            if path.stat().st_size == record.bytes:
                return map_array(path)
        except FileNotFoundError, NotADirectoryError, IsADirectoryError:
            pass
        except OSError, MemoryError:  # A fault of the system, such as EMFILE, is not damage.
            raise
        except Exception as error:  # NumPy's header parser raises many exception types.
            raise self.build_damage_error(f"{name} cannot be read") from error
        raise self.build_damage_error(f"{name} is missing or has the wrong size")

    def has_array(self, name: str) -> bool:
        return name in self._arrays

    def get_array(self, name: str) -> Array:
        """Return the array in `name`.npy, or the bytes of any other file called `name`."""
        if name not in self._arrays:
            raise self.build_damage_error(f"its manifest does not list {name}.npy")
        return self._arrays[name]

    def get_strings(self, name: str) -> Vocabulary:
        """Return the string table in the directory `name`; the same object on every call."""
        if name not in self._strings:
            arrays = (self.get_array(f"{name}/{array}") for array in Vocabulary.ARRAYS)
            self._strings[name] = Vocabulary(*arrays)
        return self._strings[name]

    def find_strings(self, name: str) -> Vocabulary | None:
        """Return the string table in the directory `name`, or None if the version has none."""
        return self.get_strings(name) if self.has_array(f"{name}/text") else None

    def build_damage_error(self, reason: str) -> DamagedModel:
        return _build_damage_error(self.directory, reason)

    def verify_checksums(self, names: Iterable[str]) -> None:
        verify_files(self.directory, self.manifest, names)


def _build_damage_error(directory: Path, reason: str) -> DamagedModel:
    return DamagedModel(f"{directory} is damaged: {reason}; restore or delete that directory")


def verify_files(directory: Path, manifest: Manifest, names: Iterable[str]) -> None:
    """Raise `DamagedModel` unless each named file matches its record in `manifest`."""
    for name in names:
        try:
            record = FileRecord.from_file(directory / name)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
            raise _build_damage_error(directory, f"{name} is missing") from error
        if record != manifest.files.get(name):
            raise _build_damage_error(directory, f"{name} fails its checksum")


def iterate_intact_versions(model_directory: Path) -> Iterator[Version]:
    """Yield the versions whose files all match their checksums, newest first."""
    for number in reversed(list_versions(model_directory)):
        try:
            version = Version(model_directory / str(number))
            version.verify_checksums(version.manifest.files)
        except DamagedModel as error:
            log.warning("%s", error)
        else:
            yield version
