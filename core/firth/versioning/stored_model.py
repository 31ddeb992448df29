"""A model in object storage. Its keys follow the layout of a model directory."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property

from pydantic import ValidationError

from firth.errors import BadFile, DamagedModel, InvalidRequest, UnknownModel
from firth.parts.blocklist import BLOCKLIST, get_entries_checksum
from firth.parts.model_blocklist import BLOCKLIST_FILE, BlocklistRecord
from firth.pins import compute_content_digest, match_pin
from firth.storage.manifest import MANIFEST_FILE, Manifest
from firth.storage.model_directory import (
    ISSUED_DIRECTORY,
    PRUNED_DIRECTORY,
    Pin,
    parse_version_numbers,
    split_version,
)
from firth.storage.object_store import ObjectInfo, ObjectStore, StoreError
from firth.storage.version import Version

# Copied versions have no blocklist part, so only this marker reveals that the list was deleted.
BLOCKLIST_MARKER = f"{ISSUED_DIRECTORY}/blocklist"
MAX_WRITE_ATTEMPTS = 100
# Files without a manifest belong to an upload in progress until they are this old.
STALE_UPLOAD_AGE = timedelta(days=1)

log = logging.getLogger(__name__)


class StoredModel:
    """A snapshot of the model at the key prefix `prefix`, which is empty or ends with a slash."""

    def __init__(
        self, store: ObjectStore, listing: Mapping[str, ObjectInfo], prefix: str = ""
    ) -> None:
        self.store, self.prefix, self.url = store, prefix, f"{store.url}/{prefix}".rstrip("/")
        self.objects = {
            k.removeprefix(prefix): v for k, v in listing.items() if k.startswith(prefix)
        }
        # A version exists once its manifest does. Newest first.
        self.numbers = [
            number
            for number in self.list_numbers()[::-1]
            if f"{number}/{MANIFEST_FILE}" in self.objects
        ]

    def list_numbers(self, directory: str = "") -> list[int]:
        """Return the numbered entries of the model, or of its `directory`, in ascending order."""
        prefix = directory and f"{directory}/"
        keys = (key.removeprefix(prefix) for key in self.objects if key.startswith(prefix))
        return parse_version_numbers({key.partition("/")[0] for key in keys})

    def read_bytes(self, key: str) -> bytes:
        return self.store.read_bytes(self.prefix + key)

    @cached_property
    def manifests(self) -> dict[int, Manifest]:
        """The manifests that are valid, by number, newest first."""
        manifests = {}
        for number in self.numbers:
            try:
                content = self.read_bytes(f"{number}/{MANIFEST_FILE}")
                manifests[number] = Manifest.model_validate_json(content)
            except ValidationError:
                log.warning("%s/%d/%s is damaged", self.url, number, MANIFEST_FILE)
        return manifests

    @cached_property
    def pruned_digests(self) -> dict[int, str]:
        numbers = self.list_numbers(PRUNED_DIRECTORY)
        return {n: self.read_bytes(f"{PRUNED_DIRECTORY}/{n}").decode("latin-1") for n in numbers}

    def has_file(self, number: int, name: str) -> bool:
        """Return whether a version's file exists, with the size that its manifest records."""
        info = self.objects.get(f"{number}/{name}")
        return info is not None and info.size == self.manifests[number].files[name].bytes

    def list_complete_versions(self) -> list[int]:
        """Return the numbers of the versions that have all their files, newest first."""
        manifests = self.manifests.items()
        return [n for n, manifest in manifests if all(self.has_file(n, f) for f in manifest.files)]

    def resolve_pin(self, pin: Pin | None) -> list[int]:
        """Return the numbers that satisfy `pin`, newest first. Raise `UnknownModel` for none."""
        if not self.numbers:
            raise UnknownModel(f"no model at {self.url}; `firth copy MODEL {self.url}` creates one")
        if pin is None or pin in self.numbers:
            return self.numbers if pin is None else [int(pin)]
        digests = {n: compute_content_digest(manifest) for n, manifest in self.manifests.items()}
        if numbers := match_pin(pin, digests, self.pruned_digests):
            return numbers
        expected = ", ".join(map(str, self.numbers[::-1]))
        raise UnknownModel(f"{self.url} has no version {pin}; expected one of {expected}")

    def get_part_checksums(self) -> dict[str, str]:
        """Return the checksum of each blocklist part. Only versions uploaded by hand have one."""
        manifests = self.manifests.items()
        return {str(n): get_entries_checksum(m) for n, m in manifests if BLOCKLIST.name in m.parts}

    def read_blocklist(self) -> BlocklistRecord:
        """Return the stored blocklist. Raise `DamagedModel` if it is damaged or was deleted."""
        if BLOCKLIST_FILE in self.objects:
            with suppress(DamagedModel):
                return BlocklistRecord.parse(self.read_bytes(BLOCKLIST_FILE), self.url)
        elif BLOCKLIST_MARKER not in self.objects:
            return BlocklistRecord()
        raise DamagedModel(
            f"cannot read the blocklist: {self.url}/{BLOCKLIST_FILE} is damaged or missing. Restore"
            f" it, or set a new list with `firth copy MODEL {self.url} --replace-blocklist`"
        )


