"""Changes to a model's blocklist."""

from collections.abc import Set
from pathlib import Path

import numpy as np

from firth.parts.blocklist import ENTRIES_FILE, RANKS_FILE, get_entries_checksum
from firth.parts.model_blocklist import (
    BLOCKLIST_FILE,
    BlocklistRecord,
    read_blocklist,
    read_blocklist_file,
    read_part_manifests,
)
from firth.parts.spec import PartRecord
from firth.storage.draft import Draft
from firth.storage.files import write_atomically
from firth.storage.model_directory import create_lock
from firth.storage.version import map_array
from firth.text.blocklist import Blocklist
from firth.text.vocabulary import Vocabulary


def update_blocklist(
    model_directory: Path, entries: Set[str] = frozenset(), replace: bool = False
) -> frozenset[str]:
    """Add case-folded `entries` to the model's blocklist, or `replace` it; return all its entries.

    The entries in the versions' parts are merged in too, so that they outlive those versions.
    """
    with create_lock(model_directory, "blocklist"):
        if replace:
            merged = {
                number: get_entries_checksum(manifest) if manifest else ""
                for number, manifest in read_part_manifests(model_directory).items()
            }
            record = BlocklistRecord.start_generation(entries, merged)
        else:
            record = read_blocklist(model_directory).add_entries(entries)
        if replace or record != read_blocklist_file(model_directory):
            with write_atomically(model_directory / BLOCKLIST_FILE, force=True) as file:
                file.write(record.serialize())
        return record.entries


def save_blocklist_part(draft: Draft, entries: Set[str]) -> PartRecord:
    """Write `entries`, and the ranks of the draft's words that they match; return the record."""
    arrays = (map_array(draft.directory / f"words/{name}.npy") for name in Vocabulary.ARRAYS)
    ranks = sorted(Blocklist(entries).match_words(Vocabulary(*arrays)))
    draft.save_strings(ENTRIES_FILE, Vocabulary.from_words(sorted(entries)))
    draft.save_array(RANKS_FILE, np.array(ranks, np.int64))
    return {"entries": len(entries), "words": len(ranks)}
