"""A model opened in this process."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, override

from firth.api.info import Info, describe_model
from firth.api.methods import EMBEDDINGS_ROUTE, Call, QueryMethods
from firth.arrays import Floats
from firth.errors import InvalidRequest, UnknownWord, quote_text
from firth.exporters.vectors import ExportFormat, export_model
from firth.loaded_model import LoadedModel, open_model
from firth.queries import QUERIES
from firth.queries.base import build_ranking
from firth.queries.nearest import DEFAULT_K, get_cached_answer
from firth.queries.similarity import compute_cosine
from firth.results import Embeddings, Ranking, Similarity, Vector
from firth.search.embedding import embed_texts, get_embedding_dim
from firth.search.filtering import AllowedRows, get_blocked_ranks
from firth.search.resolution import (
    MAX_WORD_LENGTH,
    MIN_COVERAGE,
    find_rank,
    look_up_word,
    look_up_words,
    resolve_word,
)
from firth.storage.model_directory import StrPath
from firth.text.tokenizer import is_text
from firth.text.vocabulary import ABSENT


class UnknownKey(UnknownWord, KeyError):
    """The error of `model[word]`, which callers may catch as either of its bases."""

    @override
    def __str__(self) -> str:
        return self.message  # `KeyError` would quote it.


class Model(QueryMethods):
    """One version of a model. Only its blocklist can change, and threads can share it."""

    def __init__(self, model: LoadedModel) -> None:
        self._loaded = model
        self._cached_rows = AllowedRows(model)
        self.name = model.name
        self.dim = model.manifest.dim
        self.embedding_dim = get_embedding_dim(model)

    @property
    def _model(self) -> LoadedModel:
        """The version with the model's current blocklist. Use `_loaded` where no word is returned."""
        self._loaded = model = self._loaded.refresh_blocklist()
        return model

    @property
    def _allowed_rows(self) -> AllowedRows:
        if (rows := self._cached_rows).model is not (model := self._model):
            self._cached_rows = rows = AllowedRows(model)
        return rows

    @override
    def __repr__(self) -> str:
        return f"<firth.Model {self.name}: {len(self):,} words x {self.dim}>"

    def __len__(self) -> int:
        return len(self._loaded.words) - len(get_blocked_ranks(self._model))

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, word: object) -> bool:
        """Return whether the vocabulary has `word` or a case variant of it, and it is not blocked."""
        if not is_text(word) or (rank := find_rank(self._loaded, word)) is None:
            return False
        return rank not in get_blocked_ranks(self._model)

    def __getitem__(self, words: str | Iterable[str]) -> Floats:
        """Return a word's stored vector, or a row for each of several words; read-only.

        Unlike `vector`, this never guesses: a word that is not `in` the model raises `UnknownWord`.
        """
        model = self._model
        keys = [words] if isinstance(words, str) or not isinstance(words, Iterable) else list(words)
        if not all(map(is_text, keys)):
            raise InvalidRequest(
                "words: expected a string of UTF-8 text, or a list of them", "words"
            )
        ranks, blocked = model.words.get_ranks(keys).tolist(), get_blocked_ranks(model)
        for i, key in enumerate(keys):
            rank = find_rank(model, key) if ranks[i] == ABSENT else ranks[i]
            if rank is None or rank in blocked:
                raise UnknownKey(f"{self.name} has no key {quote_text(key)}", "words")
            ranks[i] = rank
        rows = model.matrix.get_rows(ranks[0] if isinstance(words, str) else ranks)
        rows.flags.writeable = False
        return rows

    @property
    def keys(self) -> tuple[str, ...]:
        """The words that are not blocked, most frequent first."""
        return self._allowed_rows.words

    @property
    def vectors(self) -> Floats:
        """A read-only matrix with a row for each of `keys`: memory-mapped if no word is blocked."""
        return self._allowed_rows.vectors

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._loaded.version.directory,)

    def info(self) -> Info:
        return describe_model(self._model)

    def export(self, path: StrPath, format: ExportFormat, force: bool = False) -> None:
        """Write the vectors for another tool. An existing file is overwritten only with `force`."""
        export_model(self._model, Path(path), format, force)

    # Fast paths for the calls that loops make most. Validating a query costs many times as much
    # as a lookup, and exact keys without options need no validation.

    @override
    def vector(self, /, word: str, **options: Any) -> Vector:
        if not options and (row := look_up_word(self._loaded, word)) is not None:
            return row.copy().view(Vector).attach_inputs([word])
        if not options and is_text(word) and 0 < len(word) <= MAX_WORD_LENGTH:
            reply, vector, _ = resolve_word(self._model, word, "subwords", MIN_COVERAGE, "word")
            return vector.copy().view(Vector).attach_inputs([reply])
        return super().vector(word, **options)

    @override
    def similarity(self, /, a: str, b: str, **options: Any) -> Similarity:
        x, y = look_up_word(self._loaded, a), look_up_word(self._loaded, b)
        if options or x is None or y is None:
            return super().similarity(a, b, **options)
        return Similarity(compute_cosine(x, y)).attach_inputs([a, b])

    @override
    def neighbors(self, /, word: str | None = None, k: int = DEFAULT_K, **options: Any) -> Ranking:
        model = self._loaded
        answer = None if options or type(k) is not int else get_cached_answer(model, word, k)
        if answer and model is self._model:  # The blocklist is unchanged.
            return build_ranking(answer)
        return super().neighbors(word, k, **options)

    @override
    def batch(
        self, /, route: str, queries: Iterable[str | Mapping[str, Any]], **options: Any
    ) -> list[Any]:
        rows = self._look_up_keys(queries, options) if route == "vector" else None
        if rows is None:
            return super().batch(route, queries, **options)
        return list(map(Vector.attach_inputs, rows.view(Vector), zip(queries), strict=True))  # type: ignore[arg-type]

    def _look_up_keys(self, words: object, options: Mapping[str, Any]) -> Floats | None:
        """Return the vectors if `words` is a list of exact keys and there are no `options`."""
        if options or type(words) is not list or set(map(type, words)) != {str}:
            return None
        if not is_text("".join(words)):
            return None
        ranks, vectors = look_up_words(self._loaded, words)
        return None if ABSENT in ranks.tolist() else vectors

    @override
    def _execute_call(self, call: Call[Any]) -> Any:
        if call.route == EMBEDDINGS_ROUTE:
            vectors, is_usable, _ = embed_texts(self._loaded, call.items)
            return call.parse_outcomes(Embeddings(vectors, (~is_usable).nonzero()[0].tolist()))
        query_class = QUERIES[call.route].get_in_process_class()
        return call.parse_outcomes(
            query_class.execute_batch(
                self._model, query_class.parse_batch(call.items, call.options)
            )
        )


def load(path: StrPath) -> Model:
    """Open `models/wiki` at its newest version, or `models/wiki@3f9c1a7e`, or `models/wiki:3`."""
    return Model(open_model(path))
