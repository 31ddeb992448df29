"""Examples for the OpenAPI schema, made to fit the served models."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import cycle, islice
from typing import Any

from firth.loaded_model import LoadedModel
from firth.queries import QUERIES
from firth.queries.base import Query
from firth.queries.nearest import NeighborsQuery
from firth.queries.words import WordsQuery
from firth.search.filtering import is_blocked
from firth.search.resolution import find_rank

EXAMPLE_TEXTS = (
    "An apricot is a small stone fruit.",
    "Peaches and plums grow on trees.",
    "The orchestra played a concert.",
    "She performs music on the violin.",
)
# Substitute words are sampled from these ranks: past the function words, but still frequent.
SAMPLE_OFFSET, SAMPLE_SIZE = 600, 200
RELATED_WORD_COUNT, WORDS_PER_TEXT = 12, 3
# A text is kept if the model has this fraction of its tokens. A spelling example has errors.
MIN_KNOWN_FRACTION = 0.6

type Example = dict[str, Any]


def _list_strings(value: object) -> list[str]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


class ExampleBuilder:
    """Keeps a query's own example if the model has its words, and otherwise substitutes others."""

    def __init__(self, model: LoadedModel, max_k: int) -> None:
        self.model, self._max_k = model, max_k
        self._list_related_words = cache(self._find_related_words)

    def _is_known(self, word: str) -> bool:
        rank = find_rank(self.model, word)
        return rank is not None and not is_blocked(self.model, [rank])

    def _is_usable_text(self, text: str) -> bool:
        if is_blocked(self.model, (), text):
            return False
        tokens = self.model.split_text(text)
        return sum(map(self._is_known, tokens)) >= MIN_KNOWN_FRACTION * len(tokens)

    def _list_words(self, **options: Any) -> list[str]:
        return [entry["word"] for entry in WordsQuery(**options).prepare(self.model)["words"]]

    @cached_property
    def _sample(self) -> list[str]:
        """Frequent unblocked words, with those that have at least five letters first."""
        offset = min(SAMPLE_OFFSET, len(self.model.words) // 10)
        words = self._list_words(offset=offset, limit=SAMPLE_SIZE) or ["example"]
        return sorted(words, key=lambda word: not (word.isalpha() and len(word) >= 5))

    def _find_related_words(self, word: str) -> list[str]:
        """Return `word` and its neighbours."""
        query = NeighborsQuery.parse({"word": word, "k": RELATED_WORD_COUNT, "skip_variants": True})
        (outcome,) = query.execute_batch(self.model, [query])
        results = outcome["results"] if isinstance(outcome, Mapping) else []
        return [word, *(result["word"] for result in results)]

    def _generate_substitutes(self, count: int) -> Iterator[str]:
        """Yield `count` related words. From three on, the last is unrelated, as a contrast."""
        related = self._list_related_words(self._sample[0])
        unrelated = [word for word in self._sample if word not in related] or related[-1:]
        yield from islice(cycle(related), count - (count >= 3))
        yield unrelated[0]

    def _build_text(self, word: str, index: int = 0) -> str:
        text = " ".join(self._list_related_words(word)[index : index + WORDS_PER_TEXT])
        return text if text and not is_blocked(self.model, (), text) else word

    def build_texts(self) -> list[str]:
        if self._is_usable_text(" ".join(EXAMPLE_TEXTS)):
            return list(EXAMPLE_TEXTS)
        first, _, last = self._generate_substitutes(3)
        return [
            self._build_text(word, index) for word in (first, last) for index in (0, WORDS_PER_TEXT)
        ]

    def build_example(self, query_class: type[Query]) -> Example:
        example = dict(query_class.example)
        texts = {
            name: value
            for name, value in example.items()
            if isinstance(value, str) and " " in value
        }
        limit = query_class.limit_parameter
        if limit and example.get(limit, query_class.model_fields[limit].default) > self._max_k:
            example[limit] = self._max_k
        if "prefix" in example and not self._list_words(prefix=example["prefix"], limit=1):
            example["prefix"] = self._sample[0][:2]
        words_by_name = {
            name: words
            for name, value in example.items()
            if name not in {*texts, "prefix"} and (words := _list_strings(value))
        }
        words = [word for words in words_by_name.values() for word in words]
        if not (all(map(self._is_known, words)) and all(map(self._is_usable_text, texts.values()))):
            substitutes = self._generate_substitutes(len(words))
            for name, words in words_by_name.items():
                replacements = list(islice(substitutes, len(words)))
                example[name] = replacements if isinstance(example[name], list) else replacements[0]
            example |= dict.fromkeys(texts, self._build_text(self._sample[0]))
        return example


def _replace_examples(operation: Mapping[str, Any], example: Example) -> dict[str, Any]:
    """Return a copy of `operation` whose parameters or body have `example` as their example."""
    result = dict(operation)
    if "parameters" in operation:
        result["parameters"] = [
            parameter | {"example": example[parameter["name"]]}
            if parameter["name"] in example
            else parameter
            for parameter in operation["parameters"]
        ]
    else:
        content = operation["requestBody"]["content"]["application/json"]
        examples = {name: {"value": example} for name in content["examples"]}
        result["requestBody"] = operation["requestBody"] | {
            "content": {"application/json": content | {"examples": examples}}
        }
    return result


def insert_examples(
    paths: Mapping[str, Any], models: Sequence[LoadedModel], max_k: int
) -> dict[str, Any]:
    """Return the OpenAPI `paths` with examples that succeed on `models`.

    An example names the first model, unless its query requires a part that only another has.
    """
    builders = [ExampleBuilder(model, max_k) for model in models]
    examples: dict[str, Example] = {
        "/v1/models/{name}": {"name": models[0].version.model_name},
        "/v1/embeddings": {"model": models[0].content_id, "input": builders[0].build_texts()},
    }
    for name, query_class in QUERIES.items():
        part = query_class.required_part
        builder = next((b for b in builders if part and b.model.has_part(part)), builders[0])
        example, model = builder.build_example(query_class), {"model": builder.model.name}
        examples[f"/v1/{name}"] = model | example
        examples[f"/v1/{name}/batch"] = model | {"queries": [example]}
    return dict(paths) | {
        path: {
            method: _replace_examples(operation, example)
            for method, operation in paths[path].items()
        }
        for path, example in examples.items()
    }
