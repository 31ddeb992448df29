"""Validation and warm-up of a version before it is served."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firth.errors import DamagedModel, FirthError, MissingExtra, NotReady, UnknownModel
from firth.loaded_model import LoadedModel, open_verified_model
from firth.parts.model_blocklist import read_blocklist
from firth.parts.registry import PARTS
from firth.queries.nearest import NeighborsQuery
from firth.storage.manifest import TRAINING_DIRECTORY

# Nothing is served during startup, so a larger file's checksum is deferred to the next refresh.
MAX_STARTUP_CHECK_BYTES = 500_000_000
# A retry waits this many times the duration of the failed attempt, which bounds its CPU share.
RETRY_DELAY_FACTOR = 4

log = logging.getLogger(__name__)


class FileStamp(NamedTuple):
    device: int
    inode: int
    size: int
    modified_ns: int


type Fingerprint = dict[Path, FileStamp]


class TransientFault(NotReady):
    """A fault of this process or machine, such as EMFILE, kept a version from opening."""


def is_transient(error: BaseException | None) -> bool:
    """Return whether `error` or one of its causes is a fault of the system and not of a file."""
    if error is None or isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError):
        return False
    return isinstance(error, OSError | MemoryError) or is_transient(error.__cause__)


def _raise_unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error


def _stat_file(path: Path) -> FileStamp:
    stat = path.stat()
    return FileStamp(stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns)


def _compute_fingerprint(directory: Path) -> Fingerprint:
    """Return a value that changes whenever a file under `directory` is modified or replaced."""
    fingerprint = {}
    for parent, _, names in directory.walk(on_error=_raise_unless_missing, follow_symlinks=True):
        for name in names:
            with suppress(FileNotFoundError):
                fingerprint[parent / name] = _stat_file(parent / name)
    return fingerprint


def preload_parts(model: LoadedModel) -> None:
    """Load the parts that a server needs before a request. Raise `MissingExtra` if one cannot."""
    for spec in PARTS.values():
        if spec.is_preloaded and model.has_part(spec):
            model.get_part(spec)


def warm_up_model(model: LoadedModel) -> LoadedModel:
    """Load everything that the first request would otherwise wait for, and return `model`."""
    _ = model.speller, model.token_count, model.content_digest
    NeighborsQuery.parse({"vector": model.matrix.get_rows(0).tolist()}).execute(model)
    preload_parts(model)
    return model


@dataclass(eq=False)
class OpenVersion:
    """A verified version. Its mapped files stay readable after they are deleted or replaced."""

    model: LoadedModel
    fingerprint: Fingerprint
    deferred_files: list[str]
    is_corrupt: bool = False
    blocklist_error: str | None = None

    def is_valid(self) -> bool:
        """Return whether the files on disk are unchanged, and the deferred checksums match."""
        if _compute_fingerprint(self.model.version.directory) != self.fingerprint:
            return False
        try:
            self.model.version.verify_checksums(self.deferred_files)
        except DamagedModel as error:
            if is_transient(error):
                raise
            self.is_corrupt = True
        self.deferred_files = []
        return not self.is_corrupt

    def is_usable(self) -> bool:
        """Return whether the mapped contents are intact: no file was overwritten in place."""
        for path, expected in self.fingerprint.items():
            with suppress(OSError):
                stamp = _stat_file(path)
                is_same_file = (stamp.device, stamp.inode) == (expected.device, expected.inode)
                if is_same_file and stamp != expected:
                    return False
        return not self.is_corrupt

    def refresh_blocklist(self) -> None:
        """Apply the model's current blocklist, or set `blocklist_error` if it cannot be read."""
        try:
            if (model := self.model.refresh_blocklist()) is not self.model:
                self.model = warm_up_model(model)
            self.blocklist_error = None
        except FileNotFoundError:
            pass  # The directory vanished during the read, which leaves the known entries.
        except (DamagedModel, OSError, MemoryError) as error:
            if str(error) != self.blocklist_error:
                log.error("stopped answering with %s: %s", self.model.name, error)
            self.blocklist_error = str(error)


