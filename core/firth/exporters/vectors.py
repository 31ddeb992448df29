"""Export of word vectors in other tools' formats."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Literal, get_args
from urllib.parse import quote

import numpy as np

from firth.arrays import Floats, split_rows
from firth.errors import BadFile, InvalidRequest
from firth.exporters import arpa
from firth.formats import fasttext, word2vec
from firth.formats.base import RowBlock
from firth.loaded_model import LoadedModel
from firth.search.filtering import list_allowed_ranks
from firth.storage.files import write_atomically

ExportFormat = Literal["word2vec", "word2vec-text", "glove", "fasttext", "projector", "arpa"]

_SEPARATORS = re.compile(r"[ \t\n\r\v\f]|^\ufeff")
# A spreadsheet that opens the .tsv file would interpret such a word as a formula.
_UNSAFE_LABEL = re.compile(r"""[^\S ]|^[\s="]|^[-+@](?=.*[(|!])""")
_PROJECTOR_FILES = ("vectors.tsv", "metadata.tsv")

log = logging.getLogger(__name__)


def export_model(model: LoadedModel, path: Path, format: ExportFormat, force: bool = False) -> None:
    """Write `model` atomically to the file `path`, or for the projector, to two files in it."""
    if format not in get_args(ExportFormat):
        choices = ", ".join(get_args(ExportFormat))
        raise InvalidRequest(f"format: expected one of {choices}, got {format!r}", "format")
    paths = [path / name for name in _PROJECTOR_FILES] if format == "projector" else [path]
    with ExitStack() as stack:
        files = [stack.enter_context(write_atomically(target, force)) for target in paths]
        if format == "arpa":
            arpa.write_arpa(files[0], model)
        else:
            _write_vectors(files, model, format)


def _write_vectors(files: list[IO[bytes]], model: LoadedModel, format: ExportFormat) -> None:
    file, dim = files[0], model.manifest.dim
    ranks = list_allowed_ranks(model, model.words)
    if blocked_count := len(model.words) - len(ranks):
        log.warning("skipped %s blocked words", f"{blocked_count:,}")
    vocabulary = model.words.list_words()
    keys = _encode_words([vocabulary[rank] for rank in ranks.tolist()], format)
    blocks = (
        RowBlock(keys[rows], model.matrix.get_rows(ranks[rows]))
        for rows in split_rows(len(ranks), dim, 1 << 18)
    )
    if format == "fasttext":
        counts = [1] * len(ranks) if model.counts is None else model.counts[ranks].clip(1).tolist()
        input_rows = _generate_fasttext_rows(model, blocks)
        fasttext.write_model(file, keys, counts, dim, model.manifest.subwords, input_rows)
    elif format == "projector":
        for block in blocks:
            file.writelines(line + b"\n" for line in word2vec.format_rows(block.vectors, b"\t"))
        files[1].writelines(key + b"\n" for key in keys)
    else:
        if format != "glove":
            word2vec.write_header(file, len(ranks), dim)
        write_block = word2vec.write_binary if format == "word2vec" else word2vec.write_text
        for block in blocks:
            write_block(file, block)


def _encode_words(words: list[str], format: ExportFormat) -> list[bytes]:
    """Return `words` in UTF-8, with characters that `format` cannot represent percent-encoded."""
    if format == "fasttext":
        return [word.encode() for word in words]
    unsafe_pattern = _UNSAFE_LABEL if format == "projector" else _SEPARATORS
    escaped = [unsafe_pattern.sub(_percent_encode, word) for word in words]
    if changed := [new for new, old in zip(escaped, words, strict=True) if new != old]:
        if len(set(escaped)) < len(words):
            raise BadFile(
                f"format: two words are the same after escaping for {format}; use --format fasttext"
            )
        log.warning(
            "escaped %s words that %s cannot represent, such as %r",
            len(changed),
            format,
            changed[0],
        )
    return [word.encode() for word in escaped]


def _percent_encode(match: re.Match[str]) -> str:
    return "%2D" if match[0] == "-" else quote(match[0])


def _generate_fasttext_rows(model: LoadedModel, blocks: Iterator[RowBlock]) -> Iterator[Floats]:
    """Yield fastText's input matrix: the word rows, then the n-gram buckets.

    fastText averages a word's row with its n-grams' rows, so each word row is solved to make
    that mean equal to Firth's vector.
    """
    subwords = model.subwords
    if not subwords:
        yield from (block.vectors for block in blocks)
        return
    for keys, vectors in blocks:
        for key, vector in zip(keys, vectors, strict=True):
            fingerprints = np.array(subwords.scheme.compute_fingerprints(key.decode()), np.int64)
            vector[:] = vector * (len(fingerprints) + 1) - subwords.sum_rows(fingerprints)
        yield vectors
    for buckets in split_rows(subwords.scheme.buckets, model.manifest.dim):
        rows = subwords.row_of_bucket[buckets]
        bucket_vectors = np.zeros((len(rows), model.manifest.dim), np.float32)
        bucket_vectors[rows >= 0] = subwords.rows[rows[rows >= 0]]
        yield bucket_vectors
