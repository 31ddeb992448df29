"""A page of the vocabulary."""

from typing import TypedDict, override

from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.queries.base import Query, Reply
from firth.results import Entries, Entry, build_named_tuples
from firth.search.filtering import list_allowed_ranks
from firth.search.resolution import MAX_WORD_LENGTH


class EntryReply(TypedDict):
    word: str
    count: int | None
    rank: int


class WordsAnswer(TypedDict):
    words: list[EntryReply]


class WordsQuery(Query):
    """The words that start with a prefix, most frequent first."""

    name = "words"
    reply_type = WordsAnswer
    positional_parameters = ("prefix",)
    example = {"prefix": "apri", "limit": 5}
    limit_parameter = "limit"

    prefix: str = Field(
        "", max_length=MAX_WORD_LENGTH, description="The prefix that the words must have."
    )
    limit: int = Field(100, ge=1, description="How many words to return.")
    offset: int = Field(0, ge=0, description="How many words to skip.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        skipped = min(self.offset, model.manifest.words)
        return (model.manifest.words // 1000 if self.prefix else 0) + skipped // 10 + self.limit

    @override
    def prepare(self, model: LoadedModel) -> WordsAnswer:
        words, counts = model.words, model.counts
        prefixes = self.prefix, model.tokenizer.normalize(self.prefix)
        ranks = list_allowed_ranks(
            model, words, prefixes, min(self.offset + self.limit, len(words))
        )
        page = ranks[min(self.offset, len(ranks)) :].tolist()
        return {
            "words": [
                {
                    "word": words[rank],
                    "count": None if counts is None else int(counts[rank]),
                    "rank": rank + 1,
                }
                for rank in page
            ]
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Entries:
        return Entries(build_named_tuples(Entry, reply["words"]))
