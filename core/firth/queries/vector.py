"""A word's vector."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired, Self, TypedDict, override

import numpy as np
import pybase64
from pydantic import ConfigDict, Field, GetPydanticSchema, TypeAdapter, ValidationError

from firth.arrays import Floats
from firth.errors import FirthError
from firth.formats.word2vec import format_rows
from firth.loaded_model import LoadedModel
from firth.queries.base import Outcome, Reply, Table, Word
from firth.queries.contextual import ContextualQuery
from firth.replies import Answer
from firth.results import Ngram as NgramTuple
from firth.results import Vector, build_named_tuples
from firth.search.filtering import list_column_names
from firth.search.resolution import guess_words, look_up_words, resolve_word
from firth.text.vocabulary import ABSENT

# Larger batches of strings are validated and looked up together.
MAX_UNVECTORIZED_BATCH = 16
# The components of a vector that are serialized in the time of one word lookup.
COMPONENTS_PER_LOOKUP = 200
# With `explain`, each character starts about this many n-grams, and each costs a lookup.
NGRAMS_PER_CHARACTER = 4
COLUMNS_PER_LOOKUP = 10
_WORD_LIST_ADAPTER = TypeAdapter(list[Word], config=ConfigDict(defer_build=True))

VectorEncoding = Annotated[
    Literal["float", "base64"], Field(description="Numbers, or little-endian float32 in base64.")
]
# The value stays an array until it is serialized; the schema declares a list.
EncodedVector = Annotated[
    Floats | str, GetPydanticSchema(lambda _, schema: schema(list[float] | str))
]


def encode_vector(vector: Floats, encoding: VectorEncoding) -> Floats | str:
    return pybase64.b64encode_as_string(vector.data) if encoding == "base64" else vector


def estimate_vector_cost(model: LoadedModel, dim: int | None = None) -> int:
    """Return the cost of returning one vector, by default a word's, in word lookups."""
    return 1 + (dim or model.manifest.dim) // COMPONENTS_PER_LOOKUP


def decode_vector(vector: Any) -> Floats:
    """Return a new, writable array from either encoding."""
    if isinstance(vector, str):
        return np.frombuffer(pybase64.b64decode_as_bytearray(vector), np.float32)
    return np.array(vector, np.float32)


class Ngram(TypedDict):
    ngram: str
    known: bool


class VectorAnswer(Answer):
    vector: EncodedVector
    ngrams: NotRequired[list[Ngram]]
    columns: NotRequired[list[str]]


