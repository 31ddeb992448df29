"""Copying of one verified version to another model, as that model's next version."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from firth.errors import DamagedModel
from firth.loaded_model import open_model
from firth.storage.draft import Draft, create_draft
from firth.storage.manifest import TRAINING_DIRECTORY, FileRecord, Manifest
from firth.storage.model_directory import StrPath, create_lock, list_versions
from firth.storage.version import Version, iterate_intact_versions, verify_files
from firth.versioning.blocking import update_blocklist
from firth.versioning.publishing import publish_draft, remove_blocklist_part


class Destination(Protocol):
    """A model that versions can be copied to."""

    def update_blocklist(self, entries: frozenset[str], replace: bool) -> None:
        """Add `entries` to the model's blocklist, or `replace` the list with them."""

    def find_newest(self) -> tuple[int, Manifest] | None:
        """Return the number and the manifest of the newest intact version, if there is one."""

    def publish_version(self, source: Version, manifest: Manifest) -> int:
        """Publish `manifest` with its files from `source`, and return the new number."""


class CopyResult(NamedTuple):
    number: int
    is_new: bool
    """False if the destination's newest version was already the same."""


def copy_version(
    source: StrPath,
    destination: Destination,
    serving_only: bool = False,
    replace_blocklist: bool = False,
) -> CopyResult:
    """Verify the version that `source` names, and publish it with its model's blocklist."""
    model = open_model(source)
    manifest = _select_contents(model.manifest, serving_only)
    model.version.verify_checksums(manifest.files)
    # The list goes first, so that the version is never served without it.
    destination.update_blocklist(model.refresh_blocklist().blocklist.entries, replace_blocklist)
    if newest := destination.find_newest():
        ignored = {"format", "created"}
        existing = _select_contents(newest[1], serving_only)
        if existing.model_dump(exclude=ignored) == manifest.model_dump(exclude=ignored):
            return CopyResult(newest[0], is_new=False)
    return CopyResult(destination.publish_version(model.version, manifest), is_new=True)


def _select_contents(manifest: Manifest, serving_only: bool) -> Manifest:
    return remove_blocklist_part(remove_training_files(manifest) if serving_only else manifest)


def remove_training_files(manifest: Manifest) -> Manifest:
    files = {n: r for n, r in manifest.files.items() if not n.startswith(f"{TRAINING_DIRECTORY}/")}
    return manifest.model_copy(update={"files": files})


class LocalDestination:
    """A model directory. Files that one of its versions already has are hard-linked."""

    def __init__(self, reference: StrPath) -> None:
        self._reference = reference

    def update_blocklist(self, entries: frozenset[str], replace: bool) -> None:
        # The draft validates the reference, and creates the directory.
        with create_draft(self._reference) as draft:
            update_blocklist(draft.model_directory, entries, replace)

    def find_newest(self) -> tuple[int, Manifest] | None:
        with create_draft(self._reference) as draft:
            version = next(iterate_intact_versions(draft.model_directory), None)
        return (version.number, version.manifest) if version else None

    def publish_version(self, source: Version, manifest: Manifest) -> int:
        with (
            create_draft(self._reference) as draft,
            create_lock(draft.model_directory, "publication"),
        ):
            linked_names = link_existing_files(draft, manifest.files, draft.model_directory)
            copied_names = sorted(manifest.files.keys() - linked_names)
            for name in copied_names:
                shutil.copyfile(source.directory / name, draft.get_path(name))
            verify_files(draft.directory, manifest, copied_names)
            return int(publish_draft(draft, manifest).name)


def link_existing_files(
    draft: Draft, files: dict[str, FileRecord], model_directory: Path
) -> set[str]:
    """Link each of `files` that a version in `model_directory` has intact; return their names."""
    linked_names: set[str] = set()
    for number in reversed(list_versions(model_directory)):
        directory = model_directory / str(number)
        with suppress(DamagedModel):
            manifest = Manifest.read(directory)
            for name in files.keys() - linked_names:
                if manifest.files.get(name) == files[name]:
                    with suppress(DamagedModel):
                        verify_files(directory, manifest, [name])
                        draft.link_file(directory, name, files[name])
                        linked_names.add(name)
    return linked_names
