"""Import of a BERT-style ONNX encoder: a context-free vector per word, and the encoder part."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from firth.arrays import Array, Ints, split_rows
from firth.errors import BadFile, FirthError, InvalidRequest
from firth.loaded_model import LoadedModel, open_model
from firth.parts.encoder import (
    CONFIG_FILE,
    DENSE_FILE,
    EXTERNAL_FILE,
    GRAPH_FILE,
    TOKENIZER_FILE,
    OnnxEncoder,
)
from firth.parts.pooling import EncoderConfig
from firth.storage.draft import Draft
from firth.storage.model_directory import StrPath, parse_path, parse_reference
from firth_trainer.importers.encoder_config import find_declaring_files, read_encoder_config
from firth_trainer.importers.encoder_files import PREFIX, EncoderFiles, open_encoder_files
from firth_trainer.importers.keys import KeyCollector
from firth_trainer.importers.vector_file import ImportedVectors
from firth_trainer.publisher.rows import get_vectors_path, open_row_writer
from firth_trainer.readers.tables import build_row_error, find_header, parse_number, read_table
from firth_trainer.runtime.progress import Progress, Status
from firth_trainer.settings import ImportSettings

GRAPH_FILES = ("onnx/model.onnx", "model.onnx")
STATE_OUTPUTS = ("last_hidden_state", "token_embeddings")
# The limit on a word's context. Attention is quadratic in the sequence length.
MAX_SEQUENCE_LENGTH = 512
WORDS_PER_BATCH = 2048

# In ONNX's protobuf, the entry `location` of a tensor's external data, up to the length of its value.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f])")


def is_encoder(source: StrPath, settings: ImportSettings) -> bool:
    # With a word list, a model's directory stands for its embedding matrix.
    has_tokenizer = not settings.words and (parse_path(source) / "tokenizer.json").is_file()
    return has_tokenizer or str(source).startswith(PREFIX)


def open_vocabulary_model(settings: ImportSettings) -> LoadedModel | None:
    vocabulary = settings.vocabulary
    return (
        open_model(vocabulary) if vocabulary and parse_reference(vocabulary)[0].is_dir() else None
    )


def _map_file(path: Path) -> Array:
    return np.asarray(np.memmap(path, np.uint8, "r"))


def _read_graph(files: EncoderFiles) -> tuple[dict[str, Array], tuple[str, ...]]:
    """Return the graph and its external weights as files of the part, and the names of those weights."""
    filename = next(filter(files.find_file, GRAPH_FILES), None)
    if not filename:
        raise BadFile(f"{files.source} has no {' or '.join(GRAPH_FILES)}; expected an ONNX encoder")
    graph = _map_file(files.require_file(filename))
    locations = (graph[match.end() :][: match[1][0]] for match in _LOCATION.finditer(graph.data))
    names = tuple(sorted({location.tobytes().decode() for location in locations}))
    return {GRAPH_FILE: graph} | {
        EXTERNAL_FILE.format(i): _map_file(
            files.require_file(str(PurePosixPath(filename).parent / name))
        )
        for i, name in enumerate(names)
    }, names


def _count_positions(architecture: dict[str, Any]) -> int:
    """Return the maximum input length. RoBERTa and MPNet reserve two positions, as in 514 and 8,194."""
    count: int = architecture.get("max_position_embeddings") or MAX_SEQUENCE_LENGTH
    return count - 2 if count % 64 == 2 else count


def _check_output(encoder: OnnxEncoder, architecture: dict[str, Any], source: str) -> None:
    """Raise `BadFile` unless the graph's output is a hidden state for each word piece."""
    name, shape = encoder.output.name, encoder.output.shape
    hidden_size = architecture.get("hidden_size") or architecture.get("dim")
    has_other_width = shape and isinstance(shape[-1], int) and hidden_size not in (None, shape[-1])
    if "logits" in name or len(shape) not in (0, 3) or has_other_width:
        raise BadFile(
            f"{source} is not an encoder: expected the output last_hidden_state, got {name} of shape"
            f" {shape}, such as a classifier's logits; export it for the task feature-extraction"
        )


