"""A BERT-style ONNX encoder, which gives contextual word vectors.

A word's vector is the mean of the last layer's outputs for its word pieces, and a text's is pooled as
the model declares. Only the graph, weights and JSON files are read, so a model cannot run code.
"""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import orjson
import regex

from firth.arrays import Array, Floats, split_rows
from firth.errors import TooLarge
from firth.extras import require_extra
from firth.parts.pooling import EncoderConfig, Pooler
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version

NAME = "encoder"
GRAPH_FILE, TOKENIZER_FILE = f"parts/{NAME}/graph", f"parts/{NAME}/tokenizer"
CONFIG_FILE = f"parts/{NAME}/config"
# These two are numbered.
EXTERNAL_FILE, DENSE_FILE = f"parts/{NAME}/external_{{}}", f"parts/{NAME}/dense_{{}}"
PIECES_PER_BATCH = 512
# The memory of attention is quadratic in the length of an input.
MAX_INPUT_PIECES = 2048

_WORD_CHARACTER = r"[[\p{L}\p{N}\p{M}]--\p{Han}]"
_WORD_CHARACTER_PAIR = regex.compile(_WORD_CHARACTER * 2, regex.V1)


class EncoderInput(NamedTuple):
    ids: list[int]
    pooled: slice
    is_text: bool = False


class OnnxEncoder:
    def __init__(
        self,
        get_array: Callable[[str], Array],
        config: EncoderConfig,
        max_pieces: int,
        threads: int = 1,
    ) -> None:
        """`get_array` reads the part. `max_pieces` limits a context, special tokens included."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with require_extra("transformer", "an encoder"):
            import onnxruntime
            from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 4
        graph, tokenizer = (get_array(name).tobytes() for name in (GRAPH_FILE, TOKENIZER_FILE))
        if names := config.external_files:
            buffers = [get_array(EXTERNAL_FILE.format(i)) for i in range(len(names))]
            options.add_external_initializers_from_files_in_memory(
                names, buffers, list(map(len, buffers))
            )
        dense_layers = [i for i, layer in enumerate(config.layers) if layer != "Normalize"]
        self._config = config
        self._pooler = Pooler(config, {i: get_array(DENSE_FILE.format(i)) for i in dense_layers})
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        outputs = self._session.get_outputs()
        self.output = next(
            (node for node in outputs if node.name in config.output_names), outputs[0]
        )
        specification = Tokenizer.from_str(tokenizer.decode())
        specification.padding = specification.truncation = None
        self._tokenizer = specification.compile()
        unknown_token = orjson.loads(tokenizer)["model"].get("unk_token") or "<unk>"
        self._unknown_id = self._tokenizer.token_to_id(unknown_token)
        # A sample shows which special tokens the tokenizer adds before and after a text.
        full_ids, text_ids = self._tokenizer.encode("a").ids, self._encode_text("a")
        start = full_ids.index(text_ids[0])
        self._prefix, self._suffix = full_ids[:start], full_ids[start + len(text_ids) :]
        self._max_text_pieces = max_pieces - len(full_ids) + len(text_ids)
        self._prompt_ids = self._encode_text(config.prompt)

    def _encode_text(self, text: str) -> list[int]:
        """Return the piece IDs of `text`. A literal `[SEP]` in it is not a special token."""
        encoding = self._tokenizer.encode(
            text.lower() if self._config.lowercase else text,
            add_special_tokens=False,
            encode_special_tokens=True,
        )
        return list(encoding.ids)

    def tokenize_word(self, word: str, before: str = "", after: str = "") -> EncoderInput | None:
        """Return the input for `word` with as much context as fits, or None if no piece is known."""
        word_ids = self._encode_text(" " * before[-1:].isspace() + word)[: self._max_text_pieces]
        if set(word_ids) <= {self._unknown_id}:
            return None
        left_ids, right_ids = self._encode_text(before.rstrip()), self._encode_text(after)
        context_size = self._max_text_pieces - len(word_ids)
        left_size = min(len(left_ids), max(context_size // 2, context_size - len(right_ids)))
        head = self._prefix + left_ids[len(left_ids) - left_size :]
        tail = right_ids[: context_size - left_size] + self._suffix
        return EncoderInput(head + word_ids + tail, slice(len(head), len(head) + len(word_ids)))

    def tokenize_text(self, text: str) -> list[EncoderInput]:
        """Return the inputs for `text`: several if it is too long, and none if no piece is known."""
        ids = self._encode_text(text)
        if set(ids) <= {self._unknown_id}:
            return []
        if self._config.max_text_pieces:
            return [self._build_truncated_input(text, ids, self._config.max_text_pieces)]
        return [
            EncoderInput(self._prefix + ids[chunk] + self._suffix, slice(None), is_text=True)
            for chunk in split_rows(len(ids), 1, self._max_text_pieces)
        ]

    def _build_truncated_input(self, text: str, ids: list[int], max_pieces: int) -> EncoderInput:
        """Return the prompt and the start of `text`, whose pieces are `ids`."""
        if self._prompt_ids:
            ids = self._encode_text(self._config.prompt + text)
        ids = (self._prefix + ids)[: max_pieces - len(self._suffix)] + self._suffix
        if len(ids) > MAX_INPUT_PIECES:
            raise TooLarge(
                f"input: a text has {len(ids):,} word pieces; the limit is {MAX_INPUT_PIECES:,}",
                "input",
            )
        excludes_prompt = self._prompt_ids and not self._config.include_prompt
        start = min(len(self._prefix + self._prompt_ids), len(ids) - 1) if excludes_prompt else 0
        return EncoderInput(ids, slice(start, None), is_text=True)

    def encode_inputs(self, inputs: Sequence[EncoderInput]) -> Iterator[tuple[int, Floats]]:
        """Yield each input's index and vector. Inputs are batched by length, so none is padded."""
        indexes_by_length = defaultdict(list)
        for i, encoder_input in enumerate(inputs):
            indexes_by_length[len(encoder_input.ids)].append(i)
        for length, indexes in indexes_by_length.items():
            for batch in split_rows(len(indexes), length, PIECES_PER_BATCH):
                ids = np.array([inputs[i].ids for i in indexes[batch]], np.int64)
                tensors = {
                    "input_ids": ids,
                    "attention_mask": np.ones_like(ids),
                    "token_type_ids": np.zeros_like(ids),
                }
                feeds = {node.name: tensors[node.name] for node in self._session.get_inputs()}
                outputs = self._session.run([self.output.name], feeds)
                for i, states in zip(indexes[batch], outputs[0], strict=True):
                    pool = self._pooler.pool_text if inputs[i].is_text else self._pooler.pool_word
                    yield i, pool(states, inputs[i].pooled)


