"""A version's language model: an n-gram model, a network, or a mixture of the two."""

import math
from functools import cached_property, reduce

import numpy as np

from firth.arrays import Array
from firth.parts.lm.network import NETWORK_FILES, FeedForwardNetwork
from firth.parts.lm.ngram import ORDER_FILES, NgramModel, NgramOrder
from firth.parts.lm.spelling import MAX_TRAINING_WORDS, SpellingModel
from firth.parts.lm.stream import DIRECTORY, END, NAME, SPECIAL_TOKENS, START, UNKNOWN
from firth.parts.spec import PartRecord, PartSpec
from firth.storage.version import Version
from firth.text.segmentation import Segmenter
from firth.text.tokenizer import Tokenizer


class LanguageModel:
    """A language model has its own vocabulary and tokenizer, so it stays valid when the vectors change."""

    def __init__(self, version: Version, record: PartRecord) -> None:
        self.tokenizer = Tokenizer(**record["tokenizer"])
        self.words = version.get_strings(f"{DIRECTORY}/words")
        self._segmenter = Segmenter(self.words)
        self.ngrams = NgramModel(
            [
                NgramOrder(
                    *(version.get_array(f"{DIRECTORY}/{n + 1}/{name}") for name in ORDER_FILES)
                )
                for n in range(record["order"])
            ]
        )
        network_weight = record["network_share"]
        # The mixture, as (log weight, model).
        self._components: list[tuple[float, NgramModel | FeedForwardNetwork]] = []
        if network_weight < 1:
            self._components.append((math.log(1 - network_weight), self.ngrams))
        if network_weight > 0:
            arrays = (version.get_array(f"{DIRECTORY}/network/{name}") for name in NETWORK_FILES)
            self._components.append((math.log(network_weight), FeedForwardNetwork(*arrays)))

    def tokenize_text(self, text: str) -> list[str]:
        """Return the tokens of `text`, with `</s>` after each line that has tokens."""
        tokens = []
        for line in text.replace("\r", "\n").split("\n"):
            if len(line_tokens := self.tokenize_line(line)) > 1:
                tokens += line_tokens
        return tokens

    def tokenize_line(self, text: str) -> list[str]:
        """Return the tokens of one line and `</s>`. Any `<s>` or `</s>` in `text` is dropped."""
        tokens = self.tokenizer.split(text, self._segmenter)
        if "s>" in text:
            tokens = [token for token in tokens if token not in SPECIAL_TOKENS[:UNKNOWN]]
        tokens.append(SPECIAL_TOKENS[END])
        return tokens

    def encode_tokens(self, tokens: list[str]) -> Array:
        ranks = self.words.get_ranks(tokens)
        return np.where(ranks > START, ranks, UNKNOWN).astype(np.int32)

    @cached_property
    def _spelling_model(self) -> SpellingModel:
        return SpellingModel(self.words.list_words(MAX_TRAINING_WORDS)[len(SPECIAL_TOKENS) :])

    def score_tokens(self, tokens: list[str], stream: Array) -> Array:
        """Return the log-probability of each of `tokens`, whose IDs are `stream`.

        An unknown word has the probability of `<unk>` times that of its spelling. The literal
        token `<unk>` stands for any unknown word, so it has no spelling.
        """
        logprobs = reduce(
            np.logaddexp,
            [
                log_weight + component.score_tokens(stream)
                for log_weight, component in self._components
            ],
        )
        unknown_indexes = np.flatnonzero(stream == UNKNOWN).tolist()
        if indexes := [i for i in unknown_indexes if tokens[i] != SPECIAL_TOKENS[UNKNOWN]]:
            logprobs[indexes] += self._spelling_model.score_words([tokens[i] for i in indexes])
        return logprobs

    def score_next_words(self, line: Array) -> Array:
        return reduce(
            np.logaddexp,
            [
                log_weight + component.score_next_words(line)
                for log_weight, component in self._components
            ],
        )


LANGUAGE_MODEL = PartSpec(NAME, LanguageModel, "firth add lm MODEL CORPUS...", info_key="kind")