def open_encoder(
    source: str, threads: int
) -> tuple[OnnxEncoder, int, dict[str, Any], dict[str, Array]]:
    """Return the encoder, its dimension, and the record and the arrays of its part."""
    files = open_encoder_files(source)
    try:
        architecture = files.read_json("config.json")
        position_count, declaring_files = (
            _count_positions(architecture),
            find_declaring_files(files),
        )
        config, dense_weights = (
            read_encoder_config(declaring_files, position_count)
            if declaring_files
            else (EncoderConfig(), {})
        )
        arrays, external_files = _read_graph(files)
        config = config.model_copy(
            update={"output_names": STATE_OUTPUTS, "external_files": external_files}
        )
        arrays |= {DENSE_FILE.format(i): weights for i, weights in dense_weights.items()}
        arrays[TOKENIZER_FILE] = _map_file(files.require_file("tokenizer.json"))
        arrays[CONFIG_FILE] = np.frombuffer(config.model_dump_json().encode(), np.uint8)
        max_length = min(position_count, MAX_SEQUENCE_LENGTH)
        encoder = OnnxEncoder(arrays.__getitem__, config, max_length, threads)
        _check_output(encoder, architecture, source)
        ((_, vector),) = encoder.encode_inputs(encoder.tokenize_text("a"))
        (dim,) = vector.shape
    except FirthError:
        raise
    except Exception as error:  # ONNX Runtime and tokenizers share no exception type.
        reason = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        raise BadFile(f"{source} is not a BERT-style encoder in ONNX ({reason})") from error
    record = {
        "name": Path(source.removeprefix(PREFIX)).name,
        "longest": max_length,
        "revision": files.revision,
    }
    if declaring_files and declaring_files is not files:
        record["origin"] = f"{declaring_files.source}@{declaring_files.revision}"
    return encoder, dim, record, arrays


def read_word_list(path: StrPath, encoding: str) -> tuple[list[str], Ints | None]:
    """Read a word, and optionally its count, from each row; a header may name the two columns.

    With counts, the words are sorted by descending count.
    """
    _, columns, rows = find_header(
        read_table(path, encoding), lambda row: row.find_columns(["word", "count"]), min_columns=2
    )
    pairs = [
        (row.get_cell(columns[0]), row.get_cell(columns[1]))
        if columns
        else (" ".join(row.cells[:-1]), row.cells[-1])
        for row in rows
    ]
    counts = [parse_number(count) if word else None for word, count in pairs]
    if not columns and 2 * counts.count(None) >= len(rows):
        return [" ".join(row.cells) for row in rows], None
    for row, count in zip(rows, counts, strict=True):
        if count is None or not 0 <= count < 2**40:
            raise build_row_error(path, row, "a word and its count")
    rounded = np.array(counts, np.float64).round().astype(np.int64)
    order = np.argsort(-rounded, kind="stable")
    return [pairs[i][0] for i in order], rounded[order] if rounded.any() else None


def convert_encoder(
    source: str, draft: Draft, max_words: int, settings: ImportSettings, progress: Progress
) -> tuple[ImportedVectors, dict[str, Any]]:
    """Write `vectors.npy` and the encoder part. Return the imported vectors and the part record."""
    if not settings.vocabulary:
        raise InvalidRequest(
            "vocabulary: an encoder requires a model, or a file with one word per line",
            "vocabulary",
        )
    base = open_vocabulary_model(settings)
    words, counts = (
        (base.words.list_words(max_words), base.counts)
        if base
        else read_word_list(settings.vocabulary, settings.encoding)
    )
    encoder, dim, record, arrays = open_encoder(source, settings.threads)
    for name, array in arrays.items():
        draft.save_array(name, array)
    keys, keep_masks, words = KeyCollector(max_words), [], words[:max_words]
    with open_row_writer(get_vectors_path(draft), dim) as writer:
        for batch in split_rows(len(words), 1, WORDS_PER_BATCH):
            inputs = [encoder.tokenize_word(word) for word in words[batch]]
            # A word without tokens keeps a zero vector, which `select_rows` rejects.
            rows = [row for row, tokens in enumerate(inputs) if tokens]
            vectors = np.zeros((len(inputs), dim), np.float32)
            for index, vector in encoder.encode_inputs(list(filter(None, inputs))):
                vectors[rows[index]] = vector
            keep_masks.append(
                keep := keys.select_rows([word.encode() for word in words[batch]], vectors)
            )
            writer.append(vectors[keep])
            progress(Status("Encoding", batch.stop, len(words)))
    if not keys.raw_words:
        raise BadFile(f"{settings.vocabulary} contains no word that {source} can tokenize")
    counts = None if counts is None else counts[np.flatnonzero(np.concatenate(keep_masks))]
    return ImportedVectors(
        "onnx", keys.decode_keys(source), list(keys.raw_words), counts, None
    ), record
