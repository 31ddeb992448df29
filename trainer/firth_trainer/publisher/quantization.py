"""Conversion of a draft's n-gram rows from float32 to 8 bits."""

import numpy as np

from firth.arrays import split_rows
from firth.storage.draft import Draft
from firth.storage.subword_rows import (
    CODES_FILE,
    OCCUPIED_FILE,
    ROW_OF_BUCKET_FILE,
    ROWS_FILE,
    SCALES_FILE,
)
from firth.storage.version import map_array
from firth.text.subwords import QuantizedRows
from firth_trainer.publisher.rows import open_row_writer


def quantize_subwords(draft: Draft) -> None:
    """Replace the draft's float32 n-gram rows with 8-bit rows in bucket order."""
    paths = [draft.get_path(f"{name}.npy") for name in (ROWS_FILE, ROW_OF_BUCKET_FILE)]
    rows, row_of_bucket = map(map_array, paths)
    order, dim = row_of_bucket[row_of_bucket >= 0], rows.shape[1]
    scales = np.empty(len(order), np.float32)
    with open_row_writer(draft.get_path(f"{CODES_FILE}.npy"), dim, "|i1") as writer:
        for block in split_rows(len(order), dim):
            quantized = QuantizedRows.from_rows(rows[order[block]])
            writer.append(quantized.codes)
            scales[block] = quantized.scales
    draft.save_array(SCALES_FILE, scales)
    draft.save_array(OCCUPIED_FILE, np.packbits(row_of_bucket >= 0))
    for path in paths:
        path.unlink()
