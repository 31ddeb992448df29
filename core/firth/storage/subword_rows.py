"""The two layouts of a version's `subwords/`: exact float32 rows, and 8-bit rows."""

import numpy as np

from firth.storage.version import Version
from firth.text.subwords import QuantizedRows, Subwords

ROWS_FILE, ROW_OF_BUCKET_FILE = "subwords/rows", "subwords/row_of_bucket"
FINGERPRINTS_FILE = "subwords/fingerprints"
# 8-bit rows are in bucket order, so one bit for each bucket replaces `row_of_bucket`.
CODES_FILE, SCALES_FILE, OCCUPIED_FILE = "subwords/codes", "subwords/scales", "subwords/occupied"


def load_subwords(version: Version) -> Subwords | None:
    if not (scheme := version.manifest.subwords):
        return None
    fingerprints = version.get_array(FINGERPRINTS_FILE)
    if not version.has_array(CODES_FILE):
        exact_rows, row_of_bucket = map(version.get_array, (ROWS_FILE, ROW_OF_BUCKET_FILE))
        return Subwords(scheme, exact_rows, row_of_bucket, fingerprints)
    rows = QuantizedRows(version.get_array(CODES_FILE), version.get_array(SCALES_FILE))
    is_occupied = np.unpackbits(version.get_array(OCCUPIED_FILE), count=scheme.buckets).view(bool)
    if len(buckets := np.flatnonzero(is_occupied)) != len(rows):
        raise version.build_damage_error(f"expected {len(rows)} buckets, got {len(buckets)}")
    row_of_bucket = np.full(scheme.buckets, -1, np.int32)
    row_of_bucket[buckets] = np.arange(len(rows), dtype=np.int32)
    return Subwords(scheme, rows, row_of_bucket, fingerprints)
