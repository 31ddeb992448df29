"""Content ids, and the resolution of a pin (`wiki:3` or `wiki@3f9c1a7e`) to versions."""

import hashlib
from contextlib import suppress
from pathlib import Path

import orjson

from firth.errors import DamagedModel, UnknownModel
from firth.parts.registry import PARTS
from firth.storage.manifest import TRAINING_DIRECTORY, Manifest
from firth.storage.model_directory import (
    CONTENT_ID_LENGTH,
    Pin,
    StrPath,
    list_versions,
    parse_reference,
    read_pruned_digests,
)
from firth.vector_index import INDEX_FILE

# These list what cannot change an embedding, so that a new field or file is covered by default.
_IGNORED_FIELDS = {"format", "created", "method", "details", "index", "parts", "files"}
_IGNORED_PREFIXES = (INDEX_FILE, f"{TRAINING_DIRECTORY}/", "dimensions/", "parts/")


def compute_content_digest(manifest: Manifest) -> str:
    """Return the SHA-256 of the settings and file checksums that determine text embeddings.

    The content id is its prefix. Clients store ids, so the result must never change between
    releases. Fields at their defaults are omitted, so that adding a field changes no id.
    """
    specs = [s for name, s in PARTS.items() if s.affects_embeddings and name in manifest.parts]
    uses_word_vectors = not any(spec.replaces_word_vectors for spec in specs)
    fields = manifest.model_dump(mode="json", exclude=_IGNORED_FIELDS, exclude_defaults=True)
    checksums = {
        name: record.xxh3
        for name, record in manifest.files.items()
        if name.startswith(tuple(spec.directory for spec in specs))
        or (uses_word_vectors and not name.startswith(_IGNORED_PREFIXES))
    }
    part_fields = {
        spec.name: {k: v for k, v in manifest.parts[spec.name].items() if k in spec.embedding_keys}
        for spec in specs
    }
    content = [fields if uses_word_vectors else {}, checksums, part_fields]
    return hashlib.sha256(orjson.dumps(content, option=orjson.OPT_SORT_KEYS)).hexdigest()


def read_content_digests(model_directory: Path) -> dict[int, str]:
    """Return the content digest of each version whose manifest is readable, newest first."""
    digests = {}
    for number in reversed(list_versions(model_directory)):
        with suppress(DamagedModel):
            digests[number] = compute_content_digest(Manifest.read(model_directory / str(number)))
    return digests


def resolve_pin(model_directory: Path, pin: Pin | None) -> list[int]:
    """Return the numbers of the versions that satisfy `pin`, newest first; all of them for None."""
    numbers = list_versions(model_directory)[::-1]
    if pin is None or pin in numbers:
        return numbers if pin is None else [int(pin)]
    return match_pin(
        pin, read_content_digests(model_directory), read_pruned_digests(model_directory)
    )


def match_pin(pin: Pin, digests: dict[int, str], pruned: dict[int, str]) -> list[int]:
    """Return the numbers in `digests` that satisfy a content id or a number in `pruned`.

    A pruned number is satisfied by the versions that have its content id. Raise `UnknownModel`
    if an id is a prefix of more than one digest.
    """
    prefix = pruned.get(pin) if isinstance(pin, int) else pin
    matches = {d for d in (*digests.values(), *pruned.values()) if prefix and d.startswith(prefix)}
    if len(matches) > 1:
        raise UnknownModel(
            f"the content id {pin} is ambiguous; expected one of {', '.join(sorted(matches))}"
        )
    return [number for number, digest in digests.items() if digest in matches]


def locate_version(reference: StrPath) -> Path:
    """Return the directory of the newest version that satisfies `reference`."""
    directory, pin = parse_reference(reference)
    if numbers := resolve_pin(directory, pin):
        return directory / str(numbers[0])
    if not (numbers := list_versions(directory)):
        raise UnknownModel(
            f"no model at {directory}; create one with `firth train` or `firth import`"
        )
    ids = dict.fromkeys(d[:CONTENT_ID_LENGTH] for d in read_content_digests(directory).values())
    expected = ", ".join(map(str, numbers) if isinstance(pin, int) else ids)
    raise UnknownModel(f"{directory} has no version {pin}; expected one of {expected}")
