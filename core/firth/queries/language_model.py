"""Queries on the language model: the next word and perplexity."""

from collections.abc import Iterable
from itertools import chain, repeat
from typing import Any, TypedDict, override

import numpy as np
from pydantic import Field

from firth.arrays import find_top_k_threshold
from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.parts.lm.model import LANGUAGE_MODEL
from firth.parts.lm.stream import END, NAME, SPECIAL_TOKENS, UNKNOWN
from firth.queries.base import Query, Reply, Table
from firth.replies import ScoredReply
from firth.results import NextWords, Perplexity, Token, build_named_tuples
from firth.search.filtering import list_allowed_ranks
from firth.search.phrases import get_phrase_filter
from firth.search.resolution import MAX_WORD_LENGTH

MAX_TEXT_LENGTH = 1_000_000
# How many words the network scores, for one token, in the time of one lookup.
WORDS_PER_LOOKUP = 1000
CHARACTERS_PER_TOKEN = 2

LOGPROB_DECIMALS = 5
# A very long unknown word has a perplexity that would overflow a float.
MAX_LOG_PERPLEXITY = 690


def _estimate_network_cost(model: LoadedModel) -> int:
    record = model.manifest.parts.get(NAME)
    return 1 + record["words"] // WORDS_PER_LOOKUP if record and record["network_share"] else 0


class NextWordAnswer(TypedDict):
    results: list[ScoredReply]
    end_probability: float
    unknown_probability: float
    unknown: int


class NextWordQuery(Query):
    """The most probable next words, scored by their probability."""

    name = "next-word"
    reply_type = NextWordAnswer
    positional_parameters = ("text",)
    example = {"text": "the united", "k": 5}
    limit_parameter = "k"
    required_part = LANGUAGE_MODEL

    text: str = Field("", max_length=MAX_TEXT_LENGTH, description="The line so far.")
    prefix: str = Field("", max_length=MAX_WORD_LENGTH, description="The prefix of the next word.")
    k: int = Field(10, ge=1, description="How many words to return.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return 100 + 10 * _estimate_network_cost(model) + self.k

    @override
    def prepare(self, model: LoadedModel) -> NextWordAnswer:
        language_model = model.get_part(LANGUAGE_MODEL)
        tokens = language_model.tokenize_line(self.text.replace("\r", "\n").rpartition("\n")[2])
        line = language_model.encode_tokens(tokens)
        logprobs = language_model.score_next_words(line)
        end, unknown = np.exp(logprobs[[END, UNKNOWN]]).tolist()
        logprobs[: len(SPECIAL_TOKENS)] = -np.inf
        phrase_filter = get_phrase_filter(model, language_model.words)
        logprobs[phrase_filter.list_blocked_ranks(tokens[:-1])] = -np.inf
        prefix = language_model.tokenizer.normalize(self.prefix)
        ranks = list_allowed_ranks(model, language_model.words, [prefix])
        logprobs = logprobs[ranks]
        (best,) = (
            (logprobs >= find_top_k_threshold(logprobs, self.k)) & (logprobs > -np.inf)
        ).nonzero()
        best = best[np.argsort(-logprobs[best], kind="stable")[: self.k]]
        pairs = zip(ranks[best].tolist(), np.exp(logprobs[best]).tolist(), strict=True)
        return {
            "results": [
                {"word": language_model.words[rank], "score": score} for rank, score in pairs
            ],
            "end_probability": end,
            "unknown_probability": unknown,
            "unknown": int((line == UNKNOWN).sum()),
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> NextWords:
        return NextWords(**reply)

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        return super().tabulate_reply({"results": reply["results"]})


class TokenReply(TypedDict):
    token: str
    logprob: float
    known: bool


class PerplexityAnswer(TypedDict):
    perplexity: float
    unknown: int
    tokens: list[TokenReply]


class PerplexityQuery(Query):
    """The perplexity of a text, and the natural logarithm of each token's probability."""

    name = "perplexity"
    reply_type = PerplexityAnswer
    positional_parameters = ("text",)
    example = {"text": "The cat sat on the mat."}
    required_part = LANGUAGE_MODEL

    text: str = Field(
        min_length=1,
        max_length=MAX_TEXT_LENGTH,
        description="The text. Each line is scored independently.",
    )

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return 40 + _estimate_network_cost(model) * (10 + len(self.text) // CHARACTERS_PER_TOKEN)

    @override
    def prepare(self, model: LoadedModel) -> list[str]:
        if tokens := model.get_part(LANGUAGE_MODEL).tokenize_text(self.text):
            return tokens
        raise InvalidRequest("text: expected at least 1 word, got 0", "text")

    @classmethod
    @override
    def finish_batch(cls, model: LoadedModel, prepared: list[list[str]]) -> list[PerplexityAnswer]:
        if not prepared:
            return []
        language_model, tokens = model.get_part(LANGUAGE_MODEL), list(chain(*prepared))
        stream = language_model.encode_tokens(tokens)
        logprobs = language_model.score_tokens(tokens, stream).round(LOGPROB_DECIMALS)
        is_known = stream != UNKNOWN
        items = cls._build_tokens(zip(tokens, logprobs.tolist(), is_known.tolist(), strict=True))
        lengths = np.fromiter(map(len, prepared), np.int64, len(prepared))
        starts = lengths.cumsum() - lengths
        log_perplexities = np.add.reduceat(logprobs, starts) / -lengths
        perplexities = np.exp(log_perplexities.clip(max=MAX_LOG_PERPLEXITY)).round(4)
        columns = perplexities, np.add.reduceat(~is_known, starts), starts, starts + lengths
        return [
            {"perplexity": perplexity, "unknown": unknown, "tokens": items[start:end]}
            for perplexity, unknown, start, end in zip(*(c.tolist() for c in columns), strict=True)
        ]

    @classmethod
    @override
    def get_in_process_class(cls) -> type[Query]:
        return _InProcessPerplexityQuery

    @staticmethod
    def _build_tokens(rows: Iterable[tuple[str, float, bool]]) -> list[Any]:
        return [{"token": token, "logprob": score, "known": known} for token, score, known in rows]

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Perplexity:
        tokens = reply["tokens"]
        if not isinstance(tokens[0], Token):
            tokens = list(build_named_tuples(Token, tokens))
        return Perplexity(reply["perplexity"], reply["unknown"], tokens)


class _InProcessPerplexityQuery(PerplexityQuery):
    """A perplexity query whose reply is never serialized, so it needs no dict for each token."""

    @staticmethod
    @override
    def _build_tokens(rows: Iterable[tuple[str, float, bool]]) -> list[Any]:
        return list(map(tuple.__new__, repeat(Token), rows))
