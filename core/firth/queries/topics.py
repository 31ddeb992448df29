"""The topics of the corpus, of a word or of a text."""

from itertools import islice
from typing import TypedDict, override

import numpy as np
from pydantic import Field

from firth.errors import InvalidRequest
from firth.loaded_model import LoadedModel
from firth.parts.topics import TOPICS, TopicModel
from firth.queries.base import (
    Query,
    Reply,
    Table,
    Word,
    build_scored_replies,
    build_text_reply,
)
from firth.replies import Answer, InputReply, ScoredReply
from firth.results import Ranking
from firth.search.filtering import get_blocked_ranks
from firth.study_results import Topic, Topics

MAX_TEXT_LENGTH = 100_000
# A word's or a text's topics omit those with a lower share.
MIN_SHARE = 0.01
SHARE_DECIMALS = 4
# Inference takes one lookup's time for this many pairs of a character and a topic.
CHARACTER_TOPICS_PER_LOOKUP = 200


class TopicReply(TypedDict):
    id: int
    share: float
    results: list[ScoredReply]


class TopicsAnswer(Answer):
    topics: list[TopicReply]


class TopicsQuery(Query):
    """The topics of a text, of a word, or else of the corpus, with each topic's likeliest words."""

    name = "topics"
    reply_type = TopicsAnswer
    positional_parameters = ("text",)
    example = {"text": "The budget cuts taxes.", "k": 5}
    limit_parameter = "k"
    required_part = TOPICS

    text: str | None = Field(
        None, min_length=1, max_length=MAX_TEXT_LENGTH, description="A text, to get its mixture."
    )
    word: Word | None = Field(None, description="A word, to get the topics that it belongs to.")
    k: int = Field(10, ge=0, description="How many words to return for each topic.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        topic_count: int = model.manifest.parts.get(TOPICS.name, {}).get("topics", 0)
        inference_cost = topic_count * len(self.text or "") // CHARACTER_TOPICS_PER_LOOKUP
        return 60 + inference_cost + topic_count * (3 + self.k // 4)

    @override
    def prepare(self, model: LoadedModel) -> TopicsAnswer:
        if self.text and self.word:
            raise InvalidRequest("word: expected either a word or a text, got both", "word")
        topic_model = model.get_part(TOPICS)
        inputs, token_ranks = self._find_tokens(model, topic_model)
        shares, ids = topic_model.shares, []
        if not inputs:
            ids = list(range(len(shares)))
        elif token_ranks:
            shares = topic_model.infer_shares(np.array(token_ranks))
            order = np.argsort(-shares, kind="stable")
            ids = order[shares[order] >= min(MIN_SHARE, shares.max())].tolist()
        topics: list[TopicReply] = [
            {
                "id": topic_id,
                "share": round(float(shares[topic_id]), SHARE_DECIMALS),
                "results": self._list_top_words(model, topic_model, topic_id),
            }
            for topic_id in ids
        ]
        return {"inputs": inputs, "topics": topics}

    def _find_tokens(
        self, model: LoadedModel, topic_model: TopicModel
    ) -> tuple[list[InputReply], list[int]]:
        """Return the reply's `inputs`, and the rank of each of their tokens that the topics have."""
        if self.word:
            reply = self.resolve_input(model, self.word, "word").reply
            ranks = map(topic_model.find_rank, reply["word"].split(" "))
            return [reply], [rank for rank in ranks if rank is not None]
        if not self.text:
            return [], []
        tokens = topic_model.splitter.split_text(self.text)
        rank_of = {token: topic_model.words.get_rank(token) for token in dict.fromkeys(tokens)}
        reply = build_text_reply(self.text, {token: r is not None for token, r in rank_of.items()})
        return [reply], [rank for token in tokens if (rank := rank_of[token]) is not None]

    def _list_top_words(
        self, model: LoadedModel, topic_model: TopicModel, topic_id: int
    ) -> list[ScoredReply]:
        blocked = get_blocked_ranks(model, topic_model.words)
        candidates = topic_model.rankings[topic_id].data
        allowed = (rank for rank in candidates if rank not in blocked)
        ranks = np.fromiter(islice(allowed, min(self.k, len(candidates))), np.int64)
        words = topic_model.words.get_words(ranks)
        return build_scored_replies(words, topic_model.probabilities[ranks, topic_id])

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Topics:
        topics = Topics(
            Topic(topic["id"], topic["share"], Ranking(topic["results"], [], exact=True))
            for topic in reply["topics"]
        )
        return topics.attach_inputs(reply["inputs"])

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        return [[topic.format_row() for topic in cls.parse_reply(reply)]]
