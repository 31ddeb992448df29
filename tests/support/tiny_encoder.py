"""A tiny ONNX encoder whose state for each piece is a row of `STATES`, and safetensors files."""

import json

import numpy as np

from tests.helpers import generate_vectors

PIECES = ["[UNK]", "[CLS]", "[SEP]", "red", "green", "blue", "query", "a"]
STATES = generate_vectors(len(PIECES), 4)
FLOAT, INT64 = 1, 7


def encode_varint(number):
    return (
        bytes([number])
        if number < 128
        else bytes([number & 127 | 128]) + encode_varint(number >> 7)
    )


def encode_message(*fields):
    """Return a protobuf message of (field number, integer or text or bytes) pairs."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += encode_varint(number << 3) + encode_varint(value)
        else:
            payload = value.encode() if isinstance(value, str) else value
            data += encode_varint(number << 3 | 2) + encode_varint(len(payload)) + payload
    return data


def encode_value_info(name, element_type, shape):
    dims = [(1, encode_message((1 if isinstance(size, int) else 2, size))) for size in shape]
    tensor_type = encode_message((1, element_type), (2, encode_message(*dims)))
    return encode_message((1, name), (2, encode_message((1, tensor_type))))


def encode_graph(output="last_hidden_state", location=None):
    """Return an ONNX model with one Gather node. With `location`, its weights are in that file."""
    data = (
        [(13, encode_message((1, "location"), (2, location))), (14, 1)]
        if location
        else [(9, STATES.tobytes())]
    )
    graph = encode_message(
        (1, encode_message((1, "states"), (1, "input_ids"), (2, output), (4, "Gather"))),
        (2, "tiny"),
        (5, encode_message((1, len(PIECES)), (1, 4), (2, FLOAT), (8, "states"), *data)),
        (11, encode_value_info("input_ids", INT64, ["batch", "length"])),
        (12, encode_value_info(output, FLOAT, ["batch", "length", 4])),
    )
    return encode_message((1, 8), (7, graph), (8, encode_message((2, 17))))


def encode_safetensors(tensors):
    names = {"float64": "F64", "float32": "F32", "float16": "F16", "uint16": "BF16", "int64": "I64"}
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in tensors.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {
            "dtype": names[array.dtype.name],
            "shape": array.shape,
            "data_offsets": offsets,
        }
        data += array.tobytes()
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def get_states(text):
    return STATES[[PIECES.index(piece) for piece in f"[CLS] {text} [SEP]".split()]]


def build_modules(*names):
    return [
        {"path": f"{i}_{name}" * (i > 0), "type": f"sentence_transformers.models.{name}"}
        for i, name in enumerate(["Transformer", *names])
    ]


def write_encoder(directory, files):
    """Write the tiny encoder to `directory`. `files` adds or replaces bytes or JSON values."""
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: i for i, piece in enumerate(PIECES)},
        },
    }
    defaults = {
        "config.json": {"hidden_size": 4, "max_position_embeddings": 16},
        "tokenizer.json": tokenizer,
        "onnx/model.onnx": encode_graph(),
        "words.txt": b"red\ngreen\nblue\n",
    }
    for name, content in (defaults | files).items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return directory


def normalize(vector):
    return vector / np.linalg.norm(vector)
