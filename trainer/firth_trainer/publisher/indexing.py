"""Building a FAISS index that reaches a measured recall."""

import math
from pathlib import Path
from typing import Any

import faiss
from threadpoolctl import threadpool_limits

from firth.storage.manifest import IndexRecord
from firth.storage.matrix import EmbeddingMatrix
from firth_trainer.publisher.index_codes import QuantizedMatrix, assign_lists
from firth_trainer.publisher.index_tuning import QuerySample

# Up to these sizes an exact search takes about as long as a quantised one.
MAX_EXACT_ELEMENTS, MAX_EXACT_WORDS, MAX_EXACT_DIM = 4_000_000, 20_000, 16
# Below this size, choosing inverted lists takes about as long as it saves.
MIN_IVF_ELEMENTS = 40_000_000
# The list count is this times the square root of the word count. More lists take longer to build.
LIST_COUNT_FACTOR = 1.75


def build_index(matrix: EmbeddingMatrix, path: Path, threads: int) -> IndexRecord:
    """Write the fastest index that reaches the target recall to `path`, and return its record."""
    with threadpool_limits(threads):
        index, record = _select_index(matrix, threads)
    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
    return record


def _select_index(matrix: EmbeddingMatrix, threads: int) -> tuple[Any, IndexRecord]:
    word_count, dim = len(matrix), matrix.dim
    if (
        word_count * dim > MAX_EXACT_ELEMENTS
        and word_count > MAX_EXACT_WORDS
        and dim > MAX_EXACT_DIM
    ):
        sample = QuerySample(matrix, threads)
        width = 16 * math.ceil(dim / 16)
        for code_count in (width // 2, width) if dim > 128 else (width,):
            quantized = QuantizedMatrix(matrix, width, code_count, threads)
            index = quantized.create_flat_index()
            if (candidates := sample.find_candidates(index)) is None:
                continue
            if word_count * dim > MIN_IVF_ELEMENTS:
                list_count = round(LIST_COUNT_FACTOR * math.sqrt(word_count))
                lists_by_word = assign_lists(matrix, list_count, threads)
                ivf = quantized.create_ivf_index(lists_by_word, list_count)
                factory = f"IVF{list_count},{quantized.factory}"
                if record := sample.tune_ivf_index(ivf, factory, candidates, lists_by_word):
                    return ivf, record
            return index, sample.tune_flat_index(quantized.factory, candidates)
    index = faiss.IndexFlatIP(dim)
    for block in matrix.split_blocks():
        index.add(matrix.get_unit_rows(block))
    return index, IndexRecord(kind="exact", factory="Flat")