class VectorQuery(ContextualQuery):
    """The vector of a word, known or not."""

    name = "vector"
    reply_type = VectorAnswer
    example = {"word": "apricot"}

    word: Word = Field(description="A word, or several for their mean.")
    normalize: bool = Field(False, description="Scale the vector to length 1.")
    encoding_format: VectorEncoding = "float"
    explain: bool = Field(
        False,
        description="List the word's n-grams, and which are known; and a counts model's columns.",
    )

    @classmethod
    @override
    def parse_batch(
        cls, items: Sequence[Any], shared: Mapping[str, Any]
    ) -> Sequence[Self | FirthError]:
        """Validate the options of a batch of strings once, since that costs more than a lookup."""
        if (
            len(items) > MAX_UNVECTORIZED_BATCH
            and set(map(type, items)) == {str}
            and "context" not in shared
        ):
            with suppress(FirthError, ValidationError):
                return WordBatch(
                    cls.parse({**shared, "word": items[0]}),
                    _WORD_LIST_ADAPTER.validate_python(items),
                )
        return super().parse_batch(items, shared)

    @classmethod
    @override
    def execute_batch(
        cls, model: LoadedModel, queries: Sequence[Self | FirthError]
    ) -> list[Outcome]:
        if (
            not isinstance(queries, WordBatch)
            or queries.template.explain
            or queries.template.normalize
        ):
            return super().execute_batch(model, queries)
        ranks, vectors = look_up_words(model, queries.words)
        encoding = queries.template.encoding_format
        remaining = [queries.words[i] for i in np.flatnonzero(ranks == ABSENT).tolist()]
        remaining_outcomes = queries.template._answer_other_words(model, remaining)
        return [
            next(remaining_outcomes)
            if rank == ABSENT
            else {
                "inputs": [{"text": word, "word": word, "source": "vocabulary"}],
                "vector": encode_vector(vector, encoding),
            }
            for word, rank, vector in zip(queries.words, ranks.tolist(), vectors, strict=True)
        ]

    def _answer_other_words(self, model: LoadedModel, words: list[str]) -> Iterator[Outcome]:
        """Yield the outcome of this query for each of `words`, whose guesses are made together."""
        guesses = {} if self.oov == "error" else guess_words(model, words)
        for word in words:
            try:
                reply, vector, _ = resolve_word(
                    model, word, self.oov, self.min_coverage, "word", guesses
                )
            except FirthError as error:
                yield error.with_traceback(None)
            else:
                yield {"inputs": [reply], "vector": encode_vector(vector, self.encoding_format)}

    @override
    def estimate_cost(self, model: LoadedModel) -> int:
        ngram_count = self.explain * NGRAMS_PER_CHARACTER * len(self.word)
        column_count = self.explain * len(model.dimensions or ()) // COLUMNS_PER_LOOKUP
        return (
            super().estimate_cost(model) + estimate_vector_cost(model) + ngram_count + column_count
        )

    @classmethod
    @override
    def estimate_batch_cost(cls, model: LoadedModel, queries: Sequence[Self | FirthError]) -> int:
        if isinstance(queries, WordBatch) and not queries.template.explain:
            return len(queries) * queries.template.estimate_cost(model)
        return super().estimate_batch_cost(model, queries)

    @override
    def prepare(self, model: LoadedModel) -> VectorAnswer:
        resolved = self.resolve_in_context(model, self.word, "word", self.context)
        vector = encode_vector(
            resolved.unit_vector if self.normalize else resolved.vector, self.encoding_format
        )
        answer: VectorAnswer = {"inputs": [resolved.reply], "vector": vector}
        if self.explain:
            words = (
                resolved.reply["word"].split()
                if resolved.reply["source"] == "tokens"
                else [resolved.reply["word"]]
            )
            answer["ngrams"] = [ngram for word in words for ngram in _list_ngrams(model, word)]
            if columns := list_column_names(model):
                answer["columns"] = columns
        return answer

    @override
    def execute_for_table(self, model: LoadedModel) -> Reply:
        return {**self.execute(model), "columns": list_column_names(model)}

    @classmethod
    @override
    def parse_reply(cls, reply: Reply) -> Vector:
        vector = decode_vector(reply["vector"]).view(Vector).attach_inputs(reply["inputs"])
        if "ngrams" in reply:
            vector.ngrams = list(build_named_tuples(NgramTuple, reply["ngrams"]))
            vector.columns = reply.get("columns")
        return vector

    @classmethod
    @override
    def tabulate_reply(cls, reply: Reply) -> list[Table]:
        vector = reply["vector"]
        line = vector if isinstance(vector, str) else format_rows(vector[None], b" ")[0].decode()
        rows = [[line]]
        if reply.get("columns") and not isinstance(vector, str):
            cells = zip(reply["columns"], line.split(), strict=True)
            rows = [[name, value.removesuffix(".0")] for name, value in cells if name]
        return [rows, *super().tabulate_reply({"ngrams": reply.get("ngrams", [])})]


@dataclass(frozen=True)
class WordBatch(Sequence[Any]):
    """Queries that differ from `template` only in their word, and are built on demand."""

    template: VectorQuery
    words: list[str]

    @override
    def __len__(self) -> int:
        return len(self.words)

    @override
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return WordBatch(self.template, self.words[index])
        return self.template.model_copy(update={"word": self.words[index]})


def _list_ngrams(model: LoadedModel, word: str) -> list[Ngram]:
    if not model.subwords:
        return []
    scheme = model.subwords.scheme
    known = model.subwords.contains_ngrams(
        np.array(scheme.compute_fingerprints(word), np.int64)
    ).tolist()
    return [
        {"ngram": ngram, "known": is_known}
        for ngram, is_known in zip(scheme.list_ngrams(word), known, strict=True)
    ]
