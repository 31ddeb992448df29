"""One served model: its current version, and the versions that clients pin."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from firth.errors import FirthError, NotReady, UnknownModel
from firth.loaded_model import LoadedModel
from firth.pins import resolve_pin
from firth.storage.model_directory import Pin, format_reference, list_versions
from firth.vector_index import INDEX_FILE
from firth_service.discovery import ModelLocation
from firth_service.validation import OpenVersion, TransientFault, VersionValidator

PIN_TIMEOUT_SECONDS = 600
# The least recently pinned versions are closed when both of these limits are exceeded.
MAX_PINNED_VERSIONS, MAX_PINNED_BYTES = 8, 2 << 30
# Covers the speller, and keeps the number of memory maps far below the kernel's limit.
VERSION_OVERHEAD_BYTES = 8 << 20

log = logging.getLogger(__name__)


def _estimate_memory(model: LoadedModel) -> int:
    """Return the bytes that a worker holds for an open version, beyond the shared mappings."""
    files = model.manifest.files
    names = (name for name in files if name.startswith((INDEX_FILE, "parts/")))
    return VERSION_OVERHEAD_BYTES + sum(files[name].bytes for name in names)


def _satisfies_pin(model: LoadedModel, pin: Pin) -> bool:
    if isinstance(pin, int):
        return model.version.number == pin
    return model.content_digest.startswith(pin)


class ServedModel:
    """Reads need no lock: the writers replace `current` and the dict of pins atomically."""

    def __init__(self, location: ModelLocation, on_reject: Callable[[str], None]) -> None:
        self.location, self.name = location, location.directory.name
        self.current: OpenVersion | None = None
        # Why `current` is None.
        self.error: FirthError | None = None
        self._pinned_versions: dict[Pin, OpenVersion] = {}
        self._pin_times: dict[Pin, float] = {}
        self._validator, self._lock = VersionValidator(on_reject), threading.Lock()

    def get_model(self, pin: Pin | None) -> LoadedModel | None:
        """Return the version that satisfies `pin` without blocking, or None if it is not open."""
        if not (version := self.current):
            error = self.error or NotReady(f"model: {self.name} is not open yet")
            raise type(error)(error.message, "model")
        if pin is not None:
            if not _satisfies_pin(version.model, pin):
                version = self._pinned_versions.get(pin)
            if not version:
                return None
            self._pin_times[pin] = time.monotonic()
        return self._require_blocklist(version)

    def open_model(self, pin: Pin | None) -> LoadedModel:
        """Return the version that satisfies `pin`, blocking to open it if necessary."""
        if model := self.get_model(pin):
            return model
        assert pin is not None
        numbers = self._list_candidates(pin)  # An unknown pin need not wait for the lock.
        with self._lock:
            version = self._open_newest(numbers)
            self._pin_times[pin] = time.monotonic()
            self._pinned_versions = self._select_pinned(self._pinned_versions | {pin: version})
        return self._require_blocklist(version)

    def refresh_blocklists(self) -> None:
        for version in self._list_open_versions():
            version.refresh_blocklist()

    def refresh_versions(self, is_starting: bool) -> None:
        """Serve the newest valid version, and close the pinned ones that expired or were deleted."""
        with self._lock:
            previous = current = self.current
            try:
                current = self._open_newest(self._list_candidates(self.location.pin), is_starting)
            except FirthError as error:
                self.error = error
                current = previous if previous and previous.is_usable() else None
            pinned = {}
            for pin in self._pin_times.copy():
                # The version that was current stays open for the clients that pinned it.
                is_previous = previous and _satisfies_pin(previous.model, pin)
                version = previous if is_previous else self._pinned_versions.get(pin)
                if version and version is not current:
                    version = self._refresh_pin(pin, version)
                if version:
                    pinned[pin] = version
            self._pinned_versions, self.current = self._select_pinned(pinned), current
        if current and current is not previous:
            log.info("serving %s", current.model.name)
        elif previous and not current:
            log.warning("no longer serving %s", self.name)

    def _refresh_pin(self, pin: Pin, version: OpenVersion) -> OpenVersion | None:
        """Return the version that now satisfies `pin`, which was `version`; None if there is none."""
        with suppress(OSError, FirthError):
            if version.is_valid():
                return version
        try:
            return self._open_newest(self._list_candidates(pin))
        except NotReady:
            return version if version.is_usable() else None
        except UnknownModel:
            return None

    def _require_blocklist(self, version: OpenVersion) -> LoadedModel:
        if version.blocklist_error is not None:
            raise NotReady(
                f"model: the blocklist of {self.name} cannot be read; see the server's log", "model"
            )
        return version.model

    def _list_open_versions(self) -> list[OpenVersion]:
        return [version for version in (*self._pinned_versions.values(), self.current) if version]

    def _list_candidates(self, pin: Pin | None) -> list[int]:
        """Return the numbers of the versions that satisfy `pin`, newest first; at least one."""
        try:
            if numbers := resolve_pin(self.location.directory, pin):
                return numbers
            if not list_versions(self.location.directory):
                raise NotReady(f"model: the directory of {self.name} is missing", "model")
        except OSError as error:
            message = f"model: cannot list the versions of {self.name}: {error.strerror}"
            raise TransientFault(message, "model") from error
        message = f"model: {format_reference(self.name, pin)} does not exist"
        if current := self.current:
            message += f"; the current version is {current.model.name}, {current.model.content_id}"
        raise UnknownModel(message, "model")

    def _open_newest(self, numbers: list[int], is_starting: bool = False) -> OpenVersion:
        """Return the first of the versions `numbers` that opens, or raise the first one's error."""
        open_versions = {v.model.version.number: v for v in self._list_open_versions()}
        errors = []
        for number in numbers:
            directory = self.location.directory / str(number)
            try:
                return self._validator.open_version(
                    directory, open_versions.get(number), is_starting
                )
            except FirthError as error:
                errors.append(error)
        raise errors[0]

    def _select_pinned(self, versions: dict[Pin, OpenVersion]) -> dict[Pin, OpenVersion]:
        """Return the most recently used of `versions` that fit the limits, and forget expired pins."""
        for pin, last_use in self._pin_times.copy().items():
            if time.monotonic() - last_use > PIN_TIMEOUT_SECONDS:
                del self._pin_times[pin]
        selected, sizes = {}, {}
        for pin in sorted(
            versions.keys() & self._pin_times.copy(), key=lambda p: -self._pin_times[p]
        ):
            sizes[versions[pin]] = _estimate_memory(versions[pin].model)
            if len(sizes) > MAX_PINNED_VERSIONS and sum(sizes.values()) > MAX_PINNED_BYTES:
                break
            selected[pin] = versions[pin]
        return selected
