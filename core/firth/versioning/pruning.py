"""Deletion of a model's older versions."""

import shutil
from itertools import islice
from pathlib import Path
from uuid import uuid4

from firth.errors import InvalidRequest
from firth.pins import locate_version, read_content_digests
from firth.storage.files import write_atomically
from firth.storage.manifest import MANIFEST_FILE
from firth.storage.model_directory import (
    PRUNED_DIRECTORY,
    WORK_DIRECTORY,
    StrPath,
    create_lock,
    list_versions,
    parse_reference,
)
from firth.storage.object_store import is_store_url
from firth.storage.version import iterate_intact_versions
from firth.versioning.blocking import update_blocklist
from firth.versioning.stored_model import StoreDestination


def prune_versions(reference: StrPath, keep: int) -> list[int]:
    """Delete the versions older than the newest `keep` intact ones, and return their numbers."""
    if keep < 1:
        raise InvalidRequest(f"keep: expected at least 1, got {keep}", "keep")
    if is_store_url(reference):
        return StoreDestination(str(reference)).prune_versions(keep)
    if parse_reference(reference)[1] is not None:
        raise InvalidRequest(f"prune: expected a model, got the version {reference}")
    directory = locate_version(reference).parent
    with create_lock(directory, "publication"):
        numbers = list_versions(directory)
        kept = list(islice(iterate_intact_versions(directory), min(keep, len(numbers))))
        expired_versions = [
            number
            for number in numbers
            if len(kept) == keep
            and number < kept[-1].number
            and (directory / str(number) / MANIFEST_FILE).exists()
        ]
        update_blocklist(directory)
        digests = read_content_digests(directory)
        for number in expired_versions:
            delete_version(directory, number, digests.get(number))
    return expired_versions


def delete_version(model_directory: Path, number: int, content_digest: str | None = None) -> None:
    if content_digest:  # Recorded so that the number goes on resolving to the same embeddings.
        with write_atomically(model_directory / PRUNED_DIRECTORY / str(number), force=True) as file:
            file.write(content_digest.encode())
    # Renamed first, so that a reader never sees a partly deleted version.
    trash = model_directory / WORK_DIRECTORY / f"pruned-{uuid4().hex}"
    trash.parent.mkdir(mode=0o700, exist_ok=True)
    shutil.rmtree((model_directory / str(number)).rename(trash))