class _Failure(NamedTuple):
    reason: str
    error_class: type[FirthError]
    message: str
    """The text for clients, which has no paths."""
    fingerprint: Fingerprint | None
    """If set, the version is not retried until its files differ from this."""
    retry_time: float


class VersionValidator:
    """Opens the versions of one model, and remembers the ones that failed."""

    def __init__(self, on_reject: Callable[[str], None]) -> None:
        self._on_reject = on_reject
        self._failures: dict[Path, _Failure] = {}

    def open_version(
        self, directory: Path, previous: OpenVersion | None, is_starting: bool
    ) -> OpenVersion:
        """Return the verified and warmed-up version in `directory`: `previous`, if still valid.

        A damaged version raises `UnknownModel`, and is retried only after its files change, as
        when a copy finishes. Any other fault raises `NotReady`, and is retried.
        """
        failure, start_time = self._failures.get(directory), time.monotonic()
        fingerprint = None
        try:
            if previous and previous.is_valid():
                return previous
            if not failure or self._should_retry(directory, failure):
                # First, because damage to the blocklist is not damage to this version.
                read_blocklist(directory.parent, int(directory.name))
                fingerprint = _compute_fingerprint(directory)
                version = self._verify_version(directory, fingerprint, is_starting)
                self._failures.pop(directory, None)
                return version
        except Exception as error:  # No fault in one version may stop the others being served.
            failure = self._record_failure(directory, error, fingerprint, start_time)
        if previous and issubclass(failure.error_class, NotReady) and previous.is_usable():
            return previous
        raise failure.error_class(failure.message, "model")

    @staticmethod
    def _should_retry(directory: Path, failure: _Failure) -> bool:
        if failure.fingerprint is None:
            return time.monotonic() >= failure.retry_time
        return failure.fingerprint != _compute_fingerprint(directory)

    @staticmethod
    def _verify_version(
        directory: Path, fingerprint: Fingerprint, is_starting: bool
    ) -> OpenVersion:
        max_file_bytes = MAX_STARTUP_CHECK_BYTES if is_starting else float("inf")
        try:
            model = warm_up_model(open_verified_model(directory, max_file_bytes))
        except DamagedModel:
            if _compute_fingerprint(directory) == fingerprint:
                raise
            model = None
        # A symlink swap between the mapping and the checksums could mix two directories.
        if not model or _compute_fingerprint(directory) != fingerprint:
            raise TransientFault("its files changed while they were read")
        deferred_files = [
            name
            for name, record in model.manifest.files.items()
            if record.bytes > max_file_bytes and not name.startswith(TRAINING_DIRECTORY)
        ]
        return OpenVersion(model, fingerprint, deferred_files)

    def _record_failure(
        self, directory: Path, error: Exception, fingerprint: Fingerprint | None, start_time: float
    ) -> _Failure:
        name, now = f"{directory.parent.name}:{directory.name}", time.monotonic()
        retry_time = now + RETRY_DELAY_FACTOR * (now - start_time)
        reason = str(error) if isinstance(error, FirthError) else repr(error)
        message = f"model: {name} cannot be opened now; see the server's log"
        if is_transient(error) or isinstance(error, TransientFault):
            failure = _Failure(
                str(error.__cause__ or error), TransientFault, message, None, retry_time
            )
        elif isinstance(error, MissingExtra):
            failure = _Failure(reason, NotReady, f"model: {name}: {error}", fingerprint, retry_time)
        elif isinstance(error, DamagedModel) and fingerprint is not None:
            message = f"model: {name} is damaged or incomplete; see the server's log"
            failure = _Failure(reason, UnknownModel, message, fingerprint, retry_time)
        else:
            failure = _Failure(reason, NotReady, message, None, retry_time)
        if directory not in self._failures or self._failures[directory].reason != failure.reason:
            if failure.fingerprint is None:
                log.error("cannot open %s, and will retry: %s", directory, failure.reason)
            else:
                log.error("rejected %s: %s", name, failure.reason)
                self._on_reject(directory.parent.name)
        self._failures[directory] = failure
        return failure