def _load_encoder(version: Version, record: PartRecord) -> OnnxEncoder:
    has_config = f"{CONFIG_FILE}.npy" in version.manifest.files
    config = version.get_array(CONFIG_FILE).tobytes() if has_config else b"{}"
    return OnnxEncoder(
        version.get_array, EncoderConfig.model_validate_json(config), record["longest"]
    )


ENCODER = PartSpec(
    NAME,
    _load_encoder,
    "firth import hf:NAME --vocabulary MODEL -o NEW",
    is_preloaded=True,
    affects_embeddings=True,
    embedding_keys=("longest",),
    replaces_word_vectors=True,
)


def find_occurrence(word: str, context: str) -> tuple[str, str, str] | None:
    """Return (match, text before, text after) for the first whole-word match, ignoring case."""
    word, context = (
        " ".join(unicodedata.normalize("NFC", text).split()) for text in (word, context)
    )
    # Not cached, since the regex module's cache would retain users' words.
    pattern = regex.compile(regex.escape(word), regex.IGNORECASE, cache_pattern=False)
    for match in pattern.finditer(context, overlapped=True) if word else ():
        if not any(
            offset and _WORD_CHARACTER_PAIR.match(context, offset - 1) for offset in match.span()
        ):
            return match[0], context[: match.start()], context[match.end() :]
    return None
