"""The checks and the last steps of every publication."""

from collections.abc import Set
from pathlib import Path

from firth.errors import TrainingFailed
from firth.parts.blocklist import BLOCKLIST
from firth.pins import compute_content_digest, locate_version, read_content_digests
from firth.storage.draft import Draft
from firth.storage.manifest import FORMAT_VERSION, Manifest
from firth.storage.model_directory import CONTENT_ID_LENGTH, create_lock, read_pruned_digests
from firth.storage.version import Version
from firth.versioning.blocking import save_blocklist_part, update_blocklist


def remove_blocklist_part(manifest: Manifest) -> Manifest:
    """Return `manifest` without the blocklist part, which each publication writes anew."""
    files = {n: r for n, r in manifest.files.items() if not n.startswith(BLOCKLIST.directory)}
    parts = {name: record for name, record in manifest.parts.items() if name != BLOCKLIST.name}
    return manifest.model_copy(update={"files": files, "parts": parts})


def publish_draft(
    draft: Draft, manifest: Manifest, blocked_entries: Set[str] = frozenset()
) -> Path:
    """Publish `draft` with the model's blocklist, extended by `blocked_entries`; return its path.

    The draft must not contain a blocklist part.
    """
    directory = draft.model_directory
    manifest = remove_blocklist_part(manifest).model_copy(update={"format": FORMAT_VERSION})
    # One lock covers all, so that `--replace` never misses a part that is about to be published.
    with create_lock(directory, "blocklist"):
        if entries := update_blocklist(directory, blocked_entries):
            manifest.parts[BLOCKLIST.name] = save_blocklist_part(draft, entries)
        manifest = draft.record_files(manifest)
        _check_content_id(directory, compute_content_digest(manifest))
        published = draft.publish(manifest)
        update_blocklist(directory)
    return published


def _check_content_id(model_directory: Path, digest: str) -> None:
    """Raise `TrainingFailed` if other embeddings of the model have or had the id of `digest`."""
    content_id = digest[:CONTENT_ID_LENGTH]
    for read_digests in (read_content_digests, read_pruned_digests):
        for number, other in read_digests(model_directory).items():
            if other != digest and other.startswith(content_id):
                raise TrainingFailed(
                    f"the content id {content_id} collides with that of version {number} of"
                    f" {model_directory}; nothing was published. Train again with another --seed"
                )


def _describe_vectors(manifest: Manifest) -> object:
    files = {n: r for n, r in manifest.files.items() if not n.startswith(("parts/", "index."))}
    return manifest.tokenizer, files


def rebase_version(base: Version) -> Version:
    """Return the version to extend in place of `base`: a newer one if it only changed parts.

    Raise `TrainingFailed` if the model's vectors were replaced or rolled back since `base` was
    opened. Call it while holding the publication lock.
    """
    directory = locate_version(base.model_directory)
    if int(directory.name) == base.newest_number:
        return base
    newest = Version(directory)
    if _describe_vectors(newest.manifest) != _describe_vectors(base.manifest):
        raise TrainingFailed(
            f"{newest.name} became the newest version during this run, which started from"
            f" {base.name}; nothing was published. Run the command again"
        )
    return newest if base.number == base.newest_number else base
