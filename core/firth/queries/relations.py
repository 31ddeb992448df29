"""The WordNet relations of a word, ranked by the model."""

from typing import override

import numpy as np
from pydantic import Field

from firth.loaded_model import LoadedModel
from firth.parts.wordnet import WORDNET
from firth.queries.base import Query, Reply, Word, build_ranking, build_scored_replies
from firth.replies import Answer, ScoredReply
from firth.results import Relations
from firth.search.filtering import is_blocked
from firth.search.neighbors import SearchRequest, find_neighbors
from firth.search.resolution import find_joined_rank


class RelationsAnswer(Answer):
    lemmas: list[str]
    synonyms: list[ScoredReply]
    antonyms: list[ScoredReply]
    hypernyms: list[ScoredReply]


class RelationsQuery(Query):
    """A word's WordNet lemmas, and their related words in the vocabulary, nearest first."""

    name = "relations"
    reply_type = RelationsAnswer
    example = {"word": "happier"}
    limit_parameter = "k"
    required_part = WORDNET

    word: Word = Field(description="A word, in any inflection.")
    k: int = Field(20, ge=1, description="The maximum number of words for each relation.")

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        return 50

    @override
    def prepare(self, model: LoadedModel) -> RelationsAnswer:
        wordnet = model.get_part(WORDNET)
        resolved = self.resolve_input(model, self.word, "word")
        lemmas = wordnet.find_lemmas(self.word) or wordnet.find_lemmas(resolved.reply["word"])
        forms = {form: find_joined_rank(model, form) for form in map(wordnet.get_form, lemmas)}

        def rank_related_words(relation: str) -> list[ScoredReply]:
            ranks = {
                find_joined_rank(model, word)
                for word in wordnet.get_related_words(relation, lemmas) - forms.keys()
            }
            candidates = np.array(sorted(rank for rank in ranks if rank is not None), np.int64)
            request = SearchRequest(
                resolved.unit_vector,
                self.k,
                excluded_ranks={*resolved.ranks},
                candidates=candidates,
            )
            (result,) = find_neighbors(model, [request])
            return build_scored_replies(result.words, np.array(result.scores))

        return {
            "inputs": [resolved.reply],
            "lemmas": [form for form, rank in forms.items() if not is_blocked(model, [rank])],
            "synonyms": rank_related_words("synonyms"),
            "antonyms": rank_related_words("antonyms"),
            "hypernyms": rank_related_words("hypernyms"),
        }

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Relations:
        return Relations(
            reply["lemmas"], *(build_ranking(reply, key) for key in Relations._fields[1:])
        ).attach_inputs(reply["inputs"])
