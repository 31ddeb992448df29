import json

import numpy as np

import firth
from firth.parts.blocklist import RANKS_FILE
from firth.storage.manifest import FileRecord
from firth_trainer import add_blocklist
from tests.helpers import create_model, generate_vectors


def test_format_1_ranks_are_not_trusted(tmp_path):
    """Release 0.2 matched no entry of five words, so it stored no rank for this key."""
    create_model(tmp_path / "m", ["plum", "one_two_three_four_five"], generate_vectors(2, 4))
    (entries := tmp_path / "entries.txt").write_text("one two three four five")
    add_blocklist(tmp_path / "m", entries)
    ranks_path, manifest_path = tmp_path / f"m/2/{RANKS_FILE}.npy", tmp_path / "m/2/manifest.json"
    manifest = json.loads(manifest_path.read_text()) | {"format": 1}
    for path in (ranks_path, manifest_path):
        path.unlink()  # Published files are read-only.
    np.save(ranks_path, np.zeros(0, np.int64))
    manifest["files"][f"{RANKS_FILE}.npy"] = FileRecord.from_file(ranks_path).model_dump()
    manifest_path.write_text(json.dumps(manifest))
    assert firth.load(tmp_path / "m").keys == ("plum",)
