"""Serving from object storage: one thread for each URL keeps a local copy that the workers read."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from firth.errors import FirthError
from firth.storage.object_store import is_store_url
from firth.versioning.mirror import StoreMirror
from firth_service.discovery import find_models

# Stores charge for each listing, so they are polled less often than the local directory.
RELOADS_PER_POLL = 5

log = logging.getLogger(__name__)


def _poll_store(mirror: StoreMirror, interval_seconds: float, stop: threading.Event) -> None:
    is_failing = False
    while not stop.wait(interval_seconds):
        try:
            mirror.sync_models()
        except Exception as error:  # Nothing may end the polling.
            if not is_failing:
                log.error(
                    "cannot update the local copy of %s, and will retry: %s", mirror.url, error
                )
            is_failing = True
        else:
            if is_failing:
                log.info("the local copy of %s is up to date again", mirror.url)
            is_failing = False


def _start_mirror(url: str, interval_seconds: float, stop: threading.Event) -> str:
    """Download the models at `url`, start polling, and return the local path to serve."""
    mirror = StoreMirror(url)
    try:
        mirror.sync_models()
    except FirthError as error:
        if not find_models([mirror.reference]):
            raise
        log.warning("serving the local copy of %s: %s", mirror.url, error)
    threading.Thread(target=_poll_store, args=(mirror, interval_seconds, stop), daemon=True).start()
    return mirror.reference


@contextmanager
def mirror_stores(paths: Sequence[str], reload_seconds: float) -> Iterator[list[str]]:
    """Yield `paths` with each object store URL replaced by a local copy that follows it."""
    stop, interval = threading.Event(), RELOADS_PER_POLL * reload_seconds
    try:
        yield [_start_mirror(p, interval, stop) if is_store_url(p) else p for p in paths]
    finally:
        stop.set()