def list_stored_models(store: ObjectStore) -> list[StoredModel]:
    """Return the model at the store's URL, or else the models one level under it."""
    listing = store.list_objects()
    if (model := StoredModel(store, listing)).numbers:
        return [model]
    names = {key.partition("/")[0] for key in listing if key.endswith(f"/{MANIFEST_FILE}")}
    models = (StoredModel(store, listing, f"{name}/") for name in sorted(names))
    return [model for model in models if model.numbers and not model.prefix.startswith(".")]


def open_store(reference: str) -> tuple[ObjectStore, Pin | None]:
    """Return the store and the pin in a reference such as `s3://bucket/wiki:3`."""
    url, pin = split_version(reference)
    return ObjectStore(url), pin


class StoreDestination:
    """A model in object storage that versions are copied to. Writers need no lock."""

    def __init__(self, reference: str) -> None:
        self.store, pin = open_store(reference)
        if pin is not None:
            raise InvalidRequest(f"expected a model, such as {self.store.url}, got {reference}")

    def _read_model(self) -> StoredModel:
        model = StoredModel(self.store, self.store.list_objects())
        if not model.numbers and any(key.endswith(MANIFEST_FILE) for key in model.objects):
            raise BadFile(
                f"{model.url} contains other models or is a version;"
                " expected the URL of one model, such as s3://BUCKET/models/NAME"
            )
        return model

    def update_blocklist(self, entries: frozenset[str], replace: bool) -> None:
        for _ in range(MAX_WRITE_ATTEMPTS):
            model = self._read_model()
            if replace:
                record = BlocklistRecord.start_generation(entries, model.get_part_checksums())
            else:
                record = model.read_blocklist()
                if entries <= record.entries:
                    return
                record = record.add_entries(entries)
            info = model.objects.get(BLOCKLIST_FILE)
            # The tag predates the read, so a concurrent update fails the write and is merged.
            if self.store.write_conditionally(
                BLOCKLIST_FILE, record.serialize(), info.etag if info else None
            ):
                self.store.write_conditionally(BLOCKLIST_MARKER, b"")
                return
        raise StoreError(f"cannot update the blocklist of {model.url}: too many conflicting writes")

    def find_newest(self) -> tuple[int, Manifest] | None:
        model = self._read_model()
        numbers = model.list_complete_versions()
        return (numbers[0], model.manifests[numbers[0]]) if numbers else None

    def publish_version(self, source: Version, manifest: Manifest) -> int:
        model = self._read_model()
        number = self._claim_number(model)
        existing_keys = {
            record: f"{other_number}/{name}"
            for other_number in model.list_complete_versions()[::-1]
            for name, record in model.manifests[other_number].files.items()
        }
        for name, record in manifest.files.items():
            if record in existing_keys:
                # It fails if the version was just pruned, or above S3's 5 GB limit for a copy.
                with suppress(StoreError):
                    self.store.copy_object(existing_keys[record], f"{number}/{name}")
                    continue
            self.store.upload_file(source.directory / name, f"{number}/{name}")
        key, content = (
            f"{number}/{MANIFEST_FILE}",
            f"{manifest.model_dump_json(indent=2)}\n".encode(),
        )
        # A retried request finds its own first attempt.
        if not (
            self.store.write_conditionally(key, content) or self.store.read_bytes(key) == content
        ):
            raise StoreError(f"another writer published {model.url}:{number}; copy again")
        return number

    def _claim_number(self, model: StoredModel) -> int:
        directories = "", ISSUED_DIRECTORY, PRUNED_DIRECTORY
        first = 1 + max((n for name in directories for n in model.list_numbers(name)), default=0)
        for number in range(first, first + MAX_WRITE_ATTEMPTS):
            if self.store.write_conditionally(f"{ISSUED_DIRECTORY}/{number}", b""):
                return number
        raise StoreError(f"cannot number a version of {model.url}: too many conflicting writes")

    def prune_versions(self, keep: int) -> list[int]:
        """Delete the versions older than the newest `keep` complete ones, and stale uploads."""
        model = self._read_model()
        numbers, kept = model.resolve_pin(None), model.list_complete_versions()[:keep]
        expired = sorted(n for n in numbers if len(kept) == keep and n < kept[-1])
        merged = model.read_blocklist().merged
        for key, checksum in model.get_part_checksums().items():
            if int(key) in expired and merged.get(key) != checksum:
                raise BadFile(
                    f"{model.url}:{key} has blocklist entries that {BLOCKLIST_FILE} may lack;"
                    f" run `firth copy {model.url} {model.url} --replace-blocklist` to record them"
                )
        for number in expired:
            if manifest := model.manifests.get(number):
                digest = compute_content_digest(manifest).encode()
                self.store.write_conditionally(f"{PRUNED_DIRECTORY}/{number}", digest)
            # First, so that a reader never sees a partly deleted version.
            self.store.delete_objects([f"{number}/{MANIFEST_FILE}"])
        cutoff = datetime.now(UTC) - STALE_UPLOAD_AGE
        for number in model.list_numbers():
            keys = [key for key in model.objects if key.startswith(f"{number}/")]
            is_stale = number not in numbers and all(
                model.objects[k].modified < cutoff for k in keys
            )
            if number in expired or is_stale:
                self.store.delete_objects([k for k in keys if k != f"{number}/{MANIFEST_FILE}"])
        return expired
