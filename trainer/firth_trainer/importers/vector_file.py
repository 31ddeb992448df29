"""Streaming conversion of a vector file into a draft."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from firth.arrays import Array, Ints, split_rows
from firth.errors import BadFile, TooLarge
from firth.formats.base import RowBlock
from firth.formats.detect import open_vector_file
from firth.formats.fasttext import FastTextFile
from firth.storage.draft import Draft
from firth.storage.manifest import MAX_WORDS
from firth.text.ngrams import NgramScheme
from firth_trainer.importers.keys import KeyCollector, KeyConverter
from firth_trainer.importers.word_list import WordList, attach_words
from firth_trainer.publisher.rows import (
    SUBWORD_ROWS_FILE,
    get_vectors_path,
    open_row_writer,
    save_buckets,
)
from firth_trainer.readers.sources import Source
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.runtime.threads import map_in_threads
from firth_trainer.settings import ImportSettings


@dataclass
class ImportedVectors:
    format: str
    words: list[str]
    raw_words: list[bytes]
    counts: Ints | None
    scheme: NgramScheme | None
    """The n-gram scheme, if subword vectors were imported from the file."""


def convert_vector_file(
    source: Source,
    word_list: WordList | None,
    draft: Draft,
    max_words: int,
    settings: ImportSettings,
    progress: Progress,
) -> ImportedVectors:
    """Write `vectors.npy`, and a fastText model's subword vectors unless `settings` excludes them."""
    with source.open() as stream:

        def report_progress() -> None:
            progress(Status("Reading", stream.position, source.size, "bytes"))

        word_count = len(word_list.words) if word_list else None
        file = open_vector_file(stream, draft.work_directory, settings.encoding, word_count)
        rows: Iterable[RowBlock] = attach_words(file, word_list, source.name)
        scheme = counts = None
        if isinstance(file, FastTextFile):
            # The n-grams are those of the stored keys, so they do not apply to stripped keys.
            scheme = file.scheme if settings.scheme and not settings.strip else None
            rows = _compose_fasttext_vectors(file, draft, bool(scheme), report_progress)
            # All ones means unknown counts.
            counts = file.counts if file.counts.max(initial=0) > 1 else None
        # Only the total row count shows that a word list belongs to the matrix.
        words, raw_words, kept_rows = write_rows(
            rows,
            file.dim,
            source.name,
            draft,
            max_words,
            settings,
            report_progress,
            not file.has_keys,
        )
    return ImportedVectors(
        file.format, words, raw_words, None if counts is None else counts[kept_rows], scheme
    )


def write_rows(
    rows: Iterable[RowBlock],
    dim: int,
    name: str,
    draft: Draft,
    max_words: int,
    settings: ImportSettings,
    report_progress: Callable[[], None],
    reads_all_rows: bool = False,
) -> tuple[list[str], list[bytes], Ints]:
    """Write the valid `rows` to `vectors.npy`. Return their keys as text and as bytes, and their indexes."""
    keys, keep_masks = KeyCollector(max_words), []
    converter = KeyConverter(settings.encoding, settings.strip)

    def select_vectors() -> Iterator[Array]:
        for words, vectors in rows:
            if len(keys.raw_words) == MAX_WORDS:
                raise TooLarge(f"{name} has over {MAX_WORDS:,} words; pass --max-words")
            if len(keys.raw_words) < max_words:
                keep_masks.append(keep := keys.select_rows(converter.convert_keys(words), vectors))
                yield vectors if keep.all() else vectors[keep]
            elif not reads_all_rows:
                return

    # Another thread writes one block while this one parses the next.
    with (
        open_row_writer(get_vectors_path(draft), dim) as writer,
        map_in_threads(writer.append, select_vectors(), 1) as written,
    ):
        for _ in written:
            report_progress()
    if not keys.raw_words:
        raise BadFile(f"{name} contains no usable vectors")
    words = keys.decode_keys(name)
    converter.check_keys(words, name)
    return words, list(keys.raw_words), np.flatnonzero(np.concatenate(keep_masks))


def _compose_fasttext_vectors(
    file: FastTextFile, draft: Draft, keep_subwords: bool, report_progress: Callable[[], None]
) -> Iterator[RowBlock]:
    """Yield each word's vector: the mean of its word row and its n-gram rows.

    The n-gram rows follow all word rows in the file, so both matrices are spooled to disk first.
    """
    word_path = draft.work_directory / "word_rows.npy"
    ngram_path = (
        draft.get_path(f"{SUBWORD_ROWS_FILE}.npy")
        if keep_subwords
        else draft.work_directory / "ngrams.npy"
    )
    for path, matrix in (
        (word_path, (rows.vectors for rows in file.read_rows())),
        (ngram_path, file.read_bucket_rows()),
    ):
        with open_row_writer(path, file.dim) as writer:
            for rows in matrix:
                writer.append(rows if file.scheme or path == word_path else rows[:0])
                report_progress()
    word_rows: Array = np.load(word_path, mmap_mode="r")
    blocks = split_rows(*word_rows.shape)
    if not (file.scheme and file.words):
        yield from (RowBlock(file.words[block], word_rows[block]) for block in blocks)
        return

    from firth_trainer.kernels.ngram_table import NgramTable

    table = NgramTable.from_words(file.words, file.scheme)
    ngrams = np.asarray(np.load(ngram_path, mmap_mode="r"))
    if keep_subwords:
        save_buckets(draft, np.arange(len(ngrams), dtype=np.int32), table.fingerprints)
    for block in blocks:
        row_counts = np.diff(table.starts[block.start : block.stop + 1]) + 1
        vectors: Array = np.asarray(word_rows[block]) / row_counts.astype(np.float32)[:, None]
        table.add_ngram_means(vectors, block.start, ngrams, table.buckets, extra=1)
        yield RowBlock(file.words[block], vectors)
