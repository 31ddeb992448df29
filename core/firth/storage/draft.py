"""Draft versions, which are written under a temporary name, synced, then renamed atomically."""

import errno
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from firth.arrays import Array
from firth.errors import BadFile, InvalidRequest
from firth.storage.array_file import write_array
from firth.storage.files import sync_path
from firth.storage.manifest import MANIFEST_FILE, FileRecord, Manifest
from firth.storage.model_directory import (
    ISSUED_DIRECTORY,
    PRUNED_DIRECTORY,
    WORK_DIRECTORY,
    StrPath,
    list_versions,
    parse_reference,
)
from firth.storage.version import Version, map_array
from firth.text.vocabulary import Vocabulary


class Draft:
    """A version being written. `work_directory` is scratch space that only the owner can read."""

    def __init__(self, model_directory: Path, work_directory: Path) -> None:
        self.model_directory, self.work_directory = model_directory, work_directory
        self.directory = work_directory / "version"
        self.directory.mkdir()
        self._linked_records: dict[str, FileRecord] = {}

    def get_path(self, name: str) -> Path:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def save_array(self, name: str, array: Array) -> None:
        write_array(self.get_path(f"{name}.npy"), array)

    def save_strings(self, name: str, strings: Vocabulary) -> None:
        for array_name, array in strings.arrays.items():
            self.save_array(f"{name}/{array_name}", array)

    def link_files(self, version: Version, *prefixes: str) -> None:
        """Hard-link the files of `version` whose names start with any of `prefixes`."""
        for name, record in version.manifest.files.items():
            if name.startswith(prefixes):
                self.link_file(version.directory, name, record)

    def link_file(self, directory: Path, name: str, record: FileRecord) -> None:
        """Hard-link the file `name` of a published version. It keeps its checksum, `record`."""
        try:
            self.get_path(name).hardlink_to(directory / name)
        except OSError:  # Another file system, or one without hard links.
            shutil.copyfile(directory / name, self.get_path(name))
        self._linked_records[name] = record

    def record_files(self, manifest: Manifest) -> Manifest:
        """Return `manifest` with the size and checksum of each of the draft's files."""
        paths = sorted(path for path in self.directory.rglob("*") if path.is_file())
        files = {
            name: self._linked_records.get(name) or FileRecord.from_file(self.directory / name)
            for name in (path.relative_to(self.directory).as_posix() for path in paths)
        }
        return manifest.model_copy(update={"files": files})

    def publish(self, manifest: Manifest) -> Path:
        """Make the draft the newest version, and return its directory. See `record_files`."""
        text = manifest.model_dump_json(indent=2)
        self.get_path(MANIFEST_FILE).write_text(text + "\n", encoding="utf-8")
        for path in (*self.directory.rglob("*"), self.directory):
            # Writing to a mapped file would crash its readers. Directories stay deletable.
            if path.is_file():
                with suppress(PermissionError):  # Another user's file, or a mount without modes.
                    path.chmod(path.stat().st_mode & 0o444)
            sync_path(path)
        published = self.directory.rename(self.model_directory / str(self._claim_number()))
        sync_path(self.model_directory)
        return published

    def _claim_number(self) -> int:
        issued = self.model_directory / ISSUED_DIRECTORY
        issued.mkdir(exist_ok=True)
        while True:
            directories = issued, self.model_directory, self.model_directory / PRUNED_DIRECTORY
            number = 1 + max((n for path in directories for n in list_versions(path)), default=0)
            with suppress(FileExistsError):
                (issued / str(number)).touch(exist_ok=False)
                sync_path(issued)
                return number


class DraftVersion(Version):
    """The arrays that a draft has so far, to be read like those of a version. It has no number."""

    def __init__(self, draft: Draft, manifest: Manifest) -> None:
        self.directory, self.manifest, self._strings = draft.directory, manifest, {}
        self._arrays = {
            path.relative_to(self.directory).as_posix().removesuffix(".npy"): map_array(path)
            for path in self.directory.rglob("*.npy")
        }


@contextmanager
def create_draft(reference: StrPath) -> Iterator[Draft]:
    """Yield a draft of a new version. Its files are removed on exit unless it was published."""
    model_directory, number = parse_reference(reference)
    if number is not None:
        raise InvalidRequest(
            f"cannot write to version {number}: versions are immutable;"
            f" write to {model_directory} to add a version"
        )
    if re.match(r"[a-zA-Z][\w+.-]+:/", str(reference)):
        raise BadFile(f"cannot write to {reference}: expected a local directory, got a URL")
    if (model_directory / MANIFEST_FILE).exists() or any(
        model_directory.glob(f"*/[1-9]*/{MANIFEST_FILE}")
    ):
        raise BadFile(
            f"{model_directory} contains other models;"
            f" choose a subdirectory, such as {model_directory / 'NAME'}"
        )
    drafts_directory = model_directory / WORK_DIRECTORY
    with ExitStack() as cleanup:
        try:
            for directory in reversed((drafts_directory, *drafts_directory.parents)):
                if not directory.is_dir():
                    directory.mkdir(
                        0o700 if directory.name == WORK_DIRECTORY else 0o777, exist_ok=True
                    )
                    cleanup.callback(_remove_if_empty, directory)
            remove_stale_drafts(drafts_directory)
            work_directory = Path(tempfile.mkdtemp(dir=drafts_directory))
            cleanup.callback(shutil.rmtree, work_directory, ignore_errors=True)
            cleanup.enter_context(FileLock(work_directory / "lock"))
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise BadFile(
                f"cannot write to {model_directory}: {reason}; choose another directory"
            ) from error
        try:
            yield Draft(model_directory, work_directory)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise BadFile(
                f"no space left on the disk of {model_directory}; nothing was published"
            ) from error


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def remove_stale_drafts(drafts_directory: Path) -> None:
    """Delete the drafts of killed runs. A run creates `version` only after it acquires its lock."""
    for draft in drafts_directory.glob("*/version"):
        with suppress(Timeout, FileNotFoundError), FileLock(draft.parent / "lock", blocking=False):
            shutil.rmtree(draft.parent, ignore_errors=True)
