"""The blocklist part: the model's entries when a version was published, and the words they match."""

from pathlib import Path

import numpy as np

from firth.parts.spec import PartRecord, PartSpec
from firth.storage.manifest import Manifest
from firth.storage.version import Version, verify_files
from firth.text.blocklist import Blocklist
from firth.text.vocabulary import Vocabulary

ENTRIES_FILE, RANKS_FILE = "parts/blocklist/entries", "parts/blocklist/ranks"


def get_entries_checksum(manifest: Manifest) -> str:
    record = manifest.files.get(f"{ENTRIES_FILE}/text.npy")
    return record.xxh3 if record else ""


def read_part_entries(directory: Path, manifest: Manifest) -> list[str]:
    """Verify and return the entries in the part of a version, whose other files may be damaged."""
    names = [f"{ENTRIES_FILE}/{array}.npy" for array in Vocabulary.ARRAYS]
    verify_files(directory, manifest, names)
    return Vocabulary(*(np.load(directory / name) for name in names)).list_words()


def _load_blocklist(version: Version, _: PartRecord) -> Blocklist:
    entries = read_part_entries(version.directory, version.manifest)
    version.verify_checksums([f"{RANKS_FILE}.npy"])
    if version.manifest.format == 1:  # Its ranks omit long phrases and those in unspaced scripts.
        return Blocklist(entries)
    ranks = frozenset(version.get_array(RANKS_FILE).tolist())
    return Blocklist(entries, {version.get_strings("words"): ranks})


BLOCKLIST = PartSpec("blocklist", _load_blocklist, "firth add blocklist MODEL FILE")
