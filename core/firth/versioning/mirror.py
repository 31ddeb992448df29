"""Verified local copies of models in object storage."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import xxhash
from filelock import FileLock

from firth.errors import DamagedModel, FirthError, UnknownModel
from firth.parts.model_blocklist import BLOCKLIST_FILE
from firth.storage.draft import create_draft
from firth.storage.files import get_cache_directory, write_atomically
from firth.storage.manifest import MANIFEST_FILE, FileRecord, Manifest
from firth.storage.model_directory import PRUNED_DIRECTORY, format_reference, list_versions
from firth.storage.object_store import ObjectInfo, StoreError
from firth.storage.version import verify_files
from firth.versioning.copying import link_existing_files, remove_training_files
from firth.versioning.pruning import delete_version
from firth.versioning.stored_model import StoredModel, list_stored_models, open_store

STORES_DIRECTORY = "stores"
# The same URL names different objects when one of these differs.
ENDPOINT_VARIABLES = (
    "AWS_ENDPOINT",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AZURE_STORAGE_ACCOUNT_NAME",
    "AZURE_STORAGE_ENDPOINT",
)

log = logging.getLogger(__name__)


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        with write_atomically(path, force=True) as file:
            file.write(content)


def _download_blocklist(model: StoredModel, directory: Path) -> None:
    try:
        _write_if_changed(directory / BLOCKLIST_FILE, model.read_blocklist().serialize())
    except DamagedModel, StoreError:
        # The local list may lack entries. An invalid file stops the answers until it is replaced.
        _write_if_changed(directory / BLOCKLIST_FILE, b"")
        raise


def _download_version(
    model: StoredModel, number: int, manifest: Manifest, directory: Path, local_model: Path
) -> None:
    """Write a verified version to `directory`, linking the files that `local_model` has."""
    with create_draft(directory) as draft:
        linked_names = link_existing_files(draft, manifest.files, local_model)
        for name in sorted(manifest.files.keys() - linked_names):
            path, record = draft.get_path(name), manifest.files[name]
            if model.has_file(number, name):
                model.store.download_file(f"{model.prefix}{number}/{name}", record.bytes, path)
                path.chmod(0o444)
            if not path.exists() or FileRecord.from_file(path) != record:
                raise DamagedModel(
                    f"{model.url}:{number} is damaged: {name} is missing or fails its checksum;"
                    f" delete {model.url}/{number}/{MANIFEST_FILE}, and copy the version again"
                )
        draft.get_path(MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), "utf-8")
        if (directory / str(number)).exists():
            delete_version(directory, number)
        draft.directory.rename(directory / str(number))


def _select_versions(
    model: StoredModel, numbers: list[int], serving_only: bool
) -> dict[int, Manifest]:
    """Return the manifests of `numbers`, after those of the versions with a blocklist part."""
    return {
        number: remove_training_files(manifest) if serving_only else manifest
        for number in (*map(int, model.get_part_checksums()), *numbers)
        if (manifest := model.manifests.get(number))
    }


@contextmanager
def download_temporarily(
    reference: str, serving_only: bool, local_model: Path | None
) -> Iterator[Path]:
    """Yield a local copy of the version at the URL `reference`, with its model's blocklist.

    Files that the model directory `local_model` already has are not downloaded.
    """
    store, pin = open_store(reference)
    model = StoredModel(store, store.list_objects())
    number = model.resolve_pin(pin)[0]
    if number not in model.manifests:
        raise DamagedModel(f"{model.url}/{number}/{MANIFEST_FILE} is damaged; restore or delete it")
    # A draft's work directory is removed even after a kill, by the next run.
    with create_draft(get_cache_directory() / STORES_DIRECTORY / "downloads") as scratch:
        directory = scratch.work_directory / "model"
        _download_blocklist(model, directory)
        for selected, manifest in _select_versions(model, [number], serving_only).items():
            _download_version(model, selected, manifest, directory, local_model or directory)
        yield directory / str(number)


class StoreMirror:
    """The files that serving needs, of the model or the models at a URL, under `FIRTH_CACHE`."""

    def __init__(self, reference: str) -> None:
        self._store, self._pin = open_store(reference)
        self.url = self._store.url
        identity = repr([self.url, self._pin, *map(os.environ.get, ENDPOINT_VARIABLES)])
        digest = xxhash.xxh3_64_hexdigest(identity.encode())
        self._root = get_cache_directory().absolute() / STORES_DIRECTORY / digest
        self.directory = self._root / self._store.name
        # The local counterpart of `reference`.
        self.reference = format_reference(self.directory, self._pin)
        self._synced_states: dict[Path, object] = {}
        self._blocklist_objects: dict[Path, ObjectInfo | None] = {}
        self._verified_manifests: dict[Path, Manifest] = {}

    def sync_models(self) -> None:
        """Bring the local copy up to date. A store without any model removes nothing.

        Raise the first error, after every model has been tried.
        """
        models, errors = list_stored_models(self._store), []
        if not models:
            raise UnknownModel(f"no model at {self.url}; `firth copy MODEL URL` creates one")
        self._root.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(self._root / ".lock"):  # Servers on one machine share the copy.
            for model in models:
                try:
                    self._sync_model(model, self.directory / model.prefix)
                except (FirthError, OSError) as error:
                    errors.append(error)
            names = {model.prefix.rstrip("/") for model in models}
            for path in self.directory.glob("[!.]*") if "" not in names else ():
                if path.is_dir() and path.name not in names:
                    # Renamed first, so that no version is opened without its blocklist.
                    shutil.rmtree(path.rename(self._root / f".deleted-{uuid4().hex}"))
        if errors:
            raise errors[0]

    def _sync_model(self, model: StoredModel, directory: Path) -> None:
        if self._synced_states.get(directory) == (model.objects, list_versions(directory)):
            return
        # The list goes first, so that no version is served without it.
        self._sync_blocklist(model, directory)
        for number, digest in model.pruned_digests.items():
            _write_if_changed(directory / PRUNED_DIRECTORY / str(number), digest.encode("latin-1"))
        manifests = _select_versions(model, model.resolve_pin(self._pin), serving_only=True)
        for number, manifest in manifests.items():
            try:
                if not self._is_intact(directory / str(number), manifest):
                    _download_version(model, number, manifest, directory, directory)
                self._verified_manifests[directory / str(number)] = manifest
            except DamagedModel as error:  # Retried when the model's objects change.
                log.error("%s", error)
        local_numbers = set(list_versions(directory))
        if local_numbers & manifests.keys():  # Otherwise only the deleted versions are intact.
            for number in local_numbers - manifests.keys():
                delete_version(directory, number)
        self._synced_states[directory] = model.objects, list_versions(directory)

    def _sync_blocklist(self, model: StoredModel, directory: Path) -> None:
        """Download the list unless it is unchanged, since a failed download stops the answers."""
        info, known_info = (
            model.objects.get(BLOCKLIST_FILE),
            self._blocklist_objects.pop(directory, None),
        )
        if not (info and info == known_info and (directory / BLOCKLIST_FILE).exists()):
            _download_blocklist(model, directory)
        self._blocklist_objects[directory] = info

    def _is_intact(self, directory: Path, manifest: Manifest) -> bool:
        """Return whether `directory` holds this version. Each process verifies its files once."""
        with suppress(DamagedModel):
            if Manifest.read(directory) == manifest:
                if self._verified_manifests.get(directory) != manifest:
                    verify_files(directory, manifest, manifest.files)
                return True
        return False
